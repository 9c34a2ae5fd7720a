#include "engine/model/blas/type_combinations.h"

#include <algorithm>
#include <ranges>

#include "engine/core/base/text.h"

namespace blascope {

std::vector<TypeCombination> parseTypeCombinations(const Family& family) {
  auto typeParams =
      family.params | std::views::filter([](Param param) { return getParamKind(param) == ParamKind::dataType; });
  std::vector<TypeCombination> combinations;
  for (const auto row : std::views::split(family.types, ',')) {
    TypeCombination& combination = combinations.emplace_back();
    for (const auto& [param, name] :
         std::views::zip(typeParams, std::views::split(trimWhitespace(std::string_view(row)), ' ')))
      combination.arguments.emplace_back(param, findElementTypeByName(std::string_view(name)).value());
    combination.dataType = combination.arguments.at(family.hasParam(Param::alphaType) ? 1 : 0).second;
  }
  return combinations;
}

void setTypeArguments(Call& call, const TypeCombination& combination) {
  for (const auto& [param, type] : combination.arguments) call[param].integer = toCudaDataType(type);
}

std::optional<std::pair<Param, ElementType>> findUnsupportedType(const Call& call) {
  const std::vector<TypeCombination>& combinations = call.getFamily().typeCombinations;
  if (combinations.empty()) return std::nullopt;
  const auto differs = [&](const std::pair<Param, ElementType>& argument) {
    return call[argument.first].integer != toCudaDataType(argument.second);
  };
  const TypeCombination& nearest = *std::ranges::min_element(combinations, {}, [&](const TypeCombination& combination) {
    return std::ranges::count_if(combination.arguments, differs);
  });
  const auto argument = std::ranges::find_if(nearest.arguments, differs);
  return argument == nearest.arguments.end() ? std::nullopt : std::optional(*argument);
}

}  // namespace blascope
