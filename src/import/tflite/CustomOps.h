// The custom ops that come with TFLite itself. Each has the name of its twin.

#ifndef AOTC_IMPORT_TFLITE_CUSTOMOPS_H
#define AOTC_IMPORT_TFLITE_CUSTOMOPS_H

#include "import/tflite/Operator.h"

namespace aotc::import {

mlir::Value translateAudioSpectrogram(Operator &op);
mlir::Value translateMfcc(Operator &op);
mlir::Value translateDetectionPostProcess(Operator &op);

} // namespace aotc::import

#endif // AOTC_IMPORT_TFLITE_CUSTOMOPS_H
