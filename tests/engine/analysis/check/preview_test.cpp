#include <gtest/gtest.h>
#include <oneapi/tbb/task_arena.h>

#include <future>

#include "engine/analysis/check/previewer.h"
#include "engine/analysis/synthesis/operation.h"
#include "engine/core/base/files.h"
#include "engine/device/cpu/cpu_device.h"
#include "engine/device/worker/worker_client.h"
#include "engine/model/case/case_file.h"
#include "tests/support/accuracy.h"
#include "tests/support/previews.h"

namespace blascope {
namespace {

constexpr Shape previewShape{1, 1201, 903};
constexpr Rect previewCorner{0, 1100, 700, 101, 203};

std::unique_ptr<Device> connectToFakeWorker(bool shareMemory = true) {
  return connectToWorker({getProgramDirectory() / "fake-worker"}, shareMemory, 60);
}

Case makePreviewProduct(ElementType type = ElementType::f32, const std::string& beta = "0") {
  Case source = applyOperation({}, {"gemm", type, "0.5", beta});
  source.sizes = {{"m", "1201"}, {"n", "903"}, {"k", "40"}};
  for (Operand& operand : source.operands) {
    if (operand.isInitialized()) operand.fill = "random";
    operand.values.reset();
  }
  return source;
}

TEST(Preview, ShowsOneWrongElementThroughSharedMemoryOrAPipe) {
  for (const bool shareMemory : {true, false})
    expectOneWrongElementIsPreviewed(*connectToFakeWorker(shareMemory), 1531, 40);
}

TEST(Preview, EqualsTheOutcomeWhereItSamplesEveryElement) {
  Case wrongCall = makePreviewProduct(), editedInput = makePreviewProduct();
  wrongCall.arguments[Param::k] = "39";
  editedInput.findOperand("A")->elementEdits[{0, 1150, 3}] = 100;
  for (const auto& device : {makeCpuDevice(), connectToFakeWorker()})
    for (const Case& source : {makePreviewProduct(ElementType::f32, "-2"), wrongCall, editedInput})
      expectPreviewEqualsOutcome(*device, source, previewShape, previewCorner);
  expectPreviewEqualsOutcome(*makeCpuDevice(), makePreviewProduct(ElementType::cf32), previewShape, previewCorner);
}

TEST(Preview, CpuModelShowsOneWrongRowBetweenTheSamples) {
  Case source = makePreviewProduct();
  source.findOperand("A")->uploadBytes = "1201 * 40 * 4 - 4";
  const auto [previews, outcome] = checkWithPreviews(*makeCpuDevice(), source);
  EXPECT_EQ(outcome->outputs[0].mismatchCount, 903);
  ASSERT_FALSE(previews.empty());
  const std::vector<Rect> blocks = listMismatchedBlocks(*previews[0]);
  EXPECT_EQ(std::ssize(blocks), SampleRequest::maxGridExtent);
  for (const Rect& block : blocks) EXPECT_EQ(block.row + block.rows, 1201);
}

TEST(Preview, SamplesTheVisibleBatchEntry) {
  const Case source = parseCase(R"(format = 1
mean = "C = A*B"
[operands]
A = { type = "f32", shape = [9, 400, 33], order = "row", fill = "random" }
B = { type = "f32", shape = [9, 33, 300], order = "row", fill = "random" }
C = { type = "f32", shape = [9, 400, 300], order = "row" }
)");
  for (const auto& device : {makeCpuDevice(), connectToFakeWorker()})
    expectPreviewEqualsOutcome(*device, source, {9, 400, 300}, {7, 300, 0, 100, 200});
}

TEST(Preview, RoundingErrorsAreNoMismatch) {
  const auto device = connectToFakeWorker();
  for (const Precision& precision : getPrecisions()) {
    if (precision.label != "TF32" && precision.label != "bf16") continue;
    const auto [previews, outcome] =
        checkWithPreviews(*device, makeAccuracyCase(precision, {"cancelling", "wide-range"}, previewShape, 40));
    ASSERT_FALSE(previews.empty());
    EXPECT_GT(previews[0]->samples->comparison.maxDifference, 0);
    EXPECT_TRUE(previews[0]->samples->comparison.isMatch) << precision.label;
  }
}

/// Reports all zeros as each preview's samples, or, if `isZero` is false, a result that differs everywhere.
class FalsePreviewDevice final : public Device {
 public:
  explicit FalsePreviewDevice(bool isZero) : isZero_(isZero) {}

