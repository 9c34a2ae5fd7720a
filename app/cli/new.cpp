#include "app/cli/new.h"

#include <algorithm>

#include "app/exit_status.h"
#include "engine/analysis/synthesis/operation.h"
#include "engine/analysis/synthesis/resolve.h"
#include "engine/core/base/text.h"
#include "engine/core/matrix/number.h"
#include "engine/model/case/case_file.h"
#include "engine/model/case/operand_keys.h"

namespace blascope {
namespace {

/// Above this size a ramp fill is no more readable than random data, and its sums overflow narrow types.
constexpr Index maxRampSize = 16;

Operation makeOperation(const NewCommand& command) {
  Operation operation = findOperationByName(command.routine);
  const OperationChoices choices = getOperationChoices(*findFamilyByName(operation.routine));
  const auto makeOptionError = [&](std::string_view option) {
    return InputError("{} has no {}", operation.routine, option);
  };
  if (!command.type.empty()) {
    std::vector<std::string> supportedTypes;
    for (const ElementType type : choices.types) supportedTypes.emplace_back(getName(type));
    if (!std::ranges::contains(supportedTypes, command.type))
      throw InputError("--type is {}, but {} takes {}", command.type, operation.routine,
                       formatList(supportedTypes, "or"));
    operation.type = findElementTypeByName(command.type).value_or(operation.type);
  }
  const auto setScalar = [&](std::size_t index, const char* option, const std::string& text, std::string& scalar) {
    if (text.empty()) return;
    if (choices.scalars.size() <= index) throw makeOptionError(option);
    if (!parseNumber(text)) throw InputError("{} is {}, which is not a number", option, text);
    scalar = text;
  };
  setScalar(0, "--alpha", command.alpha, operation.alpha);
  setScalar(1, "--beta", command.beta, operation.beta);
  for (const auto& [flag, value] : command.flags) {
    if (value.empty()) continue;
    if (!findFamilyByName(operation.routine)->hasParam(findParamByName(flag))) throw makeOptionError("--" + flag);
    const std::vector<std::string_view> allowedValues = getFlagKeywords(findParamByName(flag));
    const auto match = std::ranges::find(allowedValues, toLowercase(value), toLowercase);
    if (match == allowedValues.end())
      throw InputError("--{} is {}, but must be {}", flag, value,
                       formatList({allowedValues.begin(), allowedValues.end()}, "or"));
    operation.flags[findParamByName(flag)] = static_cast<int>(match - allowedValues.begin());
  }
  if (command.tf32 && (!choices.supportsTf32 || getTraits(operation.type).component != ElementType::f32))
    throw makeOptionError("--tf32 in this type");
  operation.tf32 = command.tf32;
  return operation;
}

}  // namespace

int runNew(const NewCommand& command) {
  Case newCase = applyOperation({}, makeOperation(command), command.order == "row" ? Order::row : Order::col);
  for (const auto& [size, value] : command.sizes) {
    if (value.empty()) continue;
    if (std::ranges::none_of(newCase.sizes, [name = size](const auto& entry) { return entry.first == name; }))
      throw InputError("{} has no size {}", command.routine, size);
    newCase.setSize(size, value);
  }
  const SizeValues sizes = evaluateSizes(newCase.sizes);
  const bool isLarge = std::ranges::any_of(sizes, [](const auto& size) { return size.second > maxRampSize; });
  for (Operand& operand : newCase.operands) {
    // FP8 fixes the orders of the factors, so --order applies to the other operands.
    if (operand.order == Order::col && command.order == "row" && operand.shape.back() != "1" && !isFloat8(operand.type))
      throw InputError("no cuBLAS call computes {} on a row-major {}; use --order col", newCase.mean, operand.name);
    if (operand.isInitialized() && (!command.fill.empty() || (isLarge && operand.fill == "ramp")))
      operand.fill = command.fill.empty() ? "random" : command.fill;
  }
  fmt::print("{}", formatCase(resolveCase(newCase)->toExplicitCase()));
  return exitMatch;
}

}  // namespace blascope
