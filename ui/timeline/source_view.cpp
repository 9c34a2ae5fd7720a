#include "ui/timeline/source_view.h"

#include <QPainter>
#include <QTextBlock>
#include <algorithm>

#include "ui/core/text.h"

namespace blascope {

SourceView::SourceView(std::function<void(Index)> onLineActivated)
    : CodeEditor([](const QString&) {}), onLineActivated_(std::move(onLineActivated)) {
  setAccessibleName("Source");
  setReadOnly(true);
  setTextInteractionFlags(Qt::TextSelectableByMouse | Qt::TextSelectableByKeyboard);
  setAcceptDrops(false);
}

void SourceView::showFile(const capture::SourceFile& file, Index stepLine, std::vector<Index> findingLines) {
  if (text_ != file.text) showCode(toQString(text_ = file.text));
  stepLine_ = stepLine;
  findingLines_ = std::move(findingLines);
  viewport()->update();
}

void SourceView::scrollToLine(Index line) {
  if (line < 1 || line > blockCount()) return;
  const QTextCursor cursor(document()->findBlockByNumber(static_cast<int>(line - 1)));
  const int margin = 2 * fontMetrics().height();
  const bool isVisible = viewport()->rect().adjusted(0, margin, 0, -margin).contains(cursorRect(cursor));
  setTextCursor(cursor);
  if (!isVisible) centerCursor();
}

void SourceView::paintEvent(QPaintEvent* event) {
  {
    QPainter painter(viewport());
    for (QTextBlock block = firstVisibleBlock(); block.isValid(); block = block.next()) {
      const QRectF bounds = blockBoundingGeometry(block).translated(contentOffset());
      if (bounds.top() > viewport()->height()) break;
      const QRectF row(0, bounds.top(), viewport()->width(), block.layout()->boundingRect().height());
      const bool isStepLine = block.blockNumber() + 1 == stepLine_;
      const bool isFindingLine = std::ranges::contains(findingLines_, block.blockNumber() + 1);
      if (!isStepLine && !isFindingLine) continue;
      const QColor color = isFindingLine ? getTheme().error : getTheme().accent;
      painter.fillRect(row, blendColors(getTheme().surface, color, 0.16));
      if (isFindingLine) painter.fillRect(QRectF(row.topLeft(), QSizeF(5, row.height())), color);
      painter.setPen(QPen(getTheme().accent, 1.5));
      if (isStepLine) painter.drawRect(row.adjusted(1, 0.5, -1, -0.5));
    }
  }
  CodeEditor::paintEvent(event);
}

void SourceView::resizeEvent(QResizeEvent* event) {
  CodeEditor::resizeEvent(event);
  if (textCursor().position() > 0 && !textCursor().hasSelection()) centerCursor();
}

void SourceView::keyPressEvent(QKeyEvent* event) {
  if (event->key() != Qt::Key_Return && event->key() != Qt::Key_Enter) return CodeEditor::keyPressEvent(event);
  onLineActivated_(textCursor().blockNumber() + 1);
}

void SourceView::mouseDoubleClickEvent(QMouseEvent* event) {
  CodeEditor::mouseDoubleClickEvent(event);
  onLineActivated_(textCursor().blockNumber() + 1);
}

}  // namespace blascope
