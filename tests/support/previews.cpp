#include "tests/support/previews.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "tests/support/accuracy.h"

namespace blascope {

PreviewedCheck checkWithPreviews(Device& device, const Case& source, const VisibleRegion& visible) {
  PreviewedCheck check;
  const auto addPreview = [&](CheckResultPtr result) {
    if (result->samples) check.previews.push_back(std::move(result));
  };
  check.outcome = Checker(device).check(
      source, {}, {.onProvisionalResult = addPreview, .getVisibleRegion = [&] { return visible; }});
  return check;
}

std::vector<Rect> listMismatchedBlocks(const CheckResult& preview) {
  const Rect& region = preview.samples->region;
  const Comparison& samples = preview.samples->comparison;
  const Shape& grid = samples.reference.getShape();
  std::vector<Rect> blocks;
  forEachElement(grid, [&](const ElementIndex& index) {
    const Index row = index.row * region.rows / grid.rows, col = index.col * region.cols / grid.cols;
    if (element_status::isMismatch(samples.statuses.at(index)))
      blocks.push_back({region.batchIndex, region.row + row, region.col + col,
                        (index.row + 1) * region.rows / grid.rows - row,
                        (index.col + 1) * region.cols / grid.cols - col});
  });
  return blocks;
}

void expectPreviewEqualsOutcome(Device& device, const Case& source, const Shape& shape, const Rect& rect) {
  const auto [previews, outcome] = checkWithPreviews(device, source, {shape, rect});
  ASSERT_FALSE(previews.empty());
  ASSERT_EQ(previews[0]->samples->region, rect);
  const Comparison &samples = previews[0]->samples->comparison, &output = outcome->outputs[0];
  const double limit = 1e-9 * output.range.getMaxAbs();
  const auto isNear = [&](Complex a, Complex b) { return std::abs(a - b) <= limit || (!isFinite(a) && !isFinite(b)); };
  Index referenceErrorCount = 0, resultErrorCount = 0, statusErrorCount = 0;
  forEachElement({1, rect.rows, rect.cols}, [&](const ElementIndex& index) {
    const ElementIndex element{rect.batchIndex, rect.row + index.row, rect.col + index.col};
    referenceErrorCount += isNear(samples.reference.at(index), output.reference.at(element)) ? 0 : 1;
    resultErrorCount += isNear(samples.result.at(index), output.result.at(element)) ? 0 : 1;
    if (element_status::isMismatch(samples.statuses.at(index)))
      statusErrorCount += element_status::isMismatch(output.statuses.at(element)) ? 0 : 1;
  });
  EXPECT_EQ(referenceErrorCount, 0);
  EXPECT_EQ(resultErrorCount, 0);
  EXPECT_EQ(statusErrorCount, 0);
  EXPECT_EQ(samples.isMatch, output.isMatch);
}

void expectOneWrongElementIsPreviewed(Device& device, Index size, Index k) {
  const ElementIndex wrong{0, size * 5 / 7, size / 3 + 1};
  Case source = makeAccuracyCase(getPrecisions()[1], {"random", "random"}, {1, size, size}, k);
  source.code += fmt::format("cublasSscal(h, 1, -1, C + {}, 1);", wrong.col * size + wrong.row);
  const auto [previews, outcome] = checkWithPreviews(device, source);
  EXPECT_EQ(outcome->verdict, Verdict::mismatch);
  EXPECT_EQ(outcome->outputs[0].mismatchCount, 1);
  EXPECT_EQ(outcome->outputs[0].worstElement, wrong);
  ASSERT_FALSE(previews.empty());
  EXPECT_TRUE(previews[0]->inputs.empty()) << "The first preview waited for the host's fills";
  const std::vector<Rect> blocks = listMismatchedBlocks(*previews[0]);
  ASSERT_EQ(blocks.size(), 1U);
  EXPECT_TRUE((Range{wrong.row, wrong.row + 1}.isWithin({blocks[0].row, blocks[0].row + blocks[0].rows})));
  EXPECT_TRUE((Range{wrong.col, wrong.col + 1}.isWithin({blocks[0].col, blocks[0].col + blocks[0].cols})));
}

}  // namespace blascope
