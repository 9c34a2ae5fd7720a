#include "ui/panes/results/allocation_view.h"

#include <QPainter>

#include "ui/widgets/matrix/panel_painting.h"

namespace blascope {
namespace {

/// Paints `run` in the colour of `state`. A cell that is large enough shows `label`, or else the state's glyph.
void paintInvalidRun(QPainter& painter, const Viewport& viewport, const Rect& run, DisplayState state,
                     const QString& label) {
  if (!viewport.areNumbersVisible()) return paintState(painter, viewport.getRect(run), state);
  for (Index col = run.col; col < run.col + run.cols; ++col) {
    const QRectF rect = viewport.getRect(ElementIndex{0, run.row, col}).adjusted(1, 1, 0, 0);
    paintState(painter, rect, state);
    constexpr int textFlags = Qt::AlignCenter | Qt::TextWordWrap;
    if (!rect.contains(painter.boundingRect(rect, textFlags, label))) continue;
    const QRgb color = getElementColors().getColor(state);
    painter.fillRect(rect, QColor(color));
    painter.setPen(ElementColors::getTextColor(color));
    painter.drawText(rect, textFlags, label);
  }
}

}  // namespace

AllocationView::AllocationView(QWidget* parent) : MatrixView(parent) {
  setOverlay([this](QPainter& painter, const Viewport& viewport, MatrixContent::Layer layer) {
    if (!isInsideOperand_) paintInvalidElements(painter, viewport);
    if (highlightOverlay_) highlightOverlay_(painter, viewport, layer);
  });
}

void AllocationView::showTerm(const CheckResult& outcome, const inspect::EquationTerm& term, double peak) {
  if (term.operand < 0) return clear("A null pointer");
  if (term.view.shape.empty()) return clear("Not read");
  storage_ = outcome.resolved->operands[term.operand];
  const ConstHostBufferPtr bytes =
      term.operand < std::ssize(outcome.initialBuffers) ? outcome.initialBuffers[term.operand] : nullptr;
  if (!bytes && storage_.isInitialized) return clear("Not generated");
  isInsideOperand_ = term.isAsExpected && storage_.allocBytes >= storage_.requiredBytes;
  MatrixContent content = MatrixContent::fromMatrix({}, {bytes, term.view});
  content.peak = peak;
  const Operand& declared = outcome.resolved->source.operands[term.operand];
  const bool isNanFree = isNamedFill(declared.fill) && declared.fill != "with-nan" && declared.elementEdits.empty() &&
                         term.view.type == storage_.view.type;
  content.isNanUninitialized = isNanFree || !storage_.isInitialized || storage_.uploadBytes < storage_.requiredBytes;
  updateMatrix(std::move(content));
  update();
}

void AllocationView::paintInvalidElements(QPainter& painter, const Viewport& viewport) const {
  const View& view = getContent().values.view;
  const inspect::Region stored = inspect::Region::fromView(storage_.view);
  const bool hasPadding =
      storage_.view.countStoredElements() * getElementSize(storage_.view.type) < storage_.allocBytes;
  const auto getByteRange = [&](const ElementIndex& element) {
    if (!view.isStored(element.row, element.col)) return Range{};
    const Index address = view.getAddress(element);
    return Range{address, address + getElementSize(view.type)};
  };
  const auto isOutOfBounds = [&](const ElementIndex& element) {
    return !getByteRange(element).isWithin({0, storage_.allocBytes});
  };
  const auto isPadding = [&](const ElementIndex& element) {
    const Range bytes = getByteRange(element);
    return !bytes.empty() && bytes.isWithin({0, storage_.allocBytes}) && !stored.findElement(bytes);
  };
  QFont font = painter.font();
  font.setPointSizeF(font.pointSizeF() * 0.9);
  painter.setFont(font);
  forEachVisibleRun(viewport, isOutOfBounds, [&](const Rect& run) {
    paintInvalidRun(painter, viewport, run, DisplayState::outOfBoundsRead, "out of bounds");
  });
  if (hasPadding)
    forEachVisibleRun(viewport, isPadding, [&](const Rect& run) {
      paintInvalidRun(painter, viewport, run, DisplayState::uninitialized,
                      storage_.view.isFullyStored() ? "padding" : "not stored");
    });
}

}  // namespace blascope
