#include "engine/core/matrix_io/matrix_writers.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/core/base/error.h"
#include "engine/core/base/text.h"
#include "engine/core/matrix/number.h"
#include "engine/core/matrix/tiling.h"
#include "engine/core/matrix/transfer.h"
#include "engine/core/matrix_io/nested_text.h"
#include "engine/core/matrix_io/npy.h"
#include "engine/core/matrix_io/size_limits.h"
#include "engine/core/matrix_io/text/lines.h"

namespace blascope {
namespace {

struct NumpyType {
  std::string_view descriptor, name;
};

NumpyType toNumpyType(ElementType type) {
  switch (type) {
    case ElementType::f16: return {"<f2", "float16"};
    case ElementType::f8e4m3:
    case ElementType::f8e5m2:
    case ElementType::bf16:
    case ElementType::f32: return {"<f4", "float32"};
    case ElementType::f64: return {"<f8", "float64"};
    case ElementType::cf32: return {"<c8", "complex64"};
    case ElementType::cf64: return {"<c16", "complex128"};
    case ElementType::i8: return {"|i1", "int8"};
    case ElementType::i32: return {"<i4", "int32"};
    case ElementType::i64: break;
  }
  return {"<i8", "int64"};
}

std::string formatNpyHeader(const View& view, int rank, Order order) {
  std::string extents;
  for (const Index extent : getExtents(view.shape, rank)) extents += fmt::format("{}, ", extent);
  std::string fields = fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': ({}), }}",
                                   toNumpyType(view.type).descriptor, order == Order::col ? "True" : "False", extents);
  constexpr Index preambleSize = 10;
  fields.resize(roundUp(preambleSize + std::ssize(fields) + 1, 64) - preambleSize, ' ');
  fields.back() = '\n';
  return std::string(npyMagic) + '\1' + '\0' + static_cast<char>(fields.size()) + '\0' + fields;
}

/// A floating-point component always has a decimal point or an exponent, which C requires before an f suffix.
std::string formatComponent(double component, ElementType type) {
  if (isInteger(type) && std::isfinite(component))
    return fmt::format("{:.0f}", std::min(component, getTraits(type).maxValue));
  // Half types are written as the equal floats, since C and NumPy convert them via float.
  std::string text = getTraits(type).component == ElementType::f64 ? fmt::format("{}", component)
                                                                   : formatNumber(component, ElementType::f32);
  if (std::isnan(component)) return "nan";
  return stripLeading(text, "-0123456789").empty() ? text + ".0" : text;
}

std::string formatCsvElement(Complex value, ElementType type) {
  if (!isComplex(type)) return formatComponent(value.real(), type);
  const std::string imag = formatComponent(value.imag(), type);
  return formatComponent(value.real(), type) + (imag[0] == '-' ? "" : "+") + imag + "j";
}

std::string formatCElement(Complex value, ElementType type) {
  const auto formatCComponent = [&](double number) -> std::string {
    if (std::isnan(number)) return "NAN";
    if (std::isinf(number)) return number < 0 ? "-INFINITY" : "INFINITY";
    return formatComponent(number, type) +
           (isInteger(type) || getTraits(type).component == ElementType::f64 ? "" : "f");
  };
  return isComplex(type) ? fmt::format("{{{}, {}}}", formatCComponent(value.real()), formatCComponent(value.imag()))
                         : formatCComponent(value.real());
}

std::string formatNumpyElement(Complex value, ElementType type) {
  const auto formatNumpyComponent = [&](double number) -> std::string {
    if (std::isnan(number)) return "np.nan";
    if (std::isinf(number)) return number < 0 ? "-np.inf" : "np.inf";
    return formatComponent(number, type);
  };
  if (!isComplex(type)) return formatNumpyComponent(value.real());
  return isFinite(value)
             ? formatCsvElement(value, type)
             : fmt::format("complex({}, {})", formatNumpyComponent(value.real()), formatNumpyComponent(value.imag()));
}

std::string toIdentifier(std::string_view name) {
  std::string identifier(name);
  std::ranges::replace_if(identifier, [](char character) { return !isLetter(character) && !isDigit(character); }, '_');
  return identifier.empty() || isDigit(identifier[0]) ? "m" + identifier : identifier;
}

template <class ElementFormatter>
std::string formatMatrixValues(const Matrix& matrix, int rank, const ListSyntax& syntax,
                               ElementFormatter formatElement) {
  constexpr double bytesPerElement = 24;
  if (matrix.getShape().getElementCount() > maxTextElementCount)
    throw InputError("the matrix has {}, and at most {} are written as text: save it as .npy",
                     formatCount(matrix.getShape().getElementCount(), "element"), formatInteger(maxTextElementCount));
  requireMemory(bytesPerElement * static_cast<double>(matrix.getShape().getElementCount()));
  return formatNestedList(matrix.getShape(), rank, syntax, [&](const ElementIndex& element) {
    return formatElement(matrix.at(element), matrix.view.type);
  });
}

}  // namespace

std::string serializeNpy(const Matrix& matrix, int rank) {
  const ElementType type =
      matrix.view.type == ElementType::bf16 || isFloat8(matrix.view.type) ? ElementType::f32 : matrix.view.type;
  const Order order = rank == 2 && !matrix.view.isRowMajorLike() ? Order::col : Order::row;
  const View view =
      View::makeContiguous(type, validateShape(getExtents(matrix.getShape(), 3), getElementSize(type)), order);
  std::string bytes = formatNpyHeader(view, rank, order);
  const std::size_t headerSize = bytes.size();
  const Index size = view.shape.getElementCount() * getElementSize(type);
  bytes.resize(headerSize + size);
  const std::span<std::byte> data = std::as_writable_bytes(std::span(bytes)).subspan(headerSize);
  if (matrix.view == view && matrix.bytes && matrix.bytes->size() >= size) {
    copyBytes(matrix.bytes->getBytes().first(size), data.data());
    return bytes;
  }
  dispatchTileType(isComplex(type), [&]<class T>(T) {
    Tiling(view.shape).forEachTile(TaskContext(), [&](const Rect& rect, Index) {
      const ScratchBuffer<T> tile(rect.getElementCount());
      gatherTile(matrix, rect, tile.data());
      scatterTile(tile.data(), view, rect, data);
    });
  });
  return bytes;
}

std::string formatCsv(const Matrix& matrix, char separator) {
  return formatMatrixValues(matrix, 3, {"", "", {&separator, 1}, "\n"}, formatCsvElement) + "\n";
}

std::string formatCInitializer(const Matrix& matrix, int rank, std::string_view name) {
  rank = std::max(rank, 1);
  std::string text = fmt::format("const {} {}", getTraits(matrix.view.type).cName, toIdentifier(name));
  for (const Index extent : getExtents(matrix.getShape(), rank)) text += fmt::format("[{}]", extent);
  text += " = ";
  const ListSyntax syntax{"{", "}", ", ", ",\n", static_cast<int>(text.size())};
  return text + formatMatrixValues(matrix, rank, syntax, formatCElement) + ";\n";
}

std::string formatNumpyArray(const Matrix& matrix, int rank, std::string_view name) {
  const std::string prefix = toIdentifier(name) + " = np.array(";
  const ListSyntax syntax{"[", "]", ", ", ",\n", static_cast<int>(prefix.size())};
  return fmt::format("{}{}, dtype=np.{})\n", prefix,
                     formatMatrixValues(matrix, std::max(rank, 1), syntax, formatNumpyElement),
                     toNumpyType(matrix.view.type).name);
}

}  // namespace blascope
