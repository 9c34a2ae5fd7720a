#include "tests/fuzz/round_trip.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace blascope;
  requireErrorOrRoundTrip([&] { return readNpy(ByteSource::fromBytes(toFuzzString(data, size))); });
  return 0;
}
