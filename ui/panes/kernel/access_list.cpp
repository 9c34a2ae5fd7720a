#include "ui/panes/kernel/access_list.h"

#include <QApplication>
#include <QMouseEvent>
#include <QPainter>
#include <QScrollBar>
#include <QStyledItemDelegate>
#include <QTextLayout>
#include <algorithm>
#include <cmath>
#include <limits>
#include <ranges>

#include "engine/core/base/text.h"
#include "ui/core/text.h"
#include "ui/panes/kernel/access_style.h"
#include "ui/widgets/c_highlighting.h"

namespace blascope {
namespace {

enum AccessRowRole {
  siteRole = Qt::UserRole,  ///< The row's site, or the worst site of a source row. -1 if there is none.
  lineNumberRole,           ///< Set only for a source row.
  siteLineRole,
  startsInCommentRole,
  labelsRole,  ///< The array, the cost and the rating.
  costFractionRole,
  colorRoleRole,
  isDimmedRole,
};

class AccessRowDelegate : public QStyledItemDelegate {
 public:
  AccessRowDelegate(QListWidget* list, const QStringList& widestLabels)
      : QStyledItemDelegate(list), list_(*list), widestLabels_(widestLabels) {}

  QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const override {
    if (!index.data(lineNumberRole).isValid())
      return {1, (measureColumns().wraps ? 2 : 1) * option.fontMetrics.height() + 5};
    QTextLayout layout;
    return {1, static_cast<int>(std::ceil(layOutCode(layout, index))) + 2};
  }

  void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
    painter->save();
    painter->setClipRect(option.rect, Qt::IntersectClip);
    painter->fillRect(QRect(0, option.rect.top(), getGutterWidth() - 6, option.rect.height()), getTheme().window);
    index.data(lineNumberRole).isValid() ? paintCode(*painter, option.rect, index) : paintSite(*painter, option, index);
    painter->restore();
  }

 private:
  /// The code font, enlarged as much as the list's font.
  QFont makeSourceFont() const {
    QFont font = getCodeFont();
    font.setPointSizeF(font.pointSizeF() * list_.font().pointSizeF() / QApplication::font().pointSizeF());
    return font;
  }
  int getGutterWidth() const { return QFontMetrics(makeSourceFont()).horizontalAdvance("000") + 14; }

  /// Wraps the line with a hanging indent, and returns its height.
  double layOutCode(QTextLayout& layout, const QModelIndex& index) const {
    const QString text = index.data().toString();
    layout.setText(text);
    layout.setFont(makeSourceFont());
    layout.setFormats(highlightCLine(text, index.data(startsInCommentRole).toBool()).formats);
    QTextOption wrapping;
    wrapping.setWrapMode(QTextOption::WrapAtWordBoundaryOrAnywhere);
    layout.setTextOption(wrapping);
    const double width = getContentWidth();
    const qsizetype indentLength = std::ranges::find_if_not(text, [](QChar c) { return c.isSpace(); }) - text.begin();
    const double indent = std::min(width / 3, (indentLength + 4) * QFontMetricsF(layout.font()).horizontalAdvance(' '));
    double height = 0;
    layout.beginLayout();
    for (QTextLine line = layout.createLine(); line.isValid(); line = layout.createLine()) {
      line.setLineWidth(width - (height > 0 ? indent : 0));
      line.setPosition({height > 0 ? indent : 0, height});
      height += line.height();
    }
    layout.endLayout();
    return height;
  }

  void paintCode(QPainter& painter, const QRect& rect, const QModelIndex& index) const {
    const QModelIndex current = list_.currentIndex();
    const bool isCurrent = current.data(siteLineRole) == index.data(lineNumberRole);
    if (isCurrent) painter.fillRect(rect, blendColors(getTheme().surface, getTheme().accent, 0.08));
    painter.setFont(makeBoldFont(makeSourceFont(), isCurrent));
    painter.setPen(isCurrent ? getTheme().accent : getTheme().muted);
    painter.drawText(QRect(0, rect.top() + 1, getGutterWidth() - 10, rect.height()), Qt::AlignRight,
                     index.data(lineNumberRole).toString());
    QTextLayout layout;
    layOutCode(layout, index);
    painter.setPen(getTheme().text);
    layout.draw(&painter, QPointF(getGutterWidth(), rect.top() + 1));
  }

