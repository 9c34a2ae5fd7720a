#include "engine/core/matrix_io/text/libtorch_lines.h"

#include <algorithm>

#include "engine/core/base/text.h"
#include "engine/core/matrix_io/text/fields.h"
#include "engine/core/matrix_io/text/printed_number.h"

namespace blascope {
namespace {

constexpr std::string_view decimalDigits = "0123456789";

/// The offset of the scale factor that ends `line`, or npos. It is a power of ten in "%g" format.
std::size_t findScaleFactor(std::string_view line) {
  if (!line.ends_with(" *")) return std::string_view::npos;
  line.remove_suffix(2);
  for (const std::string_view factor : {"0.1", "0.01", "0.001", "0.0001", "100000"})
    if (line.ends_with(factor)) return line.size() - factor.size();
  const std::string_view mantissa = stripTrailing(line, decimalDigits);
  return mantissa.ends_with("1e-") || mantissa.ends_with("1e+") ? mantissa.size() - 3 : std::string_view::npos;
}

/// The length of the "Columns 1 to 8" that starts `text`, or 0.
std::size_t measureColumnsMarker(std::string_view text) {
  if (!text.starts_with("Columns ")) return 0;
  const std::string_view rest = stripLeading(text.substr(8), decimalDigits);
  if (!rest.starts_with(" to ")) return 0;
  return std::min(text.size() - stripLeading(rest.substr(4), decimalDigits).size(), findScaleFactor(text));
}

}  // namespace

std::optional<LibtorchFooter> parseLibtorchFooter(std::string_view line) {
  const std::string_view text = stripLeading(line, " ");
  if (!text.starts_with("[ ")) return std::nullopt;
  const std::size_t open = text.find('{'), close = text.find('}', open), end = text.find(" ]", close);
  if (end == std::string_view::npos) return std::nullopt;
  const std::string_view type = stripTrailing(text.substr(2, open - 2), "]");
  if (!(type.ends_with("Type") || type.ends_with("Tensor")) || type.contains(' ')) return std::nullopt;
  LibtorchFooter footer{.isComplex = type.contains("Complex"), .length = line.size() - text.size() + end + 2};
  for (const std::string_view field : parseFields(text.substr(open + 1, close - open - 1), ',')) {
    const auto extent = parseUnsignedInteger(field);
    if (!extent) return std::nullopt;
    footer.extents.push_back(*extent);
  }
  return footer;
}

bool precedesLibtorchFooter(TextCursor cursor) {
  while (parseLeadingNumber(trimWhitespace(cursor.peekLine().text))) cursor.takeLine();
  return parseLibtorchFooter(cursor.peekLine().text).has_value();
}

std::size_t findMissingLineBreak(std::string_view line) {
  line = stripTrailing(line, " ");
  const std::size_t indent = line.size() - stripLeading(line, " ").size();
  std::size_t start = line.find("Columns ");
  if (const std::size_t length = start == std::string_view::npos ? 0 : measureColumnsMarker(line.substr(start))) {
    if (start == indent) start += length;
    if (line.substr(start) == ":") return 0;
  } else if (line.ends_with(",.,.) =")) {
    start = line.rfind('(');
  } else {
    start = findScaleFactor(line);
    if (start > 0 && start < line.size() && (isDigit(line[start - 1]) || line[start - 1] == '.')) return 0;
  }
  return start > indent && start < line.size() ? start : 0;
}

}  // namespace blascope
