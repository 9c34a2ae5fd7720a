#include "engine/core/matrix_io/safetensors.h"

#include <algorithm>
#include <cstring>
#include <nlohmann/json.hpp>

#include "engine/core/base/error.h"
#include "engine/core/base/text.h"
#include "engine/core/matrix_io/size_limits.h"

namespace blascope {
namespace {

/// C32 and C128 extend the format, so that serializeSafetensors() loses no type.
constexpr auto safetensorsTypes = [] {
  using enum TensorType;
  return std::to_array<std::pair<std::string_view, TensorType>>({{"BOOL", boolean},
                                                                 {"I8", i8},
                                                                 {"U8", u8},
                                                                 {"I16", i16},
                                                                 {"U16", u16},
                                                                 {"I32", i32},
                                                                 {"U32", u32},
                                                                 {"I64", i64},
                                                                 {"U64", u64},
                                                                 {"F8_E4M3", f8e4m3},
                                                                 {"F8_E5M2", f8e5m2},
                                                                 {"F8_E4M3FNUZ", f8e4m3fnuz},
                                                                 {"F8_E5M2FNUZ", f8e5m2fnuz},
                                                                 {"F8_E8M0", f8e8m0},
                                                                 {"F16", f16},
                                                                 {"BF16", bf16},
                                                                 {"F32", f32},
                                                                 {"F64", f64},
                                                                 {"C32", cf16},
                                                                 {"C64", cf32},
                                                                 {"C128", cf64}});
}();

nlohmann::json readSafetensorsHeader(ByteSource& source) {
  constexpr std::uint64_t maxHeaderSize = 100'000'000;  // The format's own limit.
  std::uint64_t size = 0;
  source.readBytes(std::as_writable_bytes(std::span(&size, 1)), "the safetensors header");
  if (size > maxHeaderSize)
    throw InputError("the safetensors header claims {} bytes, and the limit is {}", size, formatInteger(maxHeaderSize));
  auto header = nlohmann::json::parse(source.readBytes(static_cast<Index>(size), "the safetensors header"), nullptr,
                                      /*allow_exceptions=*/false);
  if (!header.is_object()) throw InputError("the safetensors header is malformed: it is not a JSON object");
  return header;
}

TensorType parseSafetensorsType(const nlohmann::json& description) {
  const auto dtype = description.find("dtype");
  if (dtype == description.end() || !dtype->is_string())
    throw InputError("the safetensors header is malformed: a tensor has no 'dtype'");
  const auto& name = dtype->get_ref<const std::string&>();
  if (const auto type = findTensorType(safetensorsTypes, name)) return *type;
  throw InputError("the dtype {} is not supported", quoteExcerpt(name));
}

Extents parseSizeList(const nlohmann::json& description, const char* key) {
  const auto isSize = [](const nlohmann::json& value) { return value.is_number_unsigned() && value.get<Index>() >= 0; };
  const auto list = description.find(key);
  if (list == description.end() || !list->is_array() || !std::ranges::all_of(*list, isSize))
    throw InputError("the safetensors header is malformed: '{}' is not a list of sizes", key);
  return list->get<Extents>();
}

/// `data` starts after the header.
NamedTensor readSafetensor(const nlohmann::json& description, ByteSource data) {
  const TensorType type = parseSafetensorsType(description);
  Extents shape = parseSizeList(description, "shape");
  const Extents offsets = parseSizeList(description, "data_offsets");
  const Index size = validateTensorShape(shape, type);
  if (offsets.size() != 2 || offsets[1] - offsets[0] != size)
    throw InputError("the safetensors header is malformed: 'data_offsets' does not span the {} of {} {} values",
                     formatCount(size, "byte"), formatExtents(shape), getName(type));
  data.requireBytes(offsets[1], "the tensor data");
  data.skipBytes(offsets[0], "the tensor data");
  const auto buffer = HostBuffer::allocate(size);
  data.readBytes(buffer->getBytes(), "the tensor data");
  return {.tensor = {type, std::move(shape), {}, buffer->data(), buffer}, .source = "safetensors data"};
}

}  // namespace

bool hasSafetensorsHeader(std::string_view prefix) {
  return prefix.size() > 8 && prefix.substr(4, 5) == std::string_view("\0\0\0\0{", 5);
}

std::vector<TensorEntry> findSafetensors(ByteSource source) {
  const auto header = std::make_shared<nlohmann::json>(readSafetensorsHeader(source));
  header->erase("__metadata__");
  requireArrayCount(std::ssize(*header));
  std::vector<TensorEntry> tensors;
  for (const auto& [name, description] : header->get_ref<nlohmann::json::object_t&>())
    tensors.push_back({name, [header, name, source] { return readSafetensor(header->at(name), source); }});
  std::ranges::stable_sort(tensors, [](const TensorEntry& left, const TensorEntry& right) {
    return strverscmp(left.name.c_str(), right.name.c_str()) < 0;
  });
  return tensors;
}

std::string serializeSafetensors(const std::vector<TensorEntry>& entries) {
  auto header = nlohmann::json::object();
  std::string bytes;
  for (const TensorEntry& entry : entries) {
    const Tensor tensor = entry.read().tensor;
    const std::size_t start = bytes.size();
    const Index runLength = tensor.isContiguous() ? tensor.getElementCount() : 1;
    for (Index index = 0; index < tensor.getElementCount(); index += runLength)
      bytes.append(reinterpret_cast<const char*>(tensor.getAddress(index)),
                   runLength * getElementSize(tensor.getType()));
    const auto type =
        std::ranges::find(safetensorsTypes, tensor.getType(), [](const auto& pair) { return pair.second; });
    header[entry.name] = {
        {"dtype", type->first}, {"shape", tensor.getShape()}, {"data_offsets", {start, bytes.size()}}};
  }
  const std::string headerText = header.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  const std::uint64_t headerSize = headerText.size();
  bytes.insert(0, std::string(reinterpret_cast<const char*>(&headerSize), sizeof headerSize) + headerText);
  return bytes;
}

}  // namespace blascope
