// Every kind of kernel, on every machine, against the interpreter.

#include "test/unit/kernels/Suite.h"

#include <gtest/gtest.h>

using namespace aotc;
using namespace aotc::test;

template <void (*AddCases)(Suite &)>
static Suite &suite() {
  static Suite cases;
  static std::once_flag built;
  std::call_once(built, AddCases, cases);
  return cases;
}

namespace {
class Kernels : public testing::TestWithParam<Machine> {};
class SteppedKernels : public Kernels {};
class DividedKernels : public Kernels {
protected:
  /// Any range of a layer must give the very bits that the whole layer does.
  static void expectSameBits(Suite &cases) {
    EXPECT_TRUE(cases.check(GetParam()) ==
                cases.check(GetParam(), {.threads = 6, .handOverCycles = 1, .leastGain = 0}));
  }
};
} // namespace

TEST_P(Kernels, Contractions) { suite<addContractions>().check(GetParam()); }
TEST_P(Kernels, SlidingWindows) { suite<addSlidingWindows>().check(GetParam()); }
TEST_P(Kernels, IntegerLayers) { suite<addIntegerLayers>().check(GetParam()); }
TEST_P(Kernels, Reductions) { suite<addReductions>().check(GetParam()); }
TEST_P(Kernels, Maps) { suite<addMaps>().check(GetParam()); }
TEST_P(Kernels, Movement) { suite<addMovement>().check(GetParam()); }
TEST_P(Kernels, Rows) { suite<addRows>().check(GetParam()); }
TEST_P(Kernels, ControlFlow) { suite<addControlFlow>().check(GetParam()); }

INSTANTIATE_TEST_SUITE_P(On, Kernels, testing::ValuesIn(machines()),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(OnTheHost, Kernels, testing::ValuesIn(standIns()),
                         testing::PrintToStringParamName());

TEST_P(DividedKernels, Contractions) { expectSameBits(suite<addContractions>()); }
TEST_P(DividedKernels, SlidingWindows) { expectSameBits(suite<addSlidingWindows>()); }
TEST_P(DividedKernels, IntegerLayers) { expectSameBits(suite<addIntegerLayers>()); }
TEST_P(DividedKernels, Reductions) { expectSameBits(suite<addReductions>()); }
TEST_P(DividedKernels, Maps) { expectSameBits(suite<addMaps>()); }
TEST_P(DividedKernels, Movement) { expectSameBits(suite<addMovement>()); }
TEST_P(DividedKernels, Rows) { expectSameBits(suite<addRows>()); }
TEST_P(DividedKernels, ControlFlow) { expectSameBits(suite<addControlFlow>()); }
TEST_P(DividedKernels, RandomGraphs) { expectSameBits(suite<addRandomGraphs>()); }

INSTANTIATE_TEST_SUITE_P(On, DividedKernels,
                         testing::Values(machineNamed("host"), machineNamed("as-znver5"),
                                         machineNamed("cortex-a76"), machineNamed("pwr10-be"),
                                         machineNamed("cortex-m55")),
                         testing::PrintToStringParamName());

/// It may have instructions that no emulator has.
static Machine thisCpu() {
  Machine native = machineNamed("host");
  native.name = native.cpu = "native";
  return native;
}

INSTANTIATE_TEST_SUITE_P(OnThisCpu, Kernels, testing::Values(thisCpu()),
                         testing::PrintToStringParamName());

/// With --gtest_shuffle and --gtest_repeat, each round has other graphs.
static unsigned seed() {
  return GTEST_FLAG_GET(shuffle) ? testing::UnitTest::GetInstance()->random_seed() : 1;
}

TEST_P(SteppedKernels, Chains) {
  Suite cases(seed());
  addTallChains(cases);
  cases.check(GetParam(), {}, schedule::Goal::Ram);
  EXPECT_GT(cases.slides, 10);
  EXPECT_GT(cases.trails, 5);
}

INSTANTIATE_TEST_SUITE_P(On, SteppedKernels,
                         testing::Values(machineNamed("host"), machineNamed("as-znver5"),
                                         machineNamed("cortex-m4"), machineNamed("pwr10-be")),
                         testing::PrintToStringParamName());

TEST(RandomGraphs, InSteps) {
  Suite cases(seed());
  addRandomGraphs(cases);
  addControlFlow(cases);
  cases.check(machineNamed("host"), {}, schedule::Goal::Ram);
  EXPECT_GT(cases.slides + cases.trails, 0);
}

TEST(RandomGraphs, OnTheHost) {
  Suite cases(seed());
  addRandomGraphs(cases);
  addControlFlow(cases);
  addIntegerLayers(cases);
  cases.check(machineNamed("host"));
}
