#pragma once

#include <memory>
#include <string>
#include <vector>

#include "engine/core/base/host_buffer.h"
#include "engine/core/base/task_context.h"
#include "engine/core/matrix/byte_set.h"
#include "engine/device/sampling.h"
#include "engine/model/case/step.h"
#include "engine/model/kernel/kernel_request.h"

namespace blascope {

/// What a device can do beyond running cuBLAS calls and kernels.
struct DeviceCapabilities {
  /// Kernels are interpreted: they cannot reach the host, and each run fills RunResult::simulation.
  bool simulatesKernels = false;
  bool measuresTime = false;      ///< It fills DeviceTimes and Samples, which are reported as GPU times.
  bool isAsynchronous = false;    ///< A run leaves the host's cores free for other work.
  bool computesPreviews = false;  ///< It accepts RunRequest::preview.
};
inline constexpr DeviceCapabilities gpuCapabilities{.measuresTime = true, .isAsynchronous = true};

struct DeviceInfo {
  bool isGpu = false;  ///< The results come from real hardware. It implies no capability.
  std::string name;    ///< "NVIDIA H100 80GB HBM3", or "CPU model".
  std::string detail;  ///< A GPU's driver and cuBLAS versions; for the CPU model, why it is in use.
  Index memoryBytes = 0;
  DeviceCapabilities capabilities;
  std::vector<std::string> overrides;  ///< Environment settings that change cuBLAS's precision.
  std::vector<std::string> gpuNames;   ///< The GPUs visible to the worker, indexed by DeviceChoice::gpuIndex.
};

/// One allocation.
struct Buffer {
  Index size = 0;
  MemorySpace memory = MemorySpace::device;
  ConstHostBufferPtr bytes;       ///< `size` bytes, or null if the whole buffer is uninitialized.
  std::vector<Pointer> pointers;  ///< Replaces `bytes` if the buffer is an array of pointers.
  Index outOfBoundsBytes = 0;     ///< How far the calls access beyond the buffer; sets the size of its guard zones.
  bool readBack = false;
  std::shared_ptr<const ByteSet> initializedBytes;  ///< For the simulator, before the first step. Null if all are.
};

class ProductCache;
struct PreviewRequest;

struct RunRequest {
  std::vector<Buffer> buffers;
  std::vector<Step> steps;
  std::byte uninitializedByte{0xff};  ///< The fill byte of uninitialized memory and guard zones.
  SamplingOptions sampling;
  KernelRequest kernel;
  std::shared_ptr<ProductCache> products;  ///< If not null, the CPU model shares its matrix products through it.
  std::shared_ptr<const PreviewRequest> preview;
};

/// Milliseconds.
struct DeviceTimes {
  double upload = 0, compute = 0, download = 0;
  bool isFirstCall = false;  ///< The routine's first call in this worker, so `compute` includes loading its kernels.
};

struct SimulationRecord;

struct RunResult {
  Status status = Status::success;  ///< The steps stop at the first call that fails.
  int failedStep = -1;
  std::string fault;                              ///< How the worker terminated, after a crash or timeout.
  std::vector<ConstHostBufferPtr> outputBuffers;  ///< Indexed by buffer; null unless read back.
  ConstHostBufferPtr previewSamples;  ///< After a successful run with a preview: the bytes of sampleFormulas().
  DeviceTimes times;
  std::vector<int> outOfBoundsWrites;  ///< Buffers whose guard zones were written.
  Samples samples;
  KernelReport kernel;
  std::shared_ptr<const SimulationRecord> simulation;  ///< Null unless kernels were simulated.
};

/// The only interface to hardware. Not thread-safe.
class Device {
 public:
  virtual ~Device() = default;

  virtual const DeviceInfo& getInfo() const = 0;
  /// How to allocate buffers so that they reach the device without a copy.
  virtual HostBuffer::Sharing getSharing() const { return HostBuffer::Sharing::local; }
  /// The command that starts another worker on the same GPU, if the GPU is local.
  virtual std::vector<std::string> getLocalWorkerCommand() const { return {}; }
  /// An invalid call is reported in the result, never by an exception. Throws DeviceError and Cancelled.
  virtual RunResult run(const RunRequest& request, const TaskContext& task) = 0;
};

struct DeviceChoice {
  enum class Kind { automatic, gpu, cpu };
  Kind kind = Kind::automatic;
  int gpuIndex = 0;
  std::vector<std::string> workerCommand;  ///< Starts a worker that communicates only through its pipes.
  double timeoutSeconds = 120;             ///< A worker that sends nothing for this long is restarted.
};

/// `automatic` falls back to the CPU model, whose `detail` gives the reason. `gpu` throws DeviceError instead. Aborting
/// `task` ends the wait for a worker with Cancelled.
std::unique_ptr<Device> openDevice(const DeviceChoice& choice, const TaskContext& task = {});

}  // namespace blascope
