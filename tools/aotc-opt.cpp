// Runs single passes on MLIR text, for the lit tests and for work on a pass.

#include "emit/Object.h"
#include "kernels/Passes.h"
#include "passes/Passes.h"
#include "quantize/Quantize.h"
#include "schedule/Ops.h"
#include "schedule/Passes.h"
#include "schedule/Routine.h"
#include "targets/IsaDialect.h"
#include "tf/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/PassRegistry.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/Support/CommandLine.h"

using namespace aotc;

static llvm::cl::opt<std::string> triple("triple", llvm::cl::init("x86_64-linux-gnu"));
static llvm::cl::opt<std::string> cpu("cpu");
static llvm::cl::opt<int> threads("max-threads", llvm::cl::init(1));
static llvm::cl::opt<std::string> precision("precision", llvm::cl::init("int8"));
static llvm::cl::opt<bool> integerInterface("integer-interface");

/// Passes are created once for their names before the options are parsed, and again to be run.
static const targets::Target &target() {
  static std::optional<targets::Target> current;
  current = llvm::ExitOnError()(targets::Target::create(triple, cpu, ""));
  return *current;
}

int main(int argc, char **argv) {
  mlir::registerCSEPass();
  tf::registerPasses();
  for (auto *create : {passes::createCheckBatchesPass,       passes::createTabulatePass,
                       passes::createSimplifyPass,           passes::createFoldBatchNormPass,
                       passes::createFuseMapsPass,           passes::createHoistInvariantsPass,
                       passes::createWidenNarrowFloatsPass,  passes::createLinearizeSumsPass,
                       passes::createRecognizeErfcPass,      passes::createPruneChannelsPass,
                       passes::createCommutePoolsPass,       quantize::createComputeInF32Pass,
                       quantize::createPutWeightsSecondPass, schedule::createFoldZeroPointsPass,
                       schedule::createRemoveCopiesPass,     schedule::createPreparePass,
                       schedule::createBuildLayersPass,      schedule::createMeasureLiveTensorsPass,
                       schedule::createWeaveConstantsPass,   schedule::createPackWeightsPass})
    mlir::registerPass(create);
  for (auto *create : {schedule::createPairStepsPass, schedule::createSplitReductionsPass,
                       schedule::createBatchStepsPass, schedule::createWinogradPass,
                       schedule::createOrientProductsPass, schedule::createFitDotProductsPass,
                       schedule::createMultiplyInFloatsPass, schedule::createSteerProductsPass,
                       schedule::createLowerRescalesPass, schedule::createPartLookupsPass,
                       schedule::createTurnRowsPass, schedule::createAdvanceSumsPass,
                       schedule::createJoinPixelsPass, schedule::createPadPixelsPass,
                       schedule::createSumWhileMappingPass, schedule::createChooseTilesPass,
                       kernels::createExpandMathPass, emit::createLowerToLlvmPass})
    mlir::registerPass([create] { return create(target()); });
  for (auto *create : {schedule::createDivideWorkPass, schedule::createPlanRoutinesPass,
                       schedule::createFuseRowsPass, schedule::createPlanArenaPass})
    mlir::registerPass([create] { return create(target(), {.threads = threads}); });
  mlir::registerPass(
      [] { return kernels::createGenerateKernelsPass(target(), threads > 1 ? "attach" : ""); });
  mlir::registerPass([] {
    static std::optional<quantize::Report> report;
    return quantize::createQuantizePass(
        {quantize::parsePrecision(precision).value(), "", integerInterface}, {}, report);
  });

  mlir::DialectRegistry registry;
  registry.insert<mlir::func::FuncDialect, mlir::arith::ArithDialect, mlir::math::MathDialect,
                  graph::GraphDialect, schedule::ScheduleDialect, targets::IsaDialect>();
  tf::registerDialects(registry);
  return mlir::asMainReturnCode(mlir::MlirOptMain(argc, argv, "aotc's passes\n", registry));
}
