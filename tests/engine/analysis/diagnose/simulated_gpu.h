#pragma once

#include <cstring>
#include <utility>

#include "engine/device/device.h"
#include "engine/model/kernel/regions.h"

namespace blascope {

/// Runs a C++ function as a kernel, one thread after another, through the real recorder. It runs only the first launch,
/// and skips calls.
class SimulatedGpu final : public Device {
  using U32 = recorder::U32;
  using U64 = recorder::U64;

  struct Machine {
    template <class T>
    static T loadVolatile(const T* word) {
      return *word;
    }
    static U64 exchange(U64* word, U64 value) { return std::exchange(*word, value); }
    static U64 compareAndSwap(U64* word, U64 expected, U64 value) {
      return std::exchange(*word, *word == expected ? value : *word);
    }
    static void storeMax(U64* word, U64 value) { *word = std::max(*word, value); }
    static void add(U64* word, U64 value) { *word += value; }
    static void setBits(U32* word, U32 bits) { *word |= bits; }
    static void fence() {}
    static bool tryLock(U32* /*lock*/) { return true; }
    static void unlock(U32* /*lock*/) {}
    static void recordEvent(auto... details) { recorder::recordEarliestEvent<Machine>(details...); }
  };

 public:
  struct Thread {
    Index x, y;  ///< Global thread coordinates.
    const Launch& launch;
    const std::vector<AllocatedBuffer>& buffers;
    const recorder::Recorder* recorder;
    U64 linearIndex;

    Index getIntegerArgument(int argument) const { return launch.arguments[argument].integer; }
    float& at(int argument, Index element, recorder::AccessKind use, U32 line = 1) const {
      U64 address = reinterpret_cast<U64>(buffers[launch.arguments[argument].buffer].base) + 4 * element;
      if (recorder != nullptr)
        address = recorder::Access<Machine>{*recorder, recorder::packAccessId(linearIndex, 1, line)}.recordAccess(
            address, 4, recorder::packSite(line, use, 4));
      return *reinterpret_cast<float*>(address);
    }
  };

  SimulatedGpu(Signature signature, std::function<void(const Thread&)> kernel)
      : signature_(std::move(signature)), kernel_(std::move(kernel)) {}

  KernelTraits kernelTraits;
  DeviceInfo deviceInfo{
      .isGpu = true, .name = "a simulation", .memoryBytes = Index{1} << 34, .capabilities = gpuCapabilities};

  const DeviceInfo& getInfo() const override { return deviceInfo; }

  RunResult run(const RunRequest& request, const TaskContext& /*task*/) override {
    constexpr Index guardBytes = 1 << 18;
    const KernelRequest& kernelRequest = request.kernel;
    const LaunchList launches = listActions<Launch>(request.steps);
    const Launch& launch = launches.at(0);
    RunResult result{.kernel = {.signatures = {{launch.name, signature_}}, .traits = kernelTraits}};
    std::vector<std::vector<std::byte>> memory;
    std::vector<AllocatedBuffer> deviceBuffers;
    for (const Buffer& buffer : request.buffers) {
      std::byte* base =
          memory.emplace_back(buffer.size + 2 * guardBytes, request.uninitializedByte).data() + guardBytes;
      if (kernelRequest.log >= 0 && deviceBuffers.size() >= kernelRequest.shadowConfigs.size())
        std::memset(base, 0, buffer.size);
      if (buffer.bytes) std::memcpy(base, buffer.bytes->data(), buffer.size);
      deviceBuffers.push_back({base, buffer.size, buffer.memory == MemorySpace::host});
    }
    const auto recorder = kernelRequest.log >= 0 ? std::make_unique<recorder::Recorder>() : nullptr;
    if (recorder) describeRegions(kernelRequest, {}, deviceBuffers, *recorder);
    for (Index block = 0; block < getVolume(launch.grid) && !kernelRequest.compileOnly; ++block)
      for (Index thread = 0; thread < getVolume(launch.block); ++thread)
        kernel_({block % launch.grid[0] * launch.block[0] + thread % launch.block[0],
                 block / launch.grid[0] * launch.block[1] + thread / launch.block[0], launch, deviceBuffers,
                 recorder.get(), static_cast<U64>(block << 10 | thread)});
    for (std::size_t i = 0; i < deviceBuffers.size(); ++i) {
      const auto resultBytes = request.buffers[i].readBack ? HostBuffer::allocate(deviceBuffers[i].size) : nullptr;
      if (resultBytes) std::memcpy(resultBytes->data(), deviceBuffers[i].base, deviceBuffers[i].size);
      result.outputBuffers.push_back(resultBytes);
    }
    return result;
  }

 private:
  Signature signature_;
  std::function<void(const Thread&)> kernel_;
};

}  // namespace blascope
