// Turns graph ops into layers. An op that computes takes the map after it as its epilogue, and an
// op that only moves elements becomes a view.

#include "graph/Reducing.h"
#include "graph/RowOps.h"
#include "graph/Utilities.h"
#include "schedule/Parameters.h"
#include "schedule/Passes.h"
#include "schedule/Routine.h"
#include "schedule/layers/Layer.h"
#include "schedule/layers/Placement.h"
#include "schedule/layers/Transforms.h"
#include "support/Pass.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::schedule;
using graph::elementTypeOf;
using graph::MapOp;
using graph::shapeOf;

static bool takesEpilogue(Operation *op) {
  return isa_and_present<graph::MatMulOp, graph::ConvOp, graph::PoolOp, graph::ReduceOp,
                         graph::GatherOp>(op);
}

/// The op whose epilogue `map` is, or null. Of several it is the last, whose inputs are freshest.
static Operation *opFinishedBy(MapOp map) {
  if (graph::widensForReduction(map))
    return nullptr;
  Operation *chosen = nullptr;
  for (Value input : map.getInputs()) {
    Operation *producer = input.getDefiningOp();
    if (takesEpilogue(producer) && producer->getBlock() == map->getBlock() && input.hasOneUse() &&
        shapeOf(input) == shapeOf(map) && (!chosen || chosen->isBeforeInBlock(producer)))
      chosen = producer;
  }
  return chosen;
}

/// Whether `op` is computed in the layer of its one user.
static bool joinsItsUser(Operation *op) {
  if (!op->hasOneUse())
    return false;
  Operation *user = *op->user_begin();
  if (auto map = dyn_cast<MapOp>(op))
    return isa<graph::ReduceOp>(user) && user->getBlock() == op->getBlock() && !opFinishedBy(map);
  return isa<MapOp>(user) && opFinishedBy(cast<MapOp>(user)) == op;
}

namespace {

class LayerBuilder {
public:
  LayerBuilder(Block &body, ValueRange outputs)
      : entry(body), builder(body.getParent()->getLoc(), &body, body.end()),
        placement(builder, outputs), outputs(outputs) {}

  void bind(Value tensor, Value memory) { views[tensor] = View::dense(memory, shapeOf(tensor)); }
  void convert(Operation *op);

private:
  void copy(const View &source, const View &destination);
  View denseCopy(const View &source);
  View reshape(const View &source, ShapeRef shape);
  View filterOf(Value filter, ShapeRef shape);

  void compute(Operation *op, MapOp epilogue);
  void describe(graph::MatMulOp op, Layer &layer);
  void describe(graph::MatMulOp op, Transform transform, Layer &layer);
  void describe(graph::ConvOp op, Layer &layer);
  void describe(graph::PoolOp op, Layer &layer);
  void describe(graph::ReduceOp op, Layer &layer);
  void describe(graph::GatherOp op, Layer &layer);

  View viewFor(graph::ConstantOp op);
  View viewFor(graph::ReshapeOp op);
  View viewFor(graph::BroadcastOp op) { return views.at(op.getInput()).broadcast(shapeOf(op)); }
  View viewFor(graph::TransposeOp op) {
    return views.at(op.getInput()).transpose(op.getPermutation());
  }
  View viewFor(graph::SliceOp op);
  View viewFor(graph::FramesOp op);
  View viewFor(graph::PadOp op);
  View viewFor(graph::ConcatOp op);

  View viewFor(graph::ScatterOp op);
  View viewFor(graph::ReadOp op) { return denseCopy(stateOf(op.getVariableAttr(), op)); }

  View stateOf(FlatSymbolRefAttr variable, Value like);
  SmallVector<View> allocateResults(Operation *op);
  ValueRange convertRegion(Region &region, ArrayRef<View> arguments);
  void copyAll(ValueRange values, ArrayRef<View> destinations);
  void convertLoop(graph::WhileOp op);
  void convertCase(graph::CaseOp op);
  void convertCall(graph::CallOp op);
  void convertRowOp(Operation *op);

  Block &entry;
  DenseMap<Attribute, Value> states;
  ImplicitLocOpBuilder builder;
  Placement placement;
  ValueRange outputs;
  DenseMap<Value, View> views;
};

} // namespace

