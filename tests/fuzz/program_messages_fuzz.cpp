#include "engine/device/cpu/cpu_device.h"
#include "engine/frontend/program/run_verdict.h"
#include "engine/frontend/program/runtime/api_functions.h"
#include "engine/frontend/program/specification/output_check.h"

namespace blascope::program {
namespace {

constexpr Address hostBase = Address{0x7f} << 40;

/// The program has these bytes alone.
class FakeHostMemory final : public HostMemory {
 public:
  bool readBytes(Address address, std::span<std::byte> bytes) override {
    return isMapped(address, bytes.size()) &&
           (std::ranges::copy_n(&bytes_[address - hostBase], std::ssize(bytes), bytes.begin()), true);
  }
  bool writeBytes(Address address, std::span<const std::byte> bytes) override {
    return isMapped(address, bytes.size()) && (std::ranges::copy(bytes, &bytes_[address - hostBase]), true);
  }

 private:
  bool isMapped(Address address, std::size_t size) const {
    return address - hostBase < bytes_.size() && size <= bytes_.size() - (address - hostBase);
  }

  std::vector<std::byte> bytes_{4096, std::byte{0x3c}};
};

/// Decodes requests from few bytes each, with a bias to the addresses and handles that exist.
class RequestReader {
 public:
  RequestReader(std::span<const std::uint8_t> input, RunContext& context) : input_(input), context_(context) {}

  bool readRequest(Request& request) {
    request = {static_cast<Function>(readByte() + readByte() % 2 * 256)};
    for (int index = 0, count = static_cast<int>(readByte() % (maxArgumentCount + 1)); index < count; ++index) {
      request.arguments[index] = readValue();
      if (request.arguments[index] - hostBase < 4096)
        request.arrays[index] = {request.arguments[index] & ~Address{255}, readByte() * 4};
    }
    return !input_.empty();
  }

 private:
  std::uint64_t readByte() { return input_.empty() ? 0 : std::exchange(input_, input_.subspan(1))[0]; }

  std::uint64_t readValue() {
    const std::uint64_t tag = readByte(), allocationCount = context_.memory.getAllocationCount();
    if (tag < 128) return tag % 32;
    if (tag < 144) return readByte() * 4;
    if (tag < 176) return hostBase + readByte() * 16;
    if (tag < 192) return handleBase + tag % 4 * 256;
    if (tag < 240 && allocationCount > 0)
      return context_.memory.getAllocation(static_cast<Index>(tag % allocationCount)).address +
             (tag < 224 ? 0 : readByte() - 64);
    // Sizes between these two ranges are valid, and only slow.
    return tag % 2 == 0 ? 0 - readByte() : (readByte() + 1) << (40 + tag % 16);
  }

  std::span<const std::uint8_t> input_;
  RunContext& context_;
};

}  // namespace
}  // namespace blascope::program

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace blascope;
  using namespace blascope::program;
  FakeHostMemory memory;
  ControlBlock control;
  const auto device = makeCpuDevice("");
  const TaskContext task;
  const auto getPtx = [](int) {
    return ".version 8.0\n.target sm_80\n.address_size 64\n.global .align 4 .b8 x[16];\n"
           ".visible .entry k(.param .u64 p) { .reg .b64 %r<1>; ld.param.u64 %r0, [p]; st.u64 [%r0], %r0; ret; }\n";
  };
  RunContext context({memory, control, *device, [](std::uint32_t) { return nullptr; }, getPtx, Index{1} << 24, task});
  context.symbols[hostBase] = {0, "k"};
  context.symbols[hostBase + 16] = {0, "x", true};
  try {
    for (RequestReader reader({data, size}, context); context.crashSignal == 0 && reader.readRequest(context.request);)
      serveRequest(context);
  } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): the steps so far are still reported.
  }
  reportMissingDownloads(context);
  capture::Capture capture = context.writer.openCapture();
  capture.run = context.run;
  capture.steps = context.steps;
  checkOutputs(capture, context.results.downloads, {}, *device, task);
  assignVerdicts(capture, true);
  if (!isValidRun(*capture.run, capture.steps)) std::abort();
  return 0;
}
