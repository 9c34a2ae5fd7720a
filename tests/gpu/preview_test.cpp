#include "engine/analysis/synthesis/operation.h"
#include "tests/gpu/gpu_test.h"
#include "tests/support/accuracy.h"
#include "tests/support/previews.h"

namespace blascope {
namespace {

// Multiplying by the identity returns each element of A, so equal results show that the fills are equal.
TEST_F(GpuTest, PreviewGeneratesTheFillsOfTheHost) {
  const Shape shape{1, 1100, 700};
  for (const Precision& precision : getPrecisions()) {
    if (!std::ranges::contains(std::array{"f64", "f32", "f16", "bf16"}, precision.label)) continue;
    for (const FillKind& fill : getFillKinds()) {
      if (fill.name == "ramp" && precision.label == "f16") continue;  // It overflows.
      SCOPED_TRACE(std::string(precision.label) + ", " + std::string(fill.name));
      expectPreviewEqualsOutcome(*gpu, makeAccuracyCase(precision, {fill.name, "identity"}, shape, shape.cols), shape,
                                 {0, 901, 433, 199, 256});
    }
  }
}

TEST_F(GpuTest, PreviewReadsAnOutputThatIsUpdatedInPlace) {
  Case source = applyOperation({}, {"gemm", ElementType::f32, "0.5", "-2"});
  source.sizes = {{"m", "1201"}, {"n", "903"}, {"k", "517"}};
  for (Operand& operand : source.operands) operand.fill = "random", operand.values.reset();
  expectPreviewEqualsOutcome(*gpu, source, {1, 1201, 903}, {0, 1000, 700, 201, 203});
}

TEST_F(GpuTest, PreviewShowsOneWrongElement) { expectOneWrongElementIsPreviewed(*gpu, 8192, 512); }

}  // namespace
}  // namespace blascope
