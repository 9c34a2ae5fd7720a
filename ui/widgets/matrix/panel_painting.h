#pragma once

#include <functional>

#include "ui/widgets/matrix/heatmap.h"
#include "ui/widgets/matrix/viewport.h"

// The parts of one panel of a MatrixView, each painted in the viewport's coordinates.
namespace blascope {

/// Paints the visible part of `heatmap`, even if it was rendered for another zoom.
void paintColors(QPainter& painter, const Viewport& viewport, const Heatmap& heatmap, int panel);
void paintGrid(QPainter& painter, const Viewport& viewport);
void paintNumbers(QPainter& painter, const Viewport& viewport, const MatrixContent& content, const Heatmap& heatmap,
                  int panel);
/// The outline is enlarged to be visible at any zoom.
void paintOutline(QPainter& painter, QRectF rect, const QColor& color, double width = 2);
/// Calls `paintRun` for each horizontal run of visible elements that satisfy `predicate`. When zoomed out, one element
/// is sampled every few pixels.
void forEachVisibleRun(const Viewport& viewport, const std::function<bool(const ElementIndex&)>& predicate,
                       const std::function<void(const Rect&)>& paintRun);
/// Paints row and column indices, and scroll indicators for the visible region.
void paintRulers(QPainter& painter, const Viewport& viewport);
/// The width that paintRulers() needs left of the cells.
int computeRulerWidth(const QFontMetrics& metrics, const Shape& shape);

/// The colour scales and the states that occur, centred in `rect`, on as many lines as they need.
void paintLegend(QPainter& painter, const QRect& rect, const MatrixContent& content, const Heatmap& heatmap);

}  // namespace blascope
