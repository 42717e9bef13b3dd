#include "schedule/tiles/Multiplier.h"

#include "schedule/integers/Steering.h"
#include "schedule/tiles/Tiling.h"
#include "targets/IsaDialect.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::schedule;
using targets::Instruction;
using targets::Meaning;

Type schedule::weightTypeOf(const Instruction &dotProduct, MLIRContext *context) {
  return getElementTypeOrSelf(targets::typeOf(dotProduct.source, context));
}

Type schedule::inputTypeOf(const Instruction &dotProduct, MLIRContext *context) {
  Type type = weightTypeOf(dotProduct, context);
  if (dotProduct.meaning == Meaning::DotProduct || dotProduct.meaning == Meaning::BlockProduct)
    return type;
  return IntegerType::get(context, type.getIntOrFloatBitWidth(), IntegerType::Unsigned);
}

SmallVector<const Instruction *> schedule::dotProductsFor(Method method,
                                                          const targets::Target &target) {
  if (method == Method::OuterProduct)
    return target.findAll(Meaning::MixedOuterProductAdd);
  if (llvm::is_contained({Method::ShortSums, Method::Steered, Method::Complemented}, method))
    return target.findAll(Meaning::ShortDotProduct);
  if (method == Method::Blocks)
    return target.findAll(Meaning::BlockProduct);
  return llvm::filter_to_vector(
      target.findAll({Meaning::DotProduct, Meaning::MixedDotProduct}), [&](const Instruction *row) {
        bool isHorizontal = row->type.lanes == 1 && target.floatLanes() > 1;
        return method == Method::Horizontal
                   ? isHorizontal && groupOf(*row) > 2
                   : !isHorizontal && (method != Method::ByLane || row->hasLaneForm);
      });
}

int64_t schedule::stretchFor(int64_t largestInput, int64_t largestWeight) {
  // Each step adds two products to a sum. A longer stretch would only make more code.
  constexpr int64_t longest = 8;
  return llvm::bit_floor<uint64_t>(
      std::min(INT16_MAX / std::max<int64_t>(2 * largestInput * largestWeight, 1), longest));
}

bool schedule::canGroupTaps(const Window &window, const Instruction &dotProduct) {
  return targets::groupOf(dotProduct) == 1 ||
         (window.dilation == 1 && window.size <= mostUnrolledTaps);
}

Multiplier::Multiplier(LayerOp layer, TileAttr tile, const targets::Target &target)
    : perCycle(target.tuning().multiplyAddsPerCycle), latency(target.tuning().multiplyAddLatency),
      isScalarInteger((tile.getLanes() == 1 || tile.getMethod() == Method::Horizontal) &&
                      layer.hasFilter() && isa<IntegerType>(layer.getValueType())),
      registers(target.floatRegisters()) {
  if (isScalarInteger) {
    // One pointer for the input, and one for the filter.
    registers = target.generalRegisters() - 2;
    perCycle = latency = 1;
  }
  if (tile.getGroup() == 0)
    return;
  auto rows = dotProductsFor(tile.getMethod(), target);
  dotProduct = *llvm::find_if(rows, [&](const Instruction *row) {
    if (row->meaning == Meaning::ShortDotProduct)
      return row->type.lanes == tile.getLanes();
    return (row->type.lanes == tile.getLanes() || tile.getMethod() == Method::Horizontal) &&
           targets::groupOf(*row) == tile.getGroup() &&
           inputTypeOf(*row, layer.getContext()) == graph::elementTypeOf(layer.getInputs()[0]);
  });
  perCycle = dotProduct->perCycle;
  if (tile.getMethod() == Method::ShortSums || tile.getMethod() == Method::Complemented)
    perCycle /= slowdownOf(tile.getStretch());
  if (tile.getMethod() == Method::Steered)
    perCycle /= steeredShare;
  latency = dotProduct->latency;
  // Where a core has more vector registers than this, only its float instructions reach them.
  constexpr int64_t mostIntegerVectors = 32;
  registers = std::min(registers, mostIntegerVectors);
}

int64_t Multiplier::stepsToUnroll(int64_t sums) const {
  // There is no register left for a counter, and no second pipe to hide it in.
  constexpr int64_t scalarProducts = 192;
  if (isScalarInteger && dotProduct)
    return llvm::bit_floor<uint64_t>(scalarProducts / sums);
  // LLVM would regroup the additions of several steps, and run out of registers.
  if (addsApart() && 2 * sums >= registers)
    return 1;
  // A pass of this many cycles hides the loop's own instructions.
  constexpr double leastCycles = 20;
  constexpr int64_t mostSteps = 4;
  return std::min<int64_t>(llvm::PowerOf2Ceil(std::ceil(leastCycles * perCycle / sums)), mostSteps);
}
