#include "ui/widgets/matrix/matrix_content.h"

#include "ui/core/text.h"

namespace blascope {

MatrixContent MatrixContent::fromMatrix(const QString& title, Matrix matrix) {
  return {.panels = {{Layer::values, title}}, .values = std::move(matrix)};
}

MatrixContent MatrixContent::fromOutcome(const CheckResultPtr& outcome, int output) {
  const Comparison& comparison = outcome->outputs.at(output);
  MatrixContent content{.panels = {{Layer::values, comparison.isAssigned ? "CPU reference" : "Expected (unchanged)"}},
                        .values = comparison.reference,
                        .comparison = {outcome, &comparison},
                        .peak = comparison.range.getMaxAbs()};
  if (const auto& samples = outcome->samples) {
    content.comparison = {samples, &samples->comparison};
    content.sampledRegion = samples->region;
    content.peak = samples->comparison.range.getMaxAbs();
  }
  if (comparison.result.bytes) {
    content.panels.push_back({Layer::result, toQString(outcome->getResultLabel())});
    content.panels.push_back({Layer::difference, "Difference"});
  }
  return content;
}

ElementIndex MatrixContent::toComparisonIndex(const ElementIndex& element) const {
  if (!sampledRegion) return element;
  const Shape& grid = comparison->reference.getShape();
  return {0, ((element.row - sampledRegion->row + 1) * grid.rows - 1) / sampledRegion->rows,
          ((element.col - sampledRegion->col + 1) * grid.cols - 1) / sampledRegion->cols};
}

ElementIndex MatrixContent::toElementIndex(const ElementIndex& index) const {
  if (!sampledRegion) return index;
  const Shape& grid = comparison->reference.getShape();
  return {sampledRegion->batchIndex, sampledRegion->row + index.row * sampledRegion->rows / grid.rows,
          sampledRegion->col + index.col * sampledRegion->cols / grid.cols};
}

DownsampledMatrix MatrixContent::downsampleRegion(const Rect& region, Index maxRows, Index maxCols,
                                                  bool encodesErrors) const {
  if (!comparison || !comparison->result.bytes) return downsampleMatrix(values, region, maxRows, maxCols, part);
  const Comparison& source = encodesErrors && errors ? errors->getEncodedComparison() : *comparison;
  if (!sampledRegion) return downsampleMatrix(source, region, maxRows, maxCols, part);
  const Rect& sampled = *sampledRegion;
  const Range rows = Range{region.row, region.row + region.rows}.intersect({sampled.row, sampled.row + sampled.rows});
  const Range cols = Range{region.col, region.col + region.cols}.intersect({sampled.col, sampled.col + sampled.cols});
  if (region.batchIndex != sampled.batchIndex || rows.empty() || cols.empty()) return {};
  const auto makeRect = [](const ElementIndex& first, const ElementIndex& end) {
    return Rect{first.batchIndex, first.row, first.col, end.row - first.row, end.col - first.col};
  };
  const ElementIndex first = toComparisonIndex({0, rows.begin, cols.begin});
  const ElementIndex last = toComparisonIndex({0, rows.end - 1, cols.end - 1}), end{0, last.row + 1, last.col + 1};
  DownsampledMatrix downsampled = downsampleMatrix(source, makeRect(first, end), maxRows, maxCols, part);
  downsampled.region = makeRect(toElementIndex(first), toElementIndex(end));
  return downsampled;
}

}  // namespace blascope
