#include "engine/math/expression/size_expression.h"

#include <charconv>

#include "engine/core/base/text.h"
#include "engine/math/expression/algebra.h"

namespace blascope {

std::optional<Index> parseIntegerLiteral(std::string_view text) {
  text = trimWhitespace(text);
  Index value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

std::string formatSum(const std::string& a, const std::string& b) {
  return formatExpr(makeBinary("+", makeVerbatim(a), makeVerbatim(b), Folding::full));
}

std::string formatProduct(const std::string& a, const std::string& b) {
  return formatExpr(makeBinary("*", makeVerbatim(a), makeVerbatim(b), Folding::full));
}

std::string formatQuotient(const std::string& a, Index divisor) {
  return formatExpr(makeBinary("/", makeVerbatim(a), makeLiteral(divisor), Folding::full));
}

}  // namespace blascope
