#include "engine/core/matrix_io/named_matrix.h"

#include <algorithm>

#include "engine/core/base/error.h"
#include "engine/core/base/text.h"

namespace blascope {

NamedMatrix selectArray(const std::vector<ArrayEntry>& arrays, const std::string& name) {
  if (arrays.empty()) throw InputError("it holds no arrays that can be read: it is empty or corrupt");
  if (name.empty() && arrays.size() == 1) return arrays[0].read();
  if (arrays.size() == 1 && arrays[0].name.empty())
    throw InputError("no array is named {}: its only array has no name", quoteExcerpt(name));
  constexpr std::size_t maxListedNameCount = 20;
  std::vector<std::string> names;
  for (const ArrayEntry& array : arrays) {
    if (!name.empty() && array.name == name) return array.read();
    if (names.size() < maxListedNameCount) names.push_back(quoteExcerpt(array.name));
  }
  if (arrays.size() > maxListedNameCount) names.push_back(fmt::format("{} more", arrays.size() - maxListedNameCount));
  if (name.empty()) throw InputError("it holds several arrays, {}: choose one by name", formatList(names));
  throw InputError("no array is named {}: it holds {}", quoteExcerpt(name), formatList(names));
}

std::string formatArraySummary(const NamedMatrix& array, std::string_view source,
                               const std::vector<std::string>& notes) {
  const Shape& shape = array.matrix.getShape();
  const std::string_view type = getName(array.matrix.view.type);
  std::string text;
  switch (array.rank) {
    case 0: text = fmt::format("one {} number", type); break;
    case 1: text = fmt::format("a vector of {} {} values", formatInteger(shape.rows), type); break;
    case 2: text = fmt::format("a {} {} matrix", formatShape(shape), type); break;
    default: text = fmt::format("a batch of {} {}×{} {} matrices", shape.batch, shape.rows, shape.cols, type);
  }
  return fmt::format("Read {} from {}{}{}.", text, source, notes.empty() ? "" : "; ", joinStrings(notes, "; "));
}

std::string quoteExcerpt(std::string_view text) {
  std::size_t length = std::min<std::size_t>(text.size(), 40);
  while (length > 0 && length < text.size() && (text[length] & 0xc0) == 0x80)
    --length;  // Do not split a UTF-8 character.
  std::string prefix = replaceControlCharacters(text.substr(0, length), "");
  if (std::ranges::any_of(prefix, [](char character) { return (character & 0x80) != 0; })) {
    prefix = fmt::format("{:?}", prefix);  // Escapes invalid UTF-8.
    prefix = prefix.substr(1, prefix.size() - 2);
  }
  return fmt::format("'{}{}'", prefix, length < text.size() ? "…" : "");
}

}  // namespace blascope
