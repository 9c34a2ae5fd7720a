#include <gmock/gmock.h>

#include <cmath>
#include <functional>
#include <ranges>

#include "engine/analysis/check/tolerance.h"
#include "engine/core/base/transform.h"
#include "engine/math/compare/policy.h"
#include "tests/support/random_generator.h"

// Seeded float implementations of layers, as kernels write them: correct ones must pass, and faulty ones fail.
namespace blascope {
namespace {

using FloatRow = std::vector<float>;
enum class LayerFault { none, skipsLastTerm, shiftsIndex, wrongConstant };

/// Models __expf: an approximate exp2 of a rounded product, 2 ulps too high.
float computeFastExp(float x) { return std::exp2(x * 1.442695041F) * (1 + 0x1p-22F); }

float sumRow(const FloatRow& row, LayerFault fault) {
  return std::ranges::fold_left(std::span(row).first(row.size() - (fault == LayerFault::skipsLastTerm ? 1 : 0)), 0.0F,
                                std::plus());
}

FloatRow computeRowSoftmax(const FloatRow& row, LayerFault fault = LayerFault::none) {
  const float maximum = std::ranges::max(row);
  FloatRow weights = transformToVector(row, [&](float x) { return computeFastExp(x - maximum); });
  const float scale = 1 / sumRow(weights, fault);
  for (float& weight : weights) weight *= scale;
  return weights;
}

/// X is 12×n, W is n×n, and b has n elements.
class FloatLayers {
 public:
  FloatLayers(int seed, double scale, double mean) : rng_(seed), n_(rng_.pickOne<Index>({5, 24, 96})) {
    const auto drawRow = [&](double rowScale, double rowMean) {
      FloatRow row(n_);
      for (float& value : row)
        value = static_cast<float>(rowMean + rowScale * static_cast<double>(rng_.drawInteger(-999'999, 999'999)) / 1e6);
      return row;
    };
    for (int i = 0; i < 12; ++i) x_.push_back(drawRow(scale, mean));
    for (int i = 0; i < n_; ++i) w_.push_back(drawRow(1, 0));
    b_ = drawRow(1, 0);
  }

  /// Returns the formulas whose implementation with `fault` matches, or else those whose implementation does not.
  std::vector<std::string> listFormulas(LayerFault fault, bool isMatch) const {
    std::vector<std::string> formulas;
    const auto check = [&](const std::string& formula, const std::function<FloatRow(const FloatRow&)>& computeRow) {
      if (matchesFormula(formula, transformToVector(x_, computeRow)) == isMatch) formulas.push_back(formula);
    };
    const auto checkActivation = [&](const std::string& name, float (*activate)(float)) {
      check(name + "(X*W^T + b^T)",
            [&](const FloatRow& x) { return transformToVector(computeLinear(x, fault), activate); });
    };
    checkActivation("relu", [](float y) { return std::max(y, 0.0F); });
    checkActivation("gelu_erf", [](float y) { return y / 2 * (1 + std::erf(y * 0.70710678F)); });
    checkActivation("gelu_tanh",
                    [](float y) { return y / 2 * (1 + std::tanh(0.79788456F * (y + 0.044715F * y * y * y))); });
    checkActivation("tanh", [](float y) { return 1 - 2 / (computeFastExp(2 * y) + 1); });
    checkActivation("sigmoid", [](float y) { return 1 / (1 + computeFastExp(-y)); });
    check("softmax(X)", [&](const FloatRow& x) { return computeRowSoftmax(distortRow(x, fault), fault); });
    check("softmax(X*W^T/sqrt(n))*W", [&](const FloatRow& x) { return computeAttention(x, fault); });
    check("X - rowmax(X) - log(rowsum(exp(X - rowmax(X))))",
          [&](const FloatRow& x) { return computeLogSoftmax(distortRow(x, fault), fault); });
    check("(X - rowmean(X)) ./ sqrt(rowmean((X - rowmean(X)) .* (X - rowmean(X))) + 1e-5) .* b^T",
          [&](const FloatRow& x) { return computeLayerNorm(x, fault); });
    return formulas;
  }

 private:
  static FloatRow distortRow(FloatRow row, LayerFault fault) {
    if (fault == LayerFault::shiftsIndex) std::swap(row[0], row[1]);
    for (float& value : row) value *= fault == LayerFault::wrongConstant ? 1.02F : 1;
    return row;
  }

  FloatRow multiplyByWeights(const FloatRow& x, LayerFault fault) const {
    return transformToVector(w_, [&](FloatRow products) {
      std::ranges::transform(products, x, products.begin(), std::multiplies());
      return sumRow(products, fault);
    });
  }

