#include "import/tflite/Tflite.h"

#include "import/Interface.h"
#include "import/Weights.h"
#include "import/tflite/Operator.h"
#include "support/Error.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::import;

template <typename Element>
static size_t sizeOf(const flatbuffers::Vector<Element> *list) {
  return list ? list->size() : 0;
}

/// The verifier checks the file's structure, but not the indices in it.
static bool hasValidIndices(const fb::Model &model) {
  for (const fb::Subgraph *subgraph : listOf(model.subgraphs())) {
    auto isTensor = [&](int index) { return size_t(index) < sizeOf(subgraph->tensors()); };
    auto isValid = [&](const fb::Operator *op) {
      return op->code_index() < sizeOf(model.codes()) &&
             llvm::all_of(
                 listOf(op->inputs()), [&](int i) { return i == -1 || isTensor(i); }) &&
             llvm::all_of(listOf(op->outputs()), isTensor);
    };
    auto hasBuffer = [&](const fb::Tensor *tensor) {
      return tensor->buffer() == 0 || tensor->buffer() < sizeOf(model.buffers());
    };
    if (!llvm::all_of(listOf(subgraph->inputs()), isTensor) ||
        !llvm::all_of(listOf(subgraph->outputs()), isTensor) ||
        !llvm::all_of(listOf(subgraph->operators()), isValid) ||
        !llvm::all_of(listOf(subgraph->tensors()), hasBuffer))
      return false;
  }
  return sizeOf(model.subgraphs()) > 0 &&
         llvm::all_of(listOf(model.signatures()), [&](const fb::Signature *signature) {
           return signature->subgraph() < sizeOf(model.subgraphs());
         });
}

static std::string tensorName(const fb::Subgraph &subgraph, size_t index) {
  std::string name = flatbuffers::GetString(subgraph.tensors()->Get(index)->name());
  return name.empty() ? "tensor" + std::to_string(index) : name;
}

/// The ports are in the subgraph's order, under the signature's names if it has them.
static Signature describe(const fb::Model &model, const fb::Signature *definition) {
  Signature signature = {.index = definition ? definition->subgraph() : 0};
  const fb::Subgraph &subgraph = *model.subgraphs()->Get(signature.index);
  auto describePorts = [&](const flatbuffers::Vector<int> *tensors, auto *named) {
    std::vector<Port> ports;
    for (size_t tensor : listOf(tensors)) {
      Port &port = ports.emplace_back(Port{tensorName(subgraph, tensor), tensor});
      for (const fb::Port *candidate : listOf(named))
        if (candidate->tensor() == tensor && candidate->name())
          port.name = candidate->name()->str();
      signature.isNumeric &= subgraph.tensors()->Get(tensor)->type() != fb::ElementType::STRING;
    }
    return ports;
  };
  signature.inputs = describePorts(subgraph.inputs(), definition ? definition->inputs() : nullptr);
  signature.outputs =
      describePorts(subgraph.outputs(), definition ? definition->outputs() : nullptr);
  if (definition && sizeOf(definition->key()) > 0)
    signature.key = definition->key()->str();
  return signature;
}

namespace {

class SubgraphImporter {
public:
  SubgraphImporter(MLIRContext *context, StringRef file, const fb::Model &model, size_t index)
      : file(file), model(model), subgraph(*model.subgraphs()->Get(index)), builder(context) {}

  llvm::Error run(SymbolTable &symbols, const Signature &signature, const Options &options);

private:
  const fb::Tensor &tensor(size_t index) const { return *subgraph.tensors()->Get(index); }
  Location locationOf(size_t index) {
    return NameLoc::get(builder.getStringAttr(tensorName(subgraph, index)));
  }
  fb::Builtin builtinOf(const fb::Operator &op) const;
  const Translation *findTranslation(const fb::Operator &op) const;
  SmallVector<const fb::Operator *> neededOperators(const Signature &signature) const;
  std::string whyUnsupported(const fb::Operator &op);
  llvm::Error refuseUnsupported(ArrayRef<const fb::Operator *> operators);
  llvm::Expected<Value> valueOf(size_t index);
  llvm::Error importOperator(const fb::Operator &source);

  StringRef file;
  const fb::Model &model;
  const fb::Subgraph &subgraph;
  OpBuilder builder;
  DenseMap<size_t, Value> values;
};

} // namespace

fb::Builtin SubgraphImporter::builtinOf(const fb::Operator &op) const {
  const fb::OperatorCode &code = *model.codes()->Get(op.code_index());
  return std::max(code.code(), fb::Builtin(code.small_code()));
}

