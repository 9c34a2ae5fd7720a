#include "engine/core/matrix_io/text/element_list.h"

#include <algorithm>

#include "engine/core/base/text.h"
#include "engine/core/matrix_io/text/table.h"

namespace blascope {

bool ElementList::addLine(const TextLine& line) {
  const auto row = LabelledRow::parse(line.text);
  const std::size_t bracketPosition = row && row->isNumeric ? row->label.find_first_of("[(") : std::string_view::npos;
  if (bracketPosition == std::string_view::npos) return false;
  const std::string_view matrixName = trimWhitespace(row->label.substr(0, bracketPosition));
  const std::string_view indices = stripCharacters(row->label.substr(bracketPosition), "[]() ");
  const std::size_t separatorPosition = std::min(indices.find_first_of("], "), indices.size());
  const auto i = parseUnsignedInteger(indices.substr(0, separatorPosition)),
             j = parseUnsignedInteger(stripLeading(indices.substr(separatorPosition), "[], "));
  if (!i || !j || (!indices_.empty() && (matrixName != name_ || indices_[0] == std::pair(*i, *j)))) return false;
  name_ = matrixName;
  indices_.emplace_back(*i, *j);
  values_.push_back({row->values, line.number});
  return true;
}

std::optional<ElementList> ElementList::tryParse(TextCursor& cursor) {
  ElementList list;
  TextCursor end = cursor;
  for (TextCursor next = cursor; !next.remaining.empty();) {
    const TextLine line = next.takeLine();
    if (!list.indices_.empty() && isBlankLine(line.text)) continue;
    if (!list.addLine(line)) break;
    end = next;
  }
  if (list.indices_.size() < 2) return std::nullopt;
  cursor = end;
  return list;
}

PrintedArray ElementList::read() const {
  std::vector sortedIndices = indices_;
  std::ranges::sort(sortedIndices);
  const Index count = std::ssize(sortedIndices), base = sortedIndices[0].first;
  const Index cols = std::ranges::count(sortedIndices, base, &std::pair<Index, Index>::first);
  for (Index i = 0; i < roundUp(count, cols); ++i)
    if (base > 1 || i == count || sortedIndices[i] != std::pair(base + i / cols, base + i % cols))
      throw InputError("lines {} to {} do not list each element of {} once", values_[0].number, values_.back().number,
                       quoteExcerpt(name_));
  const PrintedArray column = readTable({}, values_);
  if (column.matrix.getShape() != Shape{.rows = count})
    throw InputError("line {}: each element must have one value", values_[0].number);
  std::vector<Complex> values(count);
  for (Index i = 0; i < count; ++i)
    values[(indices_[i].first - base) * cols + indices_[i].second - base] = column.matrix.at({0, i, 0});
  PrintedArray array{.style = column.style, .source = "a list of elements"};
  array.setValues({count / cols, cols}, values);
  return array;
}

}  // namespace blascope
