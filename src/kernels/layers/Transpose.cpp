#include "kernels/layers/Transpose.h"

#include "kernels/Lanes.h"
#include "schedule/tiles/CostModel.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::kernels;

namespace {

struct Dimension {
  /// The strides are in bytes.
  int64_t size, from, to;
};

/// A place in the source, and the one that it is copied to.
struct Places {
  Cursor from, to;
};

/// Copies a matrix whose rows are contiguous in the source, and whose columns are in the result.
class Transposer {
public:
  Transposer(const Emitter &emitter, Type unit, int64_t alignment, Dimension rows,
             Dimension columns)
      : e(emitter), unit(unit), unitBytes(graph::byteWidth(unit)), alignment(alignment),
        segment(takesSquares(columns) ? e.lanes : segmentLanes(e, unit)), rows(rows),
        columns(columns) {}

  using Method = void (Transposer::*)(const Places &);
  /// Null if none applies.
  Method chooseMethod() const;
  void forEachMatrix(ArrayRef<Dimension> outer, const Places &places, Method method);

private:
  /// A line that one load takes need not stay in the cache, which repays the longer shuffles.
  bool takesSquares(Dimension along) const {
    return e.lanes * unitBytes == e.target.tuning().cacheLineBytes &&
           2 * e.lanes <= e.target.floatRegisters() && along.size >= e.lanes;
  }
  Places advance(const Places &places, Value count, Dimension along) {
    return {e.advance(places.from, count, along.from), e.advance(places.to, count, along.to)};
  }
  Cursor unitsAt(const Cursor &bytes, int64_t offset) {
    return {e.advance(bytes, offset).pointer, unit, {}, {}, alignment};
  }
  void splitColumns(const Places &places);
  void mergeRows(const Places &places);
  void copyBlock(const Places &places, int64_t columnStride);
  void copyThroughBuffer(const Places &places, int64_t height, int64_t width);
  void copyInTiles(const Places &places);

  Emitter e;
  Type unit;
  int64_t unitBytes, alignment, segment;
  Dimension rows, columns;
};

} // namespace

void Transposer::splitColumns(const Places &places) {
  forEachStrip(e, rows.size, e.lanes, [&](Value, Value row) {
    Places at = advance(places, row, rows);
    Value all = readVector(e, unitsAt(at.from, 0), e.lanes * columns.size);
    for (int64_t column = 0; column < columns.size; ++column)
      writeVector(
          e,
          shuffle(e, all, all, e.lanes, [&](int64_t lane) { return lane * columns.size + column; }),
          unitsAt(at.to, column * columns.to));
  });
}

void Transposer::mergeRows(const Places &places) {
  forEachStrip(e, columns.size, e.lanes, [&](Value, Value column) {
    Places at = advance(places, column, columns);
    Value all = join(e, llvm::map_to_vector(llvm::seq(rows.size), [&](int64_t row) {
                       return readVector(e, unitsAt(at.from, row * rows.from), e.lanes);
                     }));
    writeVector(
        e,
        shuffle(e, all, all, e.lanes * rows.size,
                [&](int64_t lane) { return lane % rows.size * e.lanes + lane / rows.size; }),
        unitsAt(at.to, 0));
  });
}

/// A vector's worth of rows by a segment's worth of columns.
void Transposer::copyBlock(const Places &places, int64_t columnStride) {
  Values vectors =
      loadColumns(e, segment, [&](int64_t lane) { return unitsAt(places.from, lane * rows.from); });
  for (auto [column, vector] : llvm::enumerate(vectors))
    writeVector(e, vector, unitsAt(places.to, column * columnStride));
}

/// Each cache line is then read, and each is written, in one go.
void Transposer::copyThroughBuffer(const Places &places, int64_t height, int64_t width) {
  Cursor buffer = {e.allocateOnStack(height * width * unitBytes), e.getI8Type()};
  int64_t stride = height * unitBytes;
  forEachStrip(e, height, e.lanes, [&](Value, Value row) {
    forEachStrip(e, width, segment, [&](Value, Value column) {
      Places corner = advance({places.from, buffer}, row, rows);
      copyBlock(advance(corner, column, {width, unitBytes, stride}), stride);
    });
  });
  e.loop(e.index(0), e.index(width), [&](Value column) {
    Places at = advance({buffer, places.to}, column, {width, stride, columns.to});
    writeVector(e, readVector(e, unitsAt(at.from, 0), height), unitsAt(at.to, 0));
  });
}

