#include "engine/core/matrix_io/text/table_layout.h"

#include <algorithm>
#include <array>
#include <functional>

#include "engine/core/base/text.h"
#include "engine/core/matrix_io/text/fields.h"
#include "engine/core/matrix_io/text/printed_number.h"

namespace blascope {
namespace {

bool isIndexTitle(std::string_view title) {
  constexpr std::array names{"#", "i", "id", "idx", "index", "no", "no.", "nr", "row", "unnamed: 0"};
  return std::ranges::contains(names, toLowercase(title));
}

bool isRowLabel(std::string_view field) {
  if (field.empty() || parseLeadingNumber(field) || isMissingValueMarker(field) || startsWithEllipsis(field))
    return false;
  // "$5" or "€5" is a malformed value, not a label.
  return isLetter(field[0]) || (field[0] & 0x80 && std::ranges::none_of(field, isDigit));
}

bool isSequenceFrom(Index start, std::span<const std::string_view> fields) {
  return std::ranges::all_of(fields, [&](auto field) { return parseUnsignedInteger(field) == start++; });
}

class LayoutFinder {
 public:
  LayoutFinder(std::span<const TextLine> heading, std::span<const TextLine> rows) {
    layout_.separator = detectSeparator(rows[0].text);
    // The first row may lack the separator: it can be short, or start with an empty field.
    if (layout_.separator == whitespaceSeparator && rows.size() > 1 && parseFields(rows[0].text, ' ').size() == 1)
      layout_.separator = detectSeparator(rows[1].text);
    // All fields of the first row except the first may also be empty.
    if (const char lastCharacter = rows[0].text.empty() ? ' ' : rows[0].text.back();
        layout_.separator == whitespaceSeparator && parseFields(rows[0].text, ' ').size() == 1 &&
        (isOneOf(lastCharacter, ",;") ||
         (lastCharacter == '\t' && !heading.empty() && trimWhitespace(heading.back().text).contains('\t'))))
      layout_.separator = lastCharacter;
    layout_.rows = rows;
    for (const TextLine& line : heading.last(std::min<std::size_t>(heading.size(), 3)))
      if (layout_.separator == whitespaceSeparator ? !trimWhitespace(line.text).starts_with('#')
                                                   : line.text.contains(layout_.separator))
        addHeader(line);
  }

  TableLayout findLayout() {
    consumeNumberedHeader();
    layout_.fieldCount = endColumn_ = splitLine(layout_.rows[0]).size();
    requireNoEmptyLastColumn();
    requireNoCoordinates();
    while (firstColumn_ + 1 < endColumn_ && allInColumn(firstColumn_, isEmpty) && !isTitled(firstColumn_))
      ++firstColumn_;
    if (isOneOf(layout_.separator, ",;")) {
      if (firstColumn_ > 0) layout_.notes.emplace_back("skipped the empty first column");
      if (everyLineEndsWithSeparator()) layout_.notes.emplace_back("skipped the empty last column");
    }
    const std::size_t start = firstColumn_;
    while (firstColumn_ + 1 < endColumn_ && allInColumn(firstColumn_, isRowLabel))
      noteSkippedColumn(firstColumn_++, "the labels");
    if (firstColumn_ == start && firstColumn_ + 1 < endColumn_ && isIndexColumn())
      noteSkippedColumn(firstColumn_++, "the index");
    while (firstColumn_ + 1 < endColumn_ && !headers_.empty() && isTitled(endColumn_ - 1) &&
           allInColumn(endColumn_ - 1, isRowLabel))
      noteSkippedColumn(--endColumn_, "the text");
    for (std::size_t column = firstColumn_; column < endColumn_; ++column) {
      // Programs align values with repeated tabs.
      const bool isPadding = layout_.separator == '\t' && !isTitled(column) && allInColumn(column, isEmpty);
      if (!isPadding) layout_.columns.push_back(column);
    }
    if (layout_.columns.size() < endColumn_ - firstColumn_) layout_.notes.emplace_back("read repeated tabs as one");
    if (start == firstColumn_) checkAmbiguousNumbering();
    return std::move(layout_);
  }

 private:
  static bool isEmpty(std::string_view field) { return field.empty(); }

  Fields splitLine(const TextLine& line) const { return parseFields(line.text, layout_.separator); }