const Translation *SubgraphImporter::findTranslation(const fb::Operator &op) const {
  std::string name = flatbuffers::GetString(model.codes()->Get(op.code_index())->custom_name());
  const Translation *found =
      llvm::find_if(allTranslations(), [&, builtin = builtinOf(op)](const Translation &row) {
        return row.builtin == builtin && (builtin != fb::Builtin::CUSTOM || row.twin == name);
      });
  return found == allTranslations().end() ? nullptr : found;
}

/// An operator without outputs exists for its effect, and so may one that holds other subgraphs.
SmallVector<const fb::Operator *>
SubgraphImporter::neededOperators(const Signature &signature) const {
  DenseSet<int64_t> needed;
  for (const Port &output : signature.outputs)
    needed.insert(output.index);
  SmallVector<const fb::Operator *> operators;
  SmallVector<const fb::Operator *> all = listOf(subgraph.operators());
  for (const fb::Operator *op : llvm::reverse(all)) {
    if (sizeOf(op->outputs()) > 0 &&
        !llvm::is_contained({fb::Builtin::IF, fb::Builtin::WHILE}, builtinOf(*op)) &&
        llvm::none_of(listOf(op->outputs()), [&](int output) { return needed.contains(output); }))
      continue;
    operators.push_back(op);
    needed.insert_range(listOf(op->inputs()));
  }
  std::reverse(operators.begin(), operators.end());
  return operators;
}

/// Empty if the operator is supported.
std::string SubgraphImporter::whyUnsupported(const fb::Operator &op) {
  fb::Builtin builtin = builtinOf(op);
  StringRef name = EnumNameBuiltin(builtin);
  if (builtin == fb::Builtin::CUSTOM && !findTranslation(op))
    return llvm::formatv(
        "the custom op '{0}' is not supported",
        flatbuffers::GetString(model.codes()->Get(op.code_index())->custom_name()));
  if (name.empty())
    return llvm::formatv("the op with the code {0} is not supported", int(builtin));
  if (!findTranslation(op))
    return llvm::formatv("the op '{0}' is not supported", name);

  for (const flatbuffers::Vector<int> *list : {op.inputs(), op.outputs()})
    for (int index : listOf(list)) {
      if (index < 0)
        continue;
      const fb::Tensor &used = tensor(index);
      Type type = convertType(builder.getContext(), used.type());
      if (!isa<FloatType>(type) && used.quantization() && sizeOf(used.quantization()->scales()) > 0)
        return "quantized tensors are not supported; convert the model without quantization";
      if (!isNumeric(type))
        return "elements of type " + tf::formatType(type) + " are not supported";
      if (used.is_variable() || used.sparsity())
        return "variable and sparse tensors are not supported";
    }
  return "";
}

llvm::Error SubgraphImporter::refuseUnsupported(ArrayRef<const fb::Operator *> operators) {
  llvm::MapVector<StringAttr, SmallVector<Location>> places;
  for (const fb::Operator *op : operators)
    if (std::string reason = whyUnsupported(*op); !reason.empty())
      places[builder.getStringAttr(reason)].push_back(
          sizeOf(op->outputs()) > 0
              ? locationOf(op->outputs()->Get(0))
              : NameLoc::get(builder.getStringAttr(EnumNameBuiltin(builtinOf(*op)))));
  Problems problems;
  for (auto &[reason, locations] : places)
    problems.add(atNode(tf::nodeNameOf(locations.front()),
                        refuse("{0}{1}", reason.getValue(),
                               tf::describeOtherNodes(ArrayRef(locations).drop_front()))));
  return problems.take();
}

/// A tensor that nothing has made so far is a constant.
llvm::Expected<Value> SubgraphImporter::valueOf(size_t index) {
  if (Value known = values.lookup(index))
    return known;
  const fb::Tensor &constant = tensor(index);
  StringRef bytes;
  if (constant.buffer() != 0) {
    const fb::Buffer &buffer = *model.buffers()->Get(constant.buffer());
    bytes = buffer.data()
                ? llvm::toStringRef(ArrayRef(buffer.data()->data(), buffer.data()->size()))
                : file.substr(buffer.offset(), buffer.size());
  }
  Type type = convertType(builder.getContext(), constant.type());
  Shape shape = shapeOf(constant);
  if (!isNumeric(type) || (bytes.empty() && !llvm::is_contained(shape, 0)))
    return refuse("the tensor '{0}' has no value, so the file is damaged",
                  tensorName(subgraph, index));
  llvm::Expected<ElementsAttr> weights = decodeWeights(shape, type, bytes);
  if (!weights)
    return weights.takeError();
  Operation *op = tf::createOp(builder, locationOf(index), "Const", {},
                               {{"value", *weights}, {"dtype", TypeAttr::get(type)}});
  return values[index] = op->getResult(0);
}

