#include "engine/core/matrix_io/torch_file.h"
#include "tests/fuzz/tensor_reading.h"

/// The input is every record of the archive, the pickle included, since few mutations of a zip file keep its checksums.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace blascope;
  const ByteSource source = ByteSource::fromBytes(toFuzzString(data, size));
  requireErrorOrReadableTensors(
      [&] { return findTorchTensors([source](const std::string&, const auto& read) { read(source); }); });
  return 0;
}