  /// Leaves space for the scroll bar, so that its appearance does not change the row heights.
  double getContentWidth() const {
    return std::max(100, list_.width() - list_.verticalScrollBar()->sizeHint().width() - getGutterWidth() - 4);
  }

  /// The widths that align the labels of all site rows.
  struct Columns {
    double name, cost, rating, gap;
    bool wraps;  ///< The cost takes a second line.
  };
  Columns measureColumns() const {
    const QFontMetricsF metrics(list_.font());
    Columns columns{
        metrics.horizontalAdvance(widestLabels_.value(0)), metrics.horizontalAdvance(widestLabels_.value(1)),
        QFontMetricsF(makeBoldFont(list_.font())).horizontalAdvance(widestLabels_.value(2)), 0.7 * metrics.height()};
    const double nameSpace = getContentWidth() - columns.rating - 2 * columns.gap;
    columns.wraps = columns.name + columns.cost + columns.gap > nameSpace;
    columns.name = std::min(columns.name, std::max(nameSpace, 4 * columns.gap));
    return columns;
  }

  void paintSite(QPainter& painter, const QStyleOptionViewItem& option, const QModelIndex& index) const {
    const QColor color = getTheme().getColor(static_cast<ColorRole>(index.data(colorRoleRole).toInt()));
    const bool isCurrent = index == list_.currentIndex();
    const QRectF box = QRectF(option.rect).adjusted(getGutterWidth(), 1, -4, -1);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setOpacity(index.data(isDimmedRole).toBool() ? 0.62 : 1);
    painter.setPen(isCurrent ? QPen(getTheme().accent, list_.hasFocus() ? 2 : 1.2) : QPen(Qt::NoPen));
    painter.setBrush(blendColors(getTheme().surface, color, isCurrent ? 0.16 : 0.09));
    painter.drawRoundedRect(box.adjusted(0.5, 0.5, -0.5, -0.5), 3, 3);

    const QStringList labels = index.data(labelsRole).toStringList();
    const Columns columns = measureColumns();
    QRectF rest(box.left() + columns.gap, box.top(), box.width() - columns.gap, box.height() / (columns.wraps ? 2 : 1));
    const auto drawLabel = [&](const QString& text, double width, bool isBold, const QColor& pen) {
      painter.setFont(makeBoldFont(option.font, isBold));
      painter.setPen(pen);
      painter.drawText(rest, Qt::AlignVCenter,
                       QFontMetricsF(painter.font()).elidedText(text, Qt::ElideRight, width + columns.gap / 2));
      rest.setLeft(rest.left() + width + columns.gap);
    };
    drawLabel(labels[0], columns.name, false, getTheme().text);
    drawLabel(labels[2], columns.rating, true, color);
    if (columns.wraps) rest = {QPointF(box.left() + columns.gap, rest.bottom()), box.bottomRight()};
    drawLabel(labels[1], columns.cost, false, getTheme().text);
    // The bar takes the width that the labels leave.
    if (const double barWidth = rest.width() - columns.gap; barWidth > columns.gap)
      painter.fillRect(QRectF(rest.left(), rest.center().y() - 3,
                              std::max(2.0, barWidth * index.data(costFractionRole).toDouble()), 6),
                       color);
  }

  const QListWidget& list_;
  const QStringList& widestLabels_;
};

}  // namespace

AccessList::AccessList(std::function<void(int)> onSelected) : onSelected_(std::move(onSelected)) {
  setAccessibleName("Memory accesses by line");
  setItemDelegate(new AccessRowDelegate(this, widestLabels_));
  setResizeMode(Adjust);
  setWordWrap(true);
  setVerticalScrollMode(ScrollPerPixel);
  setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  connect(this, &QListWidget::currentItemChanged, this, [this](const QListWidgetItem* item) {
    viewport()->update();
    if (item && !item->data(lineNumberRole).isValid()) onSelected_(item->data(siteRole).toInt());
  });
}

