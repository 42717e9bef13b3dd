// An instruction looks up only a part of a table, so the time goes by the number of parts. Those of
// an activation can be halved: it is so smooth that each entry is within 4 bits of a simple ramp.

#include "kernels/math/LookUp.h"

#include "kernels/Lanes.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::kernels;
using targets::Meaning;

constexpr int tableSize = 256, nibbleBits = 4, nibbleCount = 1 << nibbleBits;

namespace {

/// With `high` and `low` for an index's two nibbles, its entry is
/// `starts[high] + min(slope * low, rises[high]) + rests[index]`.
struct Ramps {
  int slope;
  std::array<int8_t, nibbleCount> starts, rises;
  /// Those of the table's second half are in the high nibbles.
  std::array<int8_t, tableSize / 2> rests;
};

/// Emits lookups in whole registers of bytes.
class Searcher {
public:
  Searcher(const Emitter &emitter, const targets::Instruction &instruction)
      : e(emitter.withLanes(instruction.type.lanes)), partSize(instruction.source.lanes) {}

  Value lookUp(ArrayRef<int8_t> entries, Value indices);

private:
  int64_t countParts(ArrayRef<int8_t> entries) const;
  /// Ignores the bits of an index that are beyond the entries.
  Value inParts(ArrayRef<int8_t> entries, Value indices);
  Value onRamps(const Ramps &ramps, Value indices);

  Value byte(int64_t value) { return e.splat(e.getI8Type(), {.integer = value}); }
  Value lowNibble(Value bytes) { return arith::AndIOp::create(e, bytes, byte(nibbleCount - 1)); }
  /// `Op` with a constant. It works on pairs of bytes, so bits may cross from one to the other.
  template <typename Op>
  Value inPairs(Value bytes, int64_t constant) {
    Value pairs = e.reinterpret(bytes, e.getI16Type());
    pairs =
        Op::create(e, pairs, e.withLanes(e.lanes / 2).splat(e.getI16Type(), {.integer = constant}));
    return e.reinterpret(pairs, e.getI8Type());
  }
  Value bySign(Value signs, Value negative, Value otherwise) {
    return arith::SelectOp::create(
        e, arith::CmpIOp::create(e, arith::CmpIPredicate::slt, signs, byte(0)), negative,
        otherwise);
  }

  Emitter e;
  int64_t partSize;
};

} // namespace

/// Fits the sixteen entries whose indices have that `high` nibble.
static bool fitRamp(ArrayRef<int8_t> entries, int high, Ramps &ramps) {
  int first = high * nibbleCount;
  for (int rise = 0; rise < ramps.slope * nibbleCount; ++rise) {
    auto rests = llvm::map_to_vector(llvm::seq(nibbleCount), [&](int low) {
      return int8_t(entries[first + low] - entries[first] - std::min(ramps.slope * low, rise));
    });
    auto [least, most] = std::ranges::minmax(rests);
    if (most - least >= nibbleCount)
      continue;
    ramps.starts[high] = int8_t(entries[first] + least);
    ramps.rises[high] = int8_t(rise);
    for (auto [index, rest] : llvm::zip(llvm::seq(first, first + nibbleCount), rests))
      ramps.rests[index % ramps.rests.size()] +=
          int8_t((rest - least) << index / ramps.rests.size() * nibbleBits);
    return true;
  }
  return false;
}

static std::optional<Ramps> fitRamps(ArrayRef<int8_t> entries) {
  for (int slope : {1, 2, 4, 8}) {
    Ramps ramps{.slope = slope};
    if (llvm::all_of(llvm::seq(nibbleCount),
                     [&](int high) { return fitRamp(entries, high, ramps); }))
      return ramps;
  }
  return std::nullopt;
}

/// A constant part takes no lookup.
int64_t Searcher::countParts(ArrayRef<int8_t> entries) const {
  return llvm::count_if(llvm::seq(std::ssize(entries) / partSize), [&](int64_t part) {
    return !llvm::all_equal(entries.slice(part * partSize, partSize));
  });
}

