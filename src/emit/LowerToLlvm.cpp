#include "emit/Object.h"
#include "support/Pass.h"

#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVM.h"
#include "mlir/Conversion/LLVMCommon/ConversionTarget.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/MathToLibm/MathToLibm.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/UB/IR/UBOps.h"

using namespace mlir;
using namespace aotc;

/// These have no LLVM intrinsic, or one made of `exp` and `log` that loses digits near zero.
/// LLVM would join its `sin` and `cos` into `sincos`, which is not C99.
static LogicalResult callLibm(ModuleOp module) {
  ConversionTarget legal(*module.getContext());
  legal.markUnknownOpDynamicallyLegal([](Operation *) { return true; });
  legal.addIllegalOp<math::ErfOp, math::ErfcOp, math::ExpM1Op, math::Log1pOp, math::SinOp,
                     math::CosOp>();
  RewritePatternSet patterns(module.getContext());
  populateMathToLibmConversionPatterns(patterns);
  return applyPartialConversion(module, legal, std::move(patterns));
}

static LogicalResult lower(ModuleOp module, const targets::Target &target) {
  MLIRContext *context = module.getContext();
  LowerToLLVMOptions options(context);
  options.overrideIndexBitwidth(target.pointerBits());
  LLVMTypeConverter types(context, options);

  RewritePatternSet patterns(context);
  populateSCFToControlFlowConversionPatterns(patterns);
  cf::populateControlFlowToLLVMConversionPatterns(types, patterns);
  arith::populateArithToLLVMConversionPatterns(types, patterns);
  populateMathToLLVMConversionPatterns(types, patterns);
  populateVectorToLLVMConversionPatterns(types, patterns);
  populateFuncToLLVMConversionPatterns(types, patterns);
  ub::populateUBToLLVMConversionPatterns(types, patterns);
  targets::populateIsaLoweringPatterns(patterns);

  LLVMConversionTarget legal(*context);
  legal.addLegalOp<ModuleOp>();
  return applyFullConversion(module, legal, std::move(patterns));
}

std::unique_ptr<Pass> emit::createLowerToLlvmPass(const targets::Target &target) {
  return makePass<LLVM::LLVMDialect, cf::ControlFlowDialect, func::FuncDialect, ub::UBDialect>(
      "lower-to-llvm", [&target](ModuleOp module) {
        return success(succeeded(callLibm(module)) && succeeded(lower(module, target)));
      });
}
