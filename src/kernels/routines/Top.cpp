// The positions of the largest keys of each row, by the methods of `schedule::TopPlan`.

#include "kernels/routines/Routine.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::kernels;
using schedule::TopPlan;
using Is = arith::CmpIPredicate;

/// How many vectors of keys are compared with another key at once.
constexpr int64_t vectorsOfKeys = 4;

namespace {

class Top {
public:
  Top(Emitter &e, Routine &routine)
      : e(e), routine(routine), plan(routine.op, e.target),
        keyType(e.getIntegerType(routine.inputs[0].element.getIntOrFloatBitWidth())),
        scratch{routine.scratch.pointer, keyType} {}

  void generate();

private:
  Value like(Value model, int64_t value) {
    return createScalarOrSplatConstant(e, e.getLoc(), model.getType(), value);
  }
  Value is(Is predicate, Value a, Value b) { return arith::CmpIOp::create(e, predicate, a, b); }
  Value select(Value condition, Value a, Value b) {
    return arith::SelectOp::create(e, condition, a, b);
  }
  Value convert(Value scalar, Type type) {
    return convertScalarToDtype(e, e.getLoc(), scalar, type, /*isUnsignedCast=*/true);
  }
  Value get(const Cursor &array, Value index) { return e.loadScalar(e.advance(array, index, 1)); }
  void set(const Cursor &array, Value index, Value scalar) {
    e.withLanes(1).store(convert(scalar, array.element), e.advance(array, index, 1), 1, 1);
  }
  void count(int64_t end, function_ref<void(Value)> body) {
    e.loop(e.index(0), e.index(end), body);
  }
  void clear(const Cursor &array, int64_t size);
  /// Returns what the counter was.
  Value increment(const Cursor &counters, Value index);

  Value keyOf(Value bits);
  Value keysAt(Value start, int64_t lanes) {
    return keyOf(e.load(e.advance(row, start, 1), 1, lanes));
  }
  void report(Value rank, Value position, const Cursor &spare);

  void acrossRows();
  void insert(Value key, Value position, Value slot);
  void byInsertion();
  void byCounting();
  void byRadix();

  Emitter &e;
  Routine &routine;
  TopPlan plan;
  /// Keys are signed integers.
  Type keyType;
  Cursor scratch, row, positions;
};

} // namespace

void Top::clear(const Cursor &array, int64_t size) {
  forEachStrip(e, size, e.lanes, [&](Value, Value start) {
    e.store(e.splat(array.element, {}), e.advance(array, start, 1), 1, std::min(size, e.lanes));
  });
}

Value Top::increment(const Cursor &counters, Value index) {
  Value old = get(counters, index);
  set(counters, index, arith::AddIOp::create(e, old, like(old, 1)));
  return convert(old, e.indexType());
}

Value Top::keyOf(Value bits) {
  if (!routine.inputs[0].element.isF32())
    return bits;
  Value sign = arith::ShRSIOp::create(e, bits, like(bits, 31));
  Value key = arith::XOrIOp::create(e, bits, arith::ShRUIOp::create(e, sign, like(bits, 1)));
  return routine.op.has("parts_zeros") ? key : arith::SubIOp::create(e, key, sign);
}

/// A position that is not wanted goes to `spare`, which needs no branch.
void Top::report(Value rank, Value position, const Cursor &spare) {
  Cursor place = e.advance(positions, rank, 1);
  if (plan.count < plan.length)
    place.pointer = select(is(Is::slt, rank, e.index(plan.count)), place.pointer, spare.pointer);
  set(place, e.index(0), position);
}