  const DeviceInfo& getInfo() const override { return worker_->getInfo(); }
  RunResult run(const RunRequest& request, const TaskContext& task) override {
    RunResult result = worker_->run(request, task);
    if (!result.previewSamples) return result;
    const auto samples = HostBuffer::allocate(result.previewSamples->size());
    const Index layerSize = samples->size() / 8 / 3;
    std::fill_n(samples->as<double>(), 3 * layerSize, 0);
    if (!isZero_) std::fill_n(samples->as<double>() + layerSize, layerSize, 1);
    result.previewSamples = samples;
    return result;
  }

 private:
  std::unique_ptr<Device> worker_ = connectToFakeWorker();
  bool isZero_;
};

TEST(Preview, FalseSamplesDoNotAffectTheVerdict) {
  for (const bool isCallWrong : {false, true}) {
    FalsePreviewDevice device(isCallWrong);
    const auto [previews, outcome] = checkWithPreviews(
        device, makeAccuracyCase(getPrecisions()[1], {"random", "random"}, previewShape, 40, isCallWrong ? 1 : 0));
    ASSERT_FALSE(previews.empty());
    EXPECT_TRUE(previews[0]->isProvisional);
    EXPECT_EQ(previews[0]->samples->comparison.isMatch, isCallWrong);
    EXPECT_EQ(outcome->verdict, isCallWrong ? Verdict::mismatch : Verdict::match);
  }
}

TEST(Preview, HostFindsOneWrongComplexElementAndFollowsTheVisibleRegion) {
  Case source = makeAccuracyCase(getPrecisions()[3], {"random", "random"}, previewShape, 40);
  source.code += "cublasCsscal(h, 1, -1, C + 702 * 1201 + 1103, 1);";
  const CheckResultPtr outcome = Checker(*connectToFakeWorker()).check(source);

  std::atomic<int> previewCount = 0;
  std::array<std::promise<CheckResultPtr>, 2> previews;
  const CheckOptions options{
      .onProvisionalResult = [&](CheckResultPtr preview) { previews.at(previewCount++).set_value(std::move(preview)); },
      .getVisibleRegion =
          [&] { return previewCount == 0 ? VisibleRegion{} : VisibleRegion{previewShape, previewCorner}; }};
  Previewer previewer(*outcome, options, element_status::nan);
  previewer.setResult(outcome->outputs[0].result.bytes, outcome->outputs[0].tolerance);
  previewer.followVisibleRegion({});
  EXPECT_EQ(listMismatchedBlocks(*previews[0].get_future().get()), (std::vector<Rect>{{0, 1102, 701, 5, 4}}));
  EXPECT_EQ(listMismatchedBlocks(*previews[1].get_future().get()), (std::vector<Rect>{{0, 1103, 702, 1, 1}}));
}

TEST(FocusedEvaluator, FinishesTheFocusBeforeDistantTiles) {
  const Case source = makeAccuracyCase(getPrecisions()[1], {"random", "random"}, {1, 2500, 2500}, 32);
  const CheckResultPtr outcome = Checker(*makeCpuDevice()).check(source);
  const Rect focus{0, 2490, 2490, 10, 10};
  std::optional<Complex> earlyValue;
  bool isOppositeCornerEarly = false;
  FocusedEvaluator evaluator([&] {
    if (const auto partial = evaluator.findPartialMatrix(focus); partial && !earlyValue) {
      earlyValue = partial->at({0, 2499, 2499});
      isOppositeCornerEarly = evaluator.findPartialMatrix({0, 0, 0, 1, 1}).has_value();
    }
    return focus;
  });
  const Expression product(outcome->resolved->specification[0].value, outcome->inputs, {});
  Matrix values;
  tbb::task_arena(1).execute([&] { values = evaluator.evaluateMatrix(product, product.getShape(), {}, {}); });
  EXPECT_EQ(earlyValue, values.at({0, 2499, 2499}));
  EXPECT_FALSE(isOppositeCornerEarly);
  EXPECT_NEAR(values.at({0, 7, 1300}).real(), outcome->outputs[0].reference.at({0, 7, 1300}).real(), 1e-12);
}

}  // namespace
}  // namespace blascope