void Transposer::copyInTiles(const Places &places) {
  const targets::Tuning &tuning = e.target.tuning();
  int64_t side = std::max(tuning.cacheLineBytes / unitBytes, e.lanes);
  // Lines that are a multiple of a cache's way apart evict each other.
  constexpr int64_t leastWays = 8;
  int64_t way = llvm::bit_floor<uint64_t>(tuning.l1Bytes / leastWays);
  auto collides = [&](int64_t stride) {
    return way > 0 && side * std::gcd(stride, way) > tuning.l1Bytes;
  };
  // A line that one store fills need not stay. Writes that crowd few sets are then best in order.
  bool writesInOrder = schedule::hasLineWideVectors(e.target) && columns.to % (way / 4) == 0;
  bool isBuffered = tuning.l2Bytes > 0 && std::min(rows.size, columns.size) >= 2 * side &&
                    (collides(rows.from) || collides(columns.to)) && !writesInOrder;
  constexpr int64_t bufferBytes = 4096;
  if (isBuffered)
    side = std::clamp<int64_t>(llvm::bit_floor<uint64_t>(std::sqrt(bufferBytes / unitBytes)),
                               e.lanes, 2 * side);

  // Tiles at an edge overlap, which costs little only if there are many.
  constexpr int64_t leastTiles = 8;
  auto isLong = [&](int64_t size) { return isBuffered || size >= leastTiles * side; };
  // A processor follows only so many rows at once.
  bool isCut = isLong(rows.size) || (takesSquares(columns) && rows.size % side == 0);
  int64_t height = isCut ? side : rows.size;
  int64_t width = isLong(columns.size) ? side : columns.size;
  auto copyTile = [&](Value top, Value left) {
    Places corner = advance(advance(places, top, rows), left, columns);
    if (isBuffered)
      return copyThroughBuffer(corner, height, width);
    forEachStrip(e, width, segment, [&](Value, Value column) {
      Places at = advance(corner, column, columns);
      // Small blocks are unrolled, since a loop would cost as much as they do.
      constexpr int64_t mostUnrolled = 16;
      if (height % e.lanes != 0 || height / e.lanes * segment > mostUnrolled)
        return forEachStrip(e, height, e.lanes, [&](Value, Value row) {
          copyBlock(advance(at, row, rows), columns.to);
        });
      for (int64_t row = 0; row < height; row += e.lanes)
        copyBlock(advance(at, e.index(row), rows), columns.to);
    });
  };
  if (writesInOrder)
    return forEachStrip(e, columns.size, width, [&](Value, Value left) {
      forEachStrip(e, rows.size, height, [&](Value, Value top) { copyTile(top, left); });
    });
  forEachStrip(e, rows.size, height, [&](Value, Value top) {
    forEachStrip(e, columns.size, width, [&](Value, Value left) { copyTile(top, left); });
  });
}

Transposer::Method Transposer::chooseMethod() const {
  constexpr int64_t mostInterleaved = 8;
  if (rows.size >= e.lanes && columns.size >= segment)
    return &Transposer::copyInTiles;
  if (rows.size >= e.lanes && columns.size <= mostInterleaved &&
      rows.from == columns.size * unitBytes)
    return &Transposer::splitColumns;
  if (columns.size >= e.lanes && rows.size <= mostInterleaved &&
      columns.to == rows.size * unitBytes)
    return &Transposer::mergeRows;
  return nullptr;
}

void Transposer::forEachMatrix(ArrayRef<Dimension> outer, const Places &places, Method method) {
  if (outer.empty())
    return (this->*method)(places);
  e.loop(e.index(0), e.index(outer.front().size), [&](Value index) {
    forEachMatrix(outer.drop_front(), advance(places, index, outer.front()), method);
  });
}

/// Removes and returns the dimension along which that stride is `bytes`.
static std::optional<Dimension> take(SmallVector<Dimension> &dimensions, int64_t Dimension::*stride,
                                     int64_t bytes) {
  auto *found = llvm::find_if(dimensions, [&](Dimension each) { return each.*stride == bytes; });
  if (found == dimensions.end())
    return std::nullopt;
  Dimension taken = *found;
  dimensions.erase(found);
  return taken;
}

bool kernels::generateTranspose(Emitter &e, schedule::LayerOp layer, ValueRange pointers) {
  Type element = graph::elementTypeOf(layer.getOutput());
  // A boolean of the caller's may be any byte, and is copied as 0 or 1.
  if (e.target.floatLanes() == 1 || layer.getKind() != schedule::Kind::Map ||
      layer.getExtras().size() != 1 || !layer.getEpilogue().front().without_terminator().empty() ||
      element.isInteger(1))
    return false;
  int64_t width = graph::byteWidth(element), unitBytes = width;
  SmallVector<Dimension> dimensions;
  for (auto [size, from, to] :
       llvm::zip(graph::shapeOf(layer.getOutput()), schedule::stridesOf(layer.getExtras()[0]),
                 schedule::stridesOf(layer.getOutput())))
    dimensions.push_back({size, from * width, to * width});
  // A few elements that stay together move as one.
  if (Dimension last = dimensions.back();
      last.from == width && last.to == width && llvm::is_contained({2, 4, 8}, last.size * width))
    unitBytes *= dimensions.pop_back_val().size;

  std::optional<Dimension> rows = take(dimensions, &Dimension::to, unitBytes);
  std::optional<Dimension> columns = take(dimensions, &Dimension::from, unitBytes);
  if (!rows || !columns)
    return false;
  // Shuffles of floats have the most choice of instructions, and keep their bits.
  Type unit = unitBytes == sizeof(float) ? Type(e.getF32Type()) : e.getIntegerType(8 * unitBytes);
  Emitter whole = e.withLanes(e.target.floatLanes() * sizeof(float) / unitBytes);
  int64_t segment = segmentLanes(whole, unit),
          along = (rows->size >= segment ? rows : columns)->size;
  Transposer transposer(
      e.withLanes(std::clamp<int64_t>(llvm::bit_floor<uint64_t>(along), segment, whole.lanes)),
      unit, width, *rows, *columns);
  Transposer::Method method = transposer.chooseMethod();
  if (method)
    transposer.forEachMatrix(dimensions,
                             {{pointers[0], e.getI8Type()}, {pointers[1], e.getI8Type()}}, method);
  return method != nullptr;
}
