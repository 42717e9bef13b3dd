// Biases and normalizations, and their gradients.

#include "tf/lowering/Dimensions.h"
#include "tf/lowering/Lowering.h"
#include "tf/lowering/layers/Sliding.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::tf;

static int64_t channelDimension(Node &node) {
  int64_t rank = rankOf(node.input(0));
  return hasChannelsFirst(node) && rank > 1 ? 1 : rank - 1;
}

/// Reshapes a vector to lie along the channels of the first input.
static Value alongChannels(Node &node, Value vector) {
  ShapeRef shape = shapeOf(node.input(0));
  int64_t channels = channelDimension(node);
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

static Value sumEachChannel(Node &node, Value x) {
  return node.reduce(Combiner::Add, x,
                     otherDimensions(rankOf(node.input(0)), channelDimension(node)));
}

static double samplesPerChannel(Node &node) {
  return elementCount(withSize(shapeOf(node.input(0)), channelDimension(node), 1));
}

static Value meanOfEachChannel(Node &node, Value x) {
  return node.scale(sumEachChannel(node, x), 1 / samplesPerChannel(node));
}

static Value asVector(Node &node, Value x) {
  return x ? node.reshape(x, elementCount(shapeOf(x))) : nullptr;
}

static Value lowerBiasAddGrad(Node &node) {
  if (!node.requireRank(node.input(0), 2))
    return nullptr;
  return asVector(node, sumEachChannel(node, node.input(0)));
}

static Value deviationFor(Node &node, Value variance) {
  return node.mapFloat<math::SqrtOp>(node.offset(variance, node.floatAttr("epsilon", 1e-4F)));
}

static Values lowerFusedBatchNorm(Node &node) {
  double weight = node.floatAttr("exponential_avg_factor", 1);
  Value gamma = alongChannels(node, node.input(1)), beta = alongChannels(node, node.input(2));
  if (!gamma)
    return {};
  Value x = node.convert(node.input(0), elementTypeOf(gamma));
  Value mean = node.input(3), variance = node.input(4), movingMean = mean,
        movingVariance = variance;
  Value factor;
  if (node.boolAttr("is_training", true)) {
    // Layer and instance normalization use this form for inference too.
    mean = meanOfEachChannel(node, x);
    x = node.subtract(x, mean);
    variance = meanOfEachChannel(node, node.multiply(x, x));
    factor = node.divide(gamma, deviationFor(node, variance));
    auto moveTowards = [&](Value old, Value latest) {
      return weight == 1 ? latest
                         : node.add(node.scale(alongChannels(node, old), 1 - weight),
                                    node.scale(latest, weight));
    };
    double samples = samplesPerChannel(node);
    movingMean = moveTowards(movingMean, mean);
    movingVariance =
        moveTowards(movingVariance, node.scale(variance, samples / std::max(samples - 1, 1.0)));
  } else {
    factor = node.divide(gamma, deviationFor(node, alongChannels(node, variance)));
    beta = node.subtract(beta, node.multiply(alongChannels(node, mean), factor));
  }
  Value y = node.convert(node.add(node.multiply(x, factor), beta), elementTypeOf(node.input(0)));
  // The last output only carries a GPU's scratch space to the gradient op.
  return {y,
          asVector(node, movingMean),
          asVector(node, movingVariance),
          asVector(node, mean),
          asVector(node, variance),
          node.scalarLike(gamma, 0)};
}

static Values lowerFusedBatchNormGrad(Node &node) {
  Value gamma = alongChannels(node, node.input(2));
  if (!gamma)
    return {};
  Type type = elementTypeOf(gamma);
  Value gradient = node.convert(node.input(0), type);
  Value inverse = node.reciprocal(deviationFor(node, alongChannels(node, node.input(4))));
  Value normalized = node.multiply(
      node.subtract(node.convert(node.input(1), type), alongChannels(node, node.input(3))),
      inverse);
  Value ofBeta = sumEachChannel(node, gradient);
  Value ofGamma = sumEachChannel(node, node.multiply(gradient, normalized));
  if (node.boolAttr("is_training", true)) {
    // Each sample also moves the batch's mean and variance.
    Value throughStatistics = node.add(ofBeta, node.multiply(normalized, ofGamma));
    gradient = node.subtract(gradient, node.scale(throughStatistics, 1 / samplesPerChannel(node)));
  }
  Value ofInput = node.multiply(gradient, node.multiply(gamma, inverse));
  return {node.convert(ofInput, elementTypeOf(node.input(0))), asVector(node, ofGamma),
          asVector(node, ofBeta)};
}

/// For each element, the sum over the channels within `depth_radius` of its own.
static Value sumNearChannels(Node &node, Value x) {
  if (!node.requireRank(x, 4, 4))
    return nullptr;
  int64_t radius = node.intAttr("depth_radius", 5);
  Value rows = node.reshape(x, {elementCount(shapeOf(x).drop_back()), shapeOf(x).back(), 1});
  Value sums =
      node.pool(Combiner::Add, rows, Window{.size = 2 * radius + 1, .low = radius, .high = radius});
  return node.reshape(sums, shapeOf(x));
}

static Value lrnBase(Node &node, Value x) {
  Value sums = sumNearChannels(node, node.multiply(x, x));
  return node.offset(node.scale(sums, node.floatAttr("alpha", 1)), node.floatAttr("bias", 1));
}

/// The usual powers, 0.5 and 0.75, become square roots.
static Value lrnDivisor(Node &node, Value base) {
  return node.mapFloat<math::PowFOp>({base, node.scalarLike(base, node.floatAttr("beta", 0.5))});
}

static Value lowerLrn(Node &node) {
  return node.divide(node.input(0), lrnDivisor(node, lrnBase(node, node.input(0))));
}

/// The inputs are the incoming gradient, and the forward op's input and output.
static Value lowerLrnGrad(Node &node) {
  Value gradient = node.input(0), x = node.input(1), base = lrnBase(node, x);
  Value others = sumNearChannels(node, node.divide(node.multiply(gradient, node.input(2)), base));
  double slope = 2 * node.floatAttr("alpha", 1) * node.floatAttr("beta", 0.5);
  return node.subtract(node.divide(gradient, lrnDivisor(node, base)),
                       node.scale(node.multiply(x, others), slope));
}

static constexpr StringLiteral batchNormOutputs[] = {
    "y", "batch_mean", "batch_variance", "reserve_space_1", "reserve_space_2", "reserve_space_3"};

static constexpr StringLiteral gradientOutputs[] = {"x_backprop", "scale_backprop",
                                                    "offset_backprop"};

static const Lowering lowerings[] = {
    {"BiasAdd", 2, lowerBiasAdd},
    {"BiasAddGrad", 1, lowerBiasAddGrad},
    {"FusedBatchNorm", 5, lowerFusedBatchNorm, batchNormOutputs},
    {"FusedBatchNormGrad", 5, lowerFusedBatchNormGrad, gradientOutputs},
    {"FusedBatchNormGradV2", 5, lowerFusedBatchNormGrad, gradientOutputs},
    {"FusedBatchNormGradV3", 6, lowerFusedBatchNormGrad, gradientOutputs},
    {"FusedBatchNormV2", 5, lowerFusedBatchNorm, batchNormOutputs},
    {"FusedBatchNormV3", 5, lowerFusedBatchNorm, batchNormOutputs},
    {"LRN", 1, lowerLrn},
    {"LRNGrad", 3, lowerLrnGrad},
};

const Family tf::normalizationOps = {"Biases and normalization", lowerings};
