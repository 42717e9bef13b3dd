#include "tf/lowering/Composite.h"

#include "tf/Dialect.h"

#include "mlir/IR/BuiltinOps.h"

using namespace mlir;
using namespace aotc::tf;

std::optional<Composite> Composite::of(Value value) {
  auto op = value ? value.getDefiningOp<UnrealizedConversionCastOp>() : nullptr;
  auto kind = op ? op->getAttrOfType<StringAttr>("kind") : nullptr;
  if (!kind)
    return std::nullopt;
  return Composite{kind.getValue(), op.getInputs(), op->getAttr("detail")};
}

Value Composite::bundle(ImplicitLocOpBuilder &builder) const {
  if (llvm::is_contained(parts, Value()))
    return nullptr;
  Type type = RankedTensorType::get({}, parseType(builder.getContext(), "composite"));
  auto op = UnrealizedConversionCastOp::create(builder, type, parts);
  op->setAttr("kind", builder.getStringAttr(kind));
  if (detail)
    op->setAttr("detail", detail);
  return op.getResult(0);
}
