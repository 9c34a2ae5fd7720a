#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "engine/core/base/index.h"

// Builds C integer expressions with constants folded and no redundant parentheses.
namespace blascope {

std::optional<Index> parseIntegerLiteral(std::string_view text);
std::string formatSum(const std::string& a, const std::string& b);
std::string formatProduct(const std::string& a, const std::string& b);
std::string formatQuotient(const std::string& a, Index divisor);

}  // namespace blascope
