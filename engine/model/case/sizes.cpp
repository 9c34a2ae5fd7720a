#include <algorithm>
#include <ranges>

#include "engine/core/base/text.h"
#include "engine/math/expression/c_value.h"
#include "engine/math/expression/size_expression.h"
#include "engine/model/case/resolved_operand.h"

namespace blascope {

Index evaluateInteger(const std::string& text, const SizeValues& sizes, const std::string& subject) {
  if (const auto literal = parseIntegerLiteral(text)) return *literal;
  const Expr expr = parseExpression(text, subject);
  try {
    const CValue value = evaluateC(expr, [&](const std::string& name) {
      if (const auto found = sizes.find(name); found != sizes.end())
        return CValue{.type = ElementType::i64, .integer = found->second};
      const std::vector<std::string> sizeNames(std::from_range, sizes | std::views::keys);
      throw InputError("{} is not in [sizes]{}", name,
                       sizeNames.empty() ? "" : "; the nearest is " + findClosestMatch(name, sizeNames));
    });
    if (value.kind != CValue::Kind::integer) throw InputError("{} is not an integer", text);
    if (value.valueBeforeOverflow) throw InputError("{} overflows", text);
    return value.integer;
  } catch (const InputError& error) {
    throw InputError("{}: {}", subject, error.what());
  }
}

SizeValues evaluateSizes(const Sizes& sizes) {
  SizeValues values;
  const auto isReady = [&](const auto& size) {
    if (parseIntegerLiteral(size.second)) return true;
    const std::vector<std::string> names = collectNames(parseExpression(size.second, "size " + size.first));
    return std::ranges::all_of(names, [&](const std::string& name) { return values.contains(name); });
  };
  for (Sizes pending = sizes; !pending.empty();) {
    const auto ready = std::ranges::find_if(pending, isReady);
    const auto next =
        ready == pending.end() ? pending.begin() : ready;  // If none is ready, evaluating the first reports the error.
    values[next->first] = evaluateInteger(next->second, values, "size " + next->first);
    pending.erase(next);
  }
  return values;
}

}  // namespace blascope
