// Passes from the graph dialect to the schedule dialect, and on it. Each keeps a reference to the
// target that it is given.

#ifndef AOTC_SCHEDULE_PASSES_H
#define AOTC_SCHEDULE_PASSES_H

#include <cstdint>
#include <memory>

namespace mlir {
class OpPassManager;
class Pass;
} // namespace mlir

namespace aotc::targets {
class Target;
} // namespace aotc::targets

namespace aotc::schedule {

struct Threading {
  /// The most threads that one call may use.
  int64_t threads = 1;
  /// What it costs to give parts to other threads and to wait for them.
  double handOverCycles = 6000;
  /// An entry point that is not estimated to gain this much stays on one thread. Where cores share
  /// no cache, it could well lose.
  double leastGain = 1.25;
};

std::unique_ptr<mlir::Pass> createMeasureLiveTensorsPass();
/// These seven leave dead ops and views for `simplify` to clear up.
std::unique_ptr<mlir::Pass> createPairStepsPass(const targets::Target &target);
std::unique_ptr<mlir::Pass> createBatchStepsPass(const targets::Target &target);
std::unique_ptr<mlir::Pass> createFitDotProductsPass(const targets::Target &target);
std::unique_ptr<mlir::Pass> createJoinPixelsPass(const targets::Target &target);
std::unique_ptr<mlir::Pass> createMultiplyInFloatsPass(const targets::Target &target);
std::unique_ptr<mlir::Pass> createOrientProductsPass(const targets::Target &target);
std::unique_ptr<mlir::Pass> createWinogradPass(const targets::Target &target);
std::unique_ptr<mlir::Pass> createAdvanceSumsPass(const targets::Target &target);
std::unique_ptr<mlir::Pass> createTurnRowsPass(const targets::Target &target);
std::unique_ptr<mlir::Pass> createPartLookupsPass(const targets::Target &target);
std::unique_ptr<mlir::Pass> createSplitReductionsPass(const targets::Target &target);
std::unique_ptr<mlir::Pass> createPreparePass();
std::unique_ptr<mlir::Pass> createBuildLayersPass();
std::unique_ptr<mlir::Pass> createRemoveCopiesPass();
std::unique_ptr<mlir::Pass> createPadPixelsPass(const targets::Target &target);
std::unique_ptr<mlir::Pass> createSumWhileMappingPass(const targets::Target &target);
std::unique_ptr<mlir::Pass> createChooseTilesPass(const targets::Target &target);
std::unique_ptr<mlir::Pass> createSteerProductsPass(const targets::Target &target);
std::unique_ptr<mlir::Pass> createLowerRescalesPass(const targets::Target &target);
std::unique_ptr<mlir::Pass> createFoldZeroPointsPass();
std::unique_ptr<mlir::Pass> createWeaveConstantsPass();
std::unique_ptr<mlir::Pass> createPackWeightsPass();
std::unique_ptr<mlir::Pass> createDivideWorkPass(const targets::Target &target,
                                                 const Threading &threading);
std::unique_ptr<mlir::Pass> createFuseRowsPass(const targets::Target &target,
                                               const Threading &threading);
std::unique_ptr<mlir::Pass> createPlanArenaPass(const targets::Target &target,
                                                const Threading &threading);

void buildPipeline(mlir::OpPassManager &manager, const targets::Target &target,
                   const Threading &threading);

/// The alignment in bytes of the arena, its buffers and the weights.
int64_t bufferAlignment(const targets::Target &target);

} // namespace aotc::schedule

#endif // AOTC_SCHEDULE_PASSES_H
