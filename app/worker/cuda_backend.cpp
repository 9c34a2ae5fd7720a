#include "app/worker/cuda_backend.h"

#include <cublas_v2.h>
#include <unistd.h>

#include <map>

#include "app/worker/cuda_array_reader.h"
#include "app/worker/cuda_check.h"
#include "app/worker/dispatch.h"
#include "app/worker/guarded_buffers.h"
#include "app/worker/launcher.h"
#include "app/worker/sampler.h"

namespace blascope {
namespace {

class CudaBackend final : public WorkerBackend {
 public:
  explicit CudaBackend(int gpuIndex) : gpuIndex_(gpuIndex) {
    const Stopwatch stopwatch;
    requireSuccess(cudaSetDevice(gpuIndex), fmt::format("use GPU {}", gpuIndex));
    startup_.context = stopwatch.getElapsedMilliseconds();
    if (const cublasStatus_t status = cublasCreate(&handle_); status != CUBLAS_STATUS_SUCCESS) {
      selectTarget(getComputeCapability(), getSupportedCapabilities());  // Throws a more specific DeviceError.
      throw DeviceError("cannot start cuBLAS: {} ({})", cublasGetStatusString(status), cublasGetStatusName(status));
    }
    startup_.handle = stopwatch.getElapsedMilliseconds() - startup_.context;
    for (cudaEvent_t& event : events_) requireSuccess(cudaEventCreate(&event), "create an event");
  }

  DeviceInfo getInfo() const override {
    cudaDeviceProp properties{};
    requireSuccess(cudaGetDeviceProperties(&properties, gpuIndex_), "read the GPU's properties");
    int driverVersion = 0;
    int cublasVersion = 0;
    cudaDriverGetVersion(&driverVersion);
    cublasGetVersion(handle_, &cublasVersion);
    DeviceInfo info{
        true, properties.name,
        fmt::format("driver for CUDA {}.{}, cuBLAS {}.{}.{}", driverVersion / 1000, driverVersion % 1000 / 10,
                    cublasVersion / 10000, cublasVersion % 10000 / 100, cublasVersion % 100),
        static_cast<Index>(properties.totalGlobalMem), gpuCapabilities};
    for (char** entry = environ; *entry != nullptr; ++entry)
      if (const std::string_view setting = *entry;
          setting.starts_with("NVIDIA_TF32_OVERRIDE=") || setting.starts_with("CUBLAS_EMULATE_"))
        info.overrides.emplace_back(setting);
    int deviceCount = 0;
    cudaGetDeviceCount(&deviceCount);
    for (int i = 0; i < deviceCount; ++i)
      info.gpuNames.emplace_back(cudaGetDeviceProperties(&properties, i) == cudaSuccess ? properties.name : "");
    return info;
  }