  bool everyLineEndsWithSeparator() const {
    return std::ranges::all_of(layout_.rows, [&](const TextLine& row) {
      return stripTrailing(row.text, " \t\"").ends_with(layout_.separator);
    });
  }

  void addHeader(const TextLine& line) {
    lastHeader_ = trimWhitespace(line.text);
    headers_.push_back(splitLine(line));
    isHeaderAligned_ = line.text.starts_with(' ') && line.text.size() == layout_.rows.back().text.size();
  }

  template <class Predicate>
  bool allRowsMatch(std::size_t firstRow, Predicate predicate) const {
    Fields fields;
    return std::all_of(layout_.rows.begin() + firstRow, layout_.rows.end(), [&](const TextLine& row) {
      splitFields(row.text, layout_.separator, fields);
      return predicate(fields);
    });
  }

  template <class Predicate>
  bool allInColumn(std::size_t column, Predicate predicate) const {
    return allRowsMatch(0, [&](const Fields& fields) { return column < fields.size() && predicate(fields[column]); });
  }

  bool isColumnSequenceFrom(Index start) const {
    return allInColumn(firstColumn_, [&](std::string_view field) { return parseUnsignedInteger(field) == start++; });
  }

  template <class Predicate>
  bool anyTitleMatches(std::size_t column, Predicate predicate) const {
    return std::ranges::any_of(headers_, [&](const Fields& header) {
      return header.size() == layout_.fieldCount && predicate(header[column]);
    });
  }
  bool isTitled(std::size_t column) const { return anyTitleMatches(column, std::not_fn(isEmpty)); }

  void noteSkippedColumn(std::size_t column, std::string_view description) {
    layout_.notes.push_back(fmt::format("skipped {} in column {}", description, column + 1));
  }

  /// pandas labels its columns ",0,1,2", and prints them as "  0  1  2" above rows that start with an index.
  void consumeNumberedHeader() {
    if (layout_.rows.size() < 2) return;
    const Fields firstFields = splitLine(layout_.rows[0]);
    const Fields secondFields = splitLine(layout_.rows[1]);
    if (firstFields.empty() || secondFields.empty() || secondFields[0].empty()) return;
    const bool hasCorner =
        firstFields.size() == secondFields.size() && (firstFields[0].empty() || isIndexTitle(firstFields[0]));
    const auto numbers = std::span(firstFields).subspan(hasCorner ? 1 : 0);
    const bool precedesLabels =
        hasCorner && firstFields[0].empty() && isRowLabel(secondFields[0]);  // For example, a header of years.
    if (numbers.empty() || !(precedesLabels || isSequenceFrom(0, numbers) || (hasCorner && isSequenceFrom(1, numbers))))
      return;
    const bool isIndented = firstFields.size() + 1 == secondFields.size() && layout_.rows[0].text.starts_with(' ');
    if (hasCorner ? !parseUnsignedInteger(secondFields[0]) && !isRowLabel(secondFields[0])
                  : !isIndented || secondFields[0] != "0")
      return;
    layout_.notes.push_back(fmt::format("skipped the column numbers on line {}", layout_.rows[0].number));
    layout_.rows = layout_.rows.subspan(1);
    headers_ = {firstFields};
    isHeaderAligned_ = true;
  }

  void requireNoEmptyLastColumn() const {
    if (headers_.empty() || layout_.separator == whitespaceSeparator) return;
    const Fields& header = headers_.back();
    if (header.size() > endColumn_ && layout_.rows[0].text.ends_with(layout_.separator) &&
        std::ranges::count(layout_.rows[0].text, layout_.separator) + 1 >= std::ssize(header))
      throw makeNotANumberError(fmt::format("line {}, column {}", layout_.rows[0].number, endColumn_ + 1), "");
  }

  /// A sparse matrix prints as "(1,2) 5", where the pair would be misread as a complex number.
  void requireNoCoordinates() const {
    const Fields firstFields = splitLine(layout_.rows[0]);
    if (firstFields.size() > 1 && firstFields[0].starts_with('(') && firstFields[0].contains(',') &&
        !firstFields.back().starts_with('('))
      throw InputError("line {}: a list of elements by their coordinates is not read: print the full matrix",
                       layout_.rows[0].number);
  }

