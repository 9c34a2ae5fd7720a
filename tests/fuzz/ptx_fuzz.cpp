#include "engine/model/kernel/instrument.h"
#include "tests/fuzz/fuzz_input.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace blascope;
  isAccepted([&] {
    detectKernelTraits(toFuzzString(data, size), {"twice"});
    instrumentPtx(toFuzzString(data, size), {"twice"});
  });
  return 0;
}
