#pragma once

#include <QWidget>
#include <array>
#include <functional>
#include <memory>

#include "engine/math/compare/error_field.h"

namespace blascope {

/// The distribution of an ErrorField, with two handles that select the errors which the colour ramp spans.
class ErrorHistogram : public QWidget {
 public:
  /// `onRangeChanged` is called when the user moves a handle.
  explicit ErrorHistogram(std::function<void()> onRangeChanged);

  /// `field` may be null. The handles keep their positions.
  void setField(std::shared_ptr<const ErrorField> field, bool isLogarithmic);
  void resetHandles();
  /// The errors between the handles.
  ErrorScale getSelectedScale() const;
  bool isFullRange() const { return handles_ == std::array{0.0, 1.0}; }
  /// The position of the lower (0) or upper (1) handle, in the widget's coordinates.
  QPoint getHandlePosition(int handle) const;

  QSize sizeHint() const override;
  QSize minimumSizeHint() const override;

 protected:
  void paintEvent(QPaintEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;

 private:
  QRectF getPlotRect() const;
  double toX(double fraction) const;
  void moveHandle(int handle, double fraction);
  void paintBars(QPainter& painter) const;
  void paintToleranceMarker(QPainter& painter) const;
  void paintHandles(QPainter& painter) const;
  void paintAxis(QPainter& painter) const;

  std::function<void()> onRangeChanged_;
  std::shared_ptr<const ErrorField> field_;
  ErrorScale fullScale_;
  std::array<double, 2> handles_{0, 1};  ///< Fractions of `fullScale_`.
  int draggedHandle_ = 0;
};

}  // namespace blascope
