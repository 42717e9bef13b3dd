include "mlir/IR/EnumAttr.td"

def Kind : I32EnumAttr<"Kind", "what a layer computes", [
    I32EnumAttrCase<"Map", 0, "map">,
    I32EnumAttrCase<"Contract", 1, "contract">,
    I32EnumAttrCase<"Depthwise", 2, "depthwise">,
    I32EnumAttrCase<"Pool", 3, "pool">,
    I32EnumAttrCase<"Reduce", 4, "reduce">,
    I32EnumAttrCase<"Gather", 5, "gather">,
    I32EnumAttrCase<"Scatter", 6, "scatter">]> {
  let cppNamespace = "::aotc::schedule";
}

def Method : I32EnumAttr<"Method", "how a tile's inputs reach its lanes", [
    // Each lane works for one channel. A contraction broadcasts one input at a time.
    I32EnumAttrCase<"Plain", 0, "plain">,
    // A contraction loads a vector of each pixel's inputs, and multiplies by each lane in turn.
    I32EnumAttrCase<"ByLane", 1, "by_lane">,
    // A contraction adds outer products of pixels and channels to matrix registers.
    I32EnumAttrCase<"OuterProduct", 2, "outer_product">,
    // A reduction has its lanes along the reduced dimension, and joins them at the end.
    I32EnumAttrCase<"Horizontal", 3, "horizontal">,
    // A map loads vectors along the pixels, and transposes a square of them.
    I32EnumAttrCase<"Transposed", 4, "transposed">]> {
  let cppNamespace = "::aotc::schedule";
}
