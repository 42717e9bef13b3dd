// The attributes that convolutions, pools and other ops on images have in common.

#ifndef AOTC_TF_LOWERING_SLIDING_H
#define AOTC_TF_LOWERING_SLIDING_H

#include "tf/lowering/Node.h"

namespace aotc::tf {

/// Whether `data_format` puts the channels before the spatial dimensions.
bool hasChannelsFirst(Node &node);

/// Move between the node's `data_format` and the graph's, in which channels come last.
mlir::Value toChannelsLast(Node &node, mlir::Value image);
mlir::Value fromChannelsLast(Node &node, mlir::Value image);

/// The spatial entries of an attribute that has one for each of `rank` dimensions; ones if it is
/// absent or refused.
Shape spatialAttr(Node &node, llvm::StringRef name, int64_t rank);

/// Windows of `sizes` over an image of the spatial shape `space`, with the node's strides,
/// dilations and padding.
llvm::SmallVector<Window> readWindows(Node &node, ShapeRef space, ShapeRef sizes);

/// The spatial part of a shape whose channels come last.
inline ShapeRef spaceOf(ShapeRef shape) { return shape.drop_front().drop_back(); }

/// Spreads the channels of [batch, space..., blocks... x C] to [batch, space x blocks..., C].
mlir::Value depthToSpace(Node &node, mlir::Value image, ShapeRef blocks);

} // namespace aotc::tf

#endif // AOTC_TF_LOWERING_SLIDING_H
