#include "targets/Description.h"

const std::vector<aotc::targets::Architecture> &aotc::targets::describedArchitectures() {
  static const std::vector<Architecture> architectures = {
#include "targets/Architectures.inc"
  };
  return architectures;
}
