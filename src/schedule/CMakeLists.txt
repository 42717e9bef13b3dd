aotc_library(aotcSchedule
  SOURCES
    Goal.cpp
    Ops.cpp
    Pipeline.cpp
    Routine.cpp
    View.cpp
    rewrites/AdvanceSums.cpp
    rewrites/BatchSteps.cpp
    rewrites/FitDotProducts.cpp
    rewrites/JoinPixels.cpp
    rewrites/MultiplyInFloats.cpp
    rewrites/OrientProducts.cpp
    rewrites/PairSteps.cpp
    rewrites/PartLookups.cpp
    rewrites/Prepare.cpp
    rewrites/Recurrence.cpp
    rewrites/SplitReductions.cpp
    rewrites/TurnRows.cpp
    rewrites/Winograd.cpp
    layers/BuildLayers.cpp
    layers/Layer.cpp
    layers/PadPixels.cpp
    layers/Placement.cpp
    layers/RemoveCopies.cpp
    layers/SumWhileMapping.cpp
    layers/Transforms.cpp
    tiles/Blocking.cpp
    tiles/ChooseTiles.cpp
    tiles/CostModel.cpp
    tiles/DivideWork.cpp
    tiles/Filter.cpp
    tiles/Multiplier.cpp
    tiles/PackWeights.cpp
    tiles/Squeezing.cpp
    tiles/Tiling.cpp
    tiles/Trading.cpp
    tiles/Weave.cpp
    tiles/Zeros.cpp
    integers/Clamp.cpp
    integers/Epilogue.cpp
    integers/FoldZeroPoints.cpp
    integers/LowerRescales.cpp
    integers/Ranges.cpp
    integers/Staircase.cpp
    integers/SteerProducts.cpp
    integers/Steering.cpp
    memory/FuseRows.cpp
    memory/Layout.cpp
    memory/Lifetimes.cpp
    memory/LiveTensors.cpp
    memory/PlanArena.cpp
    memory/Slices.cpp
    memory/StepOptions.cpp
    memory/Stepping.cpp
  LINK aotcPasses aotcTargets)
aotc_tablegen(aotcSchedule Ops.td
  Dialect.h.inc -gen-dialect-decls
  Dialect.cpp.inc -gen-dialect-defs
  Attributes.h.inc -gen-attrdef-decls
  Attributes.cpp.inc -gen-attrdef-defs
  Ops.h.inc -gen-op-decls
  Ops.cpp.inc -gen-op-defs)
aotc_tablegen(aotcSchedule Routine.td
  Routine.h.inc "-gen-op-decls -op-include-regex=routine"
  Routine.cpp.inc "-gen-op-defs -op-include-regex=routine")
aotc_tablegen(aotcSchedule Enums.td Enums.h.inc -gen-enum-decls Enums.cpp.inc -gen-enum-defs)
