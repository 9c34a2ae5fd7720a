#include "engine/core/matrix_io/npy.h"

#include <algorithm>
#include <charconv>
#include <cstring>

#include "engine/core/base/error.h"
#include "engine/core/base/text.h"

namespace blascope {
namespace {

constexpr Index maxNpyHeaderSize = 1 << 20;

std::string readNpyHeader(ByteSource& source) {
  const std::string prefix = source.readBytes(8, "the .npy header");
  if (!prefix.starts_with(npyMagic)) throw InputError("it lacks the magic string that starts a .npy file");
  const int majorVersion = static_cast<unsigned char>(prefix[6]);
  if (majorVersion < 1 || majorVersion > 3)
    throw InputError("version {} of the .npy format is not supported", majorVersion);
  const std::string lengthField = source.readBytes(majorVersion == 1 ? 2 : 4, "the .npy header");
  std::uint32_t length = 0;
  std::memcpy(&length, lengthField.data(), lengthField.size());
  source.requireBytes(length, "the .npy header");
  if (length > maxNpyHeaderSize) throw InputError("the .npy header is longer than the limit of 1 MiB");
  return source.readBytes(length, "the .npy header");
}

/// Returns the rest of `header`, a Python dictionary, starting at the value of `key`.
std::string_view findHeaderValue(std::string_view header, std::string_view key) {
  for (const char quote : {'\'', '"'}) {
    const std::size_t position = header.find(fmt::format("{0}{1}{0}", quote, key));
    if (position == std::string_view::npos) continue;
    const std::string_view rest = trimWhitespace(header.substr(position + key.size() + 2));
    if (rest.size() > 1 && rest[0] == ':') return trimWhitespace(rest.substr(1));
  }
  throw InputError("the .npy header is malformed: it has no '{}'", key);
}

std::string_view parseNpyDescriptor(std::string_view header) {
  const std::string_view value = findHeaderValue(header, "descr");
  if (value[0] == '[') throw InputError("the array has a structured dtype: it holds records, not numbers");
  return value.substr(1, value.find(value[0], 1) - 1);
}

TensorType parseNpyType(std::string_view descriptor) {
  using enum TensorType;
  // V2 and f1 are what NumPy writes for the bfloat16 and float8_e5m2 of JAX and ml_dtypes.
  static constexpr auto types = std::to_array<std::pair<std::string_view, TensorType>>({{"b1", boolean},
                                                                                        {"i1", i8},
                                                                                        {"u1", u8},
                                                                                        {"i2", i16},
                                                                                        {"u2", u16},
                                                                                        {"i4", i32},
                                                                                        {"u4", u32},
                                                                                        {"i8", i64},
                                                                                        {"u8", u64},
                                                                                        {"f1", f8e5m2},
                                                                                        {"f2", f16},
                                                                                        {"V2", bf16},
                                                                                        {"f4", f32},
                                                                                        {"f8", f64},
                                                                                        {"c8", cf32},
                                                                                        {"c16", cf64}});
  const std::string_view code = descriptor.substr(std::min(descriptor.find_first_not_of("<>|="), descriptor.size()));
  if (const auto type = findTensorType(types, code)) return *type;
  if (code == "V1")
    throw InputError("the dtype {} does not say which 8-bit type it is: save it as float32, .pt or .safetensors",
                     quoteExcerpt(descriptor));
  if (code.starts_with('O')) throw InputError("the array's dtype is object: pickled objects are never loaded");
  if (code.starts_with('U') || code.starts_with('S'))
    throw InputError("the array holds text strings (dtype {}), not numbers", quoteExcerpt(descriptor));
  throw InputError("the dtype {} is not supported: save it as float64 or complex128", quoteExcerpt(descriptor));
}

std::vector<Index> parseNpyExtents(std::string_view header) {
  const std::string_view value = findHeaderValue(header, "shape");
  const auto makeShapeError = [&] {
    return InputError("the .npy header has a malformed shape, {}", quoteExcerpt(value));
  };
  if (value[0] != '(') throw makeShapeError();
  std::vector<Index> extents;
  for (std::string_view rest = trimWhitespace(value.substr(1)); !rest.starts_with(')');) {
    const auto [end, error] = std::from_chars(rest.begin(), rest.end(), extents.emplace_back());
    if (error != std::errc()) throw makeShapeError();
    rest = {end, rest.end()};
    rest =
        trimWhitespace(rest.substr(rest.starts_with('L') ? 1 : 0));  // Python 2 wrote long integers with an L suffix.
    if (rest.starts_with(',')) rest = trimWhitespace(rest.substr(1));
  }
  return extents;
}

bool isFortranOrder(std::string_view header) {
  const std::string_view value = findHeaderValue(header, "fortran_order");
  if (!value.starts_with("True") && !value.starts_with("False"))
    throw InputError("the .npy header is malformed: fortran_order is neither True nor False");
  return value.starts_with("True");
}

void swapByteOrder(std::span<std::byte> bytes, Index width) {
  for (auto number = bytes.begin(); number != bytes.end(); number += width) std::reverse(number, number + width);
}

}  // namespace

NamedTensor readNpyTensor(ByteSource source) {
  const std::string header = readNpyHeader(source);
  const std::string_view descriptor = parseNpyDescriptor(header);
  const TensorType type = parseNpyType(descriptor);
  const Extents shape = parseNpyExtents(header);
  const Index size = validateTensorShape(shape, type);
  Extents strides;
  if (isFortranOrder(header))  // The first axis varies fastest.
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
      strides.push_back(computeElementCount(std::span(shape).first(axis)));

  source.requireBytes(size, "the array's data");
  const auto buffer = HostBuffer::allocate(size);
  source.readBytes(buffer->getBytes(), "the array's data");
  if (descriptor.starts_with('>')) swapByteOrder(buffer->getBytes(), getElementSize(getTraits(type).component));

  NamedTensor array{.tensor = {type, shape, std::move(strides), buffer->data(), buffer}, .source = "NumPy data"};
  if (type == TensorType::bf16) array.notes.emplace_back("interpreted its untyped 2-byte values as bfloat16");
  if (source.getRemainingSize() > 0)
    array.notes.push_back(fmt::format("skipped {} after the array", formatCount(source.getRemainingSize(), "byte")));
  return array;
}

}  // namespace blascope
