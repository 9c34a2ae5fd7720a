#include "engine/core/matrix_io/text/printout.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "engine/core/base/text.h"
#include "engine/core/matrix_io/size_limits.h"
#include "engine/core/matrix_io/text/fields.h"
#include "engine/core/matrix_io/text/table.h"

namespace blascope {
namespace {

constexpr std::size_t maxMarkerLength = 200;

/// "1.0e+03 *", "Common scale factor is 1000"
std::optional<int> parseScaleMarker(std::string_view line) {
  if (line.starts_with("Common scale factor"))
    line.remove_prefix(line.rfind(' ') + 1);
  else if (!line.ends_with('*'))
    return std::nullopt;
  const auto factor = parseEntireNumber(stripTrailing(line, "* "));
  if (!factor || !(factor->value.real() > 0) || std::isinf(factor->value.real())) return std::nullopt;
  const double exponent = std::log10(factor->value.real());
  if (std::abs(exponent - std::round(exponent)) > 1e-12) return std::nullopt;
  return static_cast<int>(std::lround(exponent));
}

/// "Columns 1 through 7", "Columns 8 and 9:", "Column 10"
std::optional<Range> parseColumnsMarker(std::string_view line) {
  if (!line.starts_with("Column")) return std::nullopt;
  const Fields tokens = parseFields(stripTrailing(line, ":"), whitespaceSeparator);
  const bool isRange = tokens.size() == 4 && tokens[0] == "Columns" &&
                       (tokens[2] == "through" || tokens[2] == "and" || tokens[2] == "to");
  if (!isRange && (tokens.size() != 2 || tokens[0] != "Column" || tokens[1] == "1")) return std::nullopt;
  const auto first = parseUnsignedInteger(tokens[1]);
  const auto last = parseUnsignedInteger(tokens.back());
  if (!first || !last || *last < *first) return std::nullopt;
  return Range{*first - 1, *last};
}

/// "A(:,:,2) =", "[:, :, 2] =", "(2,.,.) =", "[cube slice: 1]". Returns 0 if the array has over three dimensions.
std::optional<Index> parsePageMarker(std::string_view line) {
  if (line.starts_with('(') && line.ends_with(",.,.) ="))
    return parseUnsignedInteger(stripCharacters(line, "(,.) =")).value_or(0);
  if (line.starts_with("[cube slice"))
    return parseUnsignedInteger(stripCharacters(line.substr(11), ": ]")).transform([](Index slice) {
      return std::min(slice, maxTextSize) + 1;
    });
  if (!line.ends_with('=') || !(line.contains("(:,:,") || line.contains("[:, :,"))) return std::nullopt;
  return parseUnsignedInteger(stripCharacters(line.substr(line.rfind(':')), ":, )]=")).value_or(0);
}

/// "2×3 Matrix{Float64}:", "4-element Vector{Int64}:", "2×3 single matrix", "[matrix size: 2x3]"
std::vector<Index> parseShapeMarker(std::string_view line) {
  const bool isArmadillo = line.starts_with("[matrix size: ") || line.starts_with("[cube size: ");
  const std::string_view separator = isArmadillo ? "x" : "×";
  if (isArmadillo) line.remove_prefix(line.find(':') + 2);
  std::string_view sizes = line.substr(0, line.find_first_of(" ;]"));
  if (sizes.ends_with("-element"))
    sizes.remove_suffix(8);
  else if (!sizes.contains(separator))
    return {};
  std::vector<Index> extents;
  for (;; sizes.remove_prefix(sizes.find(separator) + separator.size())) {
    const auto extent = parseUnsignedInteger(sizes.substr(0, sizes.find(separator)));
    if (!extent) return {};
    extents.push_back(*extent);
    if (!sizes.contains(separator)) return extents;
  }
}

/// Moves the decimal point, so that 1.2345 becomes the double nearest 1234.5.
double scaleByPowerOfTen(double value, int exponent) {
  if (exponent == 0 || !std::isfinite(value)) return value;
  std::array<char, 32> digits{};
  std::to_chars(digits.begin(), digits.end(), value, std::chars_format::scientific);
  const std::string text = digits.data();
  const std::size_t exponentPosition = text.find('e');
  const auto scaled = parseEntireNumber(
      fmt::format("{}e{}", text.substr(0, exponentPosition), std::stoi(text.substr(exponentPosition + 1)) + exponent));
  return scaled ? scaled->value.real() : value * std::pow(10.0, exponent);
}

}  // namespace

bool Printout::isMarker(std::string_view line) {
  line = trimWhitespace(line);
  return line.size() < maxMarkerLength && (parseScaleMarker(line) || parseColumnsMarker(line) ||
                                           parsePageMarker(line) || !parseShapeMarker(line).empty());
}

std::string_view Printout::extractName(std::string_view marker) {
  return marker.contains("(:,:,") ? trimWhitespace(marker.substr(0, marker.find('('))) : "";
}

Printout::RowBlock& Printout::openBlock(Index markerLine) {
  if (!getLastRows().empty()) blocks_.push_back({.page = blocks_.back().page, .exponent = blocks_.back().exponent});
  blocks_.back().markerLine = markerLine;
  return blocks_.back();
}

bool Printout::acceptMarker(const TextLine& line) {
  const std::string_view text = trimWhitespace(line.text);
  if (const auto exponent = parseScaleMarker(text)) {
    if (!getLastRows().empty()) return false;
    openBlock(line.number).exponent = *exponent;
  } else if (const auto columns = parseColumnsMarker(text)) {
    if (!getLastRows().empty() && columns->begin == 0) return false;
    openBlock(line.number).columns = *columns;
  } else if (const auto page = parsePageMarker(text)) {
    if (hasRows() && *page == 1) return false;
    RowBlock& block = openBlock(line.number);
    block.page = *page == 0 ? -1 : *page;
    block.exponent = 0;
  } else {
    if (!getLastRows().empty()) return false;
    if (blocks_.back().page == 0)
      declaredExtents_ = parseShapeMarker(text);  // After a page marker, the shape is that page's.
    declaredLine_ = line.number;
  }
  return hasMarkers_ = true;
}

void Printout::setFooter(LibtorchFooter footer, Index lineNumber) {
  declaredExtents_ = footer.extents;
  if (declaredExtents_.size() == 3) std::ranges::rotate(declaredExtents_, declaredExtents_.begin() + 1);
  declaredLine_ = lineNumber;
  footer_ = std::move(footer);
  hasMarkers_ = true;
}

PrintedArray Printout::assembleBlocks() const {
  PrintedArray array;
  int maxExponent = blocks_[0].exponent;  // Each page has its own scale factor; the largest determines the precision.
  std::vector<std::vector<std::vector<Complex>>> pages;
  for (const RowBlock& block : blocks_) {
    if (block.page < 0)
      throw InputError("line {}: the array has more dimensions than the limit of {}", block.markerLine,
                       maxNestingDepth);
    if (block.rows.empty()) throw InputError("line {}: no rows follow: the printout is truncated", block.markerLine);
    PrintedArray blockArray = readTable({}, block.rows);
    const Shape shape = blockArray.matrix.getShape();
    const Index page = std::max<Index>(block.page, 1);
    if (page == std::ssize(pages) + 1) pages.emplace_back(shape.rows);
    if (page != std::ssize(pages)) throw InputError("line {}: page {} is missing", block.markerLine, pages.size() + 1);
    auto& rows = pages.back();
    if (block.columns.begin != std::ssize(rows[0]))
      throw InputError("line {}: the block that starts at column {} is missing", block.markerLine, rows[0].size() + 1);
    if (shape.rows != std::ssize(pages[0]) || (!block.columns.empty() && shape.cols != block.columns.size()))
      throw InputError("line {}: the {} block that follows is ragged or truncated", block.markerLine,
                       formatShape(shape));
    for (Index row = 0; row < shape.rows; ++row)
      for (Index col = 0; col < shape.cols; ++col) {
        const Complex value = blockArray.matrix.at({0, row, col});
        rows[row].emplace_back(scaleByPowerOfTen(value.real(), block.exponent),
                               scaleByPowerOfTen(value.imag(), block.exponent));
      }
    array.style.merge(blockArray.style);
    maxExponent = std::max(maxExponent, block.exponent);
    if (block.exponent != 0 && block.columns.begin == 0)
      array.notes.push_back(fmt::format("applied the scale factor 1e{}", block.exponent));
  }

  std::vector<Index> extents{std::ssize(pages), std::ssize(pages[0]), std::ssize(pages[0][0])};
  std::vector<Complex> values;
  for (const auto& page : pages) {
    if (std::ssize(page[0]) != extents[2])
      throw InputError("line {}: the pages are ragged or truncated", blocks_.back().markerLine);
    for (const auto& row : page) values.append_range(row);
  }
  if (blocks_[0].page == 0) extents.erase(extents.begin());
  if (array.style.lastDigitExponent != PrintStyle::noExponent) array.style.lastDigitExponent += maxExponent;
  array.setValues(extents, values);
  array.source = footer_ ? "a libtorch printout" : "a MATLAB, Julia or Armadillo printout";
  return array;
}

PrintedArray Printout::read() const {
  if (!hasMarkers_) return readTable(heading_, getLastRows());
  if (footer_ && footer_->isComplex)
    throw InputError(
        "line {}: libtorch prints only the real parts of a complex tensor: print real(t) and imag(t), or "
        "save it as .npy",
        declaredLine_);
  PrintedArray array = assembleBlocks();
  if (declaredExtents_.empty() && !footer_) return array;
  const auto getExtent = [&](std::size_t axis) { return axis < declaredExtents_.size() ? declaredExtents_[axis] : 1; };
  const Shape declaredShape{getExtent(2), getExtent(0), getExtent(1)};
  if (declaredShape != array.matrix.getShape())
    throw InputError("line {} declares {} values, but {} follow: the printout is truncated or ragged", declaredLine_,
                     formatShape(declaredShape), formatShape(array.matrix.getShape()));
  if (declaredExtents_.size() < 2) array.rank = static_cast<int>(declaredExtents_.size());
  return array;
}

}  // namespace blascope
