// Variables that the model writes. The others are constants by now, which these ops read alike.
//
// A reference stands for its variable until an op needs the value. That is TensorFlow's behaviour,
// where an identity shares the variable's memory, and so sees later assignments.

#include "tf/lowering/Lowering.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::tf;

static constexpr const char *noSavedValue =
    "the variable '{0}' has no saved value; freeze the graph, or export a SavedModel";

/// Null unless `value` is a handle or a reference.
static FlatSymbolRefAttr symbolOf(Value value) {
  std::optional<Composite> composite = Composite::of(value);
  if (!composite || (composite->kind != handleKind && composite->kind != referenceKind))
    return nullptr;
  return cast<FlatSymbolRefAttr>(composite->detail);
}

static graph::VariableOp findVariable(Node &node, FlatSymbolRefAttr symbol) {
  return node.source()->getParentOfType<ModuleOp>().lookupSymbol<graph::VariableOp>(symbol);
}

static bool isInInitializer(Node &node) {
  return node.source()->getParentOfType<func::FuncOp>()->hasAttr(initializerAttribute);
}

Value Node::declareVariable(StringRef name, ElementsAttr initial) {
  auto module = op->getParentOfType<ModuleOp>();
  // An entry point's symbol can change, since programs know it by its signature's key.
  if (auto function = module.lookupSymbol<func::FuncOp>(name)) {
    std::string unused = name.str();
    while (module.lookupSymbol(unused))
      unused += '_';
    function.setName(unused);
  }
  if (!module.lookupSymbol(name)) {
    OpBuilder atModule(*module.getOps<func::FuncOp>().begin());
    graph::VariableOp::create(atModule, getLoc(), name, initial);
  }
  return Composite{handleKind, {}, FlatSymbolRefAttr::get(getContext(), name)}.bundle(*this);
}

Value Node::readVariable(Value variable) {
  FlatSymbolRefAttr symbol = symbolOf(variable);
  if (!symbol)
    return variable;
  if (graph::VariableOp declared = findVariable(*this, symbol))
    return graph::ReadOp::create(*this, declared.getInitial().getType(), symbol);
  return refuse(noSavedValue, symbol.getValue());
}

Value Node::dereference(Value value) {
  std::optional<Composite> composite = Composite::of(value);
  return composite && composite->kind == referenceKind ? readVariable(value) : value;
}

Value Node::writeVariable(Value variable, Value value) {
  FlatSymbolRefAttr symbol = symbolOf(variable);
  if (!symbol)
    return refuse("the op '{0}' writes to something that is not a variable", kindOf(op));
  if (!value)
    return refuse("the op '{0}' is not supported with these inputs", kindOf(op));
  // Only an initializer meets variables without a value.
  if (!findVariable(*this, symbol))
    declareVariable(symbol.getValue(), Tensor(shapeOf(value), elementTypeOf(value)).toAttribute());
  ShapedType type = findVariable(*this, symbol).getInitial().getShapedType();
  if (type != value.getType())
    return refuse("it gives the variable '{0}', which is {1} {2}, a value that is {3} {4}",
                  symbol.getValue(), formatType(type.getElementType()),
                  formatShape(type.getShape()), formatType(elementTypeOf(value)),
                  formatShape(shapeOf(value)));
  graph::WriteOp::create(*this, symbol, value);
  return variable;
}

static Value lowerVariable(Node &node) {
  node.ignoreAttrs({"allowed_devices", "container", "debug_name", "dtype", "shape", "shared_name"});
  std::string name = storageNameOf(node.source());
  Attribute saved = node.anyAttr(savedValueAttribute);
  auto initial = dyn_cast_if_present<ElementsAttr>(saved);
  if (initial && initial.getElementType().isIntOrFloat())
    node.declareVariable(name, initial);
  else if (saved)
    return node.refuse("the variable '{0}' does not hold real numbers", name);
  else if (!isInInitializer(node))
    return node.refuse(noSavedValue, name);
  StringRef kind = kindOf(node.source()) == "VarHandleOp" ? handleKind : referenceKind;
  return Composite{kind, {}, FlatSymbolRefAttr::get(node.getContext(), name)}.bundle(node);
}

static Value lowerRead(Node &node) { return node.input(0); }

static Value lowerIsInitialized(Node &node) {
  node.ignoreAttrs({"dtype"});
  FlatSymbolRefAttr symbol = symbolOf(node.anyInput(0));
  return node.scalar(node.getI1Type(), !symbol || findVariable(node, symbol) ? 1.0 : 0.0);
}

static Value lowerAssign(Node &node) {
  // Calls on one arena never overlap, and a variable's shape is always checked.
  node.ignoreAttrs({"use_locking", "validate_shape"});
  return node.writeVariable(0, node.input(1));
}

template <bool Adds>
static Value lowerUpdate(Node &node) {
  node.ignoreAttrs({"use_locking"});
  Value old = node.input(0), change = node.input(1);
  if (shapeOf(old) != shapeOf(change))
    return node.refuse("the shapes {0} and {1} differ", formatShape(shapeOf(old)),
                       formatShape(shapeOf(change)));
  return node.writeVariable(0, Adds ? node.add(old, change) : node.subtract(old, change));
}

static const Lowering lowerings[] = {
    {"Assign", 2, lowerAssign},
    {"AssignAdd", 2, lowerUpdate<true>},
    {"AssignAddVariableOp", 2, lowerUpdate<true>},
    {"AssignSub", 2, lowerUpdate<false>},
    {"AssignSubVariableOp", 2, lowerUpdate<false>},
    {"AssignVariableOp", 2, lowerAssign},
    {"IsVariableInitialized", 1, lowerIsInitialized},
    {"ReadVariableOp", 1, lowerRead},
    {"VarHandleOp", 0, lowerVariable},
    {"VarIsInitializedOp", 1, lowerIsInitialized},
    {"Variable", 0, lowerVariable},
    {"VariableV2", 0, lowerVariable},
};

const Family tf::variableOps = {"Variables", lowerings};