void LayerBuilder::convert(Operation *op) {
  builder.setLoc(op->getLoc());
  if (joinsItsUser(op) || isWithinTransform(op))
    return;
  TypeSwitch<Operation *>(op)
      .Case<graph::ConstantOp, graph::ReshapeOp, graph::BroadcastOp, graph::TransposeOp,
            graph::SliceOp, graph::FramesOp, graph::PadOp, graph::ConcatOp, graph::ScatterOp,
            graph::ReadOp>(
          [&](auto moving) { views.try_emplace(moving.getResult(), viewFor(moving)); })
      .Case([&](MapOp map) { compute(opFinishedBy(map), map); })
      .Case([&](graph::CheckOp check) {
        CheckOp::create(builder, views.at(check.getCondition()).materialize(builder),
                        check.getStatus());
      })
      .Case([&](graph::WriteOp write) {
        copy(views.at(write.getValue()), stateOf(write.getVariableAttr(), write.getValue()));
      })
      .Case([&](graph::WhileOp loop) { convertLoop(loop); })
      .Case([&](graph::CaseOp choice) { convertCase(choice); })
      .Case([&](graph::CallOp call) { convertCall(call); })
      .Case<graph::ScanOp, graph::TopOp, graph::FourierOp>([&](auto) { convertRowOp(op); })
      .Case([&](func::ReturnOp exit) {
        for (auto [result, output] : llvm::zip(exit.getOperands(), outputs))
          copy(views.at(result), View::dense(output, shapeOf(result)));
        func::ReturnOp::create(builder);
      })
      .Default([&](Operation *) { compute(op, nullptr); });
}

//===----------------------------------------------------------------------===//
// Ops that move elements
//===----------------------------------------------------------------------===//

void LayerBuilder::copy(const View &source, const View &destination) {
  if (source != destination)
    Layer{.extras = {source}, .output = destination}.create(builder);
}

View LayerBuilder::denseCopy(const View &source) {
  View dense = placement.allocate(source.shape, elementTypeOf(source.base));
  copy(source, dense);
  return dense;
}

View LayerBuilder::reshape(const View &source, ShapeRef shape) {
  std::optional<View> reshaped = source.reshape(shape);
  return reshaped ? *reshaped : *denseCopy(source).reshape(shape);
}

View LayerBuilder::viewFor(graph::ConstantOp op) {
  auto type = MemRefType::get(shapeOf(op), elementTypeOf(op));
  return View::dense(ConstantOp::create(builder, type, op.getValue()), shapeOf(op));
}

/// If it takes a copy, that goes where its users want it.
View LayerBuilder::viewFor(graph::ReshapeOp op) {
  View source = views.at(op.getInput());
  if (!source.reshape(shapeOf(op))) {
    View destination = placement.destinationOf(op);
    if (std::optional<View> alike = destination.reshape(source.shape)) {
      copy(source, *alike);
      return destination;
    }
  }
  return reshape(source, shapeOf(op));
}

View LayerBuilder::viewFor(graph::SliceOp op) {
  View view = views.at(op.getInput());
  for (auto [dim, size] : llvm::enumerate(shapeOf(op)))
    view = view.slice(dim, op.getStarts()[dim], size, op.getSteps()[dim]);
  return view;
}

View LayerBuilder::viewFor(graph::FramesOp op) {
  int64_t dim = op.getDimension();
  const View &input = views.at(op.getInput());
  View view = input.slice(dim, 0, shapeOf(op)[dim], op.getStep()).insert(dim + 1, op.getSize());
  view.strides[dim + 1] = input.strides[dim];
  return view;
}

View LayerBuilder::viewFor(graph::PadOp op) {
  copy(views.at(op.getInput()), placement.partOf(op.getInputMutable()));
  View whole = placement.destinationOf(op), rest = whole;
  for (auto [dim, size] : llvm::enumerate(shapeOf(op.getInput()))) {
    int64_t low = op.getLow()[dim], high = op.getHigh()[dim];
    for (const View &border : {rest.slice(dim, 0, low), rest.slice(dim, low + size, high)})
      copy(views.at(op.getFill()).insert(0, border.shape), border);
    rest = rest.slice(dim, low, size);
  }
  return whole;
}

