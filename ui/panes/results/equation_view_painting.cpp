// The geometry and painting of EquationView.
#include <QPainter>
#include <algorithm>

#include "ui/core/text.h"
#include "ui/panes/operands/operand_view.h"
#include "ui/panes/results/allocation_view.h"
#include "ui/panes/results/comparison_panel.h"
#include "ui/panes/results/equation_view.h"
#include "ui/panes/results/panel_header.h"
#include "ui/widgets/matrix/panel_painting.h"

namespace blascope {
namespace {

// Widths, in line heights.
constexpr double captionWidth = 1.5, minTermWidth = 12, minComparisonWidth = 15, maxOperatorWidth = 9;

void positionView(MatrixView& view, const EquationPanel& panel) {
  view.setGeometry(panel.body);
  view.setPanelGeometry(
      {{panel.cells.translated(-panel.body.topLeft()), panel.plot.translated(-panel.body.topLeft())}});
}

bool hasLargeCells(const Viewport& viewport) {
  return std::min(viewport.getCellSize().width(), viewport.getCellSize().height()) >= 10;
}

/// Draws a bar along the bottom of each cell, as the memory strips do, or a line through small cells.
void paintReadMarks(QPainter& painter, const Viewport& viewport, const Rect& elements) {
  if (const QRectF area = viewport.getRect(elements); !hasLargeCells(viewport)) {
    constexpr double maxFilledThickness = 6;
    return std::min(area.width(), area.height()) > maxFilledThickness
               ? paintOutline(painter, area, getTheme().read)
               : painter.fillRect(area.adjusted(-1, -1, 1, 1), getTheme().read);
  }
  const Rect visible = viewport.getVisibleRect();
  const Range rows =
      Range{elements.row, elements.row + elements.rows}.intersect({visible.row, visible.row + visible.rows});
  const Range cols =
      Range{elements.col, elements.col + elements.cols}.intersect({visible.col, visible.col + visible.cols});
  for (Index row = rows.begin; row < rows.end; ++row) {
    for (Index col = cols.begin; col < cols.end; ++col) {
      const QRectF cell = viewport.getRect(ElementIndex{0, row, col});
      const double height = std::clamp(cell.height() / 10, 2.0, 6.0);
      painter.fillRect(
          QRectF(cell.left() + 0.12 * cell.width(), cell.bottom() - 2 * height, 0.78 * cell.width(), height),
          getTheme().read);
    }
  }
}

}  // namespace

QString EquationView::getOperatorText(int row, std::size_t column) const {
  const EquationModel::State& state = *model_.getState();
  const inspect::Equation& equation = row == expectedRow ? state.expected : state.actual;
  if (column < equation.terms.size()) return toQString(equation.terms[column].prefix);
  if (column != getTermCount()) return {};
  // The result is displayed in its stored layout, so it equals the left side only if the call writes that layout.
  const bool isEquality = row == expectedRow || (state.step && state.actual.target.isAsExpected);
  return (toQString(equation.suffix) + (isEquality ? " =" : " →")).trimmed();
}

QFont EquationView::getOperatorFont(const QString& text) const {
  QFont operatorFont = font();
  operatorFont.setPointSizeF(operatorFont.pointSizeF() * (text.size() <= 1 ? 1.8 : 1.25));
  return operatorFont;
}

QString EquationView::getMissingResultText() const {
  if (model_.getState()->getComparison().result.bytes) return {};
  return isRejection(model_.getState()->outcome->status) ? "No result: the call is rejected" : "No result";
}

std::vector<EquationColumn> EquationView::makeColumns() const {
  const int lineHeight = fontMetrics().height();
  const std::size_t termCount = getTermCount();
  std::vector<EquationColumn> columns(termCount + 2);
  for (std::size_t i = 0; i < columns.size(); ++i) {
    columns[i].minWidth =
        i + 1 < columns.size() ? minTermWidth * lineHeight : std::min(minComparisonWidth * lineHeight, width() / 4.0);
    for (int row = 0; row < equationRowCount; ++row) {
      if (const inspect::EquationTerm* term = findTerm(row, i); term && !term->view.shape.empty())
        columns[i].shapes[row] = term->view.shape;
      if (i >= termCount) columns[i].shapes[row] = model_.getState()->getComparison().reference.getShape();
      const QString text = getOperatorText(row, i);
      const int textWidth =
          std::min<int>(QFontMetrics(getOperatorFont(text)).horizontalAdvance(text), maxOperatorWidth * lineHeight);
      columns[i].operatorWidth = std::max(columns[i].operatorWidth, textWidth + (i > 0 || textWidth > 0 ? 6 : 0));
    }
  }
  return columns;
}

void EquationView::layOutPanels() {
  resultsView_->setGeometry(rect());
  const EquationGrid previousGrid = std::exchange(grid_, {});
  if (!model_.getState()) return resultsView_->setPanelGeometry({});
  const int lineHeight = fontMetrics().height();
  const std::size_t termCount = getTermCount();
  const int legendHeight = (width() < 56 * lineHeight ? 2 : 1) * (lineHeight + 3) + 2;
  grid_ = layOutEquation(
      makeColumns(), rect().adjusted(captionWidth * lineHeight + 2, 0, 0, -legendHeight),
      {PanelHeader::computeHeight(fontMetrics(), false), PanelHeader::computeHeight(fontMetrics(), true)},
      fontMetrics());
  for (std::size_t i = 0; i < termCount; ++i) {
    positionView(*columns_[i].expectedView, grid_[i][expectedRow]);
    positionView(*columns_[i].actualView, grid_[i][actualRow]);
    for (int row = 0; row < equationRowCount; ++row) columns_[i].headers[row]->setGeometry(grid_[i][row].header);
  }
  const EquationPanel &reference = grid_[termCount][expectedRow], &result = grid_[termCount][actualRow];
  EquationPanel& difference = grid_.back()[actualRow];
  // The three panels share one viewport, so their cells must have one size.
  difference.cells = QRect(difference.cells.topLeft(), result.cells.size());
  referenceHeader_->setGeometry(reference.header);
  resultHeader_->setGeometry(result.header);
  differenceHeader_->setGeometry(difference.header.adjusted(0, difference.header.height() / 2, 0, 0));
  comparisonPanel_->setGeometry(grid_.back()[expectedRow].slot.adjusted(4, 2, 0, -2));
  resultsView_->setPanelGeometry({reference, result, difference},
                                 QRect(0, height() - legendHeight + 2, width(), legendHeight));
  // A repaint of this widget repaints every panel, which a dragged slider seldom needs.
  QString text = getMissingResultText();
  for (std::size_t i = 0; i < grid_.size(); ++i)
    text += getOperatorText(expectedRow, i) + '|' + getOperatorText(actualRow, i);
  if (std::exchange(paintedText_, text) != text || grid_ != previousGrid) update();
}

void EquationView::paintEvent(QPaintEvent* /*event*/) {
  if (grid_.empty()) return;
  QPainter painter(this);
  paintRowCaptions(painter);
  if (!model_.getState()->getComparison().result.bytes) paintMissingResult(painter);
  painter.setPen(getTheme().text);
  for (std::size_t i = 0; i < grid_.size(); ++i) {
    for (int row = 0; row < equationRowCount; ++row) {
      const QString text = getOperatorText(row, i);
      const QRect& rect = grid_[i][row].operatorRect;
      painter.setFont(getOperatorFont(text));
      // A long prefix, such as an activation with its scales, wraps at its spaces and after each bracket.
      const bool fitsOneLine = painter.fontMetrics().horizontalAdvance(text) <= rect.width();
      painter.drawText(rect, Qt::AlignCenter | Qt::TextDontClip | (fitsOneLine ? 0 : Qt::TextWordWrap),
                       fitsOneLine ? text : QString(text).replace('(', "(\u200b"));
    }
  }
}

void EquationView::paintRowCaptions(QPainter& painter) const {
  const int thickness = captionWidth * fontMetrics().height();
  for (int row = 0; row < equationRowCount; ++row) {
    const QRect& slot = grid_.front()[row].slot;
    const QColor color = row == expectedRow ? getTheme().expected : getTheme().read;
    const QRect rect(0, 0, slot.height() - 4, thickness);
    painter.save();
    painter.translate(0, slot.bottom() - 1);
    painter.rotate(-90);
    painter.fillRect(rect, blendColors(getTheme().window, color, 0.14));
    painter.setFont(makeBoldFont(font()));
    painter.setPen(blendColors(color, getTheme().text, 0.2));
    painter.drawText(rect, Qt::AlignCenter, row == expectedRow ? "Expected" : "Actual");
    painter.restore();
  }
}

void EquationView::paintMissingResult(QPainter& painter) const {
  painter.setPen(QPen(getTheme().muted, 1, Qt::DashLine));
  for (std::size_t i = getTermCount(); i < grid_.size(); ++i) {
    const QRect rect = grid_[i][actualRow].body.adjusted(6, fontMetrics().height() / 2, -6, -4);
    painter.drawRect(rect);
    painter.drawText(rect, Qt::AlignCenter | Qt::TextWordWrap,
                     i + 1 == grid_.size() ? "Nothing to compare" : getMissingResultText());
  }
}

void EquationView::paintHighlights(QPainter& painter, const Viewport& viewport, int row, std::size_t index) {
  const inspect::EquationTerm* term = findTerm(row, index);
  const ElementFocus::FocusedExplanation* focused = term ? focus_.getExplanation() : nullptr;
  if (!focused) return;
  const std::vector<Rect> expected = inspect::mapRegions(focused->expected, *term);
  // The reads are those of the call that has run, which may be older than the displayed one.
  const std::vector<Rect> read =
      session_.isOutcomeCurrent() ? inspect::mapRegions(focused->read, *term) : std::vector<Rect>();
  for (const Rect& rect : row == expectedRow ? expected : read) {
    const QColor color = row == expectedRow ? getTheme().expected : getTheme().read;
    if (hasLargeCells(viewport) || rect.getElementCount() > 1)
      paintOutline(painter, viewport.getRect(rect).adjusted(0, 0, -1, -1), color, hasLargeCells(viewport) ? 3 : 1.5);
    else
      painter.fillRect(viewport.getRect(rect).adjusted(-1, -1, 1, 1), color);
  }
  if (row != expectedRow || read == expected || !isFault(session_.getOutcome()->verdict)) return;
  for (const Rect& rect : read) paintReadMarks(painter, viewport, rect);
}

}  // namespace blascope
