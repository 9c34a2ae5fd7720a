#include "engine/core/matrix_io/mat_file.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <memory>

#include "engine/core/base/error.h"
#include "engine/core/base/text.h"
#include "engine/core/matrix/number.h"
#include "engine/core/matrix_io/byte_source.h"
#include "engine/core/matrix_io/matio_library.h"
#include "engine/core/matrix_io/named_tensor.h"
#include "engine/core/matrix_io/size_limits.h"

namespace blascope {
namespace {

using MatHandle = std::unique_ptr<mat_t, decltype(&Mat_Close)>;
using MatVariable = std::unique_ptr<matvar_t, decltype(&Mat_VarFree)>;

/// A variable's metadata, available before its values are read.
struct VariableInfo {
  std::string name;
  matio_classes kind;
  std::vector<Index> extents;
};

/// matio silently reads past the end of a truncated version 5 file, so check each variable's length.
void requireCompleteVariables(const std::filesystem::path& path) {
  constexpr Index headerSize = 128;
  ByteSource source = ByteSource::fromFile(path);
  if (source.getRemainingSize() < headerSize) return;
  const std::string header = source.readBytes(headerSize, "the header");
  const bool isBigEndian = header.ends_with(std::string_view("\1\0MI", 4));
  if (!isBigEndian && !header.ends_with(std::string_view("\0\1IM", 4))) return;
  while (source.getRemainingSize() > 0) {
    std::uint32_t length = 0;
    std::memcpy(&length, source.readBytes(8, "a variable's tag").data() + 4, sizeof length);
    source.skipBytes(isBigEndian ? std::byteswap(length) : length, "a variable");
  }
}

MatHandle openMatFile(const Matio& matio, const std::filesystem::path& path) {
  MatHandle file(matio.open(path.c_str(), MAT_ACC_RDONLY), matio.close);
  if (!file) throw InputError("it is not a MATLAB file, or it is truncated or corrupt");
  return file;
}

void requireNumeric(const VariableInfo& info) {
  if (info.kind >= MAT_C_SPARSE && info.kind <= MAT_C_UINT64) return;
  const auto describeClass = [&] {
    switch (info.kind) {
      case MAT_C_CELL: return "a cell array";
      case MAT_C_STRUCT: return "a struct";
      case MAT_C_CHAR: return "text (a char string)";
      case MAT_C_FUNCTION: return "a function handle";
      default: return "an object of an unsupported class";
    }
  };
  throw InputError("{} is {}, not a numeric matrix", quoteExcerpt(info.name), describeClass());
}

TensorType toTensorType(matio_types type) {
  switch (type) {
    case MAT_T_INT8: return TensorType::i8;
    case MAT_T_UINT8: return TensorType::u8;
    case MAT_T_INT16: return TensorType::i16;
    case MAT_T_UINT16: return TensorType::u16;
    case MAT_T_INT32: return TensorType::i32;
    case MAT_T_UINT32: return TensorType::u32;
    case MAT_T_INT64: return TensorType::i64;
    case MAT_T_UINT64: return TensorType::u64;
    case MAT_T_SINGLE: return TensorType::f32;
    case MAT_T_DOUBLE: return TensorType::f64;
    default: throw InputError("it is corrupt: a variable has the unknown data type {}", static_cast<int>(type));
  }
}

/// Returns a column of `count` values. matio stores real and imaginary parts separately.
Matrix readMatValues(const matvar_t& variable, const void* data, Index count) {
  const TensorType type = toTensorType(variable.data_type);
  const auto readColumn = [&](const void* start) -> Matrix {
    if (start == nullptr && count > 0) throw InputError("it is corrupt: a variable has no data");
    const auto buffer = HostBuffer::allocate(count * getElementSize(type));
    copyBytes({static_cast<const std::byte*>(start), static_cast<std::size_t>(buffer->size())}, buffer->data());
    const Matrix column = convertToMatrix({{type, {count}, {}, buffer->data(), buffer}}).matrix;
    return {column.bytes, View::makeContiguous(column.view.type, {1, count, 1})};
  };
  if (variable.isComplex == 0 || data == nullptr) return readColumn(data);
  const auto& parts = *static_cast<const mat_complex_split_t*>(data);
  const Matrix real = readColumn(parts.Re);
  const Matrix imag = readColumn(parts.Im);
  const ElementType complexType = type == TensorType::f32 ? ElementType::cf32 : ElementType::cf64;
  const auto buffer = HostBuffer::allocate(count * getElementSize(complexType));
  for (Index i = 0; i < count; ++i)
    storeElement(complexType, {real.at({0, i}).real(), imag.at({0, i}).real()},
                 buffer->data() + i * getElementSize(complexType));
  return {buffer, View::makeContiguous(complexType, {1, count, 1})};
}

Matrix convertSparseToDense(const matvar_t& variable, const Shape& shape) {
  const View view = View::makeContiguous(variable.isComplex != 0 ? ElementType::cf64 : ElementType::f64, shape);
  const auto buffer = HostBuffer::allocate(shape.getElementCount() * getElementSize(view.type));
  setBytes(buffer->getBytes(), std::byte{0});
  const auto* const sparse = static_cast<const mat_sparse_t*>(variable.data);
  const auto requireValidIndex = [](bool isValid) {
    if (!isValid) throw InputError("it is corrupt: a sparse matrix has an index out of range");
  };
  requireValidIndex(sparse != nullptr);
  if (sparse->ndata == 0 || shape.empty()) return {buffer, view};
  requireValidIndex(sparse->njc > shape.cols && sparse->jc != nullptr && sparse->ir != nullptr);
  const Matrix values = readMatValues(variable, sparse->data, sparse->ndata);
  for (Index col = 0; col < shape.cols; ++col)
    for (Index i = sparse->jc[col]; i < sparse->jc[col + 1]; ++i) {
      requireValidIndex(i < sparse->nir && i < sparse->ndata && sparse->ir[i] < shape.rows);
      storeElement(view.type, values.at({0, i}), buffer->data() + view.getAddress({0, sparse->ir[i], col}));
    }
  return {buffer, view};
}

Shape validateMatShape(std::vector<Index> extents) {
  if (extents.size() == 3) std::rotate(extents.begin(), extents.begin() + 2, extents.end());
  return validateShape(extents, 2 * sizeof(Complex));  // matio's copy plus the converted copy.
}

NamedMatrix readVariable(const std::filesystem::path& path, const VariableInfo& info) {
  requireNumeric(info);
  validateMatShape(info.extents);

  const Matio matio;
  const MatHandle file = openMatFile(matio, path);
  const MatVariable variable(matio.read(file.get(), info.name.c_str()), matio.release);
  matio.requireNoError();
  if (!variable || variable->class_type != info.kind || variable->dims == nullptr)
    throw InputError("{} is truncated or corrupt", quoteExcerpt(info.name));
  // Version 4 gives a sparse matrix's true shape only with its values.
  const Shape shape = validateMatShape({variable->dims, variable->dims + variable->rank});

  NamedMatrix array{.name = info.name, .rank = variable->rank};
  if (info.kind == MAT_C_SPARSE) {
    array.matrix = convertSparseToDense(*variable, shape);
  } else {
    if (static_cast<Index>(variable->nbytes) <
        shape.getElementCount() * getElementSize(toTensorType(variable->data_type)))
      throw InputError("{} is truncated or corrupt", quoteExcerpt(info.name));
    const Matrix values = readMatValues(*variable, variable->data, shape.getElementCount());
    array.matrix = {values.bytes, View::makeContiguous(values.view.type, shape)};
  }
  array.summary =
      formatArraySummary(array, info.kind == MAT_C_SPARSE ? "a sparse MATLAB variable" : "a MATLAB variable");
  return array;
}

}  // namespace

std::vector<ArrayEntry> findMatFileArrays(const std::filesystem::path& path) {
  requireCompleteVariables(path);
  const Matio matio;
  const MatHandle file = openMatFile(matio, path);
  std::vector<ArrayEntry> arrays;
  while (const MatVariable variable{matio.readNextInfo(file.get()), matio.release}) {
    if (variable->name == nullptr || *variable->name == '\0') continue;  // MATLAB's internal object metadata.
    if (std::ssize(arrays) == maxArrayCount)
      throw InputError("it holds more arrays than the limit of {}", formatInteger(maxArrayCount));
    VariableInfo info{variable->name, variable->class_type};
    if (variable->dims != nullptr) info.extents.assign(variable->dims, variable->dims + variable->rank);
    arrays.push_back({info.name, [path, info] { return readVariable(path, info); }});
  }
  if (arrays.empty()) matio.requireNoError();
  return arrays;
}

}  // namespace blascope
