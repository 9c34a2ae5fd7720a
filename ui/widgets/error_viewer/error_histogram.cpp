#include "ui/widgets/error_viewer/error_histogram.h"

#include <QKeyEvent>
#include <QPainter>
#include <algorithm>
#include <cmath>

#include "ui/widgets/matrix/error_display.h"

namespace blascope {
namespace {

constexpr double handleStep = 0.02, handleRadius = 5;

}  // namespace

ErrorHistogram::ErrorHistogram(std::function<void()> onRangeChanged) : onRangeChanged_(std::move(onRangeChanged)) {
  setAccessibleName("Error histogram");
  setToolTip(toHtml(
      "The number of elements with each error; bar heights are logarithmic. Drag the handles to choose the errors "
      "that the colours span.\nLeft and Right move the lower handle, Down and Up the upper. Home or a double click "
      "resets both."));
  setFocusPolicy(Qt::StrongFocus);
  setCursor(Qt::SizeHorCursor);
  setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Fixed);
}

QSize ErrorHistogram::sizeHint() const { return {400, 4 * fontMetrics().height()}; }
QSize ErrorHistogram::minimumSizeHint() const { return {120, sizeHint().height()}; }

void ErrorHistogram::setField(std::shared_ptr<const ErrorField> field, bool isLogarithmic) {
  field_ = std::move(field);
  fullScale_ = field_ ? makeFullScale(*field_, isLogarithmic) : ErrorScale{};
  update();
}

void ErrorHistogram::resetHandles() {
  handles_ = {0, 1};
  update();
}

ErrorScale ErrorHistogram::getSelectedScale() const {
  return {fullScale_.toError(handles_[0]), fullScale_.toError(handles_[1]), fullScale_.isLogarithmic};
}

QRectF ErrorHistogram::getPlotRect() const {
  return QRectF(rect()).adjusted(handleRadius + 2, 2, -handleRadius - 2, -fontMetrics().height() - handleRadius - 1);
}

double ErrorHistogram::toX(double fraction) const { return getPlotRect().left() + fraction * getPlotRect().width(); }

QPoint ErrorHistogram::getHandlePosition(int handle) const {
  return QPointF(toX(handles_[handle]), getPlotRect().bottom()).toPoint();
}

void ErrorHistogram::moveHandle(int handle, double fraction) {
  handles_[handle] = handle == 0 ? std::max(0.0, std::min(fraction, handles_[1] - handleStep))
                                 : std::min(1.0, std::max(fraction, handles_[0] + handleStep));
  update();
  onRangeChanged_();
}

void ErrorHistogram::mousePressEvent(QMouseEvent* event) {
  draggedHandle_ = event->position().x() < toX((handles_[0] + handles_[1]) / 2) ? 0 : 1;
  mouseMoveEvent(event);
}

void ErrorHistogram::mouseMoveEvent(QMouseEvent* event) {
  if (event->buttons() & Qt::LeftButton)
    moveHandle(draggedHandle_, (event->position().x() - toX(0)) / getPlotRect().width());
}

void ErrorHistogram::mouseDoubleClickEvent(QMouseEvent* /*event*/) {
  resetHandles();
  onRangeChanged_();
}

void ErrorHistogram::keyPressEvent(QKeyEvent* event) {
  switch (event->key()) {
    case Qt::Key_Left: return moveHandle(0, handles_[0] - handleStep);
    case Qt::Key_Right: return moveHandle(0, handles_[0] + handleStep);
    case Qt::Key_Down: return moveHandle(1, handles_[1] - handleStep);
    case Qt::Key_Up: return moveHandle(1, handles_[1] + handleStep);
    case Qt::Key_Home: return mouseDoubleClickEvent(nullptr);
    default: QWidget::keyPressEvent(event);
  }
}

void ErrorHistogram::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  painter.setPen(hasFocus() ? getTheme().accent : getTheme().border);
  painter.setBrush(getTheme().surface);
  painter.drawRect(getPlotRect().adjusted(-1, -1, 0, 0));
  if (!field_) return;
  if (fullScale_.high == 0) {
    painter.setPen(getTheme().muted);
    painter.drawText(getPlotRect(), Qt::AlignCenter,
                     field_->getNonFiniteCount() > 0 ? "No finite error to plot" : "Every element is exact");
    return;
  }
  paintBars(painter);
  paintToleranceMarker(painter);
  paintAxis(painter);
  paintHandles(painter);
}

