aotc_library(aotcDriver
  SOURCES Compile.cpp Diagnostics.cpp IrDump.cpp OutputFiles.cpp
  LINK aotcEmit aotcPasses aotcTf)

find_package(CLI11 REQUIRED)
aotc_executable(aotc SOURCES Main.cpp LINK aotcDriver aotcImport CLI11::CLI11)
target_compile_definitions(aotc PRIVATE AOTC_VERSION="${PROJECT_VERSION}")
