#pragma once

#include <QColor>
#include <QFont>
#include <QRectF>

#include "engine/analysis/inspect/memory_map.h"

class QPainter;

// The appearance of a memory element. It is the same in every view, so that an element can be traced across them.
namespace blascope {

using MapPtr = std::shared_ptr<const inspect::MemoryMap>;

/// What to highlight in a view of one operand's memory.
struct ByteHighlights {
  std::vector<inspect::Region> expected, read;
  Range target;   ///< The bytes of the output element that those regions contribute to.
  Range finding;  ///< The bytes of the selected finding.
  Range hovered;  ///< The hovered bytes, in any view of the same operand.
};

/// One hue for each row or column of the storage, with increasing intensity along it.
QColor getIndexColor(const ResolvedOperand& storage, const ElementIndex& index);
/// The colour when zoomed out. `isHazard` is true if the call's access to `element` is invalid.
QColor getElementColor(const ResolvedOperand& storage, const inspect::MemoryElement& element, bool isHazard);
/// Paints the colour of `element`, and the pattern or glyph of its state.
void paintSwatch(QPainter& painter, const QRectF& rect, const ResolvedOperand& storage,
                 const inspect::MemoryElement& element, bool isHazard);
/// Paints the swatch, with the element's value or pointer target if that fits.
void paintElement(QPainter& painter, const QRectF& rect, const inspect::MemoryMap& map,
                  const inspect::MemoryElement& element, bool isHazard);
/// The cell widths at which paintElement() shows two digits of a value: comfortably, and at all.
struct ValueWidths {
  double preferred = 0, minimum = 0;
};
ValueWidths computeValueWidths(const QFont& font, Complex value);

QFont makeCellFont(QFont font);
/// Describes `elements` in one sentence: what they are, and how the call interprets them.
QString describeElements(const inspect::MemoryMap& map, Range elements);

}  // namespace blascope
