#include "engine/core/matrix_io/text/octave_text.h"

#include <cmath>
#include <map>

#include "engine/core/base/text.h"
#include "engine/core/matrix_io/size_limits.h"
#include "engine/core/matrix_io/text/fields.h"
#include "engine/core/matrix_io/text/printed_array.h"

namespace blascope {
namespace {

/// The value of a line "# key: value".
std::optional<std::string_view> parseKeyword(std::string_view line, std::string_view key) {
  if (!line.starts_with('#')) return std::nullopt;
  line = stripLeading(line, "# ");
  if (!line.starts_with(key) || !line.substr(key.size()).starts_with(':')) return std::nullopt;
  return trimWhitespace(line.substr(key.size() + 1));
}

bool startsVariable(TextCursor cursor) {
  return parseKeyword(cursor.takeLine().text, "name") && parseKeyword(cursor.peekLine().text, "type");
}

struct OctaveVariable {
  std::string_view name, type;
  Index lineNumber = 0;
  std::map<std::string_view, std::string_view> keywords;
  TextCursor data;

  /// The cursor must be at the variable's name.
  static OctaveVariable parse(TextCursor& cursor) {
    OctaveVariable variable{.lineNumber = cursor.line};
    variable.name = parseKeyword(cursor.takeLine().text, "name").value_or("");
    variable.type = parseKeyword(cursor.takeLine().text, "type").value_or("");
    if (variable.type.starts_with("global ")) variable.type.remove_prefix(7);
    variable.data = cursor;
    while (!cursor.remaining.empty() && !startsVariable(cursor)) {
      const std::string_view line = cursor.takeLine().text;
      for (const std::string_view key : {"rows", "columns", "ndims", "nnz", "size", "orient", "length"})
        if (const auto value = parseKeyword(line, key)) variable.keywords[key] = *value;
      if (const auto length = parseKeyword(line, "length"); length && variable.type.ends_with("string"))
        cursor.advance(std::min<std::size_t>(parseUnsignedInteger(*length).value_or(0), cursor.remaining.size()));
    }
    variable.data.remaining.remove_suffix(cursor.remaining.size());
    return variable;
  }
};

class OctaveVariableReader {
 public:
  explicit OctaveVariableReader(const OctaveVariable& variable) : variable_(variable), cursor_(variable.data) {}

  /// The number of variables that follow as this one's elements, fields or captured values.
  Index countChildren() {
    if (variable_.type == "cell") return readShape().second;
    const bool hasChildren = variable_.keywords.contains("length") && !variable_.type.ends_with("string");
    return hasChildren ? getCount("length") : 0;
  }

  PrintedArray read() {
    const std::string_view type = variable_.type;
    array_.style.isComplex = type.contains("complex");
    if (type.ends_with("scalar") || type == "bool")
      values_ = {readValue()};
    else if (type.ends_with("range"))
      readRange();
    else if (type == "permutation matrix")
      readPermutation();
    else if (type.ends_with("matrix"))
      readMatrix();
    else
      throw InputError("{} has the type {}, and is not a numeric matrix", quoteExcerpt(variable_.name),
                       quoteExcerpt(type));
    if (hasField())
      throw InputError("line {}: {} has more values than its size holds", lineNumber_, quoteExcerpt(variable_.name));
    array_.setValues(extents_, values_);
    return std::move(array_);
  }

 private:
  bool hasField() {
    while (nextField_ == fields_.size() && !cursor_.remaining.empty()) {
      const TextLine line = cursor_.takeLine();
      if (line.text.starts_with('#')) continue;
      splitFields(line.text, whitespaceSeparator, fields_);
      nextField_ = 0;
      lineNumber_ = line.number;
    }
    return nextField_ < fields_.size();
  }

  std::string_view readField() {
    if (!hasField())
      throw InputError("line {}: {} has fewer values than its size needs: the file is truncated", variable_.lineNumber,
                       quoteExcerpt(variable_.name));
    return fields_[nextField_++];
  }

  Complex readValue() {
    const std::string_view field = readField();
    if (const auto number = parseNumberOrNa(field)) return number->value;
    throw makeNotANumberError(fmt::format("line {}", lineNumber_), field);
  }

  /// Reads a 1-based index and returns it 0-based.
  Index readIndex(Index extent) {
    const std::string_view field = readField();
    const Index index = parseUnsignedInteger(field).value_or(0);
    if (index < 1 || index > extent)
      throw InputError("line {}: the index {} is not between 1 and {}", lineNumber_, quoteExcerpt(field), extent);
    return index - 1;
  }

  Index parseCount(std::string_view text, std::string_view subject) const {
    if (const auto count = parseUnsignedInteger(text)) return *count;
    throw InputError("line {}: {} has no valid {}", variable_.lineNumber, quoteExcerpt(variable_.name), subject);
  }

  Index getCount(std::string_view key) const {
    return parseCount(variable_.keywords.contains(key) ? variable_.keywords.at(key) : "",
                      fmt::format("'# {}:' line", key));
  }

