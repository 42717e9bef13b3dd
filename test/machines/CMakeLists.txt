aotc_library(aotcTestMachines SOURCES Machines.cpp LINK aotcTargets)
target_compile_definitions(aotcTestMachines PRIVATE
  AOTC_MACHINES_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
