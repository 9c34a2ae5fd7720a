#include "engine/analysis/diff/tensor_diff.h"

#include <gmock/gmock.h>

#include "tests/support/error_message.h"
#include "tests/support/tensor_files.h"

namespace blascope {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

std::string describeDiff(const Tensor& actual, const Tensor& expected, const DiffOptions& options = {}) {
  const TensorDiff diff = diffTensors(actual, expected, options);
  std::string text(getName(diff.verdict));
  for (const Pattern& finding : diff.findings)
    text += fmt::format(" [{}] {}", getName(finding.kind), finding.formatMessage());
  return text;
}

/// Expected holds getSampleValue().
std::string describeFault(const Extents& shape, const std::function<double(Index)>& getActual,
                          const DiffOptions& options = {}) {
  return describeDiff(makeFloatTensor(shape, getActual), makeFloatTensor(shape, getSampleValue), options);
}

template <class Value, std::size_t Count>
Tensor viewValues(TensorType type, const std::array<Value, Count>& values) {
  return {type, {std::ssize(values)}, {}, reinterpret_cast<const std::byte*>(values.data())};
}

TEST(TensorDiff, GivesThePatternsNumbers) {
  EXPECT_EQ(describeFault({100, 8}, [](Index i) { return i < 96 * 8 ? getSampleValue(i) : 0; }),
            "mismatch [unwritten] Rows 96 to 99 are zero: the last partial tile of 32. This covers all 32 mismatches; "
            "the rest differs only by rounding.");
  EXPECT_THAT(describeFault({20, 30}, [](Index i) { return getSampleValue(i) / 8; }),
              HasSubstr("[scalar] actual = 0.125 × expected. Undoing this leaves only rounding"));
  EXPECT_THAT(describeFault({20, 50}, [](Index i) { return getSampleValue(i / 50 * 48 + i % 50); }),
              HasSubstr("[leading-dimension] Actual was read with ld 48 in place of 50"));
  EXPECT_THAT(describeFault({9, 16}, [](Index i) { return getSampleValue(i) + static_cast<double>(i % 16); }),
              HasSubstr("[bias] actual = expected + term, with one term per column: from 1 to 15."));
  EXPECT_THAT(describeFault({200}, [](Index i) { return i < 3 ? 7 : getSampleValue(i - 3); }),
              HasSubstr("in 197 of the 200 mismatches; the other 3 come from outside the tensor"));
  EXPECT_THAT(describeFault({3, 4, 10}, [](Index i) { return i == 57 ? 9 : getSampleValue(i); }),
              HasSubstr("[region] Element [1, 1, 7] is wrong"));
}

TEST(TensorDiff, InventsNoCause) {
  EXPECT_THAT(describeFault({30, 40}, [](Index i) { return getSampleValue(i + 100'000); }),
              StartsWith("mismatch [unexplained]"));
  // One element contradicts the factor.
  EXPECT_THAT(describeFault({30, 40}, [](Index i) { return getSampleValue(i) * (i == 777 ? 3 : 2); }),
              StartsWith("mismatch [unexplained]"));
  // An error as small as TF32's, but a function of the value.
  EXPECT_THAT(
      describeFault({30, 40}, [](Index i) { return getSampleValue(i) + 4e-4 * std::sin(3 * getSampleValue(i)); }),
      StartsWith("mismatch [unexplained]"));
}

TEST(TensorDiff, FindsAPatternUnderCoarserArithmetic) {
  const auto getNoisyValue = [](Index i) { return getSampleValue(i) + 3e-4 * getSampleValue(i + 100'000); };
  EXPECT_THAT(describeFault({30, 40}, getNoisyValue),
              testing::AllOf(StartsWith("inaccurate [precision]"), HasSubstr("TF32")));
  EXPECT_THAT(describeFault({30, 40}, [&](Index i) { return getNoisyValue(i % 30 * 40 + i / 30); }),
              testing::AllOf(StartsWith("mismatch [order]"), HasSubstr("[precision]")));
}

TEST(TensorDiff, LargeValuesExcuseNoErrorInOthers) {
  for (const double large : {-1e4, -1e9, -3e38})
    for (const Index period : {2, 1000}) {
      const auto getExpected = [&](Index i) { return i % period == 0 ? large : getSampleValue(i); };
      EXPECT_THAT(describeDiff(makeFloatTensor({24, 32}, [&](Index i) { return getExpected(i) + (i == 3 ? 0.01 : 0); }),
                               makeFloatTensor({24, 32}, getExpected)),
                  StartsWith("mismatch [region]"))
          << large;
    }
  EXPECT_THAT(describeDiff(viewValues(TensorType::f32, std::array{1e8F, 1.F, 3.F}),
                           viewValues(TensorType::f32, std::array{1e8F, 1.F, 2.F})),
              StartsWith("mismatch"));
}

TEST(TensorDiff, ComparesIntegersExactly) {
  constexpr Index large = Index{1} << 60;
  const std::array<Index, 2> actual{5, large + 1}, expected{5, large};
  const TensorDiff diff = diffTensors(viewValues(TensorType::i64, actual), viewValues(TensorType::u64, expected));
  EXPECT_EQ(diff.verdict, Verdict::mismatch);
  EXPECT_EQ(diff.worstElements.at(0).actualText, "1152921504606846977");
  EXPECT_EQ(diff.worstElements.at(0).difference, 1);
}

TEST(TensorDiff, NonFiniteValuesMatchOnlyThemselves) {
  constexpr float infinity = std::numeric_limits<float>::infinity(), nan = std::numeric_limits<float>::quiet_NaN();
  const std::array values{infinity, -infinity, nan, 1.F};
  for (const float actual : values)
    for (const float expected : values)
      EXPECT_EQ(describeDiff(viewValues(TensorType::f32, std::array{2.F, actual}),
                             viewValues(TensorType::f32, std::array{2.F, expected})) == "match",
                std::bit_cast<int>(actual) == std::bit_cast<int>(expected));
}

TEST(TensorDiff, AppliesAFixedTolerance) {
  const auto getActual = [](Index i) { return getSampleValue(i) + 0.01; };
  EXPECT_EQ(describeFault({50}, getActual, {FixedTolerance{.absolute = 0.011}}), "match");
  EXPECT_THAT(describeFault({50}, getActual, {FixedTolerance{.absolute = 0.009}}), StartsWith("mismatch [bias]"));
  EXPECT_THAT(describeFault({50}, [](Index i) { return getSampleValue(i) * (1 + 2e-7); }, {FixedTolerance{}}),
              HasSubstr("tolerance is tighter"));
  EXPECT_THAT(getErrorMessage([&] { describeFault({50}, getActual, {FixedTolerance{.relative = -1}}); }),
              HasSubstr("rtol is -1"));
}

TEST(TensorDiff, HandlesComplexValuesAndAnyShape) {
  const Tensor complex = makeFloatTensor({60}, getSampleValue).makeView(TensorType::cf32, {5, 6});
  const auto makeComplex = [](const std::function<double(Index)>& getPart) {
    return makeFloatTensor({60}, getPart).makeView(TensorType::cf32, {5, 6});
  };
  EXPECT_THAT(describeDiff(makeComplex([](Index i) { return getSampleValue(i) * (i % 2 == 0 ? 1 : -1); }), complex),
              HasSubstr("complex conjugate"));
  EXPECT_THAT(describeDiff(makeComplex([](Index i) { return getSampleValue(i ^ 1) * (i % 2 == 0 ? -1 : 1); }), complex),
              HasSubstr("1i × expected"));
  EXPECT_EQ(describeFault({}, getSampleValue), "match");
  EXPECT_THAT(describeFault({}, [](Index) { return 100; }), StartsWith("mismatch"));
  EXPECT_EQ(describeFault({3, 0}, getSampleValue), "match");
  const Tensor vector = makeFloatTensor({6}, getSampleValue);
  EXPECT_THAT(describeDiff(vector, vector.makeView(TensorType::f32, {6, 1})), StartsWith("mismatch [dimension]"));
  EXPECT_THAT(describeDiff(vector, vector.makeView(TensorType::f32, {5})), StartsWith("mismatch [unexplained]"));
}

}  // namespace
}  // namespace blascope
