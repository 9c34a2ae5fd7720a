#include "app/cli/doctor.h"

#include <fmt/core.h>

#include "app/exit_status.h"
#include "engine/analysis/check/checker.h"
#include "engine/analysis/synthesis/operation.h"
#include "engine/core/base/error.h"
#include "engine/core/base/parallel.h"
#include "engine/core/base/text.h"
#include "engine/device/simulator/compiler.h"
#include "engine/device/worker/local_gpu.h"
#include "engine/device/worker/racecheck.h"
#include "engine/math/reference/cpu_blas.h"

namespace blascope {
namespace {

void printFound(std::string_view component, std::string_view description) {
  fmt::print("ok       {:<14} {}\n", component, description);
}

void printMissing(std::string_view component, std::string_view description, std::string_view nextStep) {
  fmt::print("missing  {:<14} {}\n{:24}Next: {}\n", component, description, "", nextStep);
}

bool checkCpu() {
  try {
    printFound("CPU reference", fmt::format("OpenBLAS with {} kernels, on {}", getCpuBlasCoreName(),
                                            formatCount(getThreadCount(), "thread")));
    return true;
  } catch (const DeviceError&) {
    printMissing("CPU reference", "OpenBLAS was not found", "sudo apt-get install libopenblas0-pthread");
    return false;
  }
}

bool checkClang() {
  const auto clang = simulator::findClang();
  if (clang)
    printFound("Simulator", fmt::format("compiles kernels with {}", clang->string()));
  else
    printMissing("Simulator", "clang++ 22 or later is not on PATH, so kernels need a GPU",
                 "sudo apt-get install clang-22");
  return clang.has_value();
}

void checkWindow() {
  if (const auto program = getProgramDirectory() / "blascope-gui"; std::filesystem::exists(program))
    printFound("Window", program.string());
  else
    printMissing("Window", "not in this build; the command line does not need it",
                 "run scripts/run, which installs Qt 6 and QCustomPlot and builds again");
}

bool checkDriver() {
  if (!isNvidiaDriverRunning()) {
    printMissing("Driver", "no NVIDIA driver is running",
                 "with an NVIDIA GPU here, install its driver (Ubuntu: sudo ubuntu-drivers install; Debian: the "
                 "package nvidia-driver; WSL: on Windows) and reboot. In Docker, add --gpus all. For a GPU "
                 "elsewhere, use --remote user@host");
    return false;
  }
  printFound("Driver", "the NVIDIA driver is running");
  return true;
}

bool checkWorker() {
  if (!std::filesystem::exists(getLocalWorkerPath())) {
    printMissing("Worker", "this Blascope was built without a CUDA Toolkit",
                 "install CUDA Toolkit 12 or later from developer.nvidia.com/cuda-downloads, then run scripts/run");
    return false;
  }
  printFound("Worker", getLocalWorkerPath().string());
  return true;
}

std::string_view findNextStep(std::string_view error) {
  constexpr std::string_view useOlderToolkit = "build against CUDA 12, since CUDA 13 needs compute capability 7.5";
  constexpr std::array<std::pair<std::string_view, std::string_view>, 7> steps{{
      {"error while loading shared libraries",
       "install the CUDA Toolkit that has that library, or add its directory to LD_LIBRARY_PATH"},
      {"driver version is insufficient", "update the driver, or build against the CUDA version that nvidia-smi shows"},
      {"no CUDA-capable device", "check that nvidia-smi lists a GPU, and that CUDA_VISIBLE_DEVICES does not hide it"},
      {"invalid device ordinal", "run blascope doctor without --gpu, which lists the GPUs"},
      {"out of memory", "end the programs that nvidia-smi lists, or select another GPU with --gpu"},
      {"ARCH_MISMATCH", useOlderToolkit},
      {"too old for this CUDA Toolkit", useOlderToolkit},
  }};
  for (const auto& [pattern, step] : steps)
    if (error.contains(pattern)) return step;
  return "check that nvidia-smi works where the worker runs";
}

bool checkGpu(DeviceChoice choice) {
  choice.kind = DeviceChoice::Kind::gpu;
  try {
    const auto device = openDevice(choice);
    const DeviceInfo& info = device->getInfo();
    for (int i = 0; i < std::ssize(info.gpuNames); ++i)
      if (i != choice.gpuIndex)
        printFound("Other GPU", fmt::format("{}; select it with --gpu {}", info.gpuNames[i], i));
    printFound("GPU", fmt::format("{} with {}; {}", info.name, formatByteSize(info.memoryBytes), info.detail));
    for (const std::string& setting : info.overrides)
      printFound("Environment", setting + " changes cuBLAS's precision");
    const CheckResultPtr outcome = Checker(*device).check(makeDefaultCase());
    if (outcome->verdict != Verdict::match) throw DeviceError("the test sgemm failed: {}", outcome->summary);
    printFound("cuBLAS", "a small sgemm ran and matched");
    return true;
  } catch (const DeviceError& error) {
    printMissing("GPU", error.what(), findNextStep(error.what()));
    return false;
  }
}

void checkSanitizer(bool hasClang) {
  if (const std::string sanitizer = findSanitizer(); !sanitizer.empty())
    printFound("Race checker", sanitizer);
  else
    printMissing("Race checker",
                 fmt::format("kernels that use shared memory{} can be consistent, but not match",
                             hasClang ? " and cannot be simulated" : ""),
                 "put the CUDA Toolkit's compute-sanitizer on PATH");
}

}  // namespace

int runDoctor(const DeviceOptions& options) {
  loadCpuBlas();
  fmt::print("Blascope {}\n\n", getVersion());
  const bool hasCpu = checkCpu();
  const bool hasClang = checkClang();
  checkWindow();
  const DeviceChoice choice = options.toDeviceChoice();
  const bool isLocal = choice.workerCommand.empty();
  const bool hasDriver = !isLocal || checkDriver();
  const bool hasWorker = !isLocal || checkWorker();
  const bool hasGpu = hasCpu && hasDriver && hasWorker && checkGpu(choice);
  if (hasGpu && isLocal) checkSanitizer(hasClang);
  fmt::print("\n{}\n", hasGpu   ? "Cases will run on the GPU."
                       : hasCpu ? "Cases will run on the CPU model, which cannot time a GPU."
                                : "No case can run yet.");
  return hasGpu ? exitMatch : exitNoDevice;
}

}  // namespace blascope