  bool isIndexColumn() const {
    const bool isNumbered = isColumnSequenceFrom(0) || isColumnSequenceFrom(1);
    if (anyTitleMatches(firstColumn_, isIndexTitle) && isNumbered) return true;
    // With spaces between values, "Row major matrix" has as many words as a heading.
    const auto isUnambiguousIndexTitle = [&](std::string_view title) {
      return layout_.separator == whitespaceSeparator
                 ? std::ranges::contains(std::array{"id", "idx", "index"}, toLowercase(title))
                 : isIndexTitle(title);
    };
    if (anyTitleMatches(firstColumn_, isUnambiguousIndexTitle) ||
        (anyTitleMatches(firstColumn_, isEmpty) && !isTitled(firstColumn_))) {
      if (allInColumn(firstColumn_, [](std::string_view field) { return parseUnsignedInteger(field).has_value(); }))
        return true;
      if (isTitled(firstColumn_)) return false;
      throw InputError(
          "line {}: column {} is ambiguous: it has no heading, like an index, but does not count "
          "rows; remove it or give it a heading",
          layout_.rows[0].number, firstColumn_ + 1);
    }
    // R and pandas omit the index's heading. A title such as "Matrix A" must not be misread as such a header.
    if (headers_.empty() || headers_.back().size() + 1 != layout_.fieldCount) return false;
    const std::string_view firstRow = layout_.rows[0].text;
    if (lastHeader_.starts_with('"') && firstRow.starts_with('"') && !firstRow.ends_with('"')) return true;
    if (!isNumbered) return false;
    if (layout_.separator != whitespaceSeparator || isHeaderAligned_ || lastHeader_.starts_with("V1 ") ||
        lastHeader_ == "V1")
      return true;
    if (isColumnSequenceFrom(1) && layout_.rows.size() > 1 && layout_.fieldCount > 2 && !firstRow.starts_with(' ') &&
        !isOneOf(lastHeader_.back(), ":=") && !toLowercase(lastHeader_).contains("matrix"))
      throw InputError(
          "line {}: the first column is ambiguous: 1, 2… may be values, or row numbers under the header {}; "
          "remove the column, or end the title with a colon",
          layout_.rows[0].number, quoteExcerpt(lastHeader_));
    return false;
  }

  bool hasOnlyDecimalValues(std::size_t fromRow, std::size_t fromColumn) const {
    return allRowsMatch(fromRow, [&](const Fields& fields) {
      return fields.size() > fromColumn && std::all_of(fields.begin() + fromColumn, fields.end(), [](auto field) {
               return field.find_first_of(".,eE") != std::string_view::npos;
             });
    });
  }

  /// A sequence of integers from 0, among values that all have a decimal point, is probably an index.
  void checkAmbiguousNumbering() {
    const auto reportNumbering = [&](bool isAmbiguous, std::string_view axis, std::string_view otherAxis) {
      if (isAmbiguous)
        throw InputError(
            "line {}: the first {} is ambiguous: 0, 1, 2… may be values or may number the {}s; "
            "remove it, or write 0.0 for 0",
            layout_.rows[0].number, axis, otherAxis);
      layout_.notes.push_back(fmt::format("read the 0, 1, … of the first {} as values", axis));
    };
    if (layout_.rows.size() < 2) return;
    // pandas labels an unnamed series 0.
    if (endColumn_ == 1 && headers_.empty() && !layout_.rows[0].text.starts_with(' ') &&
        splitLine(layout_.rows[0])[0] == "0" && hasOnlyDecimalValues(1, 0))
      throw InputError("line {}: the 0 is ambiguous: it may be a value or a heading; remove it, or write 0.0",
                       layout_.rows[0].number);
    if (endColumn_ < 2) return;
    if (isSequenceFrom(0, splitLine(layout_.rows[0])))
      reportNumbering(!isTitled(0) && hasOnlyDecimalValues(1, 0), "row", "column");
    if (isColumnSequenceFrom(0)) reportNumbering(hasOnlyDecimalValues(0, firstColumn_ + 1), "column", "row");
  }

  TableLayout layout_;
  std::vector<Fields> headers_;
  std::string_view lastHeader_;
  bool isHeaderAligned_ = false;                 ///< The last header is aligned with the last columns.
  std::size_t firstColumn_ = 0, endColumn_ = 0;  ///< The range of fields that hold values.
};

}  // namespace

TableLayout detectTableLayout(std::span<const TextLine> heading, std::span<const TextLine> rows) {
  return LayoutFinder(heading, rows).findLayout();
}

}  // namespace blascope
