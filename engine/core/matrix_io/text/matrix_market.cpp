#include "engine/core/matrix_io/text/matrix_market.h"

#include <algorithm>

#include "engine/core/base/text.h"
#include "engine/core/matrix_io/size_limits.h"
#include "engine/core/matrix_io/text/fields.h"

namespace blascope {
namespace {

class MatrixMarketReader {
 public:
  explicit MatrixMarketReader(std::string_view text) : cursor_{text} {}

  PrintedArray read() {
    readBanner();
    readSizes();
    if (isSparse_)
      readCoordinates();
    else
      readColumns();
    if (readNextLine())
      throw InputError("line {}: too many entries: the header declares {}", lineNumber_, formatInteger(entryCount_));
    array_.source = fmt::format("{} Matrix Market data", symmetry_);
    return array_;
  }

 private:
  std::string parseBannerToken(std::size_t index, std::string_view tokenName,
                               const std::vector<std::string>& allowedValues) const {
    std::string token = index < fields_.size() ? toLowercase(fields_[index]) : "";
    if (!std::ranges::contains(allowedValues, token))
      throw InputError("line {}: the header is invalid: its {} is {}, not {}", lineNumber_, tokenName,
                       token.empty() ? "missing" : quoteExcerpt(token), formatList(allowedValues, "or"));
    return token;
  }

  void readBanner() {
    cursor_.advance(cursor_.remaining.size() - stripLeading(cursor_.remaining, " \t\n").size());
    lineNumber_ = cursor_.line;
    splitFields(cursor_.takeLine().text, whitespaceSeparator, fields_);
    array_.rank = parseBannerToken(1, "object", {"matrix", "vector"}) == "matrix" ? 2 : 1;
    isSparse_ = parseBannerToken(2, "format", {"coordinate", "array"}) == "coordinate";
    const std::string field =
        parseBannerToken(3, "field", {"real", "double", "complex", "integer", "unsigned-integer", "pattern"});
    symmetry_ = parseBannerToken(4, "symmetry", {"general", "symmetric", "skew-symmetric", "hermitian"});
    componentCount_ = field == "pattern" ? 0 : field == "complex" ? 2 : 1;
    if (componentCount_ == 0 && !isSparse_)
      throw InputError("line {}: the header is invalid: an array cannot be a pattern", lineNumber_);
  }

  bool readNextLine() {
    while (!cursor_.remaining.empty()) {
      lineNumber_ = cursor_.line;
      splitFields(cursor_.takeLine().text, whitespaceSeparator, fields_);
      if (!fields_.empty() && !fields_[0].starts_with('%')) return true;
    }
    return false;
  }

  void readSizes() {
    if (!readNextLine()) throw InputError("line {}: the file is truncated: the header has no size line", lineNumber_);
    std::vector<Index> sizes;
    for (const std::string_view field : fields_) {
      if (!parseUnsignedInteger(field))
        throw InputError("line {}: {} in the header is not a valid size", lineNumber_, quoteExcerpt(field));
      sizes.push_back(*parseUnsignedInteger(field));
    }
    if (std::ssize(sizes) != array_.rank + (isSparse_ ? 1 : 0))
      throw InputError("line {}: the header's size line has {}, not {}", lineNumber_,
                       formatCount(std::ssize(sizes), "number"), array_.rank + (isSparse_ ? 1 : 0));
    entryCount_ = sizes.back();
    sizes.resize(array_.rank);
    const ElementType type = componentCount_ == 2 ? ElementType::cf64 : ElementType::f64;
    shape_ = validateShape(sizes, getElementSize(type));
    if (symmetry_ != "general" && shape_.rows != shape_.cols)
      throw InputError("line {}: a {} matrix must be square, not {}", lineNumber_, symmetry_, formatShape(shape_));
    if (!isSparse_)
      entryCount_ =
          symmetry_ == "general" ? shape_.getElementCount() : shape_.rows * (shape_.rows + (isSkew() ? -1 : 1)) / 2;
    if (entryCount_ > std::ssize(cursor_.remaining))
      throw InputError("line {}: the file is truncated: it is too short for {} entries", lineNumber_,
                       formatInteger(entryCount_));
    buffer_ = HostBuffer::allocate(shape_.getElementCount() * getElementSize(type));
    setBytes(buffer_->getBytes(), std::byte{0});
    array_.matrix = {buffer_, View::makeContiguous(type, shape_)};
  }

