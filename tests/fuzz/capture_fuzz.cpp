#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include "engine/frontend/capture/call_case.h"
#include "engine/frontend/capture/capture_summary.h"
#include "tests/fuzz/fuzz_input.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace blascope;
  using namespace blascope::capture;
  const FileDescriptor file(memfd_create("capture", 0));
  std::ignore = write(file.get(), data, size);
  isAccepted([&] {
    const Capture captureData = Capture::open(fmt::format("/proc/self/fd/{}", file.get()));
    for (const CapturedCall& call : captureData.calls)
      for (const Region& region : call.start.regions)
        if (region.size > Index{1} << 28) return;  // Larger regions may exceed libFuzzer's limits.
    CallValidator validator;
    validator.validateAll(captureData);
    formatSummaryText(captureData, validator.validations, summarizeCapture(captureData, validator.validations));
    for (const CapturedCall& call : captureData.calls) {
      const ObservedCall observed(captureData, call);
      observed.buildCase(Order::row, observed.getFormulas().front());
    }
  });
  return 0;
}
