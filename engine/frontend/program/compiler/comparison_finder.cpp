#include "engine/frontend/program/compiler/comparison_finder.h"

#include <algorithm>
#include <ranges>
#include <vector>

#include "engine/math/expression/lexer.h"

namespace blascope::program {
namespace {

/// Each "%name" in `text`.
std::vector<std::string_view> listValues(std::string_view text) {
  std::vector<std::string_view> names;
  for (std::size_t start = 0; (start = text.find(" %", start)) != std::string_view::npos;) {
    ++start;
    names.push_back(text.substr(start, text.find_first_of(" ,)", start) - start));
  }
  return names;
}

/// The first of the types that a result may have, if `instruction` names one just before a value.
std::string_view findNumberType(std::string_view instruction) {
  const std::string_view head = instruction.substr(0, instruction.find(" %"));
  const std::string_view type = head.substr(head.rfind(' ') + 1);
  return isAnyOf(type, {"float", "double", "i32"}) ? type : "";
}

}  // namespace

ComparisonFinder::Origin ComparisonFinder::mergeOperands(std::string_view operands) const {
  constexpr std::size_t maxLoadCount = 64;
  Origin merged;
  for (const std::string_view name : listValues(operands))
    if (const auto entry = values_.find(name); entry != values_.end()) {
      merged.loads.insert_range(entry->second.loads);
      merged.isComputed = merged.isComputed || entry->second.isComputed;
    }
  return merged.loads.size() > maxLoadCount ? Origin{{}, true} : merged;
}

/// A value from one element may be a copy of another GPU result.
bool ComparisonFinder::isReferenceOf(std::string_view expected, std::string_view actual) const {
  const auto reference = values_.find(expected), element = values_.find(actual);
  return reference != values_.end() && element != values_.end() && !element->second.isComputed &&
         element->second.loads.size() == 1 && reference->second.loads.size() >= 2 &&
         !reference->second.loads.contains(*element->second.loads.begin());
}

std::optional<ElementComparison> ComparisonFinder::addInstruction(std::string_view line) {
  const std::size_t equals = line.starts_with("  %") ? line.find(" = ") : std::string_view::npos;
  const std::string_view instruction = line.substr(equals == std::string_view::npos ? 2 : equals + 3);
  const std::string_view opcode = instruction.substr(0, instruction.find(' '));
  const std::vector<std::string_view> operands = listValues(instruction);
  if (opcode == "store" && !operands.empty() && variables_.contains(operands.back()))
    variables_[operands.back()] = mergeOperands(instruction);
  if (equals == std::string_view::npos) return std::nullopt;

  const std::string_view result = line.substr(2, equals - 2);
  if (opcode == "alloca") {
    variables_[result];
  } else if (opcode == "load") {
    const bool isNumber =
        isAnyOf(instruction.substr(0, instruction.find(',')), {"load float", "load double", "load i32"});
    if (isNumber && !operands.empty())
      values_[result] = variables_.contains(operands[0]) ? variables_[operands[0]] : Origin{{line.data()}};
  } else if (Origin origin = mergeOperands(instruction); !origin.loads.empty() && opcode != "getelementptr") {
    origin.isComputed = origin.isComputed || !isAnyOf(opcode, {"fpext", "fptrunc"});
    values_[result] = std::move(origin);
  }
  const bool isComparison = isAnyOf(opcode, {"fsub", "fcmp", "sub"}) || instruction.starts_with("icmp eq ") ||
                            instruction.starts_with("icmp ne ");
  if (const std::string_view type = findNumberType(instruction); isComparison && operands.size() == 2 && !type.empty())
    for (const int side : {0, 1})
      if (isReferenceOf(operands[1 - side], operands[side]))
        return ElementComparison{type, operands[side], operands[1 - side]};
  return std::nullopt;
}

}  // namespace blascope::program
