// Activation functions, biases and normalizations.

#include "tf/lowering/Lowering.h"
#include "tf/lowering/Sliding.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::tf;

static Value exponential(Node &node, Value x) { return node.mapFloat<math::ExpOp>(x); }

static Value lowerRelu(Node &node) {
  return node.maximum(node.input(0), node.scalarLike(node.input(0), 0));
}

static Value lowerRelu6(Node &node) {
  return node.minimum(lowerRelu(node), node.scalarLike(node.input(0), 6));
}

/// The input where it is positive, else `negativeSide`.
static Value rectify(Node &node, Value negativeSide) {
  Value x = node.input(0);
  return node.select(node.compareTo(Comparison::Greater, x, 0), x, negativeSide);
}

static Value lowerLeakyRelu(Node &node) {
  return rectify(node, node.scale(node.input(0), node.floatAttr("alpha", 0.2F)));
}

static Value lowerElu(Node &node) {
  return rectify(node, node.offset(exponential(node, node.input(0)), -1));
}

static Value lowerSelu(Node &node) {
  constexpr double alpha = 1.6732632423543772, lambda = 1.0507009873554805;
  Value negativeSide = node.scale(node.offset(exponential(node, node.input(0)), -1), alpha);
  return node.scale(rectify(node, negativeSide), lambda);
}

static Value lowerTanh(Node &node) { return node.mapFloat<math::TanhOp>(node.input(0)); }

static Value lowerSigmoid(Node &node) {
  return node.reciprocal(node.offset(exponential(node, node.negate(node.input(0))), 1));
}

/// As max(x, 0) + log(1 + exp(-|x|)), which cannot overflow.
static Value lowerSoftplus(Node &node) {
  Value small = exponential(node, node.negate(node.mapFloat<math::AbsFOp>(node.input(0))));
  return node.add(lowerRelu(node), node.mapFloat<math::Log1pOp>(small));
}

static Value lowerSoftsign(Node &node) {
  return node.divide(node.input(0), node.offset(node.mapFloat<math::AbsFOp>(node.input(0)), 1));
}

static Value reduceRows(Node &node, Combiner combiner, Value x) {
  return node.requireRank(x, 1) ? node.reduce(combiner, x, rankOf(x) - 1) : nullptr;
}

static Value subtractRowMaximum(Node &node) {
  return node.subtract(node.input(0), reduceRows(node, Combiner::Maximum, node.input(0)));
}

static Value lowerSoftmax(Node &node) {
  Value powers = exponential(node, subtractRowMaximum(node));
  return node.multiply(powers, node.reciprocal(reduceRows(node, Combiner::Add, powers)));
}

static Value lowerLogSoftmax(Node &node) {
  Value shifted = subtractRowMaximum(node);
  Value sum = reduceRows(node, Combiner::Add, exponential(node, shifted));
  return node.subtract(shifted, node.mapFloat<math::LogOp>(sum));
}

/// Reshapes a vector to lie along the channels of the first input.
static Value alongChannels(Node &node, Value vector) {
  ShapeRef shape = shapeOf(node.input(0));
  int64_t channels = hasChannelsFirst(node) && shape.size() > 1 ? 1 : shape.size() - 1;
  if (!node.requireRank(node.input(0), 1) || !node.requireRank(vector, 1, 1))
    return nullptr;
  if (shapeOf(vector).front() != shape[channels])
    return node.refuse("a vector of {0} does not match the channels of the shape {1}",
                       shapeOf(vector).front(), formatShape(shape));
  return node.reshape(vector, withSize(Shape(shape.size(), 1), channels, shape[channels]));
}

static Value lowerBiasAdd(Node &node) {
  return node.add(node.input(0), alongChannels(node, node.input(1)));
}

/// Gives only the first output. The others serve training.
static Value lowerFusedBatchNorm(Node &node) {
  node.ignoreAttrs({"exponential_avg_factor"});
  Value gamma = alongChannels(node, node.input(1)), beta = alongChannels(node, node.input(2));
  if (!gamma)
    return nullptr;
  Value x = node.convert(node.input(0), elementTypeOf(gamma));
  auto factorFor = [&](Value variance) {
    Value padded = node.offset(variance, node.floatAttr("epsilon", 1e-4F));
    return node.divide(gamma, node.mapFloat<math::SqrtOp>(padded));
  };

  Value factor;
  if (node.boolAttr("is_training", true)) {
    // Layer and instance normalization use this form for inference too.
    Shape others = llvm::filter_to_vector<6>(llvm::seq(rankOf(x)),
                                             [&](int64_t dim) { return shapeOf(gamma)[dim] == 1; });
    double share = double(elementCount(shapeOf(gamma))) / elementCount(shapeOf(x));
    auto meanOf = [&](Value v) { return node.scale(node.reduce(Combiner::Add, v, others), share); };
    x = node.subtract(x, meanOf(x));
    factor = factorFor(meanOf(node.multiply(x, x)));
  } else {
    factor = factorFor(alongChannels(node, node.input(4)));
    beta = node.subtract(beta, node.multiply(alongChannels(node, node.input(3)), factor));
  }
  return node.convert(node.add(node.multiply(x, factor), beta), elementTypeOf(node.input(0)));
}

static Value lowerLrn(Node &node) {
  Value x = node.input(0);
  if (!node.requireRank(x, 4, 4))
    return nullptr;
  int64_t radius = node.intAttr("depth_radius", 5);
  Value rows = node.reshape(node.multiply(x, x),
                            {elementCount(shapeOf(x).drop_back()), shapeOf(x).back(), 1});
  Value sums =
      node.pool(Combiner::Add, rows, Window{.size = 2 * radius + 1, .low = radius, .high = radius});
  Value base = node.scale(node.reshape(sums, shapeOf(x)), node.floatAttr("alpha", 1));
  base = node.offset(base, node.floatAttr("bias", 1));
  Value exponent = node.scalarLike(x, -node.floatAttr("beta", 0.5));
  return node.multiply(x, node.mapFloat<math::PowFOp>({base, exponent}));
}

static constexpr StringLiteral batchNormOutputs[] = {
    "y", "batch_mean", "batch_variance", "reserve_space_1", "reserve_space_2", "reserve_space_3"};

static const Lowering lowerings[] = {
    {"BiasAdd", 2, lowerBiasAdd},
    {"Elu", 1, lowerElu},
    {"FusedBatchNorm", 5, lowerFusedBatchNorm, batchNormOutputs},
    {"FusedBatchNormV2", 5, lowerFusedBatchNorm, batchNormOutputs},
    {"FusedBatchNormV3", 5, lowerFusedBatchNorm, batchNormOutputs},
    {"LRN", 1, lowerLrn},
    {"LeakyRelu", 1, lowerLeakyRelu},
    {"LogSoftmax", 1, lowerLogSoftmax},
    {"Relu", 1, lowerRelu},
    {"Relu6", 1, lowerRelu6},
    {"Selu", 1, lowerSelu},
    {"Sigmoid", 1, lowerSigmoid},
    {"Softmax", 1, lowerSoftmax},
    {"Softplus", 1, lowerSoftplus},
    {"Softsign", 1, lowerSoftsign},
    {"Tanh", 1, lowerTanh},
};

const Family tf::activationOps = {"Activations and normalization", lowerings};
