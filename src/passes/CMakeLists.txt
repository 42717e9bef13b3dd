aotc_library(aotcPasses
  SOURCES FoldBatchNorm.cpp FuseMaps.cpp Pipeline.cpp Simplify.cpp
  LINK aotcGraph)
