#include "engine/device/simulator/module.h"
#include "tests/fuzz/fuzz_input.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace blascope;
  try {
    isAccepted([&] {
      simulator::Module module(toFuzzString(data, size));
      for (const std::string& symbol : module.getKernelSymbols()) module.getKernelInfo(symbol);
    });
  } catch (const simulator::UnsupportedError&) {
    return 0;
  }
  return 0;
}
