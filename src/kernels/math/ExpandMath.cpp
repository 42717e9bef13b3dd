// Rewrites the layers' scalar functions into ops that vector units have. Common f32 functions
// become approximations; the rare ones stay, and end up as calls to libm.

#include "graph/Utilities.h"
#include "kernels/Passes.h"
#include "kernels/math/Approximations.h"
#include "schedule/Ops.h"
#include "support/Pass.h"
#include "targets/Target.h"

#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

#include <cmath>
#include <numbers>

using namespace mlir;
using namespace aotc;

/// `x` as a value and a constant factor.
static std::pair<Value, double> splitFactor(Value x) {
  double factor = 1;
  while (Operation *op = x.getDefiningOp()) {
    APFloat constant(0.F);
    if (isa<arith::NegFOp>(op))
      factor = -factor;
    else if (isa<arith::MulFOp, arith::DivFOp>(op) &&
             matchPattern(op->getOperand(1), m_ConstantFloat(&constant)))
      factor *= std::pow(constant.convertToDouble(), isa<arith::MulFOp>(op) ? 1 : -1);
    else
      break;
    x = op->getOperand(0);
  }
  return {x, factor};
}

/// Whether `erfc` is only part of `x erfc(-x / sqrt 2)`, or of half that. What counts in a GELU is
/// the error beside x, and not beside a tail that is all but zero.
static bool isInGelu(math::ErfcOp erfc) {
  std::pair<Value, double> argument = splitFactor(erfc.getOperand());
  return llvm::all_of(erfc->getUses(), [&](OpOperand &use) {
    if (!isa<arith::MulFOp>(use.getOwner()))
      return false;
    auto [x, factor] = splitFactor(use.getOwner()->getOperand(1 - use.getOperandNumber()));
    double share = -factor / argument.second / std::numbers::sqrt2;
    return x == argument.first && std::min(std::abs(share - 1), std::abs(share - 0.5)) < 1e-4;
  });
}

/// The x of `1 / (1 + exp(x))`, or null.
static Value logisticArgument(Operation *op) {
  Value x;
  auto power = m_Op<math::ExpOp>(matchers::m_Any(&x));
  auto pattern = m_Op<arith::DivFOp>(m_OneFloat(), m_Op<arith::AddFOp>(power, m_OneFloat()));
  return matchPattern(op, pattern) && x.getType().isF32() ? x : nullptr;
}

/// The u of `1 + tanh(u)`, as in a GELU, or null.
static Value raisedTanhArgument(Operation *op) {
  Value u;
  auto tanh = m_Op<math::TanhOp>(matchers::m_Any(&u));
  bool matches = matchPattern(op, m_Op<arith::AddFOp>(tanh, m_OneFloat()));
  return matches && op->getOperand(0).hasOneUse() ? u : nullptr;
}

static Value approximate(ImplicitLocOpBuilder &b, Operation *op, bool hasFusedMultiplyAdd) {
  kernels::Approximations functions(b, hasFusedMultiplyAdd);
  Value x = op->getOperand(0);
  if (Value argument = logisticArgument(op))
    return functions.logistic(argument);
  if (Value u = raisedTanhArgument(op)) {
    Value half = functions.logistic(arith::NegFOp::create(b, arith::AddFOp::create(b, u, u)));
    return arith::AddFOp::create(b, half, half);
  }
  if (isa<math::ExpOp>(op))
    return functions.exp(x);
  if (isa<math::TanhOp>(op))
    return functions.tanh(x);
  if (isa<math::ErfOp>(op))
    return functions.erf(x);
  if (isa<math::Atan2Op>(op))
    return functions.atan2(x, op->getOperand(1));
  auto erfc = dyn_cast<math::ErfcOp>(op);
  if (erfc && isInGelu(erfc)) {
    Value one = graph::scalarConstant(b, x.getType(), {1});
    return arith::SubFOp::create(b, one, functions.erf(x));
  }
  return erfc ? functions.erfc(x) : nullptr;
}

/// A softplus takes `log1p(exp(-|x|))`, which needs no reduction of its range.
static void shortenInSoftplus(math::Log1pOp op, bool hasFusedMultiplyAdd) {
  auto fraction = m_Op<math::ExpOp>(m_Op<arith::NegFOp>(m_Op<math::AbsFOp>()));
  if (!op.getType().isF32() || !matchPattern(op.getOperand(), fraction))
    return;
  ImplicitLocOpBuilder b(op.getLoc(), op);
  op.replaceAllUsesWith(
      kernels::Approximations(b, hasFusedMultiplyAdd).logOfOnePlusFraction(op.getOperand()));
  op.erase();
}

