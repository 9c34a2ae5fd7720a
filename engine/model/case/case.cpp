#include "engine/model/case/case.h"

#include <algorithm>
#include <bit>

namespace blascope {

bool ElementEdits::operator==(const ElementEdits& other) const {
  const auto getBits = [](const value_type& edit) {
    return std::tuple(edit.first, std::bit_cast<Index>(edit.second.real()), std::bit_cast<Index>(edit.second.imag()));
  };
  return std::ranges::equal(*this, other, {}, getBits, getBits);
}

const Operand* Case::findOperand(std::string_view name) const {
  const auto found = std::ranges::find_if(operands, [&](const Operand& candidate) { return candidate.name == name; });
  return found == operands.end() ? nullptr : &*found;
}

Operand* Case::findOperand(std::string_view name) {
  return const_cast<Operand*>(std::as_const(*this).findOperand(name));
}

void Case::setSize(const std::string& name, std::string value) {
  const auto found = std::ranges::find_if(sizes, [&](const auto& size) { return size.first == name; });
  if (found == sizes.end())
    sizes.emplace_back(name, std::move(value));
  else
    found->second = std::move(value);
}

std::string Case::Lines::formatPrefix(const std::string& key, int lineOffset) const {
  return contains(key) ? "line " + std::to_string(at(key) + lineOffset) + ": " : "";
}

}  // namespace blascope