Value Searcher::inParts(ArrayRef<int8_t> entries, Value indices) {
  graph::Tensor stored({std::ssize(entries)}, e.getI8Type());
  llvm::copy(entries, stored.elements<int8_t>().begin());
  Cursor table{e.addressOf(e, stored.toAttribute()), e.getI8Type()};
  Value within = arith::AndIOp::create(e, indices, byte(partSize - 1));
  auto search = [&](auto &self, int64_t first, int64_t size) -> Value {
    if (llvm::all_equal(entries.slice(first, size)))
      return byte(entries[first]);
    if (size == partSize)
      return targets::create(e, e.target, Meaning::LookUp,
                             {e.withLanes(size).load(e.advance(table, first), 1, size), within});
    Value low = self(self, first, size / 2), high = self(self, first + size / 2, size / 2);
    return bySign(inPairs<arith::ShLIOp>(indices, llvm::Log2_64(tableSize / size)), high, low);
  };
  return search(search, 0, entries.size());
}

Value Searcher::onRamps(const Ramps &ramps, Value indices) {
  Value high = inPairs<arith::ShRUIOp>(indices, nibbleBits);
  Value rise = inParts(ramps.rises, high);
  rise = arith::MinUIOp::create(e, inPairs<arith::MulIOp>(lowNibble(indices), ramps.slope), rise);
  Value ramp = arith::AddIOp::create(e, inParts(ramps.starts, high), rise);
  Value rests = inParts(ramps.rests, indices);
  rests = bySign(indices, inPairs<arith::ShRUIOp>(rests, nibbleBits), rests);
  return arith::AddIOp::create(e, ramp, lowNibble(rests));
}

Value Searcher::lookUp(ArrayRef<int8_t> entries, Value indices) {
  // The ramps take about as long as this many parts.
  constexpr int64_t partsForRamps = 4;
  std::optional<Ramps> ramps = partSize == nibbleCount ? fitRamps(entries) : std::nullopt;
  return ramps && countParts(ramps->rests) + partsForRamps < countParts(entries)
             ? onRamps(*ramps, indices)
             : inParts(entries, indices);
}

/// Looks up each byte of the entries by itself, with every index repeated to fill its lane.
static Value lookUpWords(Emitter &e, Searcher searcher, const graph::Tensor &entries,
                         Value indices) {
  constexpr int64_t wordBytes = sizeof(int32_t);
  Type word = e.getI32Type();
  Value repeated = shuffle(e, indices, indices, wordBytes * e.lanes,
                           [&](int64_t lane) { return lane / wordBytes; });
  Value words = e.splat(word, {});
  for (int shift = 0; shift < 8 * wordBytes; shift += 8) {
    auto bytes = llvm::map_to_vector(entries.elements<uint32_t>(),
                                     [&](uint32_t entry) { return int8_t(entry >> shift); });
    Value found = e.reinterpret(searcher.lookUp(bytes, repeated), word);
    Value mask = e.splat(word, {.integer = int32_t(0xFFU << shift)});
    words = arith::OrIOp::create(e, words, arith::AndIOp::create(e, found, mask));
  }
  return e.reinterpret(words, graph::scalarTypeFor(entries.elementType()));
}

Value kernels::lookUp(Emitter &e, ElementsAttr entries, Value indices) {
  auto rows = e.target.findAll(Meaning::LookUp);
  if (!rows.empty() && entries.getElementType().isInteger(8) &&
      e.lanes >= rows.front()->type.lanes / 4) {
    Values parts(std::max<int64_t>(rows.front()->type.lanes / e.lanes, 1), indices);
    Value found =
        Searcher(e, *rows.front())
            .lookUp(graph::Tensor(entries).elements<int8_t>(), e.regroup(parts, 1).front());
    return e.slice(found, 0, e.lanes);
  }
  // With more parts, the lanes are quicker one by one.
  if (!rows.empty() && rows.front()->source.lanes >= tableSize / 2 &&
      graph::byteWidth(entries.getElementType()) == 4 && 4 * e.lanes == rows.front()->type.lanes)
    return lookUpWords(e, Searcher(e, *rows.front()), graph::Tensor(entries), indices);
  Cursor table{e.addressOf(e, entries), entries.getElementType()};
  Values found;
  for (int64_t lane = 0; lane < e.lanes; ++lane) {
    Value byte = e.lanes == 1 ? indices : vector::ExtractOp::create(e, indices, lane);
    found.push_back(
        e.loadScalar(e.advance(table, arith::ExtUIOp::create(e, e.indexType(), byte), 1)));
  }
  return e.assemble(table.element, found);
}
