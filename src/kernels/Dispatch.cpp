#include "kernels/Dispatch.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::kernels;

namespace {
enum ArenaSlot { Callback, Pool };
} // namespace

LLVM::LLVMFuncOp kernels::beginFunction(Emitter &e, ModuleOp module, const Twine &name,
                                        TypeRange parameters, Type result, LLVM::Linkage linkage) {
  auto type = LLVM::LLVMFunctionType::get(result ? result : LLVM::LLVMVoidType::get(e.getContext()),
                                          llvm::to_vector(parameters));
  e.setInsertionPointToEnd(module.getBody());
  auto function = LLVM::LLVMFuncOp::create(e, name.str(), type, linkage);
  e.setInsertionPointToStart(function.addEntryBlock(e));
  return function;
}

Value kernels::pointerSlot(Emitter &e, Value array, int64_t index) {
  return LLVM::GEPOp::create(e, e.pointerType(), e.pointerType(), array, e.index(index));
}

LLVM::LLVMFuncOp kernels::generateAttach(Emitter &e, ModuleOp module, StringRef name) {
  Type pointer = e.pointerType();
  auto function =
      beginFunction(e, module, name, {pointer, pointer, pointer}, nullptr, LLVM::Linkage::External);
  for (ArenaSlot slot : {Callback, Pool})
    LLVM::StoreOp::create(e, function.getArgument(1 + slot),
                          pointerSlot(e, function.getArgument(0), slot));
  LLVM::ReturnOp::create(e, ValueRange());
  return function;
}

static void callIndirectly(Emitter &e, ValueRange calleeAndArguments) {
  auto type =
      LLVM::LLVMFunctionType::get(LLVM::LLVMVoidType::get(e.getContext()),
                                  llvm::to_vector(calleeAndArguments.drop_front().getTypes()));
  LLVM::CallOp::create(e, type, calleeAndArguments);
}

LLVM::LLVMFuncOp kernels::generateDispatch(Emitter &e, ModuleOp module) {
  Type pointer = e.pointerType();
  auto function =
      beginFunction(e, module, "aotc.dispatch", {pointer, pointer, pointer, e.indexType()}, nullptr,
                    LLVM::Linkage::Internal);
  Value arena = function.getArgument(0), task = function.getArgument(1);
  Value context = function.getArgument(2), count = function.getArgument(3);
  Value callback = LLVM::LoadOp::create(e, pointer, pointerSlot(e, arena, Callback));
  Value hasPool =
      LLVM::ICmpOp::create(e, LLVM::ICmpPredicate::ne, callback, LLVM::ZeroOp::create(e, pointer));
  auto branch = scf::IfOp::create(e, hasPool, /*withElseRegion=*/true);
  LLVM::ReturnOp::create(e, ValueRange());

  e.setInsertionPointToStart(branch.thenBlock());
  Value pool = LLVM::LoadOp::create(e, pointer, pointerSlot(e, arena, Pool));
  callIndirectly(e, {callback, pool, task, context, count});
  e.setInsertionPointToStart(branch.elseBlock());
  e.loop(e.index(0), count, [&](Value part) { callIndirectly(e, {task, context, part}); });
  return function;
}
