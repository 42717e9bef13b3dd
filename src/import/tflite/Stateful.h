// The translations of TFLite's operators that have state or run other subgraphs.

#ifndef AOTC_IMPORT_TFLITE_STATEFUL_H
#define AOTC_IMPORT_TFLITE_STATEFUL_H

#include "import/tflite/Operator.h"

namespace aotc::import {

// Recurrent.cpp
mlir::Value translateLstm(Operator &op);
mlir::Value translateSequenceLstm(Operator &op);
mlir::Value translateBidirectionalLstm(Operator &op);
mlir::Value translateRnn(Operator &op);
mlir::Value translateSequenceRnn(Operator &op);
mlir::Value translateBidirectionalRnn(Operator &op);
mlir::Value translateSvdf(Operator &op);

// ControlFlow.cpp
mlir::Value translateIf(Operator &op);
mlir::Value translateWhile(Operator &op);
mlir::Value translateCallOnce(Operator &op);
mlir::Value translateVarHandle(Operator &op);
/// Null unless the operator, a concatenation along the first axis, replaces one element of a list.
mlir::Value translateListUpdate(Operator &op);

} // namespace aotc::import

#endif // AOTC_IMPORT_TFLITE_STATEFUL_H
