#include "schedule/View.h"

#include "graph/Tensor.h"
#include "schedule/Ops.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::schedule;

View View::dense(Value base, ShapeRef shape) {
  return {base, 0, Shape(shape), rowMajorStrides(shape)};
}

View View::constant(ImplicitLocOpBuilder &builder, const graph::Tensor &value) {
  auto type = MemRefType::get(value.shape(), value.elementType());
  return dense(ConstantOp::create(builder, type, value.toAttribute()), value.shape());
}

void schedule::eraseIfUnused(Value view) {
  auto constant = baseOf(view).getDefiningOp<ConstantOp>();
  if (view.use_empty())
    view.getDefiningOp()->erase();
  if (constant && constant->use_empty())
    constant.erase();
}

View View::of(Value view) {
  auto op = view.getDefiningOp<ViewOp>();
  return {op.getBase(), int64_t(op.getOffset()), Shape(graph::shapeOf(view)), stridesOf(view)};
}

Value View::materialize(ImplicitLocOpBuilder &builder) const {
  // A stride that is never taken should not tell two layers apart.
  Shape canonical = strides;
  for (auto [size, stride] : llvm::zip(shape, canonical))
    stride = size == 1 ? 0 : stride;
  auto layout = StridedLayoutAttr::get(builder.getContext(), 0, canonical);
  return ViewOp::create(builder, MemRefType::get(shape, graph::elementTypeOf(base), layout), base,
                        offset);
}

Shape View::distinctShape() const {
  Shape distinct = shape;
  for (auto [size, stride] : llvm::zip(distinct, strides))
    size = stride == 0 ? 1 : size;
  return distinct;
}

std::optional<View> View::reshape(ShapeRef newShape) const {
  if (elementCount(shape) == 0)
    return dense(base, newShape);

  // Merge all that can be merged. The new dimensions must then divide those runs.
  View runs = *this;
  for (int64_t dim = rank() - 1; dim >= 0; --dim) {
    if (runs.shape[dim] == 1)
      runs = runs.erase(dim);
    else if (dim + 1 < runs.rank() && runs.canMerge(dim))
      runs = runs.merge(dim);
  }
  View result{base, offset, Shape(newShape), {}};
  int64_t run = 0;
  for (int64_t size : newShape) {
    if (size == 1) {
      result.strides.push_back(0);
      continue;
    }
    if (runs.shape[run] % size != 0)
      return std::nullopt;
    runs.shape[run] /= size;
    result.strides.push_back(runs.strides[run] * runs.shape[run]);
    run += runs.shape[run] == 1;
  }
  return result;
}

View View::transpose(ArrayRef<int64_t> permutation) const {
  return {base, offset, applyPermutation(shape, permutation),
          applyPermutation(strides, permutation)};
}

View View::broadcast(ShapeRef newShape) const {
  View result{base, offset, Shape(newShape), strides};
  for (auto [size, stride] : llvm::zip(shape, result.strides))
    stride = size == 1 ? 0 : stride;
  return result;
}

View View::slice(int64_t dim, int64_t start, int64_t size, int64_t step) const {
  View result = *this;
  result.offset += start * strides[dim];
  result.shape[dim] = size;
  result.strides[dim] *= size > 1 ? step : 1;
  return result;
}

View View::split(int64_t dim, int64_t outerSize) const {
  View result = insert(dim, outerSize);
  result.shape[dim + 1] /= outerSize;
  result.strides[dim] = strides[dim] * result.shape[dim + 1];
  return result;
}

View View::insert(int64_t dim, ShapeRef sizes) const {
  View result = *this;
  result.shape.insert(result.shape.begin() + dim, sizes.begin(), sizes.end());
  result.strides.insert(result.strides.begin() + dim, sizes.size(), 0);
  return result;
}

View View::erase(int64_t dim) const {
  View result = *this;
  result.shape.erase(result.shape.begin() + dim);
  result.strides.erase(result.strides.begin() + dim);
  return result;
}

View View::move(int64_t from, int64_t to) const {
  View result = erase(from).insert(to, shape[from]);
  result.strides[to] = strides[from];
  return result;
}

View View::merge(int64_t dim) const {
  View result = erase(dim);
  result.shape[dim] *= shape[dim];
  return result;
}

bool View::operator==(const View &other) const {
  return base == other.base && offset == other.offset && shape == other.shape &&
         broadcast(shape).strides == other.broadcast(shape).strides;
}
