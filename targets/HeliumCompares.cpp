#include "targets/HeliumCompares.h"

#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsARM.h"

using llvm::CmpInst;
using llvm::Value;

static constexpr unsigned registerLanes = 4;

static Value *compareRegisters(llvm::IRBuilder<> &builder, CmpInst::Predicate predicate, Value *a,
                               Value *b) {
  // These three conditions are the ones that are false for NaN.
  using llvm::Intrinsic::arm_mve_cmp_eq, llvm::Intrinsic::arm_mve_cmp_ge,
      llvm::Intrinsic::arm_mve_cmp_gt;
  auto compare = [&](llvm::Intrinsic::ID condition, Value *left, Value *right) {
    return builder.CreateIntrinsic(CmpInst::makeCmpResultType(a->getType()), condition,
                                   {left, right});
  };
  switch (predicate) {
  case CmpInst::FCMP_OEQ:
    return compare(arm_mve_cmp_eq, a, b);
  case CmpInst::FCMP_OGT:
    return compare(arm_mve_cmp_gt, a, b);
  case CmpInst::FCMP_OGE:
    return compare(arm_mve_cmp_ge, a, b);
  case CmpInst::FCMP_OLT:
    return compare(arm_mve_cmp_gt, b, a);
  case CmpInst::FCMP_OLE:
    return compare(arm_mve_cmp_ge, b, a);
  case CmpInst::FCMP_ONE: {
    Value *greater = compare(arm_mve_cmp_gt, a, b);
    return builder.CreateOr(greater, compare(arm_mve_cmp_gt, b, a));
  }
  case CmpInst::FCMP_ORD: {
    Value *isNumber = compare(arm_mve_cmp_eq, a, a);
    return builder.CreateAnd(isNumber, compare(arm_mve_cmp_eq, b, b));
  }
  case CmpInst::FCMP_FALSE:
    return builder.CreateFCmp(predicate, a, b);
  default:
    return builder.CreateNot(
        compareRegisters(builder, CmpInst::getInversePredicate(predicate), a, b));
  }
}

static Value *compareVectors(llvm::FCmpInst &original, unsigned lanes) {
  llvm::IRBuilder<> builder(&original);
  auto slice = [&](Value *vector, unsigned first, unsigned count, unsigned padding) {
    return builder.CreateShuffleVector(vector, llvm::createSequentialMask(first, count, padding));
  };
  llvm::SmallVector<Value *> pieces;
  for (unsigned first = 0; first < lanes; first += registerLanes) {
    unsigned count = std::min(registerLanes, lanes - first);
    Value *a = slice(original.getOperand(0), first, count, registerLanes - count);
    Value *b = slice(original.getOperand(1), first, count, registerLanes - count);
    // Poison in a spare lane could spread to the intrinsic's whole result.
    if (count < registerLanes) {
      a = builder.CreateFreeze(a);
      b = builder.CreateFreeze(b);
    }
    pieces.push_back(compareRegisters(builder, original.getPredicate(), a, b));
  }
  return slice(pieces.size() == 1 ? pieces.front() : llvm::concatenateVectors(builder, pieces), 0,
               lanes, 0);
}

void aotc::targets::pinHeliumCompares(llvm::Function &function) {
  for (llvm::Instruction &instruction : llvm::make_early_inc_range(llvm::instructions(function))) {
    auto *compare = llvm::dyn_cast<llvm::FCmpInst>(&instruction);
    if (!compare)
      continue;
    auto *type = llvm::dyn_cast<llvm::FixedVectorType>(compare->getOperand(0)->getType());
    if (!type || !type->getElementType()->isFloatTy())
      continue;
    compare->replaceAllUsesWith(compareVectors(*compare, type->getNumElements()));
    compare->eraseFromParent();
  }
}
