#include "engine/core/matrix_io/text/r_printout.h"

#include <algorithm>

#include "engine/core/base/text.h"
#include "engine/core/matrix_io/size_limits.h"
#include "engine/core/matrix_io/text/line_kinds.h"

namespace blascope {
namespace {

constexpr std::size_t defaultConsoleWidth = 80;
constexpr int defaultDigitCount = 7;

/// The number in "[3]", "[3,]" or "[,3]".
std::optional<Index> parseRIndex(std::string_view label, std::string_view prefix, std::string_view suffix) {
  if (!label.starts_with(prefix) || !label.ends_with(suffix)) return std::nullopt;
  label.remove_prefix(prefix.size());
  return parseUnsignedInteger(label.substr(0, label.size() - suffix.size()));
}

std::optional<Index> parseFirstColumnIndex(const TextLine& header) {
  const std::string_view text = trimWhitespace(header.text);
  return parseRIndex(text.substr(0, text.find_first_of(" \t")), "[,", "]");
}

bool isRValue(std::string_view field) { return parseNumberOrNa(field).has_value(); }

/// A row that starts with "[3]" or "[3,]".
std::optional<RPrintout::Row> parseIndexedRow(const TextLine& line, std::string_view suffix) {
  const std::string_view text = trimWhitespace(line.text);
  const std::string_view label = text.substr(0, text.find_first_of(" \t"));
  if (!parseRIndex(label, "[", suffix)) return std::nullopt;
  return RPrintout::Row{line.number, label, parseFields(text.substr(label.size()), whitespaceSeparator)};
}

/// A row that starts with a name. Names may hold spaces, so the values are the fields that end where a column
/// name does.
std::optional<RPrintout::Row> parseNamedRow(const TextLine& line, std::string_view header) {
  if (line.text.empty() || line.text[0] == ' ') return std::nullopt;
  // Columns are aligned by character count, and only the row name can hold multibyte characters.
  const auto extraByteCount = std::ranges::count_if(line.text, [](char byte) { return (byte & 0xc0) == 0x80; });
  const auto getOffset = [&](const char* position) {
    return static_cast<std::size_t>(std::max<Index>(position - line.text.data() - extraByteCount, 1));
  };
  Fields values = parseFields(line.text, whitespaceSeparator);
  const auto first = std::ranges::find_if(values, [&](std::string_view field) {
    return getOffset(field.data() + field.size()) > header.find_first_not_of(' ');
  });
  if (first == values.begin() || first == values.end()) return std::nullopt;
  const std::string_view label = trimWhitespace({line.text.data(), first->data()});
  values.erase(values.begin(), first);
  const bool isAligned = std::ranges::all_of(values, [&](std::string_view field) {
    const std::size_t end = getOffset(field.data() + field.size());
    return end <= header.size() && header[end - 1] != ' ' && (end == header.size() || header[end] == ' ');
  });
  if (!isAligned || getOffset(line.text.data() + stripTrailing(line.text, " ").size()) != header.size())
    return std::nullopt;
  return RPrintout::Row{line.number, label, std::move(values)};
}

/// Without "[,1]" or "[1,]", only the layout distinguishes a header and row names from a title and values.
bool isNamedTable(const RPrintout::ColumnBlock& block, std::string_view nextLine) {
  const Fields names = parseFields(block.header.text, whitespaceSeparator);
  const std::size_t columnCount = block.rows[0].values.size();
  const bool hasNumericNames = std::ranges::any_of(names, isRValue);
  if (hasNumericNames && names.size() != columnCount) return false;
  if (!nextLine.starts_with(' ') && (isRowOfValues(nextLine) || startsWithEllipsis(nextLine))) return false;
  Index rowNumber = 0;
  return std::ranges::all_of(block.rows, [&](const RPrintout::Row& row) {
    ++rowNumber;
    if (!std::ranges::all_of(row.values, isRValue)) return false;
    if (const auto number = parseUnsignedInteger(row.label))
      return (columnCount > 1 && !hasNumericNames) || (block.rows.size() > 1 && number == rowNumber);
    return !parseLeadingNumber(row.label) && !isMissingValueMarker(row.label) && !isOneOf(row.label.back(), ":=");
  });
}

std::optional<RPrintout::ColumnBlock> parseColumnBlock(TextCursor& cursor) {
  TextCursor lookahead = cursor;
  RPrintout::ColumnBlock block{.header = lookahead.peekLine()};
  if (parseIndexedRow(block.header, ",]"))
    block.header.text = {};
  else
    lookahead.takeLine();
  const std::string_view header = stripTrailing(block.header.text, " ");
  const bool hasColumnIndices = parseFirstColumnIndex(block.header).has_value();
  const bool hasRowIndices = parseIndexedRow(lookahead.peekLine(), ",]").has_value();
  if (!hasColumnIndices && !block.header.text.starts_with(' ') && !(header.empty() && hasRowIndices))
    return std::nullopt;
  while (auto row = hasRowIndices ? parseIndexedRow(lookahead.peekLine(), ",]")
                                  : parseNamedRow(lookahead.peekLine(), header)) {
    if (!block.rows.empty() && row->label == "[1,]") break;
    block.rows.push_back(std::move(*row));
    lookahead.takeLine();
  }
  if (block.rows.empty()) return std::nullopt;
  const std::string_view nextLine = lookahead.peekLine().text;
  if (!hasRowIndices && hasColumnIndices && isRowOfValues(nextLine) && !stripLeading(nextLine, " ").starts_with('['))
    block.rows.push_back({.lineNumber = lookahead.takeLine().number});  // Misaligned: read() rejects it.
  if (!hasRowIndices && !hasColumnIndices && !isNamedTable(block, nextLine)) return std::nullopt;
  cursor = lookahead;
  return block;
}

/// False if `block` starts the printout of another matrix.
bool continuesColumns(const std::vector<RPrintout::ColumnBlock>& blocks, const RPrintout::ColumnBlock& block) {
  if (const auto column = parseFirstColumnIndex(block.header)) return *column > 1;
  const auto getLabel = &RPrintout::Row::label;
  const Fields names = parseFields(block.header.text, whitespaceSeparator);
  if (names.empty() || !std::ranges::equal(blocks[0].rows, block.rows, {}, getLabel, getLabel) ||
      names == parseFields(blocks[0].header.text, whitespaceSeparator))
    return false;
  // R wraps only where the next column would not fit.
  std::size_t labelWidth = 0;
  for (const RPrintout::Row& row : block.rows) labelWidth = std::max(labelWidth, row.label.size());
  const std::size_t firstColumnEnd = block.header.text.find(names[0]) + names[0].size();
  return blocks.back().header.text.size() + firstColumnEnd >= defaultConsoleWidth + labelWidth;
}

std::vector<RPrintout::ColumnBlock> parseColumnBlocks(TextCursor& cursor) {
  std::vector<RPrintout::ColumnBlock> blocks;
  for (TextCursor lookahead = cursor; auto block = parseColumnBlock(lookahead); cursor = lookahead) {
    if (!blocks.empty() && !continuesColumns(blocks, *block)) break;
    blocks.push_back(std::move(*block));
  }
  return blocks;
}

void skipEmptyLines(TextCursor& cursor) {
  while (!cursor.remaining.empty() && trimWhitespace(cursor.peekLine().text).empty()) cursor.takeLine();
}

std::vector<RPrintout::Page> parsePages(TextCursor& cursor) {
  std::vector<RPrintout::Page> pages;
  for (TextCursor lookahead = cursor; lookahead.remaining.starts_with(", , "); skipEmptyLines(lookahead)) {
    const TextLine marker = lookahead.takeLine();
    if (!pages.empty() && marker.text == pages[0].marker.text) break;
    skipEmptyLines(lookahead);
    auto blocks = parseColumnBlocks(lookahead);
    if (blocks.empty() && pages.empty()) break;
    pages.push_back({marker, std::move(blocks)});
    cursor = lookahead;
  }
  return pages;
}

std::vector<RPrintout::Row> parseVectorRows(TextCursor& cursor) {
  std::vector<RPrintout::Row> rows;
  while (auto row = parseIndexedRow(cursor.peekLine(), "]")) {
    if (rows.empty() ? row->values.empty() || !std::ranges::all_of(row->values, isRValue)
                     : row->label == "[1]" && rows[0].label != "[0]")
      break;
    rows.push_back(std::move(*row));
    cursor.takeLine();
  }
  return rows;
}

/// Collects the values of a printout, in row-major order.
class RPrintoutReader {
 public:
  explicit RPrintoutReader(bool isSparse) : isSparse_(isSparse) {}