/// The gate of a hard swish need not be the nearest float. Any other quotient must, since it may be
/// rounded down later, as in `x / 255 * 255`.
static Value multiplyByReciprocal(ImplicitLocOpBuilder &b, Operation *division) {
  auto isGated = [](Operation *user) {
    return isa<arith::MulFOp>(user) && !matchPattern(user->getOperand(1), m_Constant());
  };
  APFloat divisor(0.F);
  if (!isa_and_present<arith::MinimumFOp, arith::MaximumFOp>(
          division->getOperand(0).getDefiningOp()) ||
      !matchPattern(division->getOperand(1), m_ConstantFloat(&divisor)) ||
      !llvm::all_of(division->getUsers(), isGated))
    return nullptr;
  float reciprocal = 1 / divisor.convertToFloat();
  if (!std::isnormal(reciprocal))
    return nullptr;
  return arith::MulFOp::create(b, division->getOperand(0),
                               graph::scalarConstant(b, b.getF32Type(), {reciprocal}));
}

/// `x * (1 / y)` is `x / y`.
static Value mergeReciprocal(ImplicitLocOpBuilder &b, Operation *product) {
  for (int side : {0, 1}) {
    auto division = product->getOperand(side).getDefiningOp<arith::DivFOp>();
    if (division && division->hasOneUse() && matchPattern(division.getLhs(), m_OneFloat()) &&
        !logisticArgument(division))
      return arith::DivFOp::create(b, product->getOperand(1 - side), division.getRhs());
  }
  return nullptr;
}

/// Processors trap on a divisor of 0, and on the least integer over -1. Both reach a kernel: in
/// unused lanes, and ahead of a failing check.
static Value guardDivision(ImplicitLocOpBuilder &b, Operation *op) {
  Value dividend = op->getOperand(0), divisor = op->getOperand(1);
  auto integer = [&](int64_t value) {
    return graph::scalarConstant(b, divisor.getType(), {.integer = value});
  };
  Value result, safe = divisor;
  SmallVector<std::pair<Value, Value>> exceptions;
  auto except = [&](int64_t value, Value answer) {
    Value applies = arith::CmpIOp::create(b, arith::CmpIPredicate::eq, divisor, integer(value));
    safe = arith::SelectOp::create(b, applies, integer(1), safe);
    exceptions.emplace_back(applies, answer);
  };
  except(0, integer(0));
  if (isa<arith::DivSIOp, arith::RemSIOp>(op))
    except(-1,
           isa<arith::DivSIOp>(op) ? arith::SubIOp::create(b, integer(0), dividend) : integer(0));

  Operation *guarded = b.clone(*op);
  guarded->setOperand(1, safe);
  result = guarded->getResult(0);
  for (auto [applies, answer] : exceptions)
    result = arith::SelectOp::create(b, applies, answer, result);
  return result;
}

static Value expand(Operation *op, bool hasFusedMultiplyAdd) {
  ImplicitLocOpBuilder b(op->getLoc(), op);
  if (isa<arith::DivSIOp, arith::DivUIOp, arith::RemSIOp, arith::RemUIOp>(op))
    return guardDivision(b, op);
  if (isa<arith::MulFOp>(op))
    return mergeReciprocal(b, op);
  if (op->getNumOperands() == 0 || op->getNumResults() != 1 || !op->getResult(0).getType().isF32())
    return nullptr;
  if (Value approximation = approximate(b, op, hasFusedMultiplyAdd))
    return approximation;
  return isa<arith::DivFOp>(op) ? multiplyByReciprocal(b, op) : nullptr;
}

static void expand(schedule::LayerOp layer, bool hasFusedMultiplyAdd) {
  // Last first, so that each op finds its operands as they were written.
  SmallVector<Operation *> ops;
  layer.walk([&](Operation *op) { ops.push_back(op); });
  for (Operation *op : llvm::reverse(ops))
    if (Value replacement = op->use_empty() ? nullptr : expand(op, hasFusedMultiplyAdd)) {
      op->getResult(0).replaceAllUsesWith(replacement);
      op->erase();
    }
}

std::unique_ptr<Pass> kernels::createExpandMathPass(const targets::Target &target) {
  return makePass("expand-math", [&target](ModuleOp module) {
    MLIRContext *context = module.getContext();
    RewritePatternSet patterns(context);
    populateMathAlgebraicSimplificationPatterns(patterns);
    populateMathPolynomialApproximationPatterns(patterns, [](StringRef name) {
      return llvm::is_contained({"math.expm1", "math.log", "math.log1p"}, name);
    });
    FrozenRewritePatternSet frozen(std::move(patterns));

    bool isFused = fusesMultiplyAdds(target, context);
    module.walk([&](math::Log1pOp op) { shortenInSoftplus(op, isFused); });
    module.walk([&](schedule::LayerOp layer) {
      (void)applyPatternsGreedily(layer, frozen);
      expand(layer, isFused);
      (void)applyPatternsGreedily(layer, FrozenRewritePatternSet());
    });
  });
}