  /// The extents as Octave orders them, rows first, and their product.
  std::pair<std::vector<Index>, Index> readShape() {
    std::vector<Index> extents;
    if (variable_.keywords.contains("ndims"))
      for (Index axis = getCount("ndims"); axis > 0; --axis) extents.push_back(parseCount(readField(), "size"));
    else
      extents = {getCount("rows"), getCount("columns")};
    Index count = 1;
    for (const Index extent : extents)
      if (__builtin_mul_overflow(count, extent, &count))
        throw InputError("line {}: {} is too large", variable_.lineNumber, quoteExcerpt(variable_.name));
    return {extents, count};
  }

  void allocateValues(std::vector<Index> extents) {
    extents_ = std::move(extents);
    shape_ = validateShape(extents_, 2 * sizeof(Complex));
    values_.resize(shape_.getElementCount());
  }

  Complex& getElement(Index row, Index column, Index page = 0) {
    return values_[(page * shape_.rows + row) * shape_.cols + column];
  }

  void readMatrix() {
    auto [extents, count] = readShape();
    if (extents.size() < 2)
      throw InputError("line {}: {} has fewer than 2 dimensions", variable_.lineNumber, quoteExcerpt(variable_.name));
    if (extents.size() == 3) extents = {extents[2], extents[0], extents[1]};
    const bool isSparse = variable_.type.contains("sparse"), isDiagonal = variable_.type.contains("diagonal");
    allocateValues(extents);
    if (isSparse) {
      for (Index entry = getCount("nnz"); entry > 0; --entry) {
        const Index row = readIndex(count == 0 ? 0 : shape_.rows), column = readIndex(shape_.cols);
        getElement(row, column) = readValue();
      }
    } else if (isDiagonal) {
      if (count == 0) return;
      for (Index i = 0; i < std::min(shape_.rows, shape_.cols); ++i) getElement(i, i) = readValue();
    } else if (variable_.keywords.contains("ndims")) {  // In column-major order.
      for (Index i = 0; i < count; ++i)
        getElement(i % shape_.rows, i / shape_.rows % shape_.cols, i / shape_.rows / shape_.cols) = readValue();
    } else {
      for (Complex& value : values_) value = readValue();
    }
  }

  void readPermutation() {
    const Index size = getCount("size");
    const bool permutesColumns = variable_.keywords.contains("orient") && variable_.keywords.at("orient") == "c";
    allocateValues({size, size});
    for (Index i = 0; i < size; ++i) {
      const Index index = readIndex(size);
      (permutesColumns ? getElement(index, i) : getElement(i, index)) = 1;
    }
  }

  void readRange() {
    const double base = readValue().real(), limit = readValue().real(), increment = readValue().real();
    constexpr double tolerance = 3 * std::numeric_limits<double>::epsilon();
    const double stepCount = std::floor((limit - base) / increment * (1 + tolerance));
    if (!(stepCount < 1e15))
      throw InputError("line {}: the range {} is not finite", lineNumber_, quoteExcerpt(variable_.name));
    allocateValues({1, stepCount < 0 ? 0 : static_cast<Index>(stepCount) + 1});
    for (Index i = 0; i < shape_.cols; ++i) {
      const double value = base + static_cast<double>(i) * increment;
      values_[i] = increment > 0 ? std::min(value, limit) : std::max(value, limit);
    }
  }

  const OctaveVariable& variable_;
  TextCursor cursor_;
  Fields fields_;
  std::size_t nextField_ = 0;
  Index lineNumber_ = 0;
  std::vector<Index> extents_;
  Shape shape_;
  std::vector<Complex> values_;
  PrintedArray array_{.source = "Octave's text format"};  ///< Its values are exact: Octave saves 17 digits.
};

void skipToFirstVariable(TextCursor& cursor) {
  while (!cursor.remaining.empty() && isOneOf(cursor.remaining[0], "#\n") && !startsVariable(cursor)) cursor.takeLine();
}

}  // namespace

bool isOctaveText(std::string_view text) {
  TextCursor cursor{text};
  skipToFirstVariable(cursor);
  return startsVariable(cursor);
}

std::vector<ArrayEntry> findOctaveArrays(const std::shared_ptr<const std::string>& text) {
  TextCursor cursor{*text};
  skipToFirstVariable(cursor);
  std::vector<ArrayEntry> arrays;
  for (Index pendingChildCount = 0; !cursor.remaining.empty();) {
    const OctaveVariable variable = OctaveVariable::parse(cursor);
    if (pendingChildCount > 0) {
      --pendingChildCount;
    } else {
      if (std::ssize(arrays) == maxArrayCount)
        throw InputError("line {}: there are more arrays than the limit of {}", variable.lineNumber,
                         formatInteger(maxArrayCount));
      const std::string name(variable.name);
      arrays.push_back(
          {name, [text, variable, name] { return OctaveVariableReader(variable).read().toNamedMatrix(name); }});
    }
    pendingChildCount += std::min(OctaveVariableReader(variable).countChildren(), std::ssize(cursor.remaining));
  }
  return arrays;
}

}  // namespace blascope
