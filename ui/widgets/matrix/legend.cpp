#include <QPainter>
#include <array>

#include "engine/core/matrix/number.h"
#include "ui/core/text.h"
#include "ui/widgets/matrix/error_display.h"
#include "ui/widgets/matrix/panel_painting.h"

namespace blascope {
namespace {

/// A swatch between two texts.
struct LegendItem {
  QString prefix, suffix;
  int swatchWidth;
  std::function<void(QPainter&, const QRect&)> paintSwatch;
};

constexpr int itemGap = 22, swatchGap = 5, scaleWidth = 64, stateWidth = 15;

LegendItem makeScaleItem(QString prefix, QString suffix, std::function<QRgb(double)> getColor) {
  return {std::move(prefix), std::move(suffix), scaleWidth,
          [getColor = std::move(getColor)](QPainter& painter, const QRect& rect) {
            for (int x = 0; x < rect.width(); ++x)
              painter.fillRect(rect.x() + x, rect.y(), 1, rect.height(), getColor(x / (rect.width() - 1.0)));
          }};
}

std::vector<LegendItem> makeLegendItems(const MatrixContent& content, const Heatmap& heatmap,
                                        const ElementColors& colors) {
  std::vector<LegendItem> items;
  const auto formatValue = [](double value) {
    return toQString(formatRounded(value, value >= 100 && value < 1e6 ? 6 : 3));
  };
  const double limit = getValueLimit(content, heatmap), peak = limit >= 100 ? std::round(limit) : limit;
  const bool isSigned = heatmap.hasNegative || content.part == ComplexPart::phase;
  if (peak > 0) {
    constexpr std::array partLabels{"|value|  ", "real part  ", "imaginary part  ", "phase (rad)  "};
    const QString label = content.hasComplexValues() ? partLabels[static_cast<int>(content.part)] : "value  ";
    items.push_back(makeScaleItem(
        label + (isSigned ? "-" + formatValue(peak) : "0"), formatValue(peak),
        [&, isSigned](double fraction) { return colors.getValueColor(isSigned ? 2 * fraction - 1 : fraction); }));
  }
  if (content.errors) {
    const ErrorScale& scale = content.errorScale;
    const ErrorMetric metric = content.errors->getMetric();
    const QString name = toQString(formatErrorName(metric, content.errors->getPart()));
    items.push_back(makeScaleItem(
        name + (scale.isLogarithmic ? ", log  " : "  ") + formatError(scale.low), formatError(scale.high),
        [&, metric](double fraction) { return getErrorColor(colors, metric, scale, scale.toError(fraction)); }));
  } else if (content.panels.back().layer == MatrixContent::Layer::difference) {
    items.push_back({"", content.sampledRegion ? "sample within tolerance" : "match, within tolerance", stateWidth,
                     [&](QPainter& painter, const QRect& rect) { painter.fillRect(rect, colors.getMatchColor()); }});
  }
  if (heatmap.maxDifference > 0) {
    items.push_back(makeScaleItem("mismatch, absolute error  0", toQString(formatRounded(heatmap.maxDifference, 3)),
                                  [&](double fraction) { return colors.getDifferenceColor(fraction); }));
  }
  for (const DisplayState state : displayStates) {
    if (!heatmap.states[static_cast<int>(state)]) continue;
    items.push_back({"", getStateName(state), stateWidth,
                     [state](QPainter& painter, const QRect& rect) { paintState(painter, rect, state); }});
  }
  return items;
}

}  // namespace

void paintLegend(QPainter& painter, const QRect& rect, const MatrixContent& content, const Heatmap& heatmap) {
  const ElementColors& colors = getElementColors();
  const std::vector<LegendItem> items = makeLegendItems(content, heatmap, colors);
  const QFontMetrics metrics = painter.fontMetrics();
  const auto getItemWidth = [&](const LegendItem& item) {
    return metrics.horizontalAdvance(item.prefix + item.suffix) + item.swatchWidth + 2 * swatchGap + itemGap;
  };

  int y = rect.y();
  for (auto item = items.begin(); item != items.end(); y += metrics.height() + 3) {
    int lineWidth = getItemWidth(*item) - itemGap;
    auto end = item + 1;
    while (end != items.end() && lineWidth + getItemWidth(*end) <= rect.width()) lineWidth += getItemWidth(*end++);
    for (int x = rect.center().x() - lineWidth / 2; item != end; x += getItemWidth(*item++)) {
      const QRect swatch(x + metrics.horizontalAdvance(item->prefix) + swatchGap, y + 1, item->swatchWidth,
                         metrics.height() - 1);
      item->paintSwatch(painter, swatch);
      painter.setPen(getTheme().border);
      painter.setBrush(Qt::NoBrush);
      painter.drawRect(swatch.adjusted(-1, -1, 0, 0));
      painter.setPen(getTheme().muted);
      painter.drawText(x, y + metrics.ascent(), item->prefix);
      painter.drawText(swatch.right() + swatchGap + 2, y + metrics.ascent(), item->suffix);
    }
  }
}

}  // namespace blascope
