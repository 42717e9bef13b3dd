aotc_library(aotcTestMachines SOURCES Machines.cpp StandIn.cpp LINK aotcMachine)
target_compile_definitions(aotcTestMachines PRIVATE
  AOTC_MACHINES_FILE="${CMAKE_CURRENT_SOURCE_DIR}/machines.json"
  AOTC_SUPPORT_FOLDER="${PROJECT_SOURCE_DIR}/src/execute/programs")

aotc_executable(aotc-machine SOURCES Main.cpp LINK aotcTestMachines)