void ErrorHistogram::paintBars(QPainter& painter) const {
  const QRectF plot = getPlotRect();
  const int binCount = std::clamp<int>(plot.width() / 10, 8, 80);
  const std::vector<Index> counts = computeHistogram(*field_, fullScale_, binCount);
  const double maxHeight = std::log1p(std::max<Index>(1, std::ranges::max(counts)));
  const ElementColors& colors = getElementColors();
  for (int bin = 0; bin < binCount; ++bin) {
    if (counts[bin] == 0) continue;
    const double height = std::max(4.0, (plot.height() - 3) * std::log1p(counts[bin]) / maxHeight);
    const double error = fullScale_.toError((bin + 0.5) / binCount);
    painter.setPen(blendColors(getTheme().border, getTheme().muted, 0.4));
    painter.setBrush(QColor(getErrorColor(colors, field_->getMetric(), getSelectedScale(), error)));
    painter.drawRect(QRectF(toX(1.0 * bin / binCount), plot.bottom() - height, plot.width() / binCount, height));
  }
}

void ErrorHistogram::paintToleranceMarker(QPainter& painter) const {
  if (field_->getMetric() != ErrorMetric::overTolerance || fullScale_.low > 1 || fullScale_.high < 1) return;
  const QRectF plot = getPlotRect();
  const double x = toX(fullScale_.toFraction(1));
  painter.setPen(QPen(getTheme().error, 2, Qt::DashLine));
  painter.drawLine(QPointF(x, plot.top()), QPointF(x, plot.bottom()));
  const QString text = "tolerance";
  QRectF label(x + 4, plot.top(), fontMetrics().horizontalAdvance(text) + 4, fontMetrics().height());
  if (label.right() > plot.right()) label.moveRight(x - 4);
  painter.fillRect(label, getTheme().surface);
  painter.drawText(label, Qt::AlignCenter, text);
}

/// Labels both handles, then each tick that does not collide with an earlier label.
void ErrorHistogram::paintAxis(QPainter& painter) const {
  std::vector<QRectF> labelRects;
  const auto paintLabel = [&](double error, const QColor& color, bool isRequired) {
    const QString text = formatError(error);
    const double textWidth = fontMetrics().horizontalAdvance(text), x = toX(fullScale_.toFraction(error));
    QRectF rect(std::max(0.0, std::min(x - textWidth / 2, width() - textWidth)), height() - fontMetrics().height(),
                textWidth, fontMetrics().height());
    for (const QRectF& other : labelRects) {
      if (!other.adjusted(-12, 0, 12, 0).intersects(rect)) continue;
      if (!isRequired) return;
      other.right() + 12 + textWidth < width() ? rect.moveLeft(other.right() + 12) : rect.moveRight(other.left() - 12);
    }
    labelRects.push_back(rect);
    painter.setPen(color);
    painter.drawLine(QPointF(x, getPlotRect().bottom()), QPointF(x, getPlotRect().bottom() + 3));
    painter.drawText(rect, Qt::AlignCenter | Qt::TextDontClip, text);
  };
  const ErrorScale selected = getSelectedScale();
  paintLabel(selected.high, getTheme().text, true);
  paintLabel(selected.low, getTheme().text, true);
  const double decade = std::pow(10, std::floor(std::log10(fullScale_.high)));
  const double step = fullScale_.high < 3 * decade ? decade / 2 : decade;
  for (int tick = 0; tick < 80; ++tick) {
    const double error = fullScale_.isLogarithmic ? decade / std::pow(10, tick) : tick * step;
    if (error >= fullScale_.low && error <= fullScale_.high) paintLabel(error, getTheme().muted, false);
  }
}

void ErrorHistogram::paintHandles(QPainter& painter) const {
  const QRectF plot = getPlotRect();
  QColor shade = getTheme().window;
  shade.setAlphaF(0.6F);
  painter.fillRect(QRectF(plot.topLeft(), QPointF(toX(handles_[0]), plot.bottom())), shade);
  painter.fillRect(QRectF(QPointF(toX(handles_[1]), plot.top()), plot.bottomRight()), shade);
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(QPen(getTheme().accent, 2));
  painter.setBrush(getTheme().surface);
  for (const double fraction : handles_) {
    const QPointF centre(toX(fraction), plot.bottom());
    painter.drawLine(QPointF(centre.x(), plot.top()), centre);
    painter.drawEllipse(centre, handleRadius, handleRadius);
  }
}

}  // namespace blascope
