#include "tf/lowering/Lowering.h"

using namespace aotc;

llvm::ArrayRef<const tf::Family *> tf::allFamilies() {
  static constexpr std::array families = {
      &valueOps,     &arithmeticOps, &activationOps, &matMulOps, &convolutionOps, &poolingOps,
      &reductionOps, &viewOps,       &slicingOps,    &gatherOps, &blockOps,       &resizeOps};
  return families;
}

const tf::Lowering *tf::findLowering(llvm::StringRef kind) {
  static const auto byKind = [] {
    llvm::StringMap<const Lowering *> map;
    for (const Family *family : allFamilies())
      for (const Lowering &lowering : family->lowerings)
        map[lowering.kind] = &lowering;
    return map;
  }();
  return byKind.lookup(kind);
}
