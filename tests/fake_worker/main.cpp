// A worker with the CPU model in place of CUDA. It reports its process id as the compute time.
// Its arguments: "no-gpu" fails to start, and "hang" makes every request hang.

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>

#include "engine/core/base/error.h"
#include "engine/device/cpu/cpu_device.h"
#include "engine/device/worker/worker_server.h"
#include "tests/fake_worker/injected_fault.h"

namespace blascope {
namespace {

class FakeBackend final : public WorkerBackend {
 public:
  explicit FakeBackend(std::string_view mode) : hangs_(mode == "hang") {
    if (mode == "no-gpu") throw DeviceError("the fake has no GPU");
  }

  DeviceInfo getInfo() const override { return {true, "Fake worker", "for tests", Index{1} << 30, gpuCapabilities}; }

  RunResult run(const RunRequest& original, std::span<const Transfer> transfers) override {
    if (original.uninitializedByte == injected_fault::corruptContext)
      return {.status = Status::crash, .fault = "an illegal address"};
    injectFault(original.uninitializedByte);
    if (original.kernel.log >= 0) return {.kernel = {.recordingError = "the fake has no recorder"}};
    RunRequest request = original;
    for (std::size_t i = 0; i < transfers.size(); ++i) {
      if (transfers[i].fill != nullptr)
        request.buffers[i].bytes = generateBuffer(*transfers[i].fill, HostBuffer::Sharing::local, {});
      request.buffers[i].readBack = true;
      if (transfers[i].source == nullptr) continue;
      const auto hostBuffer = HostBuffer::allocate(request.buffers[i].size);
      std::copy_n(transfers[i].source, hostBuffer->size(), hostBuffer->data());
      request.buffers[i].bytes = hostBuffer;
    }
    RunResult result = device_->run(request, {});
    for (std::size_t i = 0; i < transfers.size(); ++i)
      if (result.outputBuffers[i] && transfers[i].target != nullptr)
        std::ranges::copy(result.outputBuffers[i]->getBytes(), transfers[i].target);
    arrayReader_ = makeHostArrayReader(result.outputBuffers, task_);
    result.times.compute = getpid();
    return result;
  }

  ArrayReader& getArrayReader() override { return *arrayReader_; }

 private:
  void injectFault(std::byte faultByte) const {
    if (faultByte == injected_fault::segfault) {
      std::signal(SIGSEGV, SIG_DFL);  // A sanitizer's handler would turn SIGSEGV into an exit status.
      std::raise(SIGSEGV);
    }
    if (faultByte == injected_fault::hang || hangs_) pause();
    if (faultByte == injected_fault::throwError) throw DeviceError("out of fake memory");
    if (faultByte != injected_fault::exitProcess && faultByte != injected_fault::printOutput) return;
    std::puts("some last words");
    std::fflush(stdout);
    if (faultByte == injected_fault::exitProcess) _exit(1);
  }

  bool hangs_;
  TaskContext task_;
  std::unique_ptr<ArrayReader> arrayReader_;
  std::unique_ptr<Device> device_ = makeCpuDevice();  ///< It caches compiled kernels.
};

}  // namespace
}  // namespace blascope

int main(int argc, char** argv) {
  return blascope::serveWorker([&] { return std::make_unique<blascope::FakeBackend>(argc > 1 ? argv[1] : ""); });
}