void AccessList::showSource(const QString& source, const inspect::BlockAccesses* block) {
  const QSignalBlocker blocker(this);
  const int scrollValue = verticalScrollBar()->value();
  clear();
  siteItems_.clear();
  widestLabels_ = QStringList(3);
  const auto addSiteRows = [&](int lastLine) {
    while (block && siteItems_.size() < block->sites.size() && block->sites[siteItems_.size()].line <= lastLine)
      addSiteRow(*block, static_cast<int>(siteItems_.size()));
  };
  int lineNumber = 0;
  bool isInComment = false;
  for (QString text : source.endsWith('\n') ? source.chopped(1).split('\n') : source.split('\n')) {
    auto* item = new QListWidgetItem(text.replace('\t', "  "), this);
    item->setFlags(Qt::NoItemFlags);  // The arrow keys skip it.
    item->setData(lineNumberRole, ++lineNumber);
    item->setData(startsInCommentRole, std::exchange(isInComment, highlightCLine(text, isInComment).endsInComment));
    item->setData(siteRole,
                  block ? block->findWorstSite([&](const auto& site) { return site.line == lineNumber; }) : -1);
    addSiteRows(lineNumber);
  }
  addSiteRows(std::numeric_limits<int>::max());  // A #line directive can give any number.
  doItemsLayout();
  verticalScrollBar()->setValue(scrollValue);
}

void AccessList::addSiteRow(const inspect::BlockAccesses& block, int siteIndex) {
  const inspect::AccessSite& site = block.sites[siteIndex];
  const inspect::AccessCost& cost = site.cost;
  const QStringList labels{
      toQString(getAccessName(site.access) + (" " + block.footprints.at(site.objectIndex).grid.name)),
      toQString(formatCostPerRequest(cost, site.isShared)), toQString(formatCostRating(cost, site.isShared))};
  auto* item = new QListWidgetItem(QString("Line %1: %2").arg(site.line).arg(labels.join(", ")), this);
  item->setData(siteRole, siteIndex);
  item->setData(siteLineRole, site.line);
  item->setData(labelsRole, labels);
  for (auto [widest, label] : std::views::zip(widestLabels_, labels))
    if (fontMetrics().horizontalAdvance(label) > fontMetrics().horizontalAdvance(widest)) widest = label;
  item->setData(costFractionRole, std::min(1.0, cost.getTransactionsPerRequest() / inspect::warpSize));
  item->setData(colorRoleRole, static_cast<int>(getCostColorRole(cost)));
  item->setToolTip(toHtml(
      item->text() + toQString(fmt::format("\nIn this block: {} and {}, against a minimum of {}.",
                                           formatCount(cost.requestCount, "request"),
                                           formatCount(cost.transactionCount, site.isShared ? "wavefront" : "sector"),
                                           formatInteger(cost.minTransactionCount)))));
  siteItems_.push_back(item);
}

void AccessList::showSelection(const inspect::BlockAccesses& block, int siteIndex, int phase) {
  const QSignalBlocker blocker(this);
  for (std::size_t i = 0; i < siteItems_.size(); ++i)
    siteItems_[i]->setData(isDimmedRole, block.sites[i].getPhaseRequests(phase).empty());
  QListWidgetItem* siteItem = siteItems_[siteIndex];
  if (!viewport()->rect().adjusted(0, 2 * fontMetrics().height(), 0, 0).contains(visualItemRect(siteItem).center()))
    scrollToItem(siteItem, PositionAtCenter);
  setCurrentItem(siteItem);
  viewport()->update();
}

void AccessList::mousePressEvent(QMouseEvent* event) {
  const QListWidgetItem* item = itemAt(event->position().toPoint());
  if (const int siteIndex = item ? item->data(siteRole).toInt() : -1; siteIndex >= 0)
    setCurrentItem(siteItems_[siteIndex]);
}

}  // namespace blascope