  PrintedArray readVector(const std::vector<RPrintout::Row>& rows) {
    for (const RPrintout::Row& row : rows) {
      requireIndex(row.lineNumber, parseRIndex(row.label, "[", "]"), std::ssize(values_) + 1, "element");
      for (std::size_t column = 0; column < row.values.size(); ++column)
        values_.push_back(readValue(row, column, array_.style));
    }
    return buildArray({std::ssize(values_)});
  }

  PrintedArray readPages(const std::vector<RPrintout::Page>& pages) {
    Shape firstShape;
    for (const RPrintout::Page& page : pages) {
      if (std::ranges::count(page.marker.text, ',') > 2)
        throw InputError("line {}: the array has more dimensions than the limit of {}", page.marker.number,
                         maxNestingDepth);
      if (page.blocks.empty())
        throw InputError("line {}: no rows follow: the printout is truncated", page.marker.number);
      const Shape shape = readPage(page.blocks);
      if (&page == pages.data()) firstShape = shape;
      if (shape != firstShape) throw InputError("line {}: the pages are ragged or truncated", page.marker.number);
    }
    if (pages[0].blocks.size() > 1)
      array_.notes.push_back(fmt::format("joined {} blocks of columns", pages[0].blocks.size()));
    // R pads a column with zeros, so only a column with few digits shows how many are significant.
    if (minDigitCount_ != 0) array_.style.digitCount = minDigitCount_;
    if (pages[0].marker.text.empty()) return buildArray({firstShape.rows, firstShape.cols});
    return buildArray({std::ssize(pages), firstShape.rows, firstShape.cols});
  }

