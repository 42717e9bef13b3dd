aotc_protobuf(lowering/Xla proto)

aotc_library(aotcTf
  SOURCES
    Dialect.cpp FreezeVariables.cpp InlineCalls.cpp LowerToGraph.cpp Passes.cpp Prune.cpp
    lowering/Audio.cpp lowering/Boundary.cpp lowering/Bounded.cpp lowering/Complex.cpp
    lowering/ComplexMath.cpp lowering/Delegate.cpp lowering/Detection.cpp lowering/Diagonals.cpp
    lowering/Filtering.cpp lowering/Fourier.cpp lowering/LinearAlgebra.cpp lowering/Sorting.cpp
    lowering/Spectral.cpp lowering/Suppression.cpp
    lowering/Activations.cpp lowering/Arithmetic.cpp lowering/Blocks.cpp lowering/Convolution.cpp
    lowering/Gather.cpp lowering/Lowering.cpp lowering/MatMul.cpp lowering/Node.cpp
    lowering/Pooling.cpp lowering/Reductions.cpp lowering/Resize.cpp lowering/Slicing.cpp
    lowering/Selection.cpp
    lowering/Sliding.cpp lowering/Values.cpp lowering/Views.cpp
    ForwardInvariants.cpp NodeOrder.cpp RaiseControlFlow.cpp Regions.cpp RunInitializer.cpp
    lowering/Composite.cpp lowering/ControlFlow.cpp lowering/Lists.cpp lowering/LoopCount.cpp
    lowering/HashTables.cpp lowering/Optionals.cpp lowering/Position.cpp
    lowering/TensorList.cpp lowering/Variables.cpp
    AddSeedEntryPoint.cpp lowering/Bits.cpp lowering/Elementary.cpp lowering/Gradients.cpp
    lowering/Indices.cpp lowering/Normalization.cpp lowering/Optimizers.cpp lowering/Philox.cpp
    lowering/Images.cpp lowering/Random.cpp lowering/Scatter.cpp
  LINK aotcGraph protobuf::libprotobuf)
target_sources(aotcTf PRIVATE
  Datasets.cpp ExpandReplicas.cpp RemovePlacement.cpp lowering/Datasets.cpp lowering/Devices.cpp
  lowering/Extern.cpp lowering/Sequence.cpp lowering/Xla.cpp ${proto})