  RunResult run(const RunRequest& request, std::span<const Transfer> transfers) override {
    RunResult result;
    buffers_.allocateBuffers(request);
    std::vector<BoundCall> calls;
    const auto requestedCalls = listActions<Call>(request.steps);
    for (const Call& call : requestedCalls) calls.emplace_back(call, buffers_.getBases());
    Launcher launcher(modules_, request, buffers_.getBases());
    if (!launcher.canRun()) return {.kernel = launcher.getReport()};

    cudaEventRecord(events_[0]);
    buffers_.uploadBuffers(request, transfers);
    for (int i = 0; i < std::ssize(transfers); ++i)
      if (transfers[i].fill != nullptr) arrayReader_.fillBuffer(i, *transfers[i].fill);
    const bool isSampled = request.sampling.maxMilliseconds > 0;
    if (isSampled) getSampler().backUpBuffers(request, buffers_.getBases());
    cudaEventRecord(events_[1]);
    std::tie(result.status, result.failedStep) = enqueueSteps(request, calls, launcher);
    cudaEventRecord(events_[2]);
    if (!launcher.waitForCompletion())
      return {.status = Status::timeout,
              .fault = fmt::format("no response within {} s", request.kernel.timeoutSeconds)};
    result.kernel = launcher.getReport();
    // A kernel fault makes every later call fail, so it takes precedence over their statuses.
    if (const cudaError_t error = cudaDeviceSynchronize(); error != cudaSuccess)
      return {.status = Status::crash, .fault = cudaGetErrorString(error)};
    cudaGetLastError();
    const std::size_t knownRoutineCount = firstCallTimes_.size();
    if (result.status == Status::success && !calls.empty()) {
      const Call& firstCall = requestedCalls[0];
      startup_.firstCall =
          firstCallTimes_.try_emplace({firstCall.routine, firstCall.mathMode}, getPhaseMilliseconds(1)).first->second;
    }
    if (isSampled && result.status == Status::success && !request.steps.empty())
      result.samples = collectSamples(request, calls, launcher);
    buffers_.downloadBuffers(request, transfers);
    requireSuccess(cudaEventRecord(events_[3]), "record an event");
    requireSuccess(cudaEventSynchronize(events_[3]), "copy from the GPU");
    result.times = {getPhaseMilliseconds(0), getPhaseMilliseconds(1), getPhaseMilliseconds(2),
                    firstCallTimes_.size() > knownRoutineCount};
    result.outOfBoundsWrites = buffers_.findOutOfBoundsWrites(request);
    return result;
  }

  void prepareArrayReader() override { arrayReader_.startCompilation(); }
  ArrayReader& getArrayReader() override { return arrayReader_; }

  /// Pinning fails under WSL, where pageable copies still work.
  bool pinMemory(std::span<std::byte> memory) override {
    const bool pinned = cudaHostRegister(memory.data(), memory.size(), cudaHostRegisterDefault) == cudaSuccess;
    cudaGetLastError();
    return pinned;
  }
  void unpinMemory(std::byte* memory) override { cudaHostUnregister(memory); }

 private:
  Sampler& getSampler() { return sampler_ ? *sampler_ : sampler_.emplace(gpuIndex_); }

  /// Stops at the first call that fails, and returns its status and step index.
  std::pair<Status, int> enqueueSteps(const RunRequest& request, const std::vector<BoundCall>& calls,
                                      Launcher& launcher) {
    std::size_t callIndex = 0;
    recorder::U32 launchIndex = 0;
    for (int i = 0; i < std::ssize(request.steps); ++i) {
      if (!request.steps[i].isCall())
        launcher.enqueueLaunch(launchIndex++);
      else if (const Status status = calls[callIndex++](handle_); status != Status::success)
        return {status, i};
    }
    return {Status::success, -1};
  }

  Samples collectSamples(const RunRequest& request, const std::vector<BoundCall>& calls, Launcher& launcher) {
    Samples samples = getSampler().collectSamples(request, [&] {
      if (const Status status = enqueueSteps(request, calls, launcher).first; status != Status::success)
        throw DeviceError("a call that had run returned {} when it was repeated", getName(status));
    });
    samples.startup = startup_;
    return samples;
  }

  double getPhaseMilliseconds(int startEventIndex) const {
    float milliseconds = 0;
    cudaEventElapsedTime(&milliseconds, events_.at(startEventIndex), events_.at(startEventIndex + 1));
    return milliseconds;
  }

  int gpuIndex_;
  cublasHandle_t handle_ = nullptr;
  std::array<cudaEvent_t, 4> events_{};
  GuardedBuffers buffers_;
  CudaArrayReader arrayReader_{buffers_};
  KernelModules modules_;
  std::optional<Sampler> sampler_;
  StartupTimes startup_;
  std::map<std::pair<const Routine*, int>, double> firstCallTimes_;  ///< Keyed by routine and math mode.
};

}  // namespace

std::unique_ptr<WorkerBackend> makeCudaBackend(int gpuIndex) { return std::make_unique<CudaBackend>(gpuIndex); }

}  // namespace blascope
