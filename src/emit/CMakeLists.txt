aotc_library(aotcEmit
  SOURCES Header.cpp Interface.cpp LowerToLlvm.cpp Object.cpp Symbols.cpp
  LINK aotcKernels)
