#include "engine/core/matrix_io/safetensors.h"
#include "tests/fuzz/tensor_reading.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace blascope;
  requireErrorOrReadableTensors([&] { return findSafetensors(ByteSource::fromBytes(toFuzzString(data, size))); });
  return 0;
}
