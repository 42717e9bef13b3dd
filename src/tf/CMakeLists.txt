aotc_library(aotcTf
  SOURCES
    Dialect.cpp FreezeVariables.cpp InlineCalls.cpp LowerToGraph.cpp Passes.cpp Prune.cpp
    lowering/Activations.cpp lowering/Arithmetic.cpp lowering/Blocks.cpp lowering/Convolution.cpp
    lowering/Gather.cpp lowering/Lowering.cpp lowering/MatMul.cpp lowering/Node.cpp
    lowering/Pooling.cpp lowering/Reductions.cpp lowering/Resize.cpp lowering/Slicing.cpp
    lowering/Sliding.cpp lowering/Values.cpp lowering/Views.cpp
    ForwardInvariants.cpp Regions.cpp
    lowering/Composite.cpp lowering/ControlFlow.cpp lowering/Lists.cpp lowering/LoopCount.cpp
    lowering/TensorList.cpp lowering/Variables.cpp
  LINK aotcGraph)
