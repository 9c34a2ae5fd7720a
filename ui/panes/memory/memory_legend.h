#pragma once

#include <QWidget>
#include <functional>
#include <vector>

#include "ui/widgets/memory/byte_painting.h"

namespace blascope {

/// The headings of the cards' three columns.
class MemoryHeadings : public QWidget {
 public:
  /// The columns are those of `page`, which a scroll bar may narrow.
  explicit MemoryHeadings(const QWidget& page) : page_(page) {}

  void setCallHeading(const QString& text);
  QSize sizeHint() const override { return {100, fontMetrics().height()}; }

 protected:
  void paintEvent(QPaintEvent* event) override;

 private:
  const QWidget& page_;
};

/// The legend, on as many lines as it needs, or a description of the hovered bytes.
class MemoryLegend : public QWidget {
 public:
  MemoryLegend();

  /// An empty `statusText` restores the legend.
  void showStatus(const QString& statusText);
  /// Lists the marks that can appear in `maps`.
  void showEntries(const std::vector<MapPtr>& maps);
  int heightForWidth(int width) const override;

 protected:
  void paintEvent(QPaintEvent* event) override;

 private:
  struct Entry {
    QString label;
    std::function<void(QPainter&, const QRectF&)> paintSwatch;
    QRectF rect;  ///< Of the swatch and the label.
  };
  void addStateEntries(const inspect::MemoryMap& map);
  std::vector<Entry> layOutEntries(int width) const;

  std::vector<Entry> entries_;
};

}  // namespace blascope
