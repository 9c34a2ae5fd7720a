#include "ui/panes/timing/error_maps.h"

#include <QPainter>
#include <algorithm>

#include "engine/analysis/benchmark/conclusion.h"
#include "engine/core/base/text.h"
#include "ui/core/text.h"
#include "ui/core/theme.h"

namespace blascope {
namespace {

constexpr int minDecade = -9, maxDecade = -1;

QStringList formatSummary(std::span<const BenchmarkPoint> points, const BenchmarkPoint& point) {
  if (!point.errors) return {toQString(point.note)};
  const bool isFiniteError = std::isfinite(point.errors->maxError);
  QStringList lines{isFiniteError ? "RMS " + toQString(formatApproximate(point.errors->rmsError)) : "overflows",
                    isFiniteError ? "max " + toQString(formatApproximate(point.errors->maxError)) : ""};
  if (const BenchmarkPoint* native = findIdenticalNativePoint(points, point))
    lines = {"not emulated:", "same as " + toQString(native->value)};
  if (point.isTimed())
    lines << toQString(
        fmt::format("{}\n{} TFLOP/s", formatTime(point.gpu.cold.median),
                    formatRate(computeGigaRate(point.operationCount.flops, point.gpu.cold.median) / 1000)));
  return lines;
}

}  // namespace

ErrorMaps::ErrorMaps() {
  setAccessibleName("Error maps");
  setMinimumHeight(10 * fontMetrics().height());
}

void ErrorMaps::showPoints(std::vector<BenchmarkPoint> points, bool greyedOut) {
  points_ = std::move(points);
  isGreyedOut_ = greyedOut;
  QStringList descriptions;
  for (const BenchmarkPoint& point : points_)
    descriptions << toQString(point.value) + ": " + formatSummary(points_, point).join(", ");
  setAccessibleDescription(descriptions.join('\n'));
  update();
}

QColor ErrorMaps::getColor(double decade) const {
  // From dark to bright, so that it is also readable in greyscale.
  static constexpr std::array<QRgb, 5> stops{0x2c2158, 0x355f96, 0x1f9a8f, 0x7ccb5a, 0xfbe33a};
  const double position = std::clamp((decade - minDecade) / (maxDecade - minDecade), 0.0, 1.0) * 4;
  const int stop = std::min(static_cast<int>(position), 3);
  const QColor color = blendColors(stops.at(stop), stops.at(stop + 1), position - stop);
  const int grey = qGray(color.rgb());
  return isGreyedOut_ ? blendColors(QColor(grey, grey, grey), getTheme().surface, 0.5) : color;
}

void ErrorMaps::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  painter.fillRect(rect(), getTheme().surface);
  const int lineHeight = fontMetrics().height();
  const QRect area = rect().adjusted(12, 6, -5 * lineHeight, 0);
  const int columnWidth = area.width() / std::max<int>(5, std::ssize(points_));
  for (int i = 0; i < std::ssize(points_); ++i)
    paintPoint(painter, i, {area.left() + i * columnWidth, area.top(), columnWidth, area.height()});
  paintScale(painter, {area.right() + lineHeight / 2, area.top() + lineHeight + 4, 4 * lineHeight,
                       area.height() - 5 * lineHeight - 12});
}

void ErrorMaps::paintPoint(QPainter& painter, int index, const QRect& area) const {
  const BenchmarkPoint& point = points_[index];
  const int lineHeight = fontMetrics().height();
  const int side = std::min(area.width() - 14, area.height() - 5 * lineHeight - 12);
  const QRect mapRect(area.center().x() - side / 2, area.top() + lineHeight + 4, side, side);
  painter.setFont(makeBoldFont(font()));
  painter.setPen(isGreyedOut_ ? getTheme().muted : getTheme().text);
  painter.drawText(
      area, Qt::AlignHCenter,
      toQString(point.value) + (point.check == BenchmarkPoint::CheckStatus::mismatch ? "  ✗ mismatch" : ""));
  painter.setFont(font());
  painter.drawText(area.adjusted(2, point.errors ? mapRect.bottom() + 5 - area.top() : 2 * lineHeight, -2, 0),
                   Qt::AlignHCenter | Qt::TextWordWrap, formatSummary(points_, point).join('\n'));
  if (!point.errors) return;
  const ErrorMap& errors = *point.errors;
  QImage image(errors.cols, errors.rows, QImage::Format_RGB32);
  for (int i = 0; i < std::ssize(errors.maxLevels); ++i)
    image.setPixelColor(i % errors.cols, i / errors.cols,
                        getColor(std::log10(ErrorMap::toError(errors.maxLevels[i] + 0.5))));
  painter.drawImage(mapRect, image);
}

void ErrorMaps::paintScale(QPainter& painter, const QRect& area) const {
  constexpr int decadeCount = maxDecade - minDecade;
  for (int y = 0; y < area.height(); ++y)
    painter.fillRect(area.left(), area.top() + y, 10, 1,
                     getColor(maxDecade - decadeCount * static_cast<double>(y) / area.height()));
  painter.setPen(getTheme().muted);
  for (int step = 0; step <= decadeCount; step += 2)
    painter.drawText(area.left() + 15, area.top() + area.height() * step / decadeCount + fontMetrics().ascent() / 2,
                     QString(step == decadeCount ? "≤1e%1" : "1e%1").arg(maxDecade - step));
}

}  // namespace blascope
