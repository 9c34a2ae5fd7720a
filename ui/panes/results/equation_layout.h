#pragma once

#include <QFontMetrics>
#include <QRect>
#include <array>
#include <optional>
#include <span>
#include <vector>

#include "ui/widgets/matrix/matrix_view.h"

// The geometry of the equation view: two rows of panels, in shared columns.
namespace blascope {

enum EquationRow { expectedRow, actualRow, equationRowCount };

struct EquationColumn {
  int operatorWidth = 0;  ///< Of the text left of the panels.
  int minWidth = 0;       ///< Of a panel, for its header. If the columns do not fit, all but the last are reduced.
  /// The first shape sets the column's scale, and the second is limited to the space of the first.
  std::array<std::optional<Shape>, equationRowCount> shapes;
};

struct EquationPanel : MatrixView::PanelGeometry {
  QRect header, operatorRect;
  QRect body;  ///< Contains the cells, their rulers and the plot.
  QRect slot;  ///< All the space of its row and column.
  bool operator==(const EquationPanel&) const = default;
};

using EquationGrid = std::vector<std::array<EquationPanel, equationRowCount>>;

/// Makes the panels as large as `bounds` allows. Equal extents have equal lengths, so that the inner dimensions of a
/// product visibly agree. An extent far below the largest is stretched until it is visible.
EquationGrid layOutEquation(std::span<const EquationColumn> columns, const QRect& bounds,
                            const std::array<int, equationRowCount>& headerHeights, const QFontMetrics& metrics);

}  // namespace blascope
