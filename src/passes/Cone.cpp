#include "passes/Cone.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::graph;

static bool addTo(Value result, ArrayRef<Value> sources, passes::Cone &cone) {
  Operation *op = result.getDefiningOp();
  if (llvm::is_contained(sources, result) || (op && cone.contains(op)))
    return true;
  return op &&
         llvm::all_of(op->getOperands(), [&](Value each) { return addTo(each, sources, cone); }) &&
         cone.insert(op);
}

std::optional<passes::Cone> passes::coneOf(Value result, ArrayRef<Value> sources) {
  Cone cone;
  return addTo(result, sources, cone) ? std::optional(cone) : std::nullopt;
}

ScalarFunction passes::functionOf(Value result, ArrayRef<Value> sources) {
  Cone cone;
  addTo(result, sources, cone);
  Block block;
  IRMapping values;
  for (Value source : sources)
    values.map(source, block.addArgument(source.getType(), source.getLoc()));
  auto builder = OpBuilder(result.getContext());
  builder.setInsertionPointToStart(&block);
  for (Operation *op : cone)
    builder.clone(*op, values);
  YieldOp::create(builder, result.getLoc(), values.lookup(result));
  return ScalarFunction(block);
}

Value passes::mapOf(graph::Builder &b, Value result, Type type,
                    const llvm::MapVector<Value, Value> &known) {
  SmallVector<Value> scalars(known.keys());
  Cone ops = *coneOf(result, scalars);
  llvm::erase_if(scalars, [&](Value scalar) {
    return scalar != result &&
           llvm::none_of(scalar.getUsers(), [&](Operation *user) { return ops.contains(user); });
  });
  return b.map(llvm::map_to_vector(scalars, [&](Value scalar) { return known.lookup(scalar); }),
               type, [&](ImplicitLocOpBuilder &body, ValueRange arguments) {
                 IRMapping values;
                 values.map(scalars, arguments);
                 for (Operation *op : ops)
                   body.clone(*op, values);
                 return values.lookup(result);
               });
}
