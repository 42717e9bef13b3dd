#include "kernels/Lanes.h"

#include "targets/IsaDialect.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::kernels;

Value kernels::shuffle(Emitter &e, Value first, Value second, int64_t count,
                       function_ref<int64_t(int64_t)> source) {
  return e.createOrFold<vector::ShuffleOp>(first, second,
                                           llvm::map_to_vector(llvm::seq(count), source));
}

Value kernels::join(Emitter &e, ValueRange parts) {
  Values padded = parts;
  padded.resize(llvm::PowerOf2Ceil(parts.size()), parts.back());
  return e.slice(e.regroup(padded, 1).front(), 0,
                 parts.size() * targets::lanesOf(parts.front().getType()));
}

Value kernels::tabulateLanes(Emitter &e, Type element, function_ref<int64_t(int64_t)> value) {
  auto values = llvm::map_to_vector(
      llvm::seq(e.lanes), [&](int64_t lane) { return graph::toInteger(element, value(lane)); });
  return arith::ConstantOp::create(
      e, DenseElementsAttr::get(VectorType::get(e.lanes, element), values));
}

Value kernels::readVector(Emitter &e, const Cursor &cursor, int64_t count) {
  return LLVM::LoadOp::create(e, VectorType::get(count, graph::scalarTypeFor(cursor.element)),
                              cursor.pointer, cursor.getAlignment());
}

void kernels::writeVector(Emitter &e, Value vector, const Cursor &cursor) {
  LLVM::StoreOp::create(e, vector, cursor.pointer, cursor.getAlignment());
}

int64_t kernels::segmentLanes(const Emitter &e, Type element) {
  int64_t blockBytes = e.target.floatRegisterFile().blockBits / 8;
  return std::clamp<int64_t>(blockBytes / graph::byteWidth(element), 1, e.lanes);
}

/// Each segment holds a square of its own, whose two halves are interleaved again and again.
/// The even or the odd runs of so many lanes, of `a` and then of `b`, within each `span`.
static Value everyOther(Emitter &e, Value a, Value b, int64_t parity, int64_t run, int64_t span) {
  return shuffle(e, a, b, e.lanes, [&](int64_t lane) {
    int64_t source = (lane % span / run * 2 + parity) * run + lane % run;
    return source / span * e.lanes + lane / span * span + source % span;
  });
}

Values kernels::loadColumns(Emitter &e, int64_t count, function_ref<Cursor(int64_t)> rowAt) {
  Values rows;
  for (int64_t row = 0; row < count; ++row) {
    Values parts;
    for (int64_t lane = row; lane < e.lanes; lane += count)
      parts.push_back(readVector(e, rowAt(lane), count));
    rows.push_back(join(e, parts));
  }
  // Each square within a segment is transposed, and then the segments change places.
  int64_t size = segmentLanes(e, rowAt(0).element), half = size / 2;
  for (int64_t round = 1; round < size; round *= 2)
    rows = llvm::map_to_vector(llvm::seq(count), [&](int64_t row) {
      int64_t first = row / size * size + row % size / 2;
      return shuffle(e, rows[first], rows[first + half], e.lanes, [&](int64_t lane) {
        return lane % 2 * e.lanes + lane / size * size + row % 2 * half + lane % size / 2;
      });
    });
  for (int64_t round = size; round < count; round *= 2)
    rows = llvm::map_to_vector(llvm::seq(count), [&](int64_t row) {
      int64_t first = row % (count / 2) / size * 2 * size + row % size;
      return everyOther(e, rows[first], rows[first + size], row / (count / 2), size, count);
    });
  return rows;
}

Value kernels::joinLanes(Emitter &e, Values totals, function_ref<Value(Value, Value)> combine) {
  // Each round joins neighbours, and so packs two vectors into one. The neighbours are first lanes
  // within a segment, and then whole segments.
  int64_t lanes = e.lanes, segment = segmentLanes(e, getElementTypeOrSelf(totals.front()));
  for (int64_t joined = 1; joined < lanes; joined *= 2) {
    int64_t unit = joined < segment ? 1 : segment, span = joined < segment ? segment : lanes;
    Values packed;
    for (size_t index = 0; index < totals.size(); index += 2) {
      Value a = totals[index], b = totals[std::min(index + 1, totals.size() - 1)];
      Value even = everyOther(e, a, b, 0, unit, span);
      packed.push_back(combine(even, everyOther(e, a, b, 1, unit, span)));
    }
    totals = packed;
  }
  return totals.front();
}

void kernels::forEachStrip(Emitter &e, int64_t size, int64_t width,
                           function_ref<void(Value, Value)> body) {
  e.loop(e.index(0), e.index(llvm::divideCeil(size, width)), [&](Value number) {
    Value start = e.affine(number, width);
    if (size > width && size % width != 0)
      start = arith::MinSIOp::create(e, start, e.index(size - width));
    body(number, start);
  });
}

void kernels::onlyIf(Emitter &e, Value condition, function_ref<void()> body) {
  e.branch(condition, [&](bool holds) {
    if (holds)
      body();
  });
}

Values kernels::forEachBits(Emitter &e, MutableArrayRef<Value> words, int64_t count,
                            ValueRange carried, function_ref<Values(ValueRange, ValueRange)> body) {
  auto constant = [&](int64_t value) {
    return arith::ConstantIntOp::create(e, words.front().getType(), value);
  };
  Values all = carried;
  llvm::append_range(all, words);
  all = repeatWhile(
      e, all,
      [&](ValueRange values) {
        Value haveBits = arith::ConstantIntOp::create(e, 1, 1);
        for (Value word : values.take_back(words.size()))
          haveBits = e.createOrFold<arith::AndIOp>(
              arith::CmpIOp::create(e, arith::CmpIPredicate::ne, word, constant(0)), haveBits);
        return haveBits;
      },
      [&](ValueRange values) {
        Values rests = values.take_back(words.size()), bits;
        for (Value &rest : rests)
          for (int64_t taken = 0; taken < count; ++taken) {
            bits.push_back(LLVM::CountTrailingZerosOp::create(e, rest.getType(), rest, true));
            rest = arith::AndIOp::create(e, rest, arith::SubIOp::create(e, rest, constant(1)));
          }
        Values next = body(bits, values.drop_back(words.size()));
        next.append(rests);
        return next;
      });
  llvm::copy(ArrayRef(all).take_back(words.size()), words.begin());
  all.truncate(carried.size());
  return all;
}

Values kernels::repeatWhile(Emitter &e, ValueRange first, function_ref<Value(ValueRange)> holds,
                            function_ref<Values(ValueRange)> next) {
  auto loop = scf::WhileOp::create(e, first.getTypes(), first, nullptr, nullptr);
  OpBuilder::InsertionGuard guard(e);
  e.setInsertionPointToStart(loop.getBeforeBody());
  scf::ConditionOp::create(e, holds(loop.getBeforeArguments()), loop.getBeforeArguments());
  e.setInsertionPointToStart(loop.getAfterBody());
  scf::YieldOp::create(e, next(loop.getAfterArguments()));
  return loop.getResults();
}
