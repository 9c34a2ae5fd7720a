#pragma once

#include <QLayout>

namespace blascope {

/// Lays items out in lines, on a grid of equal columns. Each item spans the fewest columns that fit it.
class FlowLayout : public QLayout {
 public:
  explicit FlowLayout(int columnCount);
  ~FlowLayout() override;

  void addItem(QLayoutItem* item) override { items_.append(item); }
  int count() const override { return items_.size(); }
  QLayoutItem* itemAt(int index) const override { return items_.value(index); }
  QLayoutItem* takeAt(int index) override { return index < count() ? items_.takeAt(index) : nullptr; }

  Qt::Orientations expandingDirections() const override { return {}; }
  bool hasHeightForWidth() const override { return true; }
  int heightForWidth(int width) const override { return layOutItems({0, 0, width, 0}, false); }
  QSize sizeHint() const override { return minimumSize(); }
  QSize minimumSize() const override;
  void setGeometry(const QRect& rect) override;

 private:
  /// Returns the total height.
  int layOutItems(const QRect& rect, bool applyGeometry) const;

  QList<QLayoutItem*> items_;
  int columnCount_;
};

/// Combines the label `name` and `control` into one FlowLayout item. Names shorter than `minDigitCount` are aligned.
QWidget* makeLabelledControl(const QString& name, QWidget* control, int minDigitCount = 0);

}  // namespace blascope
