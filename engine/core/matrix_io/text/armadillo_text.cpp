#include "engine/core/matrix_io/text/armadillo_text.h"

#include "engine/core/base/text.h"
#include "engine/core/matrix_io/size_limits.h"
#include "engine/core/matrix_io/text/fields.h"
#include "engine/core/matrix_io/text/line_kinds.h"

namespace blascope {

std::optional<ArmadilloText> ArmadilloText::tryParse(TextCursor& cursor) {
  if (!cursor.remaining.starts_with("ARMA_MAT_TXT_") && !cursor.remaining.starts_with("ARMA_CUB_TXT_"))
    return std::nullopt;
  ArmadilloText text{.banner = cursor.takeLine(), .sizes = cursor.takeLine()};
  while (!cursor.remaining.empty() && (isBlankLine(cursor.peekLine().text) || isRowOfValues(cursor.peekLine().text)))
    text.rows.push_back(cursor.takeLine());
  return text;
}

PrintedArray ArmadilloText::read() const {
  const bool isCube = banner.text.starts_with("ARMA_CUB");
  std::vector<Index> extents;
  for (const std::string_view field : parseFields(sizes.text, whitespaceSeparator))
    extents.push_back(parseUnsignedInteger(field).value_or(-1));
  if (extents.size() != (isCube ? 3 : 2) || std::ranges::contains(extents, -1))
    throw InputError("line {}: {} is not the numbers of {}", sizes.number, quoteExcerpt(sizes.text),
                     isCube ? "rows, columns and slices" : "rows and columns");
  if (isCube) extents = {extents[2], extents[0], extents[1]};
  const Shape shape = validateShape(extents, 2 * sizeof(Complex));

  PrintedArray array{.source = "Armadillo's text format"};
  std::vector<Complex> values;
  for (const TextLine& row : rows)
    for (const std::string_view field : parseFields(row.text, whitespaceSeparator)) {
      const auto number = parseEntireNumber(field);
      if (!number) throw makeNotANumberError(fmt::format("line {}", row.number), field);
      array.style.merge(number->style);
      values.push_back(number->value);
    }
  if (std::ssize(values) != shape.getElementCount())
    throw InputError("line {} declares {} values, but {} follow: the file is truncated or ragged", sizes.number,
                     formatShape(shape), formatInteger(std::ssize(values)));
  array.setValues(extents, values);
  return array;
}

}  // namespace blascope
