#include "ui/widgets/matrix/heatmap.h"

#include <cmath>
#include <numbers>

#include "engine/core/base/stopwatch.h"
#include "ui/widgets/matrix/error_display.h"

namespace blascope {
namespace {

using Layer = MatrixContent::Layer;

constexpr Index maxOutlinedMismatches = 24;

Rect getPixelBlock(const DownsampledMatrix& downsampled, Index row, Index col) {
  const Rect& region = downsampled.region;
  return {region.batchIndex, region.row + row * region.rows / downsampled.rows,
          region.col + col * region.cols / downsampled.cols, ceilDiv(region.rows, downsampled.rows),
          ceilDiv(region.cols, downsampled.cols)};
}

void markUnstored(DownsampledMatrix& downsampled, const Band& stored) {
  if (stored.coversRect(downsampled.region)) return;
  for (Index row = 0; row < downsampled.rows; ++row)
    for (Index col = 0; col < downsampled.cols; ++col)
      if (stored.excludesRect(getPixelBlock(downsampled, row, col)))
        downsampled.pixels[row * downsampled.cols + col].status = element_status::unstored;
}

/// The blocks whose status satisfies `isSelected`, or none if there are more than `maxOutlinedMismatches`.
template <class Predicate>
std::vector<Rect> findIsolatedBlocks(const DownsampledMatrix& downsampled, Predicate isSelected) {
  std::vector<Rect> blocks;
  for (Index index = 0; index < std::ssize(downsampled.pixels); ++index) {
    const ElementStatus status = downsampled.pixels[index].status;
    if (!element_status::isMismatch(status) || !isSelected(status)) continue;
    if (std::ssize(blocks) == maxOutlinedMismatches) return {};
    blocks.push_back(getPixelBlock(downsampled, index / downsampled.cols, index % downsampled.cols));
  }
  return blocks;
}

/// The few mismatches; or the few errors that are in the colour range, or else above half of its upper limit.
std::vector<Rect> findOutliers(const MatrixContent& content, const DownsampledMatrix& downsampled) {
  if (!content.errors) return findIsolatedBlocks(downsampled, [](ElementStatus) { return true; });
  const auto findAbove = [&](double threshold) {
    return findIsolatedBlocks(downsampled, [&](ElementStatus status) {
      return status >= element_status::infinite || content.errors->decodeError(status) >= threshold;
    });
  };
  const std::vector<Rect> blocks = findAbove(content.errorScale.low);
  return blocks.empty() ? findAbove(content.errorScale.high / 2) : blocks;
}

void computeScales(const MatrixContent& content, const DownsampledMatrix& downsampled, Heatmap& heatmap) {
  float minValue = 0, maxValue = 0;
  ElementStatus worstStatus = element_status::match;
  bool hasNegativeResult = false;
  for (const DownsampledMatrix::Pixel& pixel : downsampled.pixels) {
    if (std::isfinite(pixel.reference)) {
      minValue = std::min(minValue, pixel.reference);
      maxValue = std::max(maxValue, pixel.reference);
    }
    hasNegativeResult |= pixel.result < 0;
    if (pixel.status < element_status::infinite) worstStatus = std::max(worstStatus, pixel.status);
  }
  heatmap.peak = content.peak > 0 || content.part == ComplexPart::phase ? content.peak : std::max(-minValue, maxValue);
  heatmap.hasNegative =
      minValue < 0 || hasNegativeResult || (content.comparison && content.comparison->range.minimum < 0);
  if (element_status::isMismatch(worstStatus) && !content.errors)
    heatmap.maxDifference = std::max(element_status::toDifference(worstStatus), content.comparison->maxDifference);
}

/// `getColor` colours the pixels with finite values and no special status, which are nearly all of them.
template <class GetColor>
void colorizePanel(const MatrixContent& content, Layer layer, const DownsampledMatrix& downsampled,
                   const ElementColors& colors, Heatmap& heatmap, GetColor getColor) {
  QImage& image = heatmap.images.emplace_back(downsampled.cols, downsampled.rows, QImage::Format_RGB32);
  auto* out = reinterpret_cast<QRgb*>(image.bits());
  const auto valueMember =
      layer == Layer::result ? &DownsampledMatrix::Pixel::result : &DownsampledMatrix::Pixel::reference;
  // The other pixels come in runs, so the last one's colour is cached. It is 0 if that pixel has no state.
  int cachedKey = -1;
  QRgb stateColor = 0;
  for (const DownsampledMatrix::Pixel& pixel : downsampled.pixels) {
    const float value = pixel.*valueMember;
    if (pixel.status != element_status::unstored && pixel.status < element_status::infinite && std::isfinite(value)) {
      *out++ = getColor(value, pixel.status);
      continue;
    }
    const int key = 4 * pixel.status + (std::isnan(value) ? 2 : 0) + (std::isinf(value) ? 1 : 0);
    if (std::exchange(cachedKey, key) != key) {
      const auto state = getDisplayedState(content, layer, pixel.status, value);
      stateColor = state ? colors.getColor(*state) : 0;
      if (state) heatmap.states.set(static_cast<int>(*state));
    }
    *out++ = stateColor != 0 ? stateColor : getColor(value, pixel.status);
  }
}

/// Appends the image of `layer` to `heatmap`, whose scales must be set.
void renderPanel(const MatrixContent& content, Layer layer, const DownsampledMatrix& downsampled,
                 const ElementColors& colors, Heatmap& heatmap) {
  using FloatLimits = std::numeric_limits<float>;
  if (layer != Layer::difference) {
    const float scale = 1 / std::clamp<double>(getValueLimit(content, heatmap), FloatLimits::min(), FloatLimits::max());
    return colorizePanel(content, layer, downsampled, colors, heatmap, [&](float value, ElementStatus) {
      return colors.getValueColor(std::min(1.0F, std::max(-1.0F, value * scale)));
    });
  }
  std::vector<QRgb> colorCache(element_status::infinite);
  const auto getColor = [&](ElementStatus status) {
    if (content.errors)
      return getErrorColor(colors, content.errors->getMetric(), content.errorScale,
                           content.errors->decodeError(status));
    if (status == element_status::match) return colors.getMatchColor();
    return colors.getDifferenceColor(std::min(1.0, element_status::toDifference(status) / heatmap.maxDifference));
  };
  colorizePanel(content, layer, downsampled, colors, heatmap, [&](float, ElementStatus status) {
    if (colorCache[status] == 0) colorCache[status] = getColor(status);
    return colorCache[status];
  });
}

}  // namespace

std::optional<DisplayState> getDisplayedState(const MatrixContent& content, Layer layer, ElementStatus status,
                                              double value) {
  if (status == element_status::unstored) return DisplayState::unstored;
  if (layer == Layer::difference) return status < element_status::infinite ? std::nullopt : toDisplayState(status);
  if (layer == Layer::result &&
      (status == element_status::notCopied || (status > element_status::nan && std::isnan(value))))
    return toDisplayState(status);
  if (std::isfinite(value)) return {};
  if (std::isinf(value)) return DisplayState::infinite;
  return content.isNanUninitialized ? DisplayState::uninitialized : DisplayState::nan;
}

double getValueLimit(const MatrixContent& content, const Heatmap& heatmap) {
  return content.part == ComplexPart::phase ? std::numbers::pi : heatmap.peak;
}

Heatmap computeHeatmap(const MatrixContent& content, const Rect& region, QSize maxSize, const ElementColors& colors) {
  const Stopwatch stopwatch;
  DownsampledMatrix downsampled = content.downsampleRegion(region, maxSize.height(), maxSize.width(), true);
  Heatmap heatmap{.region = downsampled.region, .downsampleMs = stopwatch.getElapsedMilliseconds()};
  markUnstored(downsampled, content.stored);
  computeScales(content, downsampled, heatmap);
  heatmap.isolatedMismatches = findOutliers(content, downsampled);
  for (const MatrixContent::Panel& panel : content.panels)
    renderPanel(content, panel.layer, downsampled, colors, heatmap);
  heatmap.colorizeMs = stopwatch.getElapsedMilliseconds() - heatmap.downsampleMs;
  return heatmap;
}

}  // namespace blascope
