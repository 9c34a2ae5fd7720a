#include "engine/model/case/assumptions.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/core/base/text.h"

namespace blascope {
namespace {

constexpr std::array layoutKeys{LayoutKey::order,  LayoutKey::shape,       LayoutKey::ld,    LayoutKey::inc,
                                LayoutKey::offset, LayoutKey::batchStride, LayoutKey::stored};

bool hasEqualValue(const Operand& a, const Operand& b, LayoutKey key) {
  switch (key) {
    case LayoutKey::order: return a.order == b.order;
    case LayoutKey::shape: return a.shape == b.shape;
    case LayoutKey::ld: return a.ld == b.ld && a.strides == b.strides;
    case LayoutKey::inc: return a.inc == b.inc && a.strides == b.strides;
    case LayoutKey::offset: return a.offset == b.offset;
    case LayoutKey::batchStride: return a.batchStride == b.batchStride && a.strides == b.strides;
    case LayoutKey::stored: break;
  }
  return a.stored == b.stored && a.structure == b.structure && a.band == b.band && a.packed == b.packed;
}

}  // namespace

std::string formatAssumption(std::string_view operandName, LayoutKey key) {
  return fmt::format("{}.{}", operandName, layoutKeyNames.at(std::to_underlying(key)));
}

bool isAssumed(const Case& source, std::string_view entry) { return std::ranges::contains(source.assumed, entry); }

bool isAssumed(const Case& source, const Operand& operand, LayoutKey key) {
  return isAssumed(source, formatAssumption(operand.name, key));
}

bool isFormulaOpen(const Case& source) {
  return isAssumed(source, assumedFormula) || isAssumed(source, assumedOtherCalls);
}

std::vector<std::string> listValidAssumptions(const Case& source) {
  std::vector<std::string> entries{std::string(assumedFormula)};
  for (const Operand& operand : source.operands)
    for (const LayoutKey key : layoutKeys) entries.push_back(formatAssumption(operand.name, key));
  entries.emplace_back(assumedOtherCalls);
  entries.emplace_back(assumedHostCode);
  return entries;
}

std::string describeAssumptions(const Case& source) {
  constexpr std::array<std::string_view, 7> nouns{"order",  "shape",        "ld",      "increment",
                                                  "offset", "batch stride", "triangle"};
  // Keys that apply to the same operands share a phrase: "the order and shape of A and B".
  using Names = std::vector<std::string>;
  std::vector<std::pair<Names, Names>> nounsByOperands;
  for (const LayoutKey key : layoutKeys) {
    Names operandNames;
    for (const Operand& operand : source.operands)
      if (isAssumed(source, operand, key)) operandNames.push_back(operand.name);
    if (operandNames.empty()) continue;
    auto group = std::ranges::find(nounsByOperands, operandNames, &std::pair<Names, Names>::first);
    if (group == nounsByOperands.end()) group = nounsByOperands.emplace(group, operandNames, Names());
    group->second.emplace_back(nouns.at(std::to_underlying(key)));
  }
  Names phrases;
  if (isAssumed(source, assumedFormula)) phrases.emplace_back("the formula");
  for (const auto& [operandNames, keyNouns] : nounsByOperands)
    phrases.push_back(fmt::format("the {} of {}", formatList(keyNouns), formatList(operandNames)));
  if (isAssumed(source, assumedOtherCalls)) phrases.emplace_back("what other calls write to the output");
  if (isAssumed(source, assumedHostCode)) phrases.emplace_back("host code that was not followed");
  return joinStrings(phrases, "; ");
}

void removeStatedAssumptions(const Case& original, Case& edited) {
  if (edited.code.empty() && !original.code.empty()) edited.assumed.clear(), edited.hostFaults.clear();
  if (edited.assumed.empty() || edited.assumed != original.assumed) return;
  if (edited.mean != original.mean) std::erase(edited.assumed, assumedFormula);
  for (const Operand& operand : original.operands)
    for (const LayoutKey key : layoutKeys)
      if (const Operand* current = edited.findOperand(operand.name);
          current == nullptr || !hasEqualValue(operand, *current, key))
        std::erase(edited.assumed, formatAssumption(operand.name, key));
}

}  // namespace blascope
