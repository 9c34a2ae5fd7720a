// Compares the times that Blascope reports with bare event-timed cuBLAS loops, cold and back to back.
#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "engine/analysis/benchmark/bench.h"
#include "engine/analysis/synthesis/operation.h"
#include "engine/analysis/synthesis/resolve.h"
#include "engine/math/reference/cpu_blas.h"
#include "engine/model/case/buffer_init.h"

namespace blascope {
namespace {

using Arrays = std::vector<float*>;

struct BenchmarkCase {
  const char* routine;
  int size;
  bool tf32;
  std::function<void(cublasHandle_t, int, const Arrays&)> call;
};

double measureWithEvents(const std::function<void()>& enqueue) {
  cudaEvent_t start = nullptr;
  cudaEvent_t stop = nullptr;
  cudaEventCreate(&start);
  cudaEventCreate(&stop);
  cudaEventRecord(start);
  enqueue();
  cudaEventRecord(stop);
  cudaEventSynchronize(stop);
  float milliseconds = 0;
  cudaEventElapsedTime(&milliseconds, start, stop);
  cudaEventDestroy(start);
  cudaEventDestroy(stop);
  return milliseconds;
}

/// Uploads the same random data as Blascope, since a GPU's power, and so its clock, depends on the values.
Arrays uploadOperands(const ResolvedCase& resolved) {
  Arrays arrays;
  for (int i = 0; i < std::ssize(resolved.operands); ++i) {
    void* memory = nullptr;
    cudaMalloc(&memory, resolved.operands[i].allocBytes);
    if (const ConstHostBufferPtr initialBytes =
            makeInitialBuffer(resolved, i, UninitializedFill::zeros, HostBuffer::Sharing::local, {}))
      cudaMemcpy(memory, initialBytes->data(), initialBytes->size(), cudaMemcpyHostToDevice);
    arrays.push_back(static_cast<float*>(memory));
  }
  return arrays;
}

/// Returns the larger of the two relative deviations.
double compareTimes(const BenchmarkCase& benchmarkCase, Device& device, cublasHandle_t handle, void* flushBuffer,
                    int cacheBytes) {
  Operation operation = findOperationByName(benchmarkCase.routine);
  operation.tf32 = benchmarkCase.tf32;
  const BenchmarkResult benchmark = runBench(applyOperation({}, operation, Order::col), device,
                                             {.size = std::to_string(benchmarkCase.size), .timeCpu = false});
  const Samples& reported = benchmark.points.at(0).gpu;

  const Arrays arrays = uploadOperands(*resolveCase(makePointCase(benchmark, 0)));
  cublasSetMathMode(handle, benchmarkCase.tf32 ? CUBLAS_TF32_TENSOR_OP_MATH : CUBLAS_DEFAULT_MATH);
  const auto runCall = [&] { benchmarkCase.call(handle, benchmarkCase.size, arrays); };
  measureWithEvents(runCall);
  std::vector<double> coldTimes;
  for (int i = 0; i < 21; ++i) {
    // Flushing several times keeps the GPU busy until the call is queued, without blocking the stream.
    for (int flush = 0; flush < 8; ++flush) cudaMemsetAsync(flushBuffer, 0, cacheBytes);
    coldTimes.push_back(measureWithEvents(runCall));
  }
  std::sort(coldTimes.begin(), coldTimes.end());
  constexpr int repeatCount = 20;
  runCall();
  const double loopMs = measureWithEvents([&] {
                          for (int i = 0; i < repeatCount; ++i) runCall();
                        }) /
                        repeatCount;
  for (float* array : arrays) cudaFree(array);

  const double coldDeviation = reported.cold.median / coldTimes[coldTimes.size() / 2] - 1;
  const double loopDeviation = reported.backToBack / loopMs - 1;
  fmt::print("{:<6}{:>10}{:>5}{:>11.4f}{:>9.4f}{:>+7.1f}%{:>11.4f}{:>9.4f}{:>+7.1f}%\n", benchmarkCase.routine,
             benchmarkCase.size, benchmarkCase.tf32 ? "TF32" : "", reported.cold.median,
             coldTimes[coldTimes.size() / 2], 100 * coldDeviation, reported.backToBack, loopMs, 100 * loopDeviation);
  return std::max(std::abs(coldDeviation), std::abs(loopDeviation));
}

void compareAllCases() {
  static constexpr float one = 1, two = 2, zero = 0;
  const auto runGemm = [](cublasHandle_t handle, int n, const Arrays& a) {
    cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, a[0], n, a[1], n, &zero, a[2], n);
  };
  const auto runGemv = [](cublasHandle_t handle, int n, const Arrays& a) {
    cublasSgemv(handle, CUBLAS_OP_N, n, n, &one, a[0], n, a[1], 1, &zero, a[2], 1);
  };
  const auto runAxpy = [](cublasHandle_t handle, int n, const Arrays& a) {
    cublasSaxpy(handle, n, &two, a[0], 1, a[1], 1);
  };
  const std::vector<BenchmarkCase> benchmarkCases{{"sgemm", 1500, false, runGemm},  {"sgemm", 2048, false, runGemm},
                                                  {"sgemm", 4096, false, runGemm},  {"sgemm", 4096, true, runGemm},
                                                  {"sgemv", 12000, false, runGemv}, {"saxpy", 1 << 26, false, runAxpy}};

  const std::unique_ptr<Device> device = openDevice({DeviceChoice::Kind::gpu});
  cublasHandle_t handle = nullptr;
  if (cublasCreate(&handle) != CUBLAS_STATUS_SUCCESS) throw DeviceError("cannot start cuBLAS");
  int cacheBytes = 0;
  void* flushBuffer = nullptr;
  cudaDeviceGetAttribute(&cacheBytes, cudaDevAttrL2CacheSize, 0);
  cudaMalloc(&flushBuffer, cacheBytes);
  fmt::print("{} ({}), milliseconds\n{:>32}{:>9}{:>8}{:>11}{:>9}{:>8}\n", device->getInfo().name,
             device->getInfo().detail, "cold", "bare", "gap", "in a loop", "bare", "gap");
  double maxDeviation = 0;
  for (const BenchmarkCase& benchmarkCase : benchmarkCases)
    maxDeviation = std::max(maxDeviation, compareTimes(benchmarkCase, *device, handle, flushBuffer, cacheBytes));
  fmt::print("The largest gap is {:.1f}%; the target is 3%.\n", 100 * maxDeviation);
}

}  // namespace
}  // namespace blascope

int main() {
  try {
    blascope::loadCpuBlas();
    blascope::compareAllCases();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "timing-accuracy: %s\n", error.what());
    return 1;
  }
}