 private:
  static void requireIndex(Index lineNumber, std::optional<Index> actual, Index expected, std::string_view axis) {
    if (actual && *actual != expected)
      throw InputError(
          "line {} starts at {} {}, but an R printout has {} {} here: part of it is missing, or it is not "
          "from R",
          lineNumber, axis, *actual, axis, expected);
  }

  Complex readValue(const RPrintout::Row& row, std::size_t column, PrintStyle& style) {
    const std::string_view field = row.values[column];
    if (isSparse_ && field == ".") return 0;
    const auto number = parseNumberOrNa(field);
    if (!number && startsWithEllipsis(field)) throw makeElisionError(row.lineNumber);
    if (!number) throw makeNotANumberError(fmt::format("line {}, column {}", row.lineNumber, column + 1), field);
    hasNa_ |= field == "NA";
    style.merge(number->style);
    return number->value;
  }

  Shape readPage(const std::vector<RPrintout::ColumnBlock>& blocks) {
    std::vector<std::vector<Complex>> rows(blocks[0].rows.size());
    for (const RPrintout::ColumnBlock& block : blocks) {
      const auto firstColumn = parseFirstColumnIndex(block.header);
      requireIndex(block.header.number, firstColumn, std::ssize(rows[0]) + 1, "column");
      if (block.rows.size() != rows.size())
        throw InputError("line {}: {} follow, not {}: the printout is truncated", block.header.number,
                         formatCount(std::ssize(block.rows), "row"), rows.size());
      std::vector<PrintStyle> styles(firstColumn ? parseFields(block.header.text, whitespaceSeparator).size()
                                                 : block.rows[0].values.size());
      for (std::size_t index = 0; index < rows.size(); ++index) {
        const RPrintout::Row& row = block.rows[index];
        requireIndex(row.lineNumber, parseRIndex(row.label, "[", ",]"), static_cast<Index>(index) + 1, "row");
        if (row.values.size() != styles.size() || styles.empty())
          throw InputError(
              "line {} does not have one value under each of the columns on line {}: the rows are ragged or "
              "truncated",
              row.lineNumber, block.header.number);
        for (std::size_t column = 0; column < styles.size(); ++column)
          rows[index].push_back(readValue(row, column, styles[column]));
      }
      for (const PrintStyle& style : styles) {
        array_.style.merge(style);
        if (style.digitCount >= defaultDigitCount && (minDigitCount_ == 0 || style.digitCount < minDigitCount_))
          minDigitCount_ = style.digitCount;
      }
    }
    for (const std::vector<Complex>& row : rows) values_.append_range(row);
    return {1, std::ssize(rows), std::ssize(rows[0])};
  }

  PrintedArray buildArray(const std::vector<Index>& extents) {
    if (hasNa_) array_.notes.emplace_back("read NA as NaN");
    array_.setValues(extents, values_);
    return std::move(array_);
  }

  bool isSparse_;
  bool hasNa_ = false;
  int minDigitCount_ = 0;
  PrintedArray array_{.source = "an R or pandas printout"};
  std::vector<Complex> values_;
};

}  // namespace

std::optional<RPrintout> RPrintout::tryParse(TextCursor& cursor) {
  TextCursor lookahead = cursor;
  RPrintout printout;
  if (lookahead.peekLine().text.contains(" Matrix of class \"")) {
    printout.isSparse = true;
    lookahead.takeLine();
  }
  printout.vectorRows = parseVectorRows(lookahead);
  if (printout.vectorRows.empty()) printout.pages = parsePages(lookahead);
  if (printout.vectorRows.empty() && printout.pages.empty()) {
    auto blocks = parseColumnBlocks(lookahead);
    if (blocks.empty()) return std::nullopt;
    printout.pages.push_back({.blocks = std::move(blocks)});
  }
  cursor = lookahead;
  skipEmptyLines(lookahead);
  if (const TextLine line = lookahead.takeLine(); trimWhitespace(line.text).starts_with("[ reached ")) {
    printout.elidedLine = line.number;
    cursor = lookahead;
  }
  return printout;
}

PrintedArray RPrintout::read() const {
  if (elidedLine != 0)
    throw InputError("line {}: the printout is elided at max.print: raise that option, or use write.csv", elidedLine);
  RPrintoutReader reader(isSparse);
  return pages.empty() ? reader.readVector(vectorRows) : reader.readPages(pages);
}

}  // namespace blascope
