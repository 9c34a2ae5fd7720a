#include "engine/math/compare/policy.h"

#include <gtest/gtest.h>

#include <random>

#include "engine/core/matrix/fill.h"

namespace blascope {
namespace {

using ElementFunction = std::function<Complex(const ElementIndex&)>;
constexpr double quietNan = std::numeric_limits<double>::quiet_NaN();

Matrix makeMatrix(ElementType type, Shape shape, const ElementFunction& getElement) {
  const View view = View::makeContiguous(type, shape);
  const auto buffer = HostBuffer::allocate(view.getExtent().end);
  applyFill({.custom = getElement}, view, buffer->getBytes(), {});
  return {buffer, view};
}

Matrix makeRandomMatrix(Shape shape, unsigned seed) {
  std::mt19937 rng(seed);
  std::vector<Complex> values(shape.getElementCount());
  for (Complex& value : values) value = std::uniform_real_distribution(-1.0, 1.0)(rng);
  return Matrix::fromValues(shape, values);
}

Matrix scaleMatrix(const Matrix& matrix, double scale) {
  return makeMatrix(ElementType::f64, matrix.getShape(), [&](const auto& index) { return scale * matrix.at(index); });
}

Formula parseValue(const std::string& text) { return parseAssignments("A = " + text, {"A", "B"}).at(0).value; }

Comparison compareValues(const Matrix& expected, const Matrix& actual, const CompareRules& rules) {
  Comparison comparison{.reference = expected, .result = actual, .range = computeValueRange(expected)};
  compareArrays(comparison, rules, {});
  return comparison;
}

TEST(ComparePolicy, GivesEachElementAStatus) {
  constexpr double infinite = std::numeric_limits<double>::infinity();
  const Comparison comparison =
      compareValues(Matrix::fromValues({1, 1, 5}, {1, 2, 3, quietNan, infinite}),
                    Matrix::fromValues({1, 1, 5}, {1.0005, 2.5, quietNan, quietNan, -infinite}), {{.relative = 1e-3}});
  EXPECT_FALSE(comparison.isMatch);
  EXPECT_EQ(comparison.mismatchCount, 3);
  EXPECT_EQ(comparison.statuses.at({0, 0, 0}), element_status::match);
  EXPECT_EQ(element_status::toDifference(comparison.statuses.at({0, 0, 1})), 0.5);
  EXPECT_EQ(comparison.statuses.at({0, 0, 2}), element_status::nan);
  EXPECT_EQ(comparison.statuses.at({0, 0, 3}), element_status::match);
  EXPECT_EQ(comparison.statuses.at({0, 0, 4}), element_status::infinite);
}

TEST(ComparePolicy, FindsASystematicErrorWithoutAFormula) {
  const Matrix expected = makeRandomMatrix({1, 20, 20}, 1);
  const CompareRules rules{{.relative = 0.06, .bias = 0.01}};
  EXPECT_TRUE(compareValues(expected, scaleMatrix(expected, 1.005), rules).isMatch);
  const Comparison comparison = compareValues(expected, scaleMatrix(expected, 1.05), rules);
  EXPECT_FALSE(comparison.isMatch);
  EXPECT_GT(comparison.mismatchCount, 0);
  EXPECT_NEAR(comparison.excessError.value().scale.value().real(), 1.05, 1e-9);
}

TEST(ComparePolicy, LimitsTheRelativeErrorUnlessDisabled) {
  const Matrix expected = makeRandomMatrix({1, 4, 4}, 1);
  const Matrix actual = scaleMatrix(expected, 1.2);
  EXPECT_FALSE(compareValues(expected, actual, {{.floor = 1}}).isMatch);
  EXPECT_TRUE(compareValues(expected, actual, {.rounding = {.floor = 1}, .limitsRelativeError = false}).isMatch);
}

/// The full and the sampled comparison must agree. A batch entry is one tile, so each element here is sampled.
class BothComparisons : public testing::TestWithParam<bool> {
 protected:
  static bool isMatch(const std::string& formula, const std::vector<Matrix>& inputs, const Matrix& result,
                      const Tolerance& tolerance) {
    return (GetParam() ? compareSampledElements : compareWithFormula)(parseValue(formula), inputs, result, tolerance,
                                                                      {})
        .isMatch;
  }