View LayerBuilder::viewFor(graph::ConcatOp op) {
  for (OpOperand &input : op.getInputsMutable())
    copy(views.at(input.get()), placement.partOf(input));
  return placement.destinationOf(op);
}

View LayerBuilder::viewFor(graph::ScatterOp op) {
  View result = denseCopy(views.at(op.getInput())), updates = views.at(op.getUpdates());
  View choices = result.move(0, result.rank() - 1).insert(0, updates.shape.front());
  View indices = views.at(op.getIndices()).insert(1, ShapeRef(updates.shape).drop_front());

  Block update;
  ImplicitLocOpBuilder b(op.getLoc(), op.getContext());
  b.setInsertionPointToStart(&update);
  Type type = graph::scalarTypeFor(elementTypeOf(op));
  Value old = update.addArgument(type, op.getLoc()), value = update.addArgument(type, op.getLoc());
  if (op.getCombiner())
    value = graph::combineScalars(b, *op.getCombiner(), elementTypeOf(op), old, value);
  graph::YieldOp::create(b, value);
  Layer{.kind = Kind::Scatter,
        .inputs = {choices, indices},
        .extras = {updates},
        .output = choices.erase(choices.rank() - 1),
        .epilogue = &update}
      .create(builder);
  return result;
}

//===----------------------------------------------------------------------===//
// State and control flow. These copy freely, for `remove-copies` to improve on.
//===----------------------------------------------------------------------===//

View LayerBuilder::stateOf(FlatSymbolRefAttr variable, Value like) {
  Value &state = states[variable];
  if (!state) {
    auto atEntry = ImplicitLocOpBuilder::atBlockBegin(builder.getLoc(), &entry);
    state = StateOp::create(atEntry, MemRefType::get(shapeOf(like), elementTypeOf(like)), variable,
                            nullptr);
  }
  return View::dense(state, shapeOf(like));
}

SmallVector<View> LayerBuilder::allocateResults(Operation *op) {
  return llvm::map_to_vector(op->getResults(), [&](Value result) {
    return views[result] = placement.allocate(shapeOf(result), elementTypeOf(result));
  });
}

/// Returns what the region yields.
ValueRange LayerBuilder::convertRegion(Region &region, ArrayRef<View> arguments) {
  for (auto [argument, view] : llvm::zip(region.getArguments(), arguments))
    if (!argument.use_empty())
      views.try_emplace(argument, denseCopy(view));
  for (Operation &op : region.front().without_terminator())
    convert(&op);
  return region.front().getTerminator()->getOperands();
}

void LayerBuilder::copyAll(ValueRange values, ArrayRef<View> destinations) {
  for (auto [value, destination] : llvm::zip_equal(values, destinations))
    copy(views.at(value), destination);
}

void LayerBuilder::convertLoop(graph::WhileOp op) {
  SmallVector<View> carried = allocateResults(op);
  copyAll(op.getInits(), carried);
  auto loop = LoopOp::create(builder);
  builder.createBlock(&loop.getBody());
  Value condition = convertRegion(op.getCondition(), carried).front();
  LeaveOp::create(builder, views.at(condition).materialize(builder));
  copyAll(convertRegion(op.getBody(), carried), carried);
  builder.setInsertionPointAfter(loop);
}

void LayerBuilder::convertCase(graph::CaseOp op) {
  SmallVector<View> results = allocateResults(op);
  auto choice =
      CaseOp::create(builder, views.at(op.getIndex()).materialize(builder), op.getNumRegions());
  for (auto [source, branch] : llvm::zip(op.getBranches(), choice.getBranches())) {
    builder.createBlock(&branch);
    copyAll(convertRegion(source, {}), results);
  }
  builder.setInsertionPointAfter(choice);
}

