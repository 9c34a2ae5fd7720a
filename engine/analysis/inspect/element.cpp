#include "engine/analysis/inspect/element.h"

#include <fmt/core.h>

#include <array>

#include "engine/analysis/inspect/region.h"
#include "engine/core/base/text.h"
#include "engine/core/matrix/number.h"

namespace blascope::inspect {

std::string_view getMissingValueCause(const MemoryElement& element) {
  constexpr std::array<std::string_view, 7> names{
      "", "padding", "not copied", "uninitialized", "not copied back", "out of bounds", "out of bounds"};
  return element.invalidReadStatus ? element_status::getInvalidReadName(*element.invalidReadStatus)
                                   : names[static_cast<int>(element.state)];
}

std::string formatElementLocation(const ResolvedCase& resolved, const MemoryElement& element) {
  if (element.operand < 0) return "‹no operand›";
  const ResolvedOperand& storage = resolved.operands[element.operand];
  if (element.index) return formatElement(storage.name, storage.rank, *element.index);
  const Index index = floorDiv(element.address.value_or(0), getElementSize(storage.view.type));
  return fmt::format("({} {} {})", storage.name, index < 0 ? "−" : "+", formatInteger(std::abs(index)));
}

std::string formatMemoryElement(const ResolvedCase& resolved, const MemoryElement& element) {
  if (element.operand < 0) return "An address that belongs to no operand";
  const ResolvedOperand& storage = resolved.operands[element.operand];
  std::string text = formatElementLocation(resolved, element);
  if (element.type != storage.view.type) text += fmt::format(" read as {}", getName(element.type));
  if (!storage.pointers.empty() && element.index)
    text += " points at " + resolved.source.operands[element.operand].pointers[element.index->row];
  else if (element.value)
    text += " = " + formatNumber(*element.value, element.type);
  if (const auto cause = getMissingValueCause(element); !cause.empty()) text += fmt::format(": {}", cause);
  if (!element.address) return text + ", which is not stored";
  return fmt::format("{}, at element {} (byte {})", text,
                     formatInteger(floorDiv(*element.address, getElementSize(storage.view.type))),
                     formatInteger(*element.address));
}

}  // namespace blascope::inspect