llvm::Error SubgraphImporter::importOperator(const fb::Operator &source) {
  const Translation &translation = *findTranslation(source);
  Operator op(locationOf(source.outputs()->Get(0)), builder, source);
  op.twin = translation.twin;
  for (int index : listOf(source.inputs())) {
    Value &input = op.inputs.emplace_back();
    op.inputTensors.push_back(index < 0 ? nullptr : &tensor(index));
    if (llvm::Error error = index < 0 ? llvm::Error::success() : valueOf(index).moveInto(input))
      return error;
  }
  for (int index : listOf(source.outputs()))
    op.outputTensors.push_back(&tensor(index));
  size_t required = translation.requiredInputs;
  if (op.inputs.size() < required || op.inputs.size() > required + translation.optionalInputs ||
      llvm::is_contained(ArrayRef(op.inputs).take_front(required), Value()))
    return refuse("the op '{0}' has the wrong number of inputs",
                  EnumNameBuiltin(translation.builtin));

  Value first = translation.translate ? translation.translate(op) : op.emitTwin();
  if (!op.problem.empty())
    return llvm::createStringError(op.problem);
  for (auto [index, result] :
       llvm::zip(listOf(source.outputs()), first.getDefiningOp()->getResults()))
    values[index] = result;
  return llvm::Error::success();
}

llvm::Error SubgraphImporter::run(SymbolTable &symbols, const Signature &signature,
                                  const Options &options) {
  SmallVector<const fb::Operator *> operators = neededOperators(signature);
  Problems problems;
  problems.add(refuseUnsupported(operators));
  SmallVector<Type> inputTypes;
  for (const Port &port : signature.inputs) {
    const fb::Tensor &input = tensor(port.index);
    Shape pattern = llvm::to_vector_of<int64_t, 6>(listOf(input.pattern()));
    problems.add(resolveInputType(port.name, convertType(builder.getContext(), input.type()),
                                  pattern.empty() ? shapeOf(input) : pattern, options)
                     .moveInto(inputTypes.emplace_back()));
  }
  if (llvm::Error error = problems.take())
    return error;

  func::FuncOp function = createEntryPoint(symbols, signature, inputTypes);
  builder.setInsertionPointToEnd(&function.front());
  for (auto [port, argument] : llvm::zip(signature.inputs, function.getArguments()))
    values[port.index] = argument;
  for (const fb::Operator *op : operators) {
    if (sizeOf(op->outputs()) == 0)
      return refuse("an op '{0}' has no output", EnumNameBuiltin(builtinOf(*op)));
    if (llvm::Error error = importOperator(*op))
      return atNode(tensorName(subgraph, op->outputs()->Get(0)), std::move(error));
  }
  SmallVector<Value> results;
  for (const Port &port : signature.outputs)
    if (llvm::Error error = valueOf(port.index).moveInto(results.emplace_back()))
      return error;
  finishFunction(function, results);
  return llvm::Error::success();
}

llvm::Error import::importTflite(ModuleOp module, StringRef bytes, const Options &options) {
  constexpr uint32_t schemaVersion = 3;
  flatbuffers::Verifier verifier(bytes.bytes_begin(),
                                 std::min<size_t>(bytes.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1));
  if (!fb::VerifyModelBuffer(verifier) || !hasValidIndices(*fb::GetModel(bytes.data())))
    return refuse("this .tflite is truncated or damaged");
  const fb::Model &model = *fb::GetModel(bytes.data());
  if (model.version() != schemaVersion)
    return refuse("version {0} of the .tflite format is not supported", model.version());

  std::vector<Signature> offered;
  for (const fb::Signature *definition : listOf(model.signatures()))
    offered.push_back(describe(model, definition));
  if (offered.empty())
    offered.push_back(describe(model, nullptr));
  llvm::Expected<std::vector<Signature>> picked = selectSignatures(std::move(offered), options);
  if (!picked)
    return picked.takeError();
  SymbolTable symbols(module);
  Problems problems;
  for (const Signature &signature : *picked)
    problems.add(SubgraphImporter(module.getContext(), bytes, model, signature.index)
                     .run(symbols, signature, options));
  return problems.take();
}
