#include "engine/core/matrix_io/text/table.h"

#include <algorithm>
#include <exception>

#include "engine/core/base/parallel.h"
#include "engine/core/base/text.h"
#include "engine/core/matrix_io/size_limits.h"
#include "engine/core/matrix_io/text/fields.h"
#include "engine/core/matrix_io/text/table_layout.h"

namespace blascope {
namespace {

/// Reads "1,234.5" if `decimalMark` is a point, and "1.234,5" if it is a comma.
std::optional<PrintedNumber> parseLocalizedNumber(std::string_view field, char decimalMark) {
  const char groupSeparator = decimalMark == '.' ? ',' : '.';
  if (field.starts_with('(')) return decimalMark == '.' ? parseEntireNumber(field) : std::nullopt;
  std::string normalized(field);
  if (const std::size_t firstSeparator = field.find(groupSeparator); firstSeparator != std::string_view::npos) {
    const std::string_view leadingGroup = stripLeading(field.substr(0, firstSeparator), "+-");
    if (leadingGroup.size() > 3 || !parseUnsignedInteger(leadingGroup) || leadingGroup[0] == '0') return std::nullopt;
    std::string_view rest = field.substr(firstSeparator);
    for (; rest.starts_with(groupSeparator); rest.remove_prefix(4))
      if (rest.size() < 4 || !parseUnsignedInteger(rest.substr(1, 3))) return std::nullopt;
    if ((!rest.empty() && rest[0] != decimalMark) || rest.contains(groupSeparator)) return std::nullopt;
    std::erase(normalized, groupSeparator);
  }
  std::replace(normalized.begin(), normalized.end(), ',', '.');
  return parseEntireNumber(normalized);
}

std::string formatFieldLocation(const TextLine& row, std::size_t column) {
  return fmt::format("line {}, column {}", row.number, column + 1);
}

/// Returns a comma only if some value contains one, and some value can be parsed in no other way.
char detectDecimalMark(const TableLayout& layout) {
  const std::string_view indicator = layout.separator == ',' ? "\"" : ",";
  if (std::ranges::none_of(layout.rows, [&](auto row) { return row.text.contains(indicator); })) return '.';
  std::string ambiguousField;
  Fields fields;
  for (const TextLine& row : layout.rows) {
    splitFields(row.text, layout.separator, fields);
    for (const std::size_t column : layout.columns) {
      if (column >= fields.size()) break;
      const std::string_view field = fields[column];
      const bool parsesWithPoint = parseLocalizedNumber(field, '.').has_value();
      if (parsesWithPoint != parseLocalizedNumber(field, ',').has_value()) return parsesWithPoint ? '.' : ',';
      if (parsesWithPoint && ambiguousField.empty() && field.contains(','))
        ambiguousField = formatFieldLocation(row, column) + ": " + quoteExcerpt(field);
    }
  }
  if (ambiguousField.empty()) return '.';
  throw InputError(
      "{} is ambiguous: its comma may mark decimals or thousands; write a decimal point and no "
      "thousands separator",
      ambiguousField);
}

class TableReader {
 public:
  explicit TableReader(const TableLayout& layout) : layout_(layout), decimalMark_(detectDecimalMark(layout)) {}

  char getDecimalMark() const { return decimalMark_; }

  /// Reads on all cores, and reports the first error in text order.
  PrintStyle readInto(Matrix& matrix, ElementType type) const {
    const Shape shape = validateShape({std::ssize(layout_.rows), std::ssize(layout_.columns)}, getElementSize(type));
    const auto buffer = HostBuffer::allocate(shape.getElementCount() * getElementSize(type));
    matrix = {buffer, View::makeContiguous(type, shape, Order::row)};
    const Index rowsPerTask = ceilDiv(20'000, shape.cols);
    std::vector<PrintStyle> styles(ceilDiv(shape.rows, rowsPerTask));
    std::vector<std::exception_ptr> errors(styles.size());
    parallelFor(std::ssize(styles), [&](Index task) {
      const Index first = task * rowsPerTask;
      try {
        styles[task] = readRows(layout_.rows.subspan(first, std::min(rowsPerTask, shape.rows - first)), isComplex(type),
                                buffer->as<double>() + first * shape.cols * getElementSize(type) / 8);
      } catch (const InputError&) {
        errors[task] = std::current_exception();
      }
    });
    PrintStyle style;
    for (std::size_t task = 0; task < styles.size(); ++task) {
      if (errors[task]) std::rethrow_exception(errors[task]);
      style.merge(styles[task]);
    }
    return style;
  }

 private:
  PrintStyle readRows(std::span<const TextLine> rows, bool hasComplexValues, double* target) const {
    PrintStyle style;
    Fields fields;
    for (const TextLine& row : rows) {
      splitFields(row.text, layout_.separator, fields);
      if (fields.size() != layout_.fieldCount) throwRaggedRowError(row, fields);
      for (const std::size_t column : layout_.columns) {
        const PrintedNumber number = readField(row, fields[column], column);
        style.merge(number.style);
        *target++ = number.value.real();
        if (hasComplexValues) *target++ = number.value.imag();
      }
    }
    return style;
  }

  PrintedNumber readField(const TextLine& row, std::string_view field, std::size_t column) const {
    if (layout_.separator == ',' && column > 0 && field.size() > 1 && field[0] == '0' && isDigit(field[1]) &&
        field.data()[-1] == ',')
      throw InputError("{}: {} is ambiguous: the comma before it may separate values, or mark decimals or thousands",
                       formatFieldLocation(row, column), quoteExcerpt(field));
    if (decimalMark_ == '.')
      if (const auto number = parseEntireNumber(field)) return *number;
    if (const auto number = parseLocalizedNumber(field, decimalMark_)) return *number;
    if (startsWithEllipsis(field)) throw makeElisionError(row.number);
    if (parseLocalizedNumber(field, decimalMark_ == '.' ? ',' : '.'))
      throw InputError("{}: {} is ambiguous: other values have a decimal {}", formatFieldLocation(row, column),
                       quoteExcerpt(field), decimalMark_ == '.' ? "point" : "comma");
    throw makeNotANumberError(formatFieldLocation(row, column), field);
  }

  [[noreturn]] void throwRaggedRowError(const TextLine& row, const Fields& fields) const {
    if (std::ranges::any_of(fields, startsWithEllipsis)) throw makeElisionError(row.number);
    throw InputError("line {} has {}, but line {} has {}: the rows are ragged{}", row.number,
                     formatCount(std::ssize(fields), "value"), layout_.rows[0].number, layout_.fieldCount,
                     &row == &layout_.rows.back() && fields.size() < layout_.fieldCount ? " or truncated" : "");
  }

  const TableLayout& layout_;
  char decimalMark_;
};

std::string_view getSeparatorName(char separator) {
  switch (separator) {
    case ',': return "comma";
    case ';': return "semicolon";
    case '\t': return "tab";
    default: return "space";
  }
}

}  // namespace

PrintedArray readTable(std::span<const TextLine> heading, std::span<const TextLine> rows) {
  const TableLayout layout = detectTableLayout(heading, rows);
  if (layout.columns.empty()) throw InputError("line {} holds no values", rows[0].number);
  const TableReader reader(layout);
  PrintedArray array{.source = fmt::format("{}-separated rows{}", getSeparatorName(layout.separator),
                                           reader.getDecimalMark() == ',' ? " with decimal commas" : ""),
                     .notes = layout.notes};
  array.style = reader.readInto(array.matrix, ElementType::f64);
  if (array.style.isComplex) reader.readInto(array.matrix, ElementType::cf64);
  return array;
}

}  // namespace blascope