  bool isSkew() const { return symmetry_[1] == 'k'; }

  /// Reads the next entry, whose value follows `indexCount` indices.
  Complex readEntry(int indexCount) {
    if (!readNextLine())
      throw InputError("line {}: the file is truncated: it ends after {} of its {} entries", lineNumber_,
                       formatInteger(readEntryCount_), formatInteger(entryCount_));
    ++readEntryCount_;
    if (std::ssize(fields_) != indexCount + componentCount_)
      throw InputError("line {} has {}, but an entry needs {}{}", lineNumber_,
                       formatCount(std::ssize(fields_), "number"), indexCount + componentCount_,
                       cursor_.remaining.empty() ? ": the file may be truncated" : "");
    const auto parseComponent = [&](int fieldIndex) {
      const auto number = parseEntireNumber(fields_[indexCount + fieldIndex]);
      if (!number || number->style.isComplex)
        throw makeNotANumberError(fmt::format("line {}", lineNumber_), fields_[indexCount + fieldIndex]);
      array_.style.merge(number->style);
      return number->value.real();
    };
    return {componentCount_ > 0 ? parseComponent(0) : 1, componentCount_ > 1 ? parseComponent(1) : 0};
  }

  void addToElement(Index row, Index col, Complex value) {
    double* const element = buffer_->as<double>() + (row + col * shape_.rows) * std::max(componentCount_, 1);
    hasDuplicates_ |= element[0] != 0;
    element[0] += value.real();
    if (componentCount_ == 2) element[1] += value.imag();
  }

  void storeEntry(Index row, Index col, Complex value) {
    addToElement(row, col, value);
    if (row != col && symmetry_[0] != 'g')
      addToElement(col, row, isSkew() ? -value : symmetry_[0] == 'h' ? std::conj(value) : value);
    if (row == col && isSkew() && value != 0.0)
      throw InputError("line {}: a skew-symmetric matrix has only zeros on its diagonal", lineNumber_);
  }

  void readColumns() {
    for (Index col = 0; col < shape_.cols && entryCount_ > 0; ++col)
      for (Index row = symmetry_[0] == 'g' ? 0 : col + (isSkew() ? 1 : 0); row < shape_.rows; ++row)
        storeEntry(row, col, readEntry(0));
  }

  void readCoordinates() {
    const auto parseIndex = [&](int fieldIndex, Index extent) {
      const auto number = parseUnsignedInteger(fields_[fieldIndex]);
      if (!number || *number < 1 || *number > extent)
        throw InputError("line {}: the {} index {} is out of range: it must be from 1 to {}", lineNumber_,
                         fieldIndex == 0 ? "row" : "column", quoteExcerpt(fields_[fieldIndex]), extent);
      return *number - 1;
    };
    while (readEntryCount_ < entryCount_) {
      const Complex value = readEntry(array_.rank);
      const Index row = parseIndex(0, shape_.rows);
      storeEntry(row, array_.rank == 2 ? parseIndex(1, shape_.cols) : 0, value);
    }
    if (hasDuplicates_) array_.notes.emplace_back("summed the entries given more than once");
  }

  TextCursor cursor_;
  Index lineNumber_ = 1;
  Fields fields_;
  bool isSparse_ = false;
  int componentCount_ = 1;  ///< The number of components in a value.
  std::string symmetry_;
  Shape shape_;
  Index entryCount_ = 0, readEntryCount_ = 0;
  bool hasDuplicates_ = false;
  std::shared_ptr<HostBuffer> buffer_;
  PrintedArray array_;
};

}  // namespace

bool hasMatrixMarketBanner(std::string_view text) {
  text = stripLeading(text, " \t\n");
  return text.starts_with('%') && toLowercase(stripLeading(text, "%").substr(0, 12)) == "matrixmarket";
}

PrintedArray readMatrixMarket(std::string_view text) { return MatrixMarketReader(text).read(); }

}  // namespace blascope
