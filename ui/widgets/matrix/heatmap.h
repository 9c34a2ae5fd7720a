#pragma once

#include <QImage>
#include <bitset>

#include "ui/core/element_colors.h"
#include "ui/widgets/matrix/matrix_content.h"

namespace blascope {

/// A region of the content in colours, with one pixel for each element or block of elements.
struct Heatmap {
  Rect region;
  std::vector<QImage> images;          ///< Indexed by panel.
  double peak = 0, maxDifference = 0;  ///< The upper limits of the two colour scales.
  bool hasNegative = false;
  std::bitset<displayStates.size()> states;  ///< The states that occur.
  std::vector<Rect> isolatedMismatches;      ///< Mismatched blocks or outliers, if few enough to be overlooked.
  double downsampleMs = 0, colorizeMs = 0;
};

/// Thread-safe.
Heatmap computeHeatmap(const MatrixContent& content, const Rect& region, QSize maxSize, const ElementColors& colors);

/// The displayed magnitude that gets the strongest colour in a value panel.
double getValueLimit(const MatrixContent& content, const Heatmap& heatmap);

/// The state that a panel shows instead of a value's colour. `value` is the value in that panel.
std::optional<DisplayState> getDisplayedState(const MatrixContent& content, MatrixContent::Layer layer,
                                              ElementStatus status, double value);

}  // namespace blascope
