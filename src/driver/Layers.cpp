#include "driver/Layers.h"

#include "execute/ProgramText.h"
#include "schedule/Routine.h"
#include "tf/Dialect.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::driver;
using schedule::LayerOp;

StringRef driver::nodeOf(Operation *op) { return tf::nodeNameOf(op->getLoc()); }

static SmallVector<func::FuncOp> entryPointsOf(ModuleOp module) {
  return llvm::filter_to_vector(module.getOps<func::FuncOp>(), [](func::FuncOp function) {
    return function.getName() != schedule::initializerFunction;
  });
}

bool driver::isLayer(Operation *op) { return isa<LayerOp, schedule::RoutineOp>(op); }

std::vector<Operation *> driver::listLayers(ModuleOp scheduled) {
  std::vector<Operation *> layers;
  for (func::FuncOp function : entryPointsOf(scheduled))
    function.walk([&](Operation *op) {
      if (isLayer(op))
        layers.push_back(op);
    });
  return layers;
}

/// Elements that a view repeats count once.
static int64_t bytesOf(Value view) {
  int64_t bytes = graph::byteWidth(graph::elementTypeOf(view));
  for (auto [size, stride] : llvm::zip_equal(graph::shapeOf(view), schedule::stridesOf(view)))
    bytes *= stride == 0 ? 1 : size;
  return std::min(bytes, schedule::byteSizeOf(schedule::baseOf(view)));
}

/// In the order of their work.
static std::vector<std::string> nodesOf(LayerOp layer) {
  SetVector<StringRef> nodes;
  auto addBody = [&](Region &body) {
    for (Operation &op : body.getOps())
      if (!op.hasTrait<OpTrait::ConstantLike>() && !op.hasTrait<OpTrait::IsTerminator>())
        nodes.insert(nodeOf(&op));
  };
  addBody(layer.getPrologue());
  if (layer.getKind() != schedule::Kind::Map)
    nodes.insert(nodeOf(layer));
  addBody(layer.getEpilogue());
  nodes.insert(nodeOf(layer));
  nodes.remove("");
  return {nodes.begin(), nodes.end()};
}

/// The share of the windows' taps that are not padding.
static double shareOfRealTaps(LayerOp layer) {
  double share = 1;
  for (auto [window, inputs, outputs] :
       llvm::zip(layer.getAllWindows(), graph::shapeOf(layer.getInputs().front()),
                 graph::shapeOf(layer.getOutput()))) {
    int64_t real = 0;
    for (int64_t output = 0; output < outputs; ++output)
      for (int64_t tap = 0; tap < window.size; ++tap)
        real += window.position(output, tap) >= 0 && window.position(output, tap) < inputs;
    share *= double(real) / double(outputs * window.size);
  }
  return share;
}

/// For one element.
static double bytesComputedBy(Region &function) {
  // About what an approximation takes.
  constexpr int instructionsOfAFunction = 12;
  double bytes = 0;
  for (Operation &op : function.getOps()) {
    if (op.getNumOperands() == 0 || op.getNumResults() == 0 || isa<arith::BitcastOp>(op))
      continue;
    bool isFunction = isa<math::MathDialect>(op.getDialect()) &&
                      !isa<math::FmaOp, math::AbsFOp, math::AbsIOp, math::FloorOp, math::CeilOp,
                           math::RoundEvenOp>(op);
    int instructions = isFunction ? instructionsOfAFunction : 1;
    bytes += double(instructions * graph::byteWidth(op.getResult(0).getType()));
  }
  return bytes;
}

/// A product with few columns becomes such a reduction.
static bool sumsProducts(LayerOp layer) {
  return layer.getKind() == schedule::Kind::Reduce && layer.getCombiner() == graph::Combiner::Add &&
         layer.getInputs().size() > 1 &&
         layer.getPrologue().front().getTerminator()->getOperand(0).getDefiningOp<arith::MulFOp>();
}