/// Each key moves down a list of vectors, from where it is the larger.
void Top::acrossRows() {
  auto offer = [&](Values list, Value key, Value position) {
    Value movingKey = key, moving = e.splat(convert(position, keyType));
    for (size_t slot = 0; slot < list.size(); slot += 2) {
      Value enters = is(Is::sgt, key, list[slot]), oldKey = list[slot], old = list[slot + 1];
      list[slot] = arith::MaxSIOp::create(e, movingKey, oldKey);
      list[slot + 1] = select(enters, moving, old);
      movingKey = arith::MinSIOp::create(e, movingKey, oldKey);
      moving = select(enters, old, moving);
    }
    if (std::ssize(list) < 2 * plan.count)
      list.append({movingKey, moving});
    return list;
  };
  int64_t width = segmentLanes(e, keyType), stride = routine.inputs[0].strides[0];
  auto offerColumns = [&](Values list, Value start, int64_t skipped) {
    Cursor corner = e.advance(row, start, 1);
    Values columns =
        loadColumns(e, width, [&](int64_t lane) { return e.advance(corner, lane * stride); });
    for (int64_t column = skipped; column < width; ++column)
      list = offer(list, keyOf(columns[column]), e.affine(start, 1, column));
    return list;
  };

  Values list;
  int64_t whole = plan.length / width, group = 0;
  for (; group < whole && group * width < plan.count; ++group)
    list = offerColumns(list, e.index(group * width), 0);
  list = e.loop(e.index(group), e.index(whole), list, [&](Value number, ValueRange carried) {
    return offerColumns(carried, e.affine(number, width), 0);
  });
  if (int64_t rest = plan.length % width)
    list = offerColumns(list, e.index(plan.length - width), width - rest);

  for (int64_t rank = 0; rank < plan.count; ++rank) {
    Value found = list[2 * rank + 1];
    if (keyType != positions.element)
      found = arith::TruncIOp::create(e, e.vectorOf(positions.element), found);
    e.store(found, e.advance(positions, rank), positions.strides[0], e.lanes);
  }
}

/// Moves smaller keys down, the last of them to `slot`. The list of keys begins with one that none
/// exceeds, so its slots are one ahead of the positions'.
void Top::insert(Value key, Value position, Value slot) {
  Cursor keys = e.advance(scratch, 1);
  slot = repeatWhile(
             e, slot, [&](ValueRange at) { return is(Is::slt, get(scratch, at[0]), key); },
             [&](ValueRange at) {
               Value before = e.affine(at[0], 1, -1);
               set(keys, at[0], get(scratch, at[0]));
               set(positions, at[0], get(positions, before));
               return Values{before};
             })
             .front();
  set(keys, slot, key);
  set(positions, slot, position);
}

void Top::byInsertion() {
  Value last = e.index(plan.count - 1);
  auto least = [&] { return get(scratch, e.index(plan.count)); };
  auto offer = [&](Value position) {
    Value key = keyOf(get(row, position));
    onlyIf(e, is(Is::sgt, key, least()), [&] { insert(key, position, last); });
  };
  set(scratch, e.index(0),
      arith::ConstantIntOp::create(e, keyType, llvm::maxIntN(keyType.getIntOrFloatBitWidth())));
  count(plan.count, [&](Value position) { insert(keyOf(get(row, position)), position, position); });

  // A block of keys becomes a mask of those that may enter.
  int64_t block = std::min<int64_t>(vectorsOfKeys * e.lanes, 32);
  int64_t blocks = e.lanes == 1 ? 0 : (plan.length - plan.count) / block;
  int64_t head = plan.length - blocks * block;
  e.loop(e.index(plan.count), e.index(head), offer);
  count(blocks, [&](Value number) {
    Value start = e.affine(number, block, head), bar = e.splat(least()), bits = like(bar, 0);
    for (int64_t first = 0; first < block; first += e.lanes) {
      Value enters = is(Is::sgt, keysAt(e.affine(start, 1, first), e.lanes), bar);
      Value own = tabulateLanes(e, keyType, [&](int64_t lane) { return 1LL << (first + lane); });
      bits = arith::OrIOp::create(e, bits, select(enters, own, like(bar, 0)));
    }
    Value mask = vector::ReductionOp::create(e, vector::CombiningKind::OR, bits);
    Value word = convert(mask, e.getI32Type());
    forEachBits(e, word, 1, {}, [&](ValueRange lane, ValueRange) {
      offer(arith::AddIOp::create(e, start, convert(lane[0], e.indexType())));
      return Values();
    });
  });
}

/// Equal keys have one rank, and take the places from there in turn.
void Top::byCounting() {
  int64_t padded = llvm::alignTo(plan.length, e.lanes), used = std::min(plan.length, e.lanes);
  Cursor keys = scratch, ranks = e.advance(keys, padded), taken = e.advance(ranks, padded);
  forEachStrip(e, plan.length, e.lanes, [&](Value, Value start) {
    e.store(keysAt(start, used), e.advance(keys, start, 1), 1, e.lanes);
  });
  clear(taken, padded);

  auto rankVectors = [&](Value start, int64_t vectors) {
    auto own = llvm::map_to_vector(llvm::seq(vectors), [&](int64_t vector) {
      return e.load(e.advance(e.advance(keys, start, 1), vector * e.lanes), 1, e.lanes);
    });
    Values larger(vectors, e.splat(keyType, {}));
    larger = e.loop(plan.length, larger, [&](Value position, ValueRange counts) {
      Value other = e.splat(get(keys, position));
      return llvm::map_to_vector(llvm::seq(vectors), [&](int64_t vector) -> Value {
        Value exceeds = arith::ExtSIOp::create(e, other.getType(), is(Is::sgt, other, own[vector]));
        return arith::SubIOp::create(e, counts[vector], exceeds);
      });
    });
    for (auto [vector, rank] : llvm::enumerate(larger))
      e.store(rank, e.advance(e.advance(ranks, start, 1), vector * e.lanes), 1, e.lanes);
  };
  int64_t block = vectorsOfKeys * e.lanes;
  count(padded / block, [&](Value number) { rankVectors(e.affine(number, block), vectorsOfKeys); });
  if (int64_t rest = padded % block)
    rankVectors(e.index(padded - rest), rest / e.lanes);

  count(plan.length, [&](Value position) {
    Value rank = convert(get(ranks, position), e.indexType());
    report(arith::AddIOp::create(e, rank, increment(taken, rank)), position,
           e.advance(taken, padded));
  });
}

