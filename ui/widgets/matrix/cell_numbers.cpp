#include <QGlyphRun>
#include <QPainter>
#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/core/matrix/number.h"
#include "ui/core/text.h"
#include "ui/widgets/matrix/panel_painting.h"

namespace blascope {
namespace {

/// Formats `value` with as many digits as fit in `maxLength`, and with the shortest exponent.
std::string formatNumberToFit(Complex value, int maxDigits, int maxLength) {
  std::string text;
  for (int digits = std::clamp(maxLength, 1, maxDigits); digits > 0; --digits) {
    text = formatRounded(value, digits);
    if (const std::size_t exponentIndex = text.find('e'); exponentIndex != std::string::npos) {
      if (text[exponentIndex + 2] == '0') text.erase(exponentIndex + 2, 1);
      if (text[exponentIndex + 1] == '+') text.erase(exponentIndex + 1, 1);
    }
    if (std::ssize(text) - std::ranges::count(text, '.') / 2.0 <= maxLength) break;
  }
  return text;
}

/// Batches numbers into one glyph run per colour, which paints many times faster than one text per number.
class NumberPainter {
 public:
  /// If `isNarrow`, a number is omitted unless all its digits fit.
  NumberPainter(const QFont& font, QSizeF cellSize, bool isNarrow)
      : font_(QRawFont::fromFont(font)),
        lineHeight_(QFontMetricsF(font).height()),
        maxLength_((cellSize.width() * 0.9 - 2) / QFontMetricsF(font).horizontalAdvance('0')),
        fitsTwoLines_(cellSize.height() >= 2 * lineHeight_),
        isNarrow_(isNarrow) {}

  /// A complex number that does not fit on one line takes two.
  void addNumber(QPointF centre, Complex value, int maxDigits, const QColor& color) {
    if (isNarrow_) {
      if (const std::string text = formatRounded(value, maxDigits); std::ssize(text) <= maxLength_ + 1)
        addLine(centre, toQString(text), color);
      return;
    }
    if (value.imag() != 0) maxDigits = std::min(maxDigits, 4);
    const bool canSplit = value.imag() != 0 && fitsTwoLines_;
    const std::string fullText = formatNumberToFit(value, maxDigits, canSplit ? 99 : maxLength_);
    if (std::ssize(fullText) <= maxLength_ + (canSplit ? 0 : 1)) return addLine(centre, toQString(fullText), color);
    if (!canSplit) return addLine(centre, maxDigits == 1 ? "≈0" : "…", color);
    const QPointF halfLine(0, lineHeight_ / 2);
    addLine(centre - halfLine, toQString(formatNumberToFit(value.real(), maxDigits, maxLength_)), color);
    addLine(centre + halfLine,
            (value.imag() < 0 ? "-" : "+") +
                toQString(formatNumberToFit(std::abs(value.imag()), maxDigits, maxLength_ - 1)) + "i",
            color);
  }

  void paint(QPainter& painter) const {
    for (const auto& [color, glyphs] : runs_) {
      QGlyphRun run;
      run.setRawFont(font_);
      run.setGlyphIndexes(glyphs.indexes);
      run.setPositions(glyphs.positions);
      painter.setPen(QColor(color));
      painter.drawGlyphRun({}, run);
    }
  }

 private:
  struct Glyphs {
    QList<quint32> indexes;
    QList<QPointF> positions;
  };

  void addLine(QPointF centre, const QString& text, const QColor& color) {
    const QList<quint32> indexes = font_.glyphIndexesForString(text);
    const QList<QPointF> advances = font_.advancesForGlyphIndexes(indexes);
    const double width = std::accumulate(advances.begin(), advances.end(), QPointF()).x();
    QPointF position(std::round(centre.x() - width / 2),
                     std::round(centre.y() + (font_.ascent() - font_.descent()) / 2));
    Glyphs& run = runs_[color.rgb()];
    run.indexes += indexes;
    for (const QPointF& advance : advances) run.positions += std::exchange(position, position + advance);
  }

  QRawFont font_;
  double lineHeight_;
  int maxLength_;  ///< In digits.
  bool fitsTwoLines_, isNarrow_;
  std::map<QRgb, Glyphs> runs_;
};

}  // namespace

void paintNumbers(QPainter& painter, const Viewport& viewport, const MatrixContent& content, const Heatmap& heatmap,
                  int panel) {
  using enum MatrixContent::Layer;
  const Rect visibleRect = viewport.getVisibleRect();
  if (panel >= std::ssize(heatmap.images) || heatmap.region != visibleRect) return;
  const QImage& image = heatmap.images[panel];
  if (image.width() < visibleRect.cols || image.height() < visibleRect.rows) return;
  const auto layer = content.panels[panel].layer;
  const Comparison* comparison = content.panels.size() > 1 ? content.comparison.get() : nullptr;
  const Matrix& reference = comparison ? comparison->reference : content.values;

  painter.save();
  const QSizeF size = viewport.getCellSize();
  const double lineHeight = painter.fontMetrics().height();
  QFont font = painter.font();
  const double fontScale = std::min(size.width() / ((isComplex(content.values.view.type) ? 4.6 : 3.6) * lineHeight),
                                    size.height() / (2.3 * lineHeight));
  font.setPointSizeF(font.pointSizeF() * std::clamp(std::floor(fontScale * 8) / 8, 0.875, 1.75));
  painter.setFont(font);
  NumberPainter numberPainter(font, size, !viewport.areNumbersVisible());

  for (Index row = 0; row < visibleRect.rows; ++row) {
    for (Index col = 0; col < visibleRect.cols; ++col) {
      const ElementIndex element{visibleRect.batchIndex, visibleRect.row + row, visibleRect.col + col};
      const ElementIndex index = content.toComparisonIndex(element);
      ElementStatus status = comparison ? comparison->statuses.at(index) : element_status::match;
      if (!content.stored.contains(element.row, element.col)) status = element_status::unstored;
      Complex value = layer == values ? reference.at(index) : comparison->result.at(index);
      if (layer == result && comparison->hasNoValue(index)) value = std::nan("");
      if (layer == difference) value = isFinite(value) ? std::abs(value - reference.at(index)) : 0;
      if (layer != difference && content.part != ComplexPart::modulus) value = getComplexPart(value, content.part);
      const ErrorField* errors = layer == difference ? content.errors.get() : nullptr;
      if (errors) {
        status = errors->getEncodedComparison().statuses.at(index);
        value = errors->getError(index);
      }

      const QRectF rect = viewport.getRect(element);
      if (const auto state = getDisplayedState(content, layer, status, std::abs(value))) {
        paintState(painter, rect.adjusted(1, 1, 0, 0), *state, true);
        continue;
      }
      const bool isWithinTolerance = layer == difference && !errors && !element_status::isMismatch(status);
      const int digits = isWithinTolerance     ? 1
                         : errors              ? (errors->getMetric() == ErrorMetric::overTolerance ? 2 : 3)
                         : layer == difference ? 4
                                               : 6;
      numberPainter.addNumber(
          rect.center(), value, digits,
          isWithinTolerance ? getTheme().muted : ElementColors::getTextColor(image.pixel(col, row)));
    }
  }
  numberPainter.paint(painter);
  painter.restore();
}

}  // namespace blascope