void LayerBuilder::convertCall(graph::CallOp op) {
  SmallVector<Value> arguments;
  for (Value input : op.getInputs()) {
    View view = views.at(input);
    bool isDense = view == View{view.base, view.offset, view.shape, rowMajorStrides(view.shape)};
    arguments.push_back((isDense ? view : denseCopy(view)).materialize(builder));
  }
  for (const View &result : allocateResults(op))
    arguments.push_back(result.materialize(builder));
  CallOp::create(builder, op.getFunctionAttr(), arguments);
}

//===----------------------------------------------------------------------===//
// Ops that compute
//===----------------------------------------------------------------------===//

/// Creates the layer for `op` and its `epilogue`, either of which may be null.
void LayerBuilder::compute(Operation *op, MapOp epilogue) {
  Value result = (epilogue ? epilogue : op)->getResult(0);
  Layer layer{.output = placement.destinationOf(result)};
  views[result] = layer.output;
  if (epilogue) {
    layer.epilogue = &epilogue.getBody().front();
    for (auto [index, input] : llvm::enumerate(epilogue.getInputs())) {
      if (op && input.getDefiningOp() == op)
        layer.valueArgument = index;
      else
        layer.extras.push_back(views.at(input).broadcast(shapeOf(result)));
    }
  }
  if (op) {
    builder.setLoc(op->getLoc());
    TypeSwitch<Operation *>(op)
        .Case<graph::MatMulOp, graph::ConvOp, graph::PoolOp, graph::ReduceOp, graph::GatherOp>(
            [&](auto known) { describe(known, layer); });
  }
  std::move(layer).create(builder);
}

/// Each row of a filter is read many times, so one that is not contiguous is worth a copy.
View LayerBuilder::filterOf(Value filter, ShapeRef shape) {
  View view = reshape(views.at(filter), shape);
  return view.strides.back() == 1 || shape.back() == 1 ? view : denseCopy(view);
}

void LayerBuilder::describe(graph::MatMulOp op, Transform transform, Layer &layer) {
  Value source = (transform.earlier ? transform.earlier : op).getRhs();
  View input = filterOf(source, shapeOf(source));
  input = input.insert(0, Shape(layer.output.rank() - input.rank(), 1));
  auto arrange = [&](const View &view) {
    return transform.earlier ? view.move(transform.earlierDimension, view.rank() - 3)
                             : view.insert(view.rank() - 2, 1);
  };
  layer.kind = Kind::Transform;
  layer.inputs = {
      arrange(transform.turn ? input.transpose(transform.turn.getPermutation()) : input)};
  layer.reshapeOutput(arrange);
  layer.matrices = {transform.earlier ? matrixOf(transform.earlier)
                                      : builder.getDenseF64ArrayAttr(1),
                    matrixOf(op)};
}

void LayerBuilder::describe(graph::MatMulOp op, Layer &layer) {
  if (std::optional<Transform> transform = Transform::of(op))
    return describe(op, *transform, layer);
  ShapeRef shape = shapeOf(op), batch = shape.drop_back(2);
  auto broadcastBatch = [&](const View &view) {
    Shape full(batch);
    llvm::append_range(full, ShapeRef(view.shape).take_back(2));
    return view.broadcast(full);
  };
  View filter = broadcastBatch(filterOf(op.getRhs(), shapeOf(op.getRhs())));
  layer.kind = Kind::Contract;
  layer.zeroPoint = op.getAccumulation().zeroPoint;
  layer.inputs = {broadcastBatch(views.at(op.getLhs())),
                  filter.insert(batch.size(), shape[batch.size()])};
}

void LayerBuilder::describe(graph::ConvOp op, Layer &layer) {
  ShapeRef shape = shapeOf(op), filterShape = shapeOf(op.getFilter());
  View input = views.at(op.getInput());
  View filter = filterOf(op.getFilter(), {elementCount(filterShape.drop_back()), shape.back()})
                    .insert(0, shape.drop_back());
  layer.windows = {Window()};
  layer.windows.append(op.getWindows());

  int64_t groups = op.getGroups();
  bool isDepthwise = groups == input.shape.back() && groups == shape.back();
  layer.kind = isDepthwise ? Kind::Depthwise : Kind::Contract;
  if (!isDepthwise && groups > 1) {
    auto groupsFirst = [&](const View &view) {
      return view.split(view.rank() - 1, groups).move(view.rank() - 1, 0);
    };
    input = groupsFirst(input);
    filter = groupsFirst(filter);
    layer.reshapeOutput(groupsFirst);
    layer.windows.insert(layer.windows.begin(), Window());
  }
  layer.inputs = {input, filter};
  layer.zeroPoint = op.getAccumulation().zeroPoint;
}

