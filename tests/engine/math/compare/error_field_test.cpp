#include "engine/math/compare/error_field.h"

#include <gmock/gmock.h>

#include <numbers>

#include "engine/core/matrix/transfer.h"
#include "engine/math/compare/policy.h"

namespace blascope {
namespace {

Matrix makeTypedMatrix(ElementType type, Shape shape, const std::vector<Complex>& columnMajorValues) {
  const auto bytes = HostBuffer::allocate(shape.getElementCount() * getElementSize(type));
  const View view = View::makeContiguous(type, shape);
  scatterTile(columnMajorValues.data(), view, {0, 0, 0, shape.rows, shape.cols},
              {bytes->as<std::byte>(), static_cast<std::size_t>(shape.getElementCount() * getElementSize(type))});
  return {bytes, view};
}

Comparison compareValues(ElementType type, const std::vector<Complex>& expected, const std::vector<Complex>& actual,
                         Index columnCount = 1) {
  const Shape shape{1, std::ssize(expected) / columnCount, columnCount};
  Comparison comparison{.reference = makeTypedMatrix(toDoublePrecision(type), shape, expected),
                        .result = makeTypedMatrix(type, shape, actual),
                        .tolerance = {.floor = 0.5}};
  comparison.range = computeValueRange(comparison.reference);
  compareElements(comparison, {.rounding = comparison.tolerance}, {});
  return comparison;
}

std::vector<double> getColumnErrors(const Comparison& comparison, ErrorMetric metric,
                                    ComplexPart part = ComplexPart::modulus) {
  const ErrorField field(comparison, metric, part, {});
  std::vector<double> errors;
  forEachElement(comparison.reference.getShape(), [&](const ElementIndex& element) {
    errors.push_back(field.getError(element));
    const ElementStatus status = field.getEncodedComparison().statuses.at(element);
    if (status < element_status::infinite) {
      EXPECT_NEAR(field.decodeError(status), errors.back(), errors.back() / 100);
    }
  });
  return errors;
}

TEST(ErrorField, ComputesEachMetric) {
  const Comparison comparison = compareValues(ElementType::f32, {1, -4, 8, 0}, {1, -4.25, 8 + 0x1p-20, 1});
  constexpr double unbounded = std::numeric_limits<double>::infinity();
  EXPECT_THAT(getColumnErrors(comparison, ErrorMetric::absolute), testing::ElementsAre(0, 0.25, 0x1p-20, 1));
  EXPECT_THAT(getColumnErrors(comparison, ErrorMetric::relative), testing::ElementsAre(0, 0.0625, 0x1p-23, unbounded));
  EXPECT_THAT(getColumnErrors(comparison, ErrorMetric::overTolerance), testing::ElementsAre(0, 0.5, 0x1p-19, 2));
}

TEST(ErrorField, CountsUlpsOfTheResultType) {
  const auto getUlps = [](ElementType type, double expected, double actual) {
    return getColumnErrors(compareValues(type, {expected}, {actual}), ErrorMetric::ulp)[0];
  };
  EXPECT_EQ(getUlps(ElementType::f32, 8, std::nextafter(8.0F, 9.0F)), 1);
  EXPECT_EQ(getUlps(ElementType::f64, -3, std::nextafter(-3.0, 0.0)), 1);
  EXPECT_EQ(getUlps(ElementType::f16, 2049, 2048), 0.5);
  EXPECT_EQ(getUlps(ElementType::f16, 0, 0x3p-24), 3);
  EXPECT_EQ(getUlps(ElementType::bf16, 256, 260), 2);
  EXPECT_EQ(getUlps(ElementType::i32, 100000, 100007), 7);
}

TEST(ErrorField, SeparatesComplexPartsAndWrapsThePhase) {
  const Comparison comparison = compareValues(ElementType::cf64, {{1, 1}, {-1, 1}}, {{4, 5}, {-1, -1}});
  const auto getErrors = [&](ComplexPart part) { return getColumnErrors(comparison, ErrorMetric::absolute, part); };
  EXPECT_THAT(getErrors(ComplexPart::modulus), testing::ElementsAre(5, 2));
  EXPECT_THAT(getErrors(ComplexPart::real), testing::ElementsAre(3, 0));
  EXPECT_THAT(getErrors(ComplexPart::imaginary), testing::ElementsAre(4, 2));
  EXPECT_DOUBLE_EQ(getErrors(ComplexPart::phase)[1], std::numbers::pi / 2);
}

TEST(ErrorField, EncodesErrorsOutsideTheRangeOfFloat) {
  for (const double size : {1e-200, 1e200})
    EXPECT_THAT(getColumnErrors(compareValues(ElementType::f64, {0, 0}, {size, size / 4}), ErrorMetric::absolute),
                testing::ElementsAre(size, size / 4));
}

TEST(ErrorField, ExcludesNonFiniteResultsFromTheDistribution) {
  const double nan = std::nan("");
  const ErrorField field(compareValues(ElementType::f32, {1, nan, 3, 4}, {nan, nan, 5, 4}), ErrorMetric::absolute,
                         ComplexPart::modulus, {});
  EXPECT_EQ(field.getNonFiniteCount(), 1);
  EXPECT_EQ(field.getExactCount(), 2);
  EXPECT_EQ(field.getMaxError(), 2);
  EXPECT_EQ(field.getEncodedComparison().statuses.at({}), element_status::nan);
}

TEST(ErrorField, FindsAnOutlierWithinTolerance) {
  constexpr Index size = 300;
  const std::vector<Complex> expected(size * size, 1);
  std::vector<Complex> actual(size * size, 1 + 0x1p-20);
  actual[201 * size + 137] = 1.25;
  const ErrorField field(compareValues(ElementType::f32, expected, actual, size), ErrorMetric::absolute,
                         ComplexPart::modulus, {});
  EXPECT_EQ(field.getMaxElement(), (ElementIndex{0, 137, 201}));
  EXPECT_EQ(field.getEncodedComparison().statuses.findWorst({0, 0, 0, size, size}, size, size).element,
            field.getMaxElement());
  EXPECT_EQ(field.getMedianError(), 0x1p-20);
  for (const bool isLogarithmic : {false, true})
    EXPECT_THAT(computeHistogram(field, makeFullScale(field, isLogarithmic), 4),
                testing::ElementsAre(size * size - 1, 0, 0, 1));
}

TEST(ErrorField, UsesTheMagnitudeOfTheFormulaAsTolerance) {
  // The terms cancel, so the reference is 0 and the magnitude is 20.
  const std::vector<Matrix> inputs{Matrix::fromValues({1, 1, 2}, {10, -10}), Matrix::fromValues({1, 2, 1}, {1, 1})};
  const Comparison comparison =
      compareWithFormula(Formula::fromSymbol(0) * Formula::fromSymbol(1), inputs, Matrix::fromNumber(0.625),
                         {.factor = 0.125, .allowsIllConditioning = true}, {});
  EXPECT_THAT(getColumnErrors(comparison, ErrorMetric::overTolerance), testing::ElementsAre(0.25));
}

}  // namespace
}  // namespace blascope
