#include "ui/widgets/memory/byte_painting.h"

#include <fmt/core.h>

#include <QPainter>
#include <QRegularExpression>

#include "engine/analysis/inspect/scalar_expression.h"
#include "engine/core/base/text.h"
#include "ui/core/element_colors.h"
#include "ui/core/text.h"
#include "ui/widgets/text_width.h"

namespace blascope {
namespace {

using inspect::ElementState;

/// States that the Results tab also shows have the same appearance here.
std::optional<DisplayState> getSharedState(const ResolvedOperand& storage, const inspect::MemoryElement& element) {
  const ElementState state = element.state;
  if (element.invalidReadStatus) return toDisplayState(*element.invalidReadStatus);
  if (state == ElementState::neverCopied || state == ElementState::notCopiedBack) return DisplayState::notCopied;
  if (state == ElementState::uninitialized)
    return storage.isAssigned ? DisplayState::unwritten : DisplayState::uninitialized;
  return {};
}

constexpr double minFontScale = 0.78, textPadding = 3;
/// As a last resort, text in the smaller font is condensed to this fraction of its width.
constexpr double minCondensation = 0.7;

/// Returns false if `text`, of one or two lines, does not fit, even in a smaller font.
bool paintText(QPainter& painter, const QRectF& rect, const QString& text, const QColor& fill) {
  const QSizeF size = QFontMetricsF(painter.font()).size(0, text);
  const double scale =
      std::min((rect.width() - textPadding) / size.width(), text.contains('\n') ? rect.height() / size.height() : 1);
  if (scale < minFontScale) return false;
  const QFont originalFont = painter.font();
  if (scale < 1) {
    QFont reducedFont = originalFont;
    reducedFont.setPointSizeF(originalFont.pointSizeF() * minFontScale);
    painter.setFont(reducedFont);
  }
  painter.setPen(ElementColors::getTextColor(fill.rgb()));
  painter.drawText(rect, Qt::AlignCenter, text);
  if (scale < 1) painter.setFont(originalFont);
  return true;
}

/// Formats `value` with a hyphen for a minus sign, and without redundant zeros: "-.35", "1e-5".
QString formatCompactNumber(Complex value, int digits) {
  static const QRegularExpression redundantCharacters(R"((?<![\d.])0(?=\.)|(?<=e)\+0?|(?<=e-)0)");
  return toQString(inspect::formatShortNumber(value, digits)).replace(u'−', u'-').remove(redundantCharacters);
}

/// Returns the shortest compact form of `value` with at least two digits: "128", not "1.3e2".
QString formatShortestNumber(Complex value) {
  return std::ranges::min({formatCompactNumber(value, 4), formatCompactNumber(value, 3), formatCompactNumber(value, 2)},
                          {}, &QString::size);
}

bool paintCondensedText(QPainter& painter, const QRectF& rect, const QString& text, const QColor& fill) {
  const double width = minFontScale * QFontMetricsF(painter.font()).horizontalAdvance(text);
  const double condensation = (rect.width() - 1) / width;
  if (condensation < minCondensation) return false;
  painter.save();
  painter.translate(rect.center());
  painter.scale(minFontScale * std::min(condensation, 1.0), minFontScale);
  painter.setPen(ElementColors::getTextColor(fill.rgb()));
  painter.drawText(QRectF(), Qt::AlignCenter | Qt::TextDontClip, text);
  painter.restore();
  return true;
}

/// Paints the most precise form of `value` that fits, or an ellipsis.
void paintValue(QPainter& painter, const QRectF& rect, Complex value, const QColor& fill) {
  static const QRegularExpression imaginarySign(R"((?<=[^e])(?=[+-][^+]*i$))");
  for (const int digits : {4, 3, 2})
    if (paintText(painter, rect, toQString(inspect::formatShortNumber(value, digits)), fill)) return;
  for (const QString& text : {formatShortestNumber(value), formatCompactNumber(value, 1)})
    if (paintText(painter, rect, text, fill) ||
        paintText(painter, rect, QString(text).replace(imaginarySign, "\n"), fill) ||
        (value.imag() == 0 && paintCondensedText(painter, rect, text, fill)))
      return;
  paintText(painter, rect, "…", fill);
}

QString formatPointer(const ResolvedCase& resolved, const Pointer& pointer) {
  if (pointer.buffer < 0) return "null";
  const ResolvedOperand& target = resolved.operands[pointer.buffer];
  return toQString(target.name +
                   (pointer.offset == 0 ? "" : fmt::format("{:+}", pointer.offset / getElementSize(target.view.type))));
}

}  // namespace

QColor getIndexColor(const ResolvedOperand& storage, const ElementIndex& index) {
  // Orange and grey are reserved for read, out of bounds and padding. Adjacent hues are colour-blind safe.
  constexpr std::array<QRgb, 5> hues{0x3d8fe0, 0xa3bd38, 0xa578e6, 0x2fb89a, 0xe672bd};
  constexpr Index hueCount = hues.size();
  const Shape& shape = storage.view.shape;
  const bool isVector = shape.rows == 1 || shape.cols == 1;
  const bool isRowMajor = storage.view.isRowMajorLike() != isVector;
  const Index line = isRowMajor ? index.row : index.col, lineCount = isRowMajor ? shape.rows : shape.cols;
  const Index offset = isRowMajor ? index.col : index.row, length = isRowMajor ? shape.cols : shape.rows;
  const bool hasFewLines = lineCount <= 3 * hueCount;
  const Index hue = (hasFewLines ? line + index.batchIndex * (lineCount % hueCount == 0 ? 1 : lineCount)
                                 : line * hueCount / lineCount + index.batchIndex) %
                    hueCount;
  double intensity = length > 1 ? static_cast<double>(offset) / (length - 1) : 0.5;
  if (isVector && !hasFewLines) intensity = static_cast<double>(line * hueCount % lineCount) / lineCount;
  return blendColors(getTheme().surface, hues[hue],
                     getTheme().isDark ? 0.3 + 0.36 * intensity : 0.22 + 0.48 * intensity);
}

QColor getElementColor(const ResolvedOperand& storage, const inspect::MemoryElement& element, bool isHazard) {
  if (const auto state = getSharedState(storage, element)) return getElementColors().getColor(*state);
  if (element.state == ElementState::initialized) return getIndexColor(storage, *element.index);
  if (element.state == ElementState::padding)
    return isHazard ? blendColors(getTheme().surface, getTheme().error, 0.4)
                    : blendColors(getTheme().surface, getTheme().border, 0.55);
  return isHazard ? getTheme().error : getTheme().getTint(ColorRole::error);
}

void paintSwatch(QPainter& painter, const QRectF& rect, const ResolvedOperand& storage,
                 const inspect::MemoryElement& element, bool isHazard) {
  const QColor fill = getElementColor(storage, element, isHazard);
  if (const auto state = getSharedState(storage, element))
    return paintState(painter, rect, *state, element.invalidReadStatus.has_value());
  painter.fillRect(rect, fill);
  if (element.state == ElementState::padding)
    painter.fillRect(rect,
                     QBrush(blendColors(fill, isHazard ? getTheme().error : getTheme().muted, 0.6), Qt::BDiagPattern));
  else if (element.state != ElementState::initialized)
    painter.fillRect(
        rect, QBrush(blendColors(fill, isHazard ? getTheme().surface : getTheme().error, 0.45), Qt::DiagCrossPattern));
}

void paintElement(QPainter& painter, const QRectF& rect, const inspect::MemoryMap& map,
                  const inspect::MemoryElement& element, bool isHazard) {
  const ResolvedOperand& storage = map.getOperand();
  paintSwatch(painter, rect, storage, element, isHazard);
  if (getSharedState(storage, element) || (!element.value && storage.pointers.empty())) return;
  const QColor fill = getElementColor(storage, element, isHazard);
  if (!element.value) {
    if (element.index)
      paintText(painter, rect, formatPointer(map.getReplay().getResolvedCase(), storage.pointers[element.index->row]),
                fill);
    return;
  }
  paintValue(painter, rect, *element.value, fill);
}

ValueWidths computeValueWidths(const QFont& font, Complex value) {
  const double width = minFontScale * sumCharacterWidths(QFontMetricsF(font), formatShortestNumber(value));
  return {width + textPadding + 2, minCondensation * width + 3};
}

QFont makeCellFont(QFont font) {
  font.setPointSizeF(font.pointSizeF() * 0.9);
  return font;
}

QString describeElements(const inspect::MemoryMap& map, Range elements) {
  const ResolvedCase& resolved = map.getReplay().getResolvedCase();
  const inspect::ArrayArgument& argument = map.getArgument();
  const inspect::MemoryMap::Bucket block = map.computeBucket(elements);
  inspect::WorkBudget budget;
  std::string text = inspect::formatMemoryElement(resolved, map.loadValue(block.element, budget));
  if (elements.size() > 1)
    text = fmt::format("Elements {} to {}, among them {}", formatInteger(elements.begin),
                       formatInteger(elements.end - 1), text);
  if (const KernelOperandAccess* access = map.getLaunchAccess()) {
    const bool isRead = access->read.countBytes(block.bytes) > 0,
               isWritten = access->written.countBytes(block.bytes) > 0;
    if (isRead || isWritten)
      text += fmt::format(". The kernel {} it", isRead && isWritten ? "reads and writes" : isRead ? "reads" : "writes");
  }
  if (!block.accessedIndex) return toQString(text + (argument.parameter ? ". The call does not access it." : "."));
  const std::string parameter(getName(argument.parameter->pointer));
  const int rank = argument.parameter->form == ArrayParameter::Form::scalar                              ? 0
                   : argument.getBatchCount() > 1                                                        ? 3
                   : argument.isPointerArray || argument.parameter->form == ArrayParameter::Form::vector ? 1
                                                                                                         : 2;
  return toQString(fmt::format(
      "{}. The call {} it as its {}.", text, argument.writes ? "writes" : "reads",
      formatElement(argument.parameter->transposed ? "op(" + parameter + ")" : parameter, rank, *block.accessedIndex)));
}

}  // namespace blascope
