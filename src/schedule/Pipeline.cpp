#include "schedule/Passes.h"

#include "passes/Passes.h"
#include "schedule/Routine.h"

#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"

void aotc::schedule::buildPipeline(mlir::OpPassManager &manager, const targets::Target &target,
                                   const Threading &threading) {
  manager.addPass(createMeasureLiveTensorsPass());
  manager.addPass(createPairStepsPass(target));
  manager.addPass(createBatchStepsPass(target));
  manager.addPass(createFitDotProductsPass(target));
  manager.addPass(createJoinPixelsPass(target));
  manager.addPass(createMultiplyInFloatsPass(target));
  manager.addPass(passes::createFuseMapsPass());
  manager.addPass(createOrientProductsPass(target));
  manager.addPass(createWinogradPass(target));
  // Convolutions of one input share its transform.
  manager.addPass(mlir::createCSEPass());
  manager.addPass(passes::createSimplifyPass());
  manager.addPass(passes::createFuseMapsPass());
  manager.addPass(createAdvanceSumsPass(target));
  manager.addPass(createTurnRowsPass(target));
  manager.addPass(createPartLookupsPass(target));
  manager.addPass(createSplitReductionsPass(target));
  manager.addPass(createPreparePass());
  manager.addPass(createBuildLayersPass());
  manager.addPass(createRemoveCopiesPass());
  manager.addPass(createSumWhileMappingPass(target));
  manager.addPass(createPadPixelsPass(target));
  manager.addPass(createChooseTilesPass(target));
  manager.addPass(createSteerProductsPass(target));
  manager.addPass(createLowerRescalesPass(target));
  manager.addPass(createFoldZeroPointsPass());
  manager.addPass(createDivideWorkPass(target, threading));
  manager.addPass(createPlanRoutinesPass(target, threading));
  manager.addPass(createWeaveConstantsPass());
  manager.addPass(createPackWeightsPass());
  manager.addPass(createFuseRowsPass(target, threading));
  manager.addPass(createPlanArenaPass(target, threading));
}