static LayerFacts factsOf(LayerOp layer) {
  ShapedType output = layer.getOutput().getType();
  int64_t multiplyAdds =
      layer.hasFilter() || sumsProducts(layer) ? output.getNumElements() * layer.getDepth() : 0;
  SmallVector<int64_t> sizes = llvm::map_to_vector(layer->getOperands(), bytesOf);
  // Of a table, these touch only the rows that they pick.
  if (llvm::is_contained({schedule::Kind::Gather, schedule::Kind::Scatter}, layer.getKind()))
    sizes.front() = std::min(sizes.front(), sizes.back());
  std::vector<std::pair<Type, double>> needed;
  double bytesForEach = bytesComputedBy(layer.getEpilogue()), depth = layer.getDepth();
  if (multiplyAdds > 0)
    needed.emplace_back(graph::elementTypeOf(layer.getInputs().front()),
                        double(multiplyAdds) * (layer.getWindows() ? shareOfRealTaps(layer) : 1));
  else if (layer.getMatrices() ||
           (layer.getCombiner() && layer.getKind() != schedule::Kind::Scatter))
    bytesForEach += depth * (bytesComputedBy(layer.getPrologue()) +
                             double(graph::byteWidth(layer.getValueType())));
  int64_t weightBytes = 0;
  for (auto [operand, size] : llvm::zip(layer->getOperands(), sizes))
    weightBytes += schedule::baseOf(operand).getDefiningOp<schedule::ConstantOp>() ? size : 0;
  double elements = double(output.getNumElements()), computedBytes = elements * bytesForEach;
  // Each weight that is stored narrower than it is multiplied takes an instruction, at least once.
  if (layer.hasFilter() && multiplyAdds > 0)
    if (int64_t width = graph::byteWidth(needed.front().first);
        graph::byteWidth(graph::elementTypeOf(layer.getInputs()[1])) < width)
      computedBytes += double(layer.getDepth() * layer.getChannels() * width);
  return {.function = layer->getParentOfType<func::FuncOp>().getName().str(),
          .kind = stringifyKind(layer.getKind()).str(),
          .nodes = nodesOf(layer),
          .output = output,
          .multiplyAdds = multiplyAdds,
          .neededMultiplyAdds = needed,
          .computedBytes = computedBytes,
          .lookups =
              elements * double(llvm::range_size(layer.getEpilogue().getOps<graph::LookupOp>())),
          .bytes = llvm::sum_of(sizes),
          .weightBytes = weightBytes,
          .isInLoop = bool(layer->getParentOfType<schedule::LoopOp>())};
}

static LayerFacts factsOf(schedule::RoutineOp routine) {
  StringRef node = nodeOf(routine);
  return {.function = routine->getParentOfType<func::FuncOp>().getName().str(),
          .kind = routine.getKind().str(),
          .nodes = std::vector<std::string>(node.empty() ? 0 : 1, node.str()),
          .output = routine.getOutput().getType(),
          .bytes = llvm::sum_of(llvm::map_range(routine.getInputs(), bytesOf),
                                bytesOf(routine.getOutput())),
          .isInLoop = bool(routine->getParentOfType<schedule::LoopOp>())};
}

LayerFacts driver::describeLayer(Operation *op) {
  auto layer = dyn_cast<LayerOp>(op);
  return layer ? factsOf(layer) : factsOf(cast<schedule::RoutineOp>(op));
}

static void addProbeBefore(Operation *op, size_t number) {
  ImplicitLocOpBuilder b(op->getLoc(), op);
  auto value = DenseElementsAttr::get(RankedTensorType::get(1, b.getI32Type()), int32_t(number));
  Value constant = schedule::ConstantOp::create(b, MemRefType::get(1, b.getI32Type()), value);
  schedule::CallOp::create(b, b.getStringAttr(execute::probeFunction),
                           schedule::View::dense(constant, 1).materialize(b));
}

static void absorb(LayerFacts &group, const LayerFacts &next) {
  group.kind += "+" + next.kind;
  for (const std::string &node : next.nodes)
    if (!llvm::is_contained(group.nodes, node))
      group.nodes.push_back(node);
  group.output = next.output;
  group.multiplyAdds += next.multiplyAdds;
  llvm::append_range(group.neededMultiplyAdds, next.neededMultiplyAdds);
  group.computedBytes += next.computedBytes;
  group.lookups += next.lookups;
  group.bytes += next.bytes;
  group.weightBytes += next.weightBytes;
}

std::vector<LayerFacts> driver::addProbes(ModuleOp scheduled, emit::Interface &interface) {
  std::vector<LayerFacts> layers;
  DenseMap<Operation *, size_t> numbers;
  for (Operation *layer : listLayers(scheduled)) {
    Operation *unit = isa<schedule::StepsOp>(layer->getParentOp()) ? layer->getParentOp() : layer;
    auto [number, isFirst] = numbers.try_emplace(unit, layers.size());
    layers.push_back(describeLayer(layer));
    if (isFirst)
      addProbeBefore(unit, number->second);
    else
      absorb(layers[number->second], layers.back());
  }
  for (func::FuncOp function : entryPointsOf(scheduled))
    addProbeBefore(function.front().getTerminator(), layers.size());
  auto type = RankedTensorType::get(1, IntegerType::get(scheduled.getContext(), 32));
  interface.externFunctions.push_back(
      {execute::probeFunction.str(), {{emit::Parameter{"", "layer", type}}}});
  return layers;
}
