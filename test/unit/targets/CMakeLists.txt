aotc_unit_test(TargetsTest
  SOURCES CpuCheckTest.cpp Harness.cpp HeliumComparesTest.cpp MeaningTest.cpp
  LINK aotcTestMachines)
target_compile_definitions(TargetsTest PRIVATE AOTC_LLVM_TOOLS="${LLVM_TOOLS_BINARY_DIR}")
