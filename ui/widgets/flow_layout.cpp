#include "ui/widgets/flow_layout.h"

#include "engine/core/base/index.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/label.h"

namespace blascope {

constexpr int columnGap = 8, lineGap = 5;

FlowLayout::FlowLayout(int columnCount) : columnCount_(columnCount) { setContentsMargins({}); }

FlowLayout::~FlowLayout() { qDeleteAll(items_); }

QSize FlowLayout::minimumSize() const {
  QSize size(0, 0);
  for (const QLayoutItem* item : items_) size = size.expandedTo(item->minimumSize());
  return size;
}

void FlowLayout::setGeometry(const QRect& rect) {
  QLayout::setGeometry(rect);
  layOutItems(rect, true);
}

int FlowLayout::layOutItems(const QRect& rect, bool applyGeometry) const {
  const int availableWidth = rect.width() + columnGap;
  const auto getColumnX = [&](int column) { return rect.x() + column * availableWidth / columnCount_; };
  const int height = minimumSize().height();
  int column = 0, lineCount = 0;
  for (QLayoutItem* item : items_) {
    if (item->isEmpty()) continue;
    int span = ceilDiv((item->sizeHint().width() + columnGap) * columnCount_, std::max(1, availableWidth));
    if (3 * span > 2 * columnCount_) span = columnCount_;
    if (lineCount == 0 || column + span > columnCount_) {
      column = 0;
      ++lineCount;
    }
    if (applyGeometry)
      item->setGeometry({getColumnX(column), rect.y() + (lineCount - 1) * (height + lineGap),
                         getColumnX(column + span) - getColumnX(column) - columnGap, height});
    column += span;
  }
  return std::max(0, lineCount * (height + lineGap) - lineGap);
}

QWidget* makeLabelledControl(const QString& name, QWidget* control, int minDigitCount) {
  auto* label = new Label(name);
  label->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
  const auto updateWidth = [label, minDigitCount] {
    const QFontMetrics metrics = label->fontMetrics();
    label->setFixedWidth(
        std::max(minDigitCount * metrics.horizontalAdvance('0'), metrics.horizontalAdvance(label->text()) + 2));
  };
  updateWidth();
  addThemeListener(label, updateWidth);
  auto* row = makeRow({label, control}, control);
  row->setSpacing(5);
  return makeContainer(row);
}

}  // namespace blascope
