#include "schedule/layers/Layer.h"

#include "graph/Tensor.h"
#include "graph/Utilities.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::schedule;

void Layer::reshapeOutput(function_ref<View(const View &)> change) {
  output = change(output);
  for (View &extra : extras)
    extra = change(extra);
}

static SmallVector<View *> allViews(Layer &layer) {
  SmallVector<View *> views = {&layer.output};
  llvm::append_range(views, llvm::make_pointer_range(layer.inputs));
  llvm::append_range(views, llvm::make_pointer_range(layer.extras));
  return views;
}

/// Drops the dimensions of size 1 in [begin, end), and merges neighbours, in all `views` at once.
/// A dimension with a window stays. `windows` is indexed from `begin`, and follows along.
static void collapse(ArrayRef<View *> views, int64_t begin, SmallVector<Window> &windows) {
  for (int64_t index = windows.size() - 1; index >= 0; --index) {
    int64_t dim = begin + index;
    if (windows[index] != Window())
      continue;
    bool isUnit = views.front()->shape[dim] == 1;
    bool merges = index + 1 < int64_t(windows.size()) && windows[index + 1] == Window() &&
                  llvm::all_of(views, [&](View *view) { return view->canMerge(dim); });
    if (!isUnit && !merges)
      continue;
    for (View *view : views)
      *view = isUnit ? view->erase(dim) : view->merge(dim);
    windows.erase(windows.begin() + index);
  }
}

static void insertUnitDimension(ArrayRef<View *> views, int64_t dim) {
  for (View *view : views)
    *view = view->insert(dim, 1);
}

/// Whether each result has so long a run of memory to itself that it is best read alone. Several
/// at once would be more streams for the processor to follow, and larger steps for `fuse-rows`.
static bool reducesLongRows(const Layer &layer) {
  constexpr int64_t leastLength = 8192;
  int64_t kept = layer.output.rank();
  auto isLong = [](const View &view) {
    return view.strides.back() == 1 && view.shape.back() >= leastLength;
  };
  auto isShared = [&](const View &view) { return isLong(view) && view.strides[kept - 1] == 0; };
  return layer.kind == Kind::Reduce && kept > 0 && llvm::any_of(layer.inputs, isLong) &&
         llvm::none_of(layer.inputs, isShared);
}

/// For layers whose channels are a dimension like any other.
static void normalizeElementwise(Layer &layer) {
  SmallVector<View *> views = allViews(layer);
  if (layer.kind == Kind::Reduce) {
    ArrayRef<View *> inputs = ArrayRef(views).slice(1, layer.inputs.size());
    SmallVector<Window> reduced(layer.inputs[0].rank() - layer.output.rank());
    collapse(inputs, layer.output.rank(), reduced);
    if (reduced.empty())
      insertUnitDimension(inputs, layer.output.rank());
  }
  SmallVector<Window> kept(layer.output.rank());
  collapse(views, 0, kept);
  if (reducesLongRows(layer))
    insertUnitDimension(views, layer.output.rank());
  while (layer.output.rank() < 2)
    insertUnitDimension(views, 0);
}

static void normalizeWindowed(Layer &layer) {
  layer.windows.resize(layer.output.rank() - 1);
  SmallVector<View *> views = allViews(layer);
  collapse(views, 0, layer.windows);

  int64_t positions = layer.windows.size();
  if (positions == 0 || (layer.inputs.size() > 1 && layer.inputs[1].strides[positions - 1] != 0)) {
    insertUnitDimension(views, positions);
    layer.windows.emplace_back();
  }
}

static void normalizeTransform(Layer &layer) {
  SmallVector<Window> rows(layer.output.rank() - 3);
  collapse(allViews(layer), 0, rows);
}

/// Fills `region` with `function`, or with the identity on `type`, moving one argument to the
/// front.
static void addScalarFunction(Region &region, Block *function, Type type, unsigned first,
                              Location loc) {
  OpBuilder builder(region);
  Block *block = builder.createBlock(&region);
  if (!function) {
    graph::YieldOp::create(builder, loc, block->addArgument(graph::scalarTypeFor(type), loc));
    return;
  }
  SmallVector<Value> arguments(function->getNumArguments());
  arguments[first] = block->addArgument(function->getArgument(first).getType(), loc);
  for (auto [argument, type] : llvm::zip(arguments, function->getArgumentTypes()))
    if (!argument)
      argument = block->addArgument(type, loc);
  graph::YieldOp::create(builder, loc, graph::inlineScalarFunction(builder, *function, arguments));
}

static bool areKnownBelow(const View &indices, int64_t limit) {
  auto constant = indices.base.getDefiningOp<ConstantOp>();
  return constant && llvm::all_of(graph::Tensor(constant.getValue()).integers(),
                                  [&](int64_t index) { return index >= 0 && index < limit; });
}

void Layer::create(ImplicitLocOpBuilder &builder) && {
  if (elementCount(output.shape) == 0)
    return;
  if (kind == Kind::Map || kind == Kind::Reduce || kind == Kind::Gather || kind == Kind::Scatter)
    normalizeElementwise(*this);
  else if (kind == Kind::Transform)
    normalizeTransform(*this);
  else
    normalizeWindowed(*this);

  auto materialize = [&](ArrayRef<View> views) {
    return llvm::map_to_vector(views, [&](const View &view) { return view.materialize(builder); });
  };
  SmallVector<Value> inputValues = materialize(inputs), extraValues = materialize(extras);
  auto op = LayerOp::create(builder, kind, inputValues, extraValues, output.materialize(builder),
                            nullptr, nullptr, false, zeroPoint, nullptr, nullptr, nullptr, nullptr);
  op.setCombiner(combiner);
  if (kind == Kind::Transform)
    op.setMatricesAttr(builder.getArrayAttr(matrices));
  if (kind == Kind::Gather && areKnownBelow(inputs[1], inputs[0].shape.back()))
    op->setAttr(inRangeAttribute, builder.getUnitAttr());
  if (llvm::any_of(windows, [](const Window &window) { return window != Window(); }))
    op.setWindowsAttr(builder.getArrayAttr(llvm::map_to_vector(windows, [&](Window w) -> Attribute {
      return WindowAttr::get(builder.getContext(), w.size, w.stride, w.dilation, w.low);
    })));

  if (kind == Kind::Reduce) {
    op.setCombinedType(combinedType);
    addScalarFunction(op.getPrologue(), prologue, combinedType, 0, op.getLoc());
  }
  addScalarFunction(op.getEpilogue(), epilogue, graph::elementTypeOf(output.base), valueArgument,
                    op.getLoc());
}
