#include "tests/support/tensor_files.h"

#include "engine/core/base/files.h"
#include "engine/core/matrix_io/safetensors.h"
#include "tests/support/random_generator.h"

namespace blascope {

Tensor makeFloatTensor(const Extents& shape, const std::function<double(Index)>& getValue) {
  const auto buffer = HostBuffer::allocate(computeElementCount(shape) * Index{sizeof(float)});
  for (Index i = 0; i < computeElementCount(shape); ++i) buffer->as<float>()[i] = static_cast<float>(getValue(i));
  return {TensorType::f32, shape, {}, buffer->data(), buffer};
}

double getSampleValue(Index index) {
  return static_cast<double>(computeStableHash(std::to_string(index * 7919) + "sample") >> 12) * 0x1p-50 - 2;
}

void saveSafetensors(const std::filesystem::path& path, const std::map<std::string, Tensor>& tensors) {
  std::vector<TensorEntry> entries;
  for (const auto& [name, tensor] : tensors) entries.push_back({name, [&] { return NamedTensor{tensor}; }});
  writeFileAtomically(path, serializeSafetensors(entries));
}

}  // namespace blascope