/// Pairs of a key and its position go back and forth between two arrays.
void Top::byRadix() {
  int64_t buckets = int64_t(1) << plan.digitBits;
  std::array pairs = {scratch, e.advance(scratch, 2 * plan.length)};
  Cursor counters = {e.advance(scratch, 4 * plan.length).pointer, e.getI32Type()};
  // As unsigned numbers these rise where the keys fall.
  auto turnedKeyAt = [&](Value position) -> Value {
    Value key = keyOf(get(row, position));
    return arith::XOrIOp::create(e, key, like(key, llvm::maxIntN(keyType.getIntOrFloatBitWidth())));
  };
  auto takeSlot = [&](Value key, int64_t digit) {
    Value high = arith::ShRUIOp::create(e, key, like(key, digit * plan.digitBits));
    Value bucket = arith::AndIOp::create(e, high, like(key, buckets - 1));
    return increment(e.advance(counters, digit * buckets), convert(bucket, e.indexType()));
  };

  clear(counters, plan.digits * buckets);
  count(plan.length, [&](Value position) {
    Value key = turnedKeyAt(position);
    for (int64_t digit = 0; digit < plan.digits; ++digit)
      takeSlot(key, digit);
  });
  Values zeros(plan.digits, arith::ConstantIntOp::create(e, 0, 32));
  e.loop(buckets, zeros, [&](Value bucket, ValueRange before) {
    return llvm::map_to_vector(llvm::seq(plan.digits), [&](int64_t digit) -> Value {
      Cursor own = e.advance(counters, digit * buckets);
      Value size = get(own, bucket);
      set(own, bucket, before[digit]);
      return arith::AddIOp::create(e, before[digit], size);
    });
  });

  for (int64_t digit = 0; digit < plan.digits; ++digit)
    count(plan.length, [&](Value index) {
      Cursor from = e.advance(pairs[1 - digit % 2], index, 2);
      Value key = digit == 0 ? turnedKeyAt(index) : get(from, e.index(0));
      Value position = digit == 0 ? index : get(from, e.index(1));
      Value slot = takeSlot(key, digit);
      if (digit + 1 == plan.digits)
        return report(slot, position, e.advance(counters, plan.digits * buckets));
      Cursor to = e.advance(pairs[digit % 2], slot, 2);
      set(to, e.index(0), key);
      set(to, e.index(1), position);
    });
}

void Top::generate() {
  auto moveTo = [&](Value number) {
    row = {atRow(e, routine.inputs[0], number).pointer, keyType};
    positions = atRow(e, routine.output, number);
  };
  if (plan.method != TopPlan::AcrossRows)
    return e.loop(routine.begin, routine.end, [&](Value number) {
      moveTo(number);
      plan.method == TopPlan::Insertion  ? byInsertion()
      : plan.method == TopPlan::Counting ? byCounting()
                                         : byRadix();
    });
  // A range has at least a vector's worth of rows, so its last vector can overlap the one before.
  Value rows = e.createOrFold<arith::SubIOp>(routine.end, routine.begin);
  Value strips = e.createOrFold<arith::DivUIOp>(e.affine(rows, 1, e.lanes - 1), e.index(e.lanes));
  e.loop(e.index(0), strips, [&](Value strip) {
    Value first = e.createOrFold<arith::MinSIOp>(
        e.createOrFold<arith::AddIOp>(routine.begin, e.affine(strip, e.lanes)),
        e.affine(routine.end, 1, -e.lanes));
    moveTo(first);
    acrossRows();
  });
}

void kernels::generateTop(Emitter &e, Routine &routine) { Top(e, routine).generate(); }
