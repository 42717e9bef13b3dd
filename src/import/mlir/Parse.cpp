#include "import/mlir/Parse.h"

#include "support/Error.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Parser/Parser.h"
#include "llvm/ADT/ScopeExit.h"

using namespace mlir;
using namespace aotc;

static Type controlType(MLIRContext *context) {
  return OpaqueType::get(StringAttr::get(context, "tf_executor"), "control");
}

bool import::isControlToken(Value value) {
  return value.getType() == controlType(value.getContext());
}

//===----------------------------------------------------------------------===//
// The few ops that TensorFlow does not print in the generic form
//===----------------------------------------------------------------------===//

static ParseResult parseTerminator(OpAsmParser &parser, OperationState &state) {
  SmallVector<OpAsmParser::UnresolvedOperand> operands;
  SmallVector<Type> types;
  return failure(parser.parseOptionalAttrDict(state.attributes) ||
                 parser.parseOperandList(operands) ||
                 (!operands.empty() && parser.parseColonTypeList(types)) ||
                 parser.resolveOperands(operands, types, parser.getNameLoc(), state.operands) ||
                 parser.parseOptionalAttrDict(state.attributes));
}

/// The op's results are the data that its region ends with.
static ParseResult parseBody(OpAsmParser &parser, OperationState &state) {
  Region &body = *state.addRegion();
  if (parser.parseRegion(body))
    return failure();
  if (body.hasOneBlock() && !body.front().empty())
    for (Value value : body.front().back().getOperands())
      if (!import::isControlToken(value))
        state.addTypes(value.getType());
  return parser.parseOptionalAttrDict(state.attributes);
}

static ParseResult parseWrappedOp(OpAsmParser &parser, OperationState &state) {
  Block &body = state.addRegion()->emplaceBlock();
  Operation *op = parser.parseGenericOperation(&body, body.begin());
  if (!op)
    return failure();
  OperationState yield(op->getLoc(), "tf_executor.yield");
  yield.addOperands(op->getResults());
  body.push_back(Operation::create(yield));
  state.addTypes(op->getResultTypes());
  return success();
}

static ParseResult parseIsland(OpAsmParser &parser, OperationState &state) {
  Type control = controlType(parser.getContext());
  SmallVector<OpAsmParser::UnresolvedOperand> after;
  if (parser.parseOperandList(after, AsmParser::Delimiter::OptionalParen) ||
      parser.resolveOperands(after, control, state.operands) ||
      (succeeded(parser.parseOptionalKeyword("wraps")) ? parseWrappedOp : parseBody)(parser, state))
    return failure();
  state.addTypes(control);
  return success();
}

static ParseResult refuseOp(OpAsmParser &parser, OperationState &state) {
  return parser.emitError(parser.getNameLoc(), "the op '")
         << state.name.getStringRef() << "' is not supported in MLIR; compile the GraphDef instead";
}

namespace {

template <const StringLiteral &Namespace>
struct SyntaxDialect : Dialect {
  explicit SyntaxDialect(MLIRContext *context)
      : Dialect(Namespace, context, TypeID::get<SyntaxDialect>()) {
    allowUnknownOperations();
    allowUnknownTypes();
  }
  static StringRef getDialectNamespace() { return Namespace; }
  static TypeID resolveTypeID() {
    static SelfOwningTypeID id;
    return id;
  }

  std::optional<ParseOpHook> getParseOperationHook(StringRef name) const override {
    name = name.split('.').second;
    if (name == "fetch" || name == "yield" || name == "return")
      return ParseOpHook(parseTerminator);
    if (name == "graph")
      return ParseOpHook(parseBody);
    return ParseOpHook(name == "island" ? parseIsland : refuseOp);
  }
};

} // namespace

//===----------------------------------------------------------------------===//
// The file
//===----------------------------------------------------------------------===//

static constexpr StringLiteral executorDialect = "tf_executor", deviceDialect = "tf_device";

static std::string describeForeignOp(StringRef name) {
  return llvm::formatv("the op '{0}' is of the dialect '{1}', which is not supported", name,
                       name.split('.').first);
}

static std::string describe(const Diagnostic &diagnostic) {
  std::string message = diagnostic.str();
  if (StringRef name = StringRef(message).split("not found for custom op '").second; !name.empty())
    message = describeForeignOp(name.split('\'').first);
  auto place = diagnostic.getLocation()->findInstanceOf<FileLineColLoc>();
  if (!place)
    return message;
  return llvm::formatv("line {0}, column {1}: {2}", place.getLine(), place.getColumn(), message);
}

static WalkResult checkOp(Operation *op) {
  StringRef dialect = op->getName().getDialectNamespace();
  if (isa<ModuleOp, func::FuncOp, func::CallOp, func::ReturnOp, arith::ConstantOp>(op))
    return op->getName().verifyInvariants(op);
  if (dialect != "tf" && dialect != executorDialect && dialect != deviceDialect)
    return emitError(op->getLoc(), describeForeignOp(op->getName().getStringRef()));
  if (isa<ModuleOp>(op->getParentOp()))
    return emitError(op->getLoc(), "an op must be inside a function");
  return success();
}

llvm::Expected<OwningOpRef<ModuleOp>> import::parseMlir(MLIRContext *context, StringRef text) {
  context->loadDialect<arith::ArithDialect, SyntaxDialect<executorDialect>,
                       SyntaxDialect<deviceDialect>>();
  // The types and attributes of tf_type stay opaque.
  context->allowUnregisteredDialects();
  llvm::scope_exit restore([&] { context->allowUnregisteredDialects(false); });
  std::string problem;
  ScopedDiagnosticHandler firstError(context, [&](Diagnostic &diagnostic) {
    if (problem.empty() && diagnostic.getSeverity() == DiagnosticSeverity::Error)
      problem = describe(diagnostic);
  });
  // The lexer needs a null at the end.
  auto module =
      parseSourceString<ModuleOp>(text.str(), ParserConfig(context, /*verifyAfterParse=*/false));
  if (!module || module->walk<WalkOrder::PreOrder>(checkOp).wasInterrupted())
    return llvm::createStringError(problem);
  return module;
}
