#pragma once

#include <QRect>
#include <optional>

#include "ui/widgets/matrix/matrix_content.h"

class QPainter;

namespace blascope {

/// Plots the `visible` elements of a row or column vector against their index. The result is drawn over the reference.
/// The cost depends on the width of `rect`, not on the vector's length.
void paintVectorPlot(QPainter& painter, const QRect& rect, const MatrixContent& content, MatrixContent::Layer layer,
                     const Rect& visible, const std::optional<ElementIndex>& cursor);

/// The element that a plot in `rect` shows at `x`.
ElementIndex findPlottedElement(const QRect& rect, const Rect& visible, double x);

}  // namespace blascope
