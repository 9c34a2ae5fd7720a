#include "engine/device/simulator/semantics/modifiers.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <string>

namespace blascope::simulator {
namespace {

std::map<std::string, ScalarType, std::less<>> makeScalarTypes() {
  std::map<std::string, ScalarType, std::less<>> types{{"pred", {1}},
                                                       {"f16", {16, false, f16Format}},
                                                       {"f16x2", {16, false, f16Format, true}},
                                                       {"bf16", {16, false, bf16Format}},
                                                       {"bf16x2", {16, false, bf16Format, true}},
                                                       {"tf32", {32, false, tf32Format}},
                                                       {"f32", {32, false, f32Format}},
                                                       {"f64", {64, false, f64Format}}};
  for (const int bitCount : {8, 16, 32, 64})
    for (const char letter : {'b', 'u', 's'}) types[letter + std::to_string(bitCount)] = {bitCount, letter == 's'};
  return types;
}

}  // namespace

Modifiers::Modifiers(std::string_view opcode) : mnemonic_(opcode.substr(0, opcode.find('.'))) {
  for (const auto part : std::views::split(opcode, '.') | std::views::drop(1)) parts_.emplace_back(part);
}

bool Modifiers::take(std::string_view name) { return !takeOneOf({name}).empty(); }

std::string_view Modifiers::takeOneOf(std::initializer_list<std::string_view> names) {
  const auto found = std::ranges::find_first_of(parts_, names);
  if (found == parts_.end()) return {};
  const std::string_view part = *found;
  parts_.erase(found);
  return part;
}

void Modifiers::takeAllWithPrefix(std::string_view prefix) {
  std::erase_if(parts_, [&](std::string_view part) { return part.starts_with(prefix); });
}

ScalarType Modifiers::takeType() {
  static const auto types = makeScalarTypes();
  const auto found = std::ranges::find_if(parts_, [](std::string_view part) { return types.contains(part); });
  requireSupported(found != parts_.end());
  return types.find(takeOneOf({*found}))->second;
}

std::optional<Rounding> Modifiers::takeRounding(std::string_view suffix) {
  for (const auto& [name, rounding] : {std::pair{"rn", Rounding::nearestEven},
                                       {"rz", Rounding::towardZero},
                                       {"rm", Rounding::down},
                                       {"rp", Rounding::up},
                                       {"rna", Rounding::nearestAway}})
    if (take(std::string(name).append(suffix))) return rounding;
  return std::nullopt;
}

}  // namespace blascope::simulator
