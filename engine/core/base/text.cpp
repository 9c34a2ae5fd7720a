#include "engine/core/base/text.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace blascope {
namespace {

std::size_t computeEditDistance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char character : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t substitutionCost = diagonal + (character == to[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({substitutionCost, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string_view getVersion() { return BLASCOPE_VERSION; }

std::string formatInteger(Index count) {
  std::string text = std::to_string(count);
  for (Index position = std::ssize(text) - 3; position > (count < 0 ? 1 : 0); position -= 3) text.insert(position, ",");
  return text;
}

std::string formatCount(Index count, std::string_view noun) {
  return fmt::format("{} {}{}", formatInteger(count), noun, count == 1 ? "" : "s");
}

std::string formatByteSize(double bytes) {
  if (bytes < 1 << 20) return formatCount(static_cast<Index>(bytes), "byte");
  constexpr std::array units{"MiB", "GiB", "TiB", "PiB", "EiB"};
  std::size_t unit = 0;
  for (bytes /= 1 << 20; bytes >= 1024 && unit + 1 < units.size(); ++unit) bytes /= 1024;
  return fmt::format("{:.1f} {}", bytes, units[unit]);
}

std::string formatApproximate(double value) {
  const double magnitude = std::abs(value);
  if (magnitude == 0 || !std::isfinite(value) || (magnitude >= 0.01 && magnitude < 99.5))
    return fmt::format("{:.2g}", value);
  if (magnitude >= 99.5 && magnitude < 1e6) return formatInteger(std::llround(value));
  const std::string text = fmt::format("{:.1e}", value);
  const std::size_t exponentIndex = text.find('e');
  return fmt::format("{}e{}", text.substr(0, text[exponentIndex - 1] == '0' ? exponentIndex - 2 : exponentIndex),
                     std::stoi(text.substr(exponentIndex + 1)));
}

std::string joinStrings(const std::vector<std::string>& parts, std::string_view separator) {
  return fmt::to_string(fmt::join(parts, separator));
}

std::string replaceControlCharacters(std::string_view text, std::string_view allowed) {
  std::string sanitized(text);
  std::ranges::replace_if(
      sanitized, [&](char c) { return ((c >= 0 && c < ' ') || c == 0x7f) && !allowed.contains(c); }, ' ');
  return sanitized;
}

std::string formatList(const std::vector<std::string>& parts, std::string_view conjunction) {
  if (parts.size() < 2) return joinStrings(parts, "");
  return fmt::format("{} {} {}", joinStrings({parts.begin(), parts.end() - 1}, ", "), conjunction, parts.back());
}

std::string_view trimWhitespace(std::string_view text) {
  constexpr std::string_view whitespace = " \t\r\n";
  const std::size_t first = text.find_first_not_of(whitespace);
  return first == std::string_view::npos ? "" : text.substr(first, text.find_last_not_of(whitespace) - first + 1);
}

std::string toLowercase(std::string_view text) {
  std::string lower(text);
  for (char& character : lower)
    if (character >= 'A' && character <= 'Z') character += 'a' - 'A';
  return lower;
}

std::string findClosestMatch(std::string_view word, const std::vector<std::string>& candidates) {
  const std::string query = toLowercase(word.substr(0, 100));
  const auto computeDistance = [&](const std::string& name) { return computeEditDistance(query, toLowercase(name)); };
  return candidates.empty() ? "" : *std::ranges::min_element(candidates, {}, computeDistance);
}

}  // namespace blascope
