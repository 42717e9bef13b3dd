aotc_library(aotcPasses
  SOURCES FoldBatchNorm.cpp FuseMaps.cpp HoistInvariants.cpp Pipeline.cpp Simplify.cpp
          WidenNarrowFloats.cpp
  LINK aotcGraph)
