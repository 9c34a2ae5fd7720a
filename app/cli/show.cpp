#include "app/cli/show.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "app/exit_status.h"
#include "engine/core/base/error.h"
#include "engine/core/base/text.h"
#include "engine/core/base/transform.h"
#include "engine/core/matrix/number.h"
#include "engine/core/matrix_io/json_values.h"
#include "engine/core/matrix_io/matrix_file.h"

namespace blascope {
namespace {

RawLayout makeRawLayout(const ShowOptions& options) {
  const auto type = findElementTypeByName(options.type);
  if (!type) {
    const auto names = transformToVector(elementTraits, &ElementTraits::name);
    throw InputError("--type is {}, not {}", quoteExcerpt(options.type),
                     formatList({names.begin(), names.end()}, "or"));
  }
  if (options.shape.size() > 1 && options.order.empty())
    throw InputError("a raw matrix needs --order row or --order col");
  return {*type, options.shape, options.order == "row" ? Order::row : Order::col, options.offset};
}

void printArrayJson(const NamedMatrix& array) {
  const nlohmann::ordered_json metadata{
      {"name", array.name},
      {"type", getName(array.matrix.view.type)},
      {"shape", getExtents(array.matrix.getShape(), array.rank)},
      {"summary", array.summary},
      {"printed", {{"absolute", array.printedPrecision.absolute}, {"digits", array.printedPrecision.digitCount}}}};
  std::string text = metadata.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  text.pop_back();
  fmt::print("{},\"values\":{}}}\n", text, formatValuesAsJson(array.matrix, array.rank));
}

/// Prints the top-left corner of batch entry `batchIndex`, in aligned columns.
void printCorner(const Matrix& matrix, Index batchIndex) {
  constexpr Index maxRows = 20, maxCols = 10;
  const Shape& shape = matrix.getShape();
  const Index rows = std::min(shape.rows, maxRows);
  const Index cols = std::min(shape.cols, maxCols);
  const auto formatElement = [&](Index row, Index col) {
    return formatNumber(matrix.at({batchIndex, row, col}), matrix.view.type);
  };
  std::vector<std::size_t> widths(cols);
  for (Index row = 0; row < rows; ++row)
    for (Index col = 0; col < cols; ++col) widths[col] = std::max(widths[col], formatElement(row, col).size());
  for (Index row = 0; row < rows; ++row) {
    for (Index col = 0; col < cols; ++col) fmt::print("  {:>{}}", formatElement(row, col), widths[col]);
    fmt::print("{}\n", cols < shape.cols ? "  …" : "");
  }
  if (rows < shape.rows) fmt::print("  ⋮\n");
}

void printArray(const NamedMatrix& array) {
  constexpr Index maxBatchCount = 4;
  fmt::print("{}{}\n", array.name.empty() ? "" : quoteExcerpt(array.name) + ": ", array.summary);
  const Index batchCount = array.matrix.getShape().batch;
  for (Index batchIndex = 0; batchIndex < std::min(batchCount, maxBatchCount); ++batchIndex) {
    if (array.rank == 3) fmt::print("batch index {}\n", batchIndex);
    printCorner(array.matrix, batchIndex);
  }
  if (batchCount > maxBatchCount) fmt::print("⋮\n");
}

/// An array that fails to load does not prevent printing the others.
int printAllArrays(const std::string& file) {
  const std::vector<ArrayEntry> arrays = findFileArrays(file);
  int status = exitMatch;
  if (arrays.empty()) throw InputError("{}: it holds no arrays that can be read", file);
  for (const ArrayEntry& array : arrays) {
    try {
      printArray(array.read());
    } catch (const InputError& error) {
      std::fflush(stdout);
      fmt::print(stderr, "blascope: {}\n", error.what());
      status = exitBadInput;
    }
  }
  return status;
}

}  // namespace

int runShow(const ShowOptions& options) {
  const bool isRaw = !options.type.empty();
  if (!isRaw && !options.json && options.arrayName.empty()) return printAllArrays(options.file);
  const NamedMatrix array =
      isRaw ? readRawFile(options.file, makeRawLayout(options)) : readMatrixFile(options.file, options.arrayName);
  if (options.json)
    printArrayJson(array);
  else
    printArray(array);
  return exitMatch;
}

}  // namespace blascope
