// The `isa` dialect has one op for each described instruction, such as `isa.a64_fmla`.

#ifndef AOTC_TARGETS_ISADIALECT_H
#define AOTC_TARGETS_ISADIALECT_H

#include "targets/Description.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/ExtensibleDialect.h"

namespace aotc::targets {

/// createIsaOp() loads it. A pass that builds its ops must list it as a dependent dialect.
class IsaDialect : public mlir::ExtensibleDialect {
public:
  explicit IsaDialect(mlir::MLIRContext *context);
  static constexpr llvm::StringLiteral getDialectNamespace() { return "isa"; }
};

/// The rows and the columns of the matrix meanings' matrix.
constexpr int matrixOrder = 4;

std::string opNameOf(const Instruction &instruction);
/// The scalar or vector that the instruction works on; for a matrix, one row.
mlir::Type operandTypeOf(const Instruction &instruction, mlir::MLIRContext *context);
/// A scalar or vector like `type`, of `element`.
mlir::Type withElement(mlir::Type type, mlir::Type element);
mlir::FunctionType signatureOf(const Instruction &instruction, mlir::MLIRContext *context);
bool takesLane(Meaning meaning);
/// The lane of an op whose meaning takes one.
int laneOf(mlir::Operation *op);

mlir::Value createIsaOp(mlir::ImplicitLocOpBuilder &builder, const Instruction &instruction,
                        mlir::ValueRange operands, int lane);

} // namespace aotc::targets

MLIR_DECLARE_EXPLICIT_TYPE_ID(aotc::targets::IsaDialect)

#endif // AOTC_TARGETS_ISADIALECT_H