void LayerBuilder::describe(graph::PoolOp op, Layer &layer) {
  layer.kind = Kind::Pool;
  layer.combiner = op.getCombiner();
  layer.inputs = {views.at(op.getInput())};
  layer.windows = {Window()};
  layer.windows.append(op.getWindows());
}

void LayerBuilder::describe(graph::ReduceOp op, Layer &layer) {
  layer.kind = Kind::Reduce;
  layer.combiner = op.getCombiner();
  layer.combinedType = elementTypeOf(op);
  SmallVector<Value> inputs = {op.getInput()};
  if (auto map = op.getInput().getDefiningOp<MapOp>(); map && joinsItsUser(map)) {
    layer.prologue = &map.getBody().front();
    inputs = map.getInputs();
  }
  ShapeRef shape = shapeOf(op.getInput());
  for (Value input : inputs) {
    // Each reduced dimension moves to the end, and leaves one of size 1 behind.
    View view = views.at(input).broadcast(shape);
    for (int64_t dim : llvm::seq<int64_t>(shape.size()))
      if (llvm::is_contained(op.getDimensions(), dim))
        view = view.insert(dim, 1).move(dim + 1, view.rank());
    layer.inputs.push_back(view);
  }
}

void LayerBuilder::describe(graph::GatherOp op, Layer &layer) {
  int64_t dim = op.getDimension();
  View table = views.at(op.getInput()), indices = views.at(op.getIndices());
  ShapeRef shape = shapeOf(op.getInput());
  layer.kind = Kind::Gather;
  layer.inputs = {
      table.move(dim, table.rank() - 1).insert(dim, indices.shape),
      indices.insert(indices.rank(), shape.drop_front(dim + 1)).insert(0, shape.take_front(dim))};
}

void LayerBuilder::convertRowOp(Operation *op) {
  SmallVector<Value> inputs;
  for (const View &view : joinAlternatingParts(
           llvm::map_to_vector(op->getOperands(), [&](Value v) { return views.at(v); })))
    inputs.push_back((hasDenseRows(view) ? view : denseCopy(view)).materialize(builder));
  Value result = op->getResult(0);
  View output = placement.destinationOf(result);
  if (!hasDenseRows(output))
    output = placement.allocate(shapeOf(result), elementTypeOf(result));
  views[result] = output;
  RoutineOp::create(builder, op->getName().stripDialect(), op->getAttrDictionary(), inputs, nullptr,
                    output.materialize(builder), nullptr);
}

static void convertFunction(func::FuncOp function) {
  Block &tensors = function.front(), &memory = function.getBody().emplaceBlock();
  for (Type type :
       llvm::concat<const Type>(function.getArgumentTypes(), function.getResultTypes())) {
    auto tensor = cast<ShapedType>(type);
    memory.addArgument(MemRefType::get(tensor.getShape(), tensor.getElementType()),
                       function.getLoc());
  }
  LayerBuilder builder(memory, memory.getArguments().drop_front(tensors.getNumArguments()));
  for (auto [tensor, argument] : llvm::zip(tensors.getArguments(), memory.getArguments()))
    builder.bind(tensor, argument);
  for (Operation &op : tensors)
    builder.convert(&op);

  if (function.isPublic())
    function->setAttr(inputCountAttribute,
                      mlir::Builder(function).getI64IntegerAttr(tensors.getNumArguments()));
  tensors.erase();
  function.removeArgAttrsAttr();
  function.removeResAttrsAttr();
  function.setType(FunctionType::get(function.getContext(), memory.getArgumentTypes(), {}));
}

std::unique_ptr<Pass> schedule::createBuildLayersPass() {
  return makePass<ScheduleDialect>("build-layers", [](ModuleOp module) {
    llvm::for_each(module.getOps<func::FuncOp>(), convertFunction);
  });
}
