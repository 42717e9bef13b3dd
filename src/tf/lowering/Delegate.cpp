#include "tf/lowering/Delegate.h"

#include "tf/lowering/Lowering.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::tf;

Values tf::lowerAs(Node &node, StringRef kind, ValueRange inputs,
                   ArrayRef<NamedAttribute> attributes) {
  if (llvm::is_contained(inputs, Value()))
    return {nullptr};
  OpBuilder detached(node.getContext());
  OwningOpRef<Operation *> op = createOp(detached, node.getLoc(), kind, inputs, attributes);
  IRMapping same;
  same.map(inputs, inputs);
  Node inner(*op, same, node);
  Values results =
      std::visit([&](auto lower) { return Values{lower(inner)}; }, findLowering(kind)->function);
  inner.refuseUnreadAttributes(results);
  return results.empty() || llvm::is_contained(results, Value()) ? Values{nullptr} : results;
}

Values tf::lowerWithInputs(Node &node, ValueRange inputs) {
  SmallVector<NamedAttribute> attributes;
  for (NamedAttribute attribute : node.source()->getAttrs()) {
    auto type = dyn_cast<TypeAttr>(node.anyAttr(attribute.getName()));
    if (!type || !isa<ComplexType>(type.getValue()) || attribute.getName() == "DstT")
      attributes.push_back(attribute);
  }
  return lowerAs(node, kindOf(node.source()), inputs, attributes);
}