  const std::vector<Matrix> factors{makeRandomMatrix({200, 1, 64}, 1), makeRandomMatrix({200, 64, 1}, 2)};
  const Matrix product = evaluateFormula(parseValue("A*B"), factors);
};
INSTANTIATE_TEST_SUITE_P(ComparePolicy, BothComparisons, testing::Bool());

TEST_P(BothComparisons, AllowTruncationOfSubnormalHalves) {
  const auto isTruncationAccepted = [](ElementType type, double error) {
    const Matrix subnormals = makeMatrix(type, {1, 1, 8}, [](const auto&) { return 0x1p-24; });
    const Matrix ones = makeMatrix(type, {1, 8, 1}, [](const auto&) { return 1; });
    return isMatch("A*B", {subnormals, ones}, Matrix::fromNumber(0x1p-21 - error), {.factor = 0x1p-20});
  };
  EXPECT_TRUE(isTruncationAccepted(ElementType::f16, 0x1p-35));
  EXPECT_FALSE(isTruncationAccepted(ElementType::f16, 0x1p-33));
  EXPECT_FALSE(isTruncationAccepted(ElementType::f32, 0x1p-35));
}

TEST_P(BothComparisons, CapAVacuousBoundByTheRmsOfTheReference) {
  const double rms = computeValueRange(product).rootMeanSquare;
  Index smallest = 0;
  for (Index i = 0; i < product.getShape().batch; ++i)
    if (std::abs(product.at({i})) < std::abs(product.at({smallest}))) smallest = i;
  const auto isErrorAccepted = [&](double error) {
    const Matrix result = makeMatrix(ElementType::f64, product.getShape(), [&](const ElementIndex& element) {
      return product.at(element) + (element.batchIndex == smallest ? error : 0);
    });
    return isMatch("A*B", factors, result, {.factor = 1, .capFraction = 0.125});
  };
  EXPECT_TRUE(isErrorAccepted(0.12 * rms));
  EXPECT_FALSE(isErrorAccepted(0.13 * rms));
}

TEST_P(BothComparisons, FindASystematicErrorWithinTheBounds) {
  for (const bool allowsIllConditioning : {false, true}) {
    const Tolerance tolerance{
        .factor = 0.1, .bias = 0.01, .termBias = 1e-4, .allowsIllConditioning = allowsIllConditioning};
    EXPECT_TRUE(isMatch("A*B", factors, scaleMatrix(product, 1.005), tolerance));
    EXPECT_FALSE(isMatch("A*B", factors, scaleMatrix(product, 1.05), tolerance));
    EXPECT_FALSE(isMatch("A*B", factors, scaleMatrix(product, 0), tolerance));
  }
}

TEST_P(BothComparisons, AcceptCancellationOnlyWhereItIsAllowed) {
  // In single precision, a matrix minus its own rounded copy is exactly zero.
  const Matrix rounded =
      makeMatrix(ElementType::f32, product.getShape(), [&](const auto& index) { return product.at(index); });
  Tolerance tolerance{.factor = 6 * 0x1p-24, .bias = 8 * 0x1p-24, .termBias = 1.5 * 0x1p-24};
  EXPECT_FALSE(isMatch("A - B", {product, rounded}, scaleMatrix(product, 0), tolerance));
  tolerance.allowsIllConditioning = true;
  EXPECT_TRUE(isMatch("A - B", {product, rounded}, scaleMatrix(product, 0), tolerance));
  EXPECT_FALSE(isMatch("A - B", {product, rounded}, scaleMatrix(product, 1e-5), tolerance));
}

TEST_P(BothComparisons, AcceptNanOnlyWhereTheReferenceIsNotFinite) {
  const Matrix result = Matrix::fromNumber(quietNan);
  EXPECT_TRUE(isMatch("A", {result}, result, {}));
  EXPECT_FALSE(isMatch("A", {Matrix::fromNumber(1)}, result, {.floor = 1}));
}

TEST(ComparePolicy, AcceptsANearTieOnlyOfRoundedValues) {
  const auto isIndexAccepted = [](const std::string& formula, const std::vector<Complex>& values, double index) {
    const Matrix vector = makeMatrix(ElementType::cf32, {1, std::ssize(values), 1},
                                     [&](const ElementIndex& element) { return values[element.row]; });
    return compareWithFormula(parseValue(formula), {vector}, Matrix::fromNumber(index), {}, {}).isMatch;
  };
  const std::string largestSum = "argmax(abs(real(A)) + abs(imag(A))) + 1";
  const std::vector<Complex> nearTie{{1, 0}, {0.5, 0}, {1, 0x1p-30}};
  for (const double index : {1, 3}) EXPECT_TRUE(isIndexAccepted(largestSum, nearTie, index)) << index;
  for (const double index : {0.0, 1.5, 2.0, 4.0}) EXPECT_FALSE(isIndexAccepted(largestSum, nearTie, index)) << index;
  EXPECT_TRUE(isIndexAccepted("argmin(real(A) + imag(A))", {{1, 0x1p-30}, {1, 0}}, 0));
  EXPECT_FALSE(isIndexAccepted(largestSum, {{3, 4}, {4, 3}}, 2));
  EXPECT_FALSE(isIndexAccepted("argmax(real(A))", {1, 1 + 0x1p-23}, 0));
}

TEST(ComparePolicy, AcceptsASolveByItsResidual) {
  // The solution is (1, 1), and a step along (1, -1) hardly changes the residual.
  const std::vector inputs{Matrix::fromValues({1, 2, 2}, {1, 1, 1, 1 + 1e-9}),
                           Matrix::fromValues({1, 2, 1}, {2, 2 + 1e-9})};
  const auto isSolutionAccepted = [&](const std::vector<Complex>& solution, bool allowsIllConditioning) {
    const Tolerance tolerance{.factor = 1e-7, .allowsIllConditioning = allowsIllConditioning};
    return compareWithFormula(parseValue("A \\ B"), inputs, Matrix::fromValues({1, 2, 1}, solution), tolerance, {})
        .isMatch;
  };
  EXPECT_TRUE(isSolutionAccepted({1.01, 0.99}, false));
  EXPECT_FALSE(isSolutionAccepted({1.5, 0.5}, false));
  EXPECT_TRUE(isSolutionAccepted({1.5, 0.5}, true));
  EXPECT_FALSE(isSolutionAccepted({1.01, 1.01}, true));
  EXPECT_FALSE(isSolutionAccepted({quietNan, 1}, true));
}

TEST(ValueRange, FindsTheFirstNonFiniteElementInEitherOrder) {
  const Matrix matrix = Matrix::fromValues({1, 2, 3}, {1, 2, quietNan, quietNan, 5, -6});
  const ValueRange range = computeValueRange(matrix);
  EXPECT_EQ(range.nonFiniteCount, 2);
  EXPECT_EQ(range.getMaxAbs(), 6);
  EXPECT_EQ(range.firstNonFinite, (ElementIndex{0, 0, 2}));
  EXPECT_EQ(computeValueRange(matrix.getTransposed()).firstNonFinite, (ElementIndex{0, 0, 1}));
}

}  // namespace
}  // namespace blascope
