#include "emit/Interface.h"

#include "graph/Builder.h"
#include "graph/EntryPoint.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::emit;

std::string emit::toIdentifier(StringRef text) {
  std::string identifier;
  for (char c : text)
    // A character outside ASCII counts once, however many bytes continue it.
    if ((c & 0xC0) != 0x80)
      identifier += llvm::isAlnum(c) ? c : '_';
  return identifier;
}

/// Keywords of C and C++, and the lower-case macros of their compilers and libraries.
static bool isReserved(StringRef word) {
  static constexpr StringLiteral words =
      " alignas alignof and and_eq asm auto bitand bitor bool break case catch char class co_await"
      " co_return co_yield compl complex concept const const_cast consteval constexpr constinit"
      " continue decltype default delete do double dynamic_cast else enum errno explicit export"
      " extern false float for friend goto if imaginary inline int linux long math_errhandling"
      " mutable namespace new noexcept noreturn not not_eq nullptr operator or or_eq pixel powerpc"
      " private protected public register reinterpret_cast requires restrict return short signed"
      " sizeof static static_assert static_cast stderr stdin stdout struct switch template this"
      " thread_local throw true try typedef typeid typename typeof typeof_unqual union unix"
      " unsigned using vector virtual void volatile while xor xor_eq ";
  return word.ends_with("_t") || words.contains((" " + word + " ").str());
}

/// `wanted`, numbered if it is already `taken`.
static std::string takeName(const std::string &wanted, llvm::StringSet<> &taken) {
  std::string name = wanted;
  for (int number = 2; !taken.insert(name).second; ++number)
    name = wanted + "_" + std::to_string(number);
  return name;
}

static std::string parameterName(StringRef tensorName, bool isOutput) {
  tensorName.consume_back(":0");
  // In lower case it is safe from most macros.
  std::string name = StringRef(toIdentifier(tensorName)).trim('_').lower();
  std::string role = isOutput ? "output" : "input";
  if (name.empty())
    return role;
  return llvm::isDigit(name.front()) || isReserved(name) ? role + "_" + name : name;
}

static std::vector<Parameter> parametersOf(func::FuncOp function) {
  std::vector<Parameter> parameters;
  llvm::StringSet<> taken = {"arena"};
  auto add = [&](const NamedAttrList &notes, Type type, bool isOutput) {
    auto name = dyn_cast_if_present<StringAttr>(notes.get(graph::nameAttribute));
    std::string tensorName = name ? name.str() : "";
    bool isLength = !parameters.empty() && notes.get(graph::lengthAttribute);
    std::string wanted =
        isLength ? parameters.back().identifier + "_length" : parameterName(tensorName, isOutput);
    parameters.push_back({tensorName, takeName(wanted, taken), cast<RankedTensorType>(type),
                          isOutput, bool(notes.get(graph::complexAttribute)), isLength});
  };
  for (auto [index, type] : llvm::enumerate(function.getArgumentTypes()))
    add(function.getArgAttrDict(index), type, false);
  for (auto [index, type] : llvm::enumerate(function.getResultTypes()))
    add(function.getResultAttrDict(index), type, true);
  return parameters;
}

void emit::convertLengths(ModuleOp module, unsigned bits) {
  for (auto function : module.getOps<func::FuncOp>()) {
    Operation *exit = function.front().getTerminator();
    graph::Builder builder(exit->getLoc(), exit);
    for (OpOperand &result : exit->getOpOperands())
      if (function.getResultAttr(result.getOperandNumber(), graph::lengthAttribute))
        result.set(builder.convert(result.get(), builder.getIntegerType(bits)));
    function.setType(builder.getFunctionType(function.getArgumentTypes(), exit->getOperandTypes()));
  }
}

Interface emit::nameInterface(ModuleOp module, StringRef name, int64_t threads) {
  Interface interface{name.str(), threads};
  for (auto variable : module.getOps<graph::VariableOp>())
    interface.variables.push_back(
        {variable.getSymName().str(), variable.getInitial().getShapedType()});
  auto functions = llvm::to_vector(module.getOps<func::FuncOp>());
  auto signatureOf = [](func::FuncOp function) -> std::optional<std::string> {
    auto key = function->getAttrOfType<StringAttr>(graph::signatureAttribute);
    return key ? std::optional(key.str()) : std::nullopt;
  };
  auto isDefault = [&](func::FuncOp function) {
    return signatureOf(function).value_or(graph::defaultSignature.str()) == graph::defaultSignature;
  };
  // The default has the first claim to `NAME_run`.
  std::stable_partition(functions.begin(), functions.end(), isDefault);

  llvm::StringSet<> taken = {interface.initSymbol(), interface.attachSymbol(),
                             interface.variableSymbol()};
  for (func::FuncOp function : functions) {
    std::string suffix = isDefault(function) ? "run" : toIdentifier(*signatureOf(function));
    function.setName(takeName(interface.name + "_" + suffix, taken));
    interface.entryPoints.push_back(
        {function.getName().str(), signatureOf(function), parametersOf(function)});
  }
  return interface;
}

static std::vector<Parameter> parametersOf(graph::CallOp call) {
  std::vector<Parameter> parameters;
  llvm::StringSet<> taken;
  auto add = [&](StringRef name, Type type, bool isOutput) {
    parameters.push_back({"", takeName(parameterName(name, isOutput), taken),
                          cast<RankedTensorType>(type), isOutput});
  };
  for (auto [name, input] :
       llvm::zip(call.getNames().getAsValueRange<StringAttr>(), call.getInputs()))
    add(name, input.getType(), false);
  for (auto [index, type] : llvm::enumerate(call.getResultTypes()))
    add("output" + std::to_string(index), type, true);
  return parameters;
}

static bool haveOnePrototype(ArrayRef<Parameter> first, ArrayRef<Parameter> second) {
  return std::ranges::equal(first, second, [](const Parameter &a, const Parameter &b) {
    return a.identifier == b.identifier && a.type.getElementType() == b.type.getElementType();
  });
}

LogicalResult emit::addExternFunctions(Interface &interface, ModuleOp module) {
  llvm::StringSet<> taken = {interface.initSymbol(), interface.attachSymbol(),
                             interface.variableSymbol()};
  taken.insert_range(llvm::map_range(interface.entryPoints, std::mem_fn(&EntryPoint::symbol)));
  std::vector<ExternFunction> &functions = interface.externFunctions;
  WalkResult walk = module.walk([&](graph::CallOp call) -> WalkResult {
    StringRef symbol = call.getFunction();
    if (taken.contains(symbol) || isReserved(symbol))
      return emitError(call.getLoc()) << "the name '" << symbol << "' is taken; choose another";
    std::vector<Parameter> parameters = parametersOf(call);
    auto known = llvm::find_if(functions, [&](auto &other) { return other.symbol == symbol; });
    if (known == functions.end())
      functions.push_back({symbol.str(), {parameters}});
    else if (!haveOnePrototype(known->calls.front(), parameters))
      return emitError(call.getLoc())
             << "it calls '" << symbol << "' with other parameters than an earlier node does";
    else if (!llvm::is_contained(known->calls, parameters))
      known->calls.push_back(parameters);
    return success();
  });
  return failure(walk.wasInterrupted());
}
