include "mlir/IR/EnumAttr.td"

def Kind : I32EnumAttr<"Kind", "what a layer computes", [
    I32EnumAttrCase<"Map", 0, "map">,
    I32EnumAttrCase<"Contract", 1, "contract">,
    I32EnumAttrCase<"Depthwise", 2, "depthwise">,
    I32EnumAttrCase<"Pool", 3, "pool">,
    I32EnumAttrCase<"Reduce", 4, "reduce">,
    I32EnumAttrCase<"Gather", 5, "gather">,
    I32EnumAttrCase<"Scatter", 6, "scatter">,
    I32EnumAttrCase<"Transform", 7, "transform">]> {
  let cppNamespace = "::aotc::schedule";
}

def Method : I32EnumAttr<"Method", "how a tile's inputs reach its lanes", [
    // Each lane works for one channel. A contraction broadcasts one input at a time.
    I32EnumAttrCase<"Plain", 0, "plain">,
    // A contraction loads a vector of each pixel's inputs, and multiplies by each lane in turn.
    I32EnumAttrCase<"ByLane", 1, "by_lane">,
    // A contraction adds outer products of pixels and channels to matrix registers.
    I32EnumAttrCase<"OuterProduct", 2, "outer_product">,
    // The lanes run along the reduced dimension, and each sum is joined from them.
    I32EnumAttrCase<"Horizontal", 3, "horizontal">,
    // A map loads vectors along the pixels, and transposes a square of them.
    I32EnumAttrCase<"Transposed", 4, "transposed">,
    // A contraction adds products of two pixels and two channels to each register.
    I32EnumAttrCase<"Blocks", 5, "blocks">,
    // As Plain for one or two pixels, but only for the inputs that are not zero.
    I32EnumAttrCase<"SkipZeros", 6, "skip_zeros">,
    // As Plain, but the sums are kept in 16 bits for the tile's `stretch` of steps.
    I32EnumAttrCase<"ShortSums", 7, "short_sums">,
    // As ShortSums, on inputs that a lookup puts in an order for each channel; see Steering.h.
    I32EnumAttrCase<"Steered", 8, "steered">,
    // As ShortSums for one step, on the sizes of signed bytes. Their signs complement the weights,
    // which are then never widened.
    I32EnumAttrCase<"Complemented", 9, "complemented">,
    // A contraction trades a third of its multiplications for additions; see Trading.h.
    I32EnumAttrCase<"Traded", 10, "traded">,
    // As Plain, for vectors of half a register, each of which takes two steps at once.
    I32EnumAttrCase<"Doubled", 11, "doubled">]> {
  let cppNamespace = "::aotc::schedule";
}

def Packing : I32EnumAttr<"Packing", "what the elements of a packed filter are", [
    // The filter's own, which the kernel widens if it must.
    I32EnumAttrCase<"Plain", 0, "plain">,
    // Bytes as i16, for a layer that uses them often.
    I32EnumAttrCase<"Widened", 1, "widened">,
    // An i16 has a byte of one vector in its low half, and a byte of the next in its high half.
    I32EnumAttrCase<"Paired", 2, "paired">,
    // An i16 is `low + 256 * high`. It is multiplied as it is, and the sums are parted at the end.
    I32EnumAttrCase<"Folded", 3, "folded">,
    // As Paired, with four bits each in an i8.
    I32EnumAttrCase<"Nibbles", 4, "nibbles">,
    // For Method::Steered, each weight's size and the index of its input.
    I32EnumAttrCase<"Steered", 5, "steered">,
    // For Method::Traded, floats of like sizes, with the factors that make them so.
    I32EnumAttrCase<"Balanced", 6, "balanced">,
    // For a single row that skips zeros: a panel is columns of one cache line, one after the other.
    I32EnumAttrCase<"Columns", 7, "columns">,
    // For Method::Doubled, each channel's weights for two steps side by side.
    I32EnumAttrCase<"Interleaved", 8, "interleaved">,
    // For a single row: floats of 29 bits, eleven steps in the room of ten; see Squeezing.h.
    I32EnumAttrCase<"Squeezed", 9, "squeezed">]> {
  let cppNamespace = "::aotc::schedule";
}