  FloatRow computeLinear(const FloatRow& x, LayerFault fault) const {
    FloatRow y = multiplyByWeights(x, fault);
    std::ranges::transform(y, distortRow(b_, fault), y.begin(), std::plus());
    return y;
  }

  FloatRow computeAttention(const FloatRow& x, LayerFault fault) const {
    FloatRow logits = distortRow(multiplyByWeights(x, fault), fault), output(n_);
    for (float& logit : logits) logit *= 1 / std::sqrt(static_cast<float>(n_));
    const FloatRow weights = computeRowSoftmax(logits);
    for (Index key = 0; key < n_; ++key)
      for (Index j = 0; j < n_; ++j) output[j] += weights[key] * w_[key][j];
    return output;
  }

  static FloatRow computeLogSoftmax(const FloatRow& x, LayerFault fault) {
    const float maximum = std::ranges::max(x);
    const float total =
        sumRow(transformToVector(x, [&](float value) { return computeFastExp(value - maximum); }), fault);
    return transformToVector(x, [&](float value) { return value - (maximum + std::log(total) + 0x1p-22F); });
  }

  FloatRow computeLayerNorm(const FloatRow& x, LayerFault fault) const {
    const auto count = static_cast<float>(n_);
    const float mean = sumRow(x, LayerFault::none) / count;
    FloatRow y = transformToVector(x, [&](float value) { return value - mean; });
    const float variance = sumRow(transformToVector(y, [](float value) { return value * value; }), fault) / count;
    std::ranges::transform(y, distortRow(b_, fault), y.begin(),
                           [&](float value, float gain) { return value * (1 / std::sqrt(variance + 1e-5F)) * gain; });
    return y;
  }

  static Matrix toMatrix(const std::vector<FloatRow>& rows) {
    return Matrix::fromValues({1, std::ssize(rows), std::ssize(rows[0])}, {std::from_range, rows | std::views::join});
  }

  bool matchesFormula(const std::string& text, const std::vector<FloatRow>& result) const {
    const Formula formula = parseStatements("X = " + text, {"X", "W", "b"}, {.sizes = {{"n", n_}}})[0].value;
    const std::vector inputs{toMatrix(x_), toMatrix(w_), toMatrix({b_}).getTransposed()};
    const Index termCount = countSummedTerms(formula, transformToVector(inputs, &Matrix::getShape));
    return compareWithFormula(formula, inputs, toMatrix(result), computeSumTolerance({}, ElementType::f32, termCount),
                              {})
        .isMatch;
  }

  RandomGenerator rng_;
  Index n_;
  std::vector<FloatRow> x_, w_;
  FloatRow b_;
};

TEST(NonlinearBounds, CorrectFloatImplementationsMatch) {
  for (int seed = 0; seed < 12; ++seed)
    for (const auto& [scale, mean] : {std::pair(1.0, 0.0), {1e-3, 0}, {8, 0}, {200, 0}, {1, 1}, {1, 100}, {3, -1000}})
      EXPECT_THAT(FloatLayers(seed, scale, mean).listFormulas(LayerFault::none, false), testing::IsEmpty())
          << "seed " << seed << ", scale " << scale << ", mean " << mean;
}

TEST(NonlinearBounds, FaultyFloatImplementationsMismatch) {
  for (int seed = 0; seed < 12; ++seed)
    for (const LayerFault fault : {LayerFault::skipsLastTerm, LayerFault::shiftsIndex, LayerFault::wrongConstant})
      EXPECT_THAT(FloatLayers(seed, 1 + seed % 3, 0).listFormulas(fault, true), testing::IsEmpty())
          << "seed " << seed << ", fault " << static_cast<int>(fault);
}

TEST(NonlinearBounds, MaskedLogitsHaveFiniteBounds) {
  const Formula formula = parseAssignments("X = softmax(X + M)", {"X", "M"})[0].value;
  const std::vector inputs{Matrix::fromValues({1, 1, 3}, {1, 1, 5}), Matrix::fromValues({1, 1, 3}, {0, 0, -INFINITY})};
  const auto isMatch = [&](double error) {
    return compareWithFormula(formula, inputs, Matrix::fromValues({1, 1, 3}, {0.5 + error, 0.5, 0}),
                              computeSumTolerance({}, ElementType::f32, 12), {})
        .isMatch;
  };
  EXPECT_TRUE(isMatch(6e-7));
  EXPECT_FALSE(isMatch(1e-4));
}

}  // namespace
}  // namespace blascope
