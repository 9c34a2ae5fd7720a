#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>

#include "tests/engine/device/simulator/test_device.h"

namespace blascope::simulator {
namespace {

using testing::Contains;
using testing::ElementsAre;

/// Runs `function` with `count` threads, however many cores there are.
auto runWithThreads(int count, const auto& function) {
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, count);
  return tbb::task_arena(count).execute(function);
}

TEST(SimulatorRaces, FindsEachMissingBarrier) {
  TestDevice device(R"(__global__ void kernel(float* out, int omitted) {
    __shared__ float tile[64];
    for (int step = 0; step < 2; ++step) {
      tile[threadIdx.x] = step;
      if (omitted != 1) __syncthreads();
      out[threadIdx.x] = tile[63 - threadIdx.x];
      if (omitted != 2) __syncthreads();
    }
  })");
  const auto out = device.allocate(64);
  expectCleanRun(device.launch(1, 64, out, 0));
  EXPECT_THAT(device.launch(1, 64, out, 1).faults, Contains(isFault(FaultKind::race, 6)));
  const auto report = device.launch(1, 64, out, 2);
  ASSERT_THAT(report.faults, Contains(isFault(FaultKind::race, 4)));
  for (const Fault& fault : report.faults)
    EXPECT_EQ(fault.site.thread.thread[0] + fault.otherSite->thread.thread[0], 63);
}

TEST(SimulatorRaces, OrdersLanesOnlyByWarpSynchronization) {
  TestDevice device(R"(__global__ void kernel(int* out, unsigned mask, int distance) {
    __shared__ int values[64];
    values[threadIdx.x] = 1;
    if (mask >> threadIdx.x % 32 & 1) __syncwarp(mask);
    if (threadIdx.x == 0) *out = values[distance];
  })");
  const auto out = device.allocate<int>(1);
  expectCleanRun(device.launch(1, 64, out, ~0U, 31));
  expectCleanRun(device.launch(1, 64, out, 0x3U, 1));
  EXPECT_THAT(device.launch(1, 64, out, 0x3U, 2).faults, ElementsAre(isFault(FaultKind::race, 5)));
  EXPECT_THAT(device.launch(1, 64, out, ~0U, 32).faults, Contains(isFault(FaultKind::race, 3)));
}

TEST(SimulatorRaces, DistinguishesBytesOfOneWord) {
  TestDevice device(R"(__global__ void kernel(char* out) {
    __shared__ char bytes[64];
    bytes[threadIdx.x] = threadIdx.x;
    out[blockIdx.x * 64 + threadIdx.x] = bytes[threadIdx.x];
  })");
  expectCleanRun(device.launch(3, 64, device.allocate<char>(192)));
}

TEST(SimulatorRaces, GivesTheSameReportOnAnyNumberOfCores) {
  TestDevice device(R"(__global__ void kernel(const float* in, float* total, bool isAtomic) {
    float value = in[blockIdx.x * blockDim.x + threadIdx.x] / 7;
    if (isAtomic) atomicAdd(total, value);
    else *total += value;
    if (threadIdx.x == 0) printf("%d ", blockIdx.x);
  })");
  const auto in = device.upload(makeSmallIntegers(64 * 64));
  for (const bool isAtomic : {false, true}) {
    const auto run = [&] {
      const auto total = device.upload<float>({1}, "total");
      const auto report = device.launch(64, 64, in, total, isAtomic);
      const auto& usage = report.usage[total.getAllocationIndex()];
      EXPECT_EQ(report.faults.empty(), isAtomic);
      EXPECT_EQ(usage.raced.contains(0), !isAtomic);
      EXPECT_EQ(std::pair(usage.findWriters(0).count, usage.findWriters(0).usedAtomics),
                std::pair(Index{64 * 64}, isAtomic));
      return std::tuple(device.download(total), testing::PrintToString(report.faults), report.output,
                        report.instructionCount);
    };
    const auto expected = runWithThreads(1, run);
    for (int repeat = 0; repeat < 5; ++repeat) EXPECT_EQ(runWithThreads(8, run), expected);
  }
}

TEST(SimulatorRaces, FindsPlainAccessAmongAtomics) {
  TestDevice device(R"(__global__ void kernel(int* total, int* out, int mode) {
    if (mode == 0 && blockIdx.x + threadIdx.x == 0) *total = 0;
    atomicAdd(total, 1);
    __syncthreads();
    if (mode == 1 && blockIdx.x == 1 && threadIdx.x == 0) *out = *total;
  })");
  const auto total = device.upload<int>({0}), out = device.allocate<int>(1);
  EXPECT_THAT(device.launch(2, 1, total, out, 0).faults, ElementsAre(isFault(FaultKind::race, 3)));
  EXPECT_THAT(device.launch(2, 64, total, out, 1).faults, ElementsAre(isFault(FaultKind::race, 5)));
}

TEST(SimulatorRaces, OrdersBlocksByFenceAndAtomic) {
  TestDevice device(R"(__device__ unsigned finished;
  __global__ void kernel(int* partial, int* total, bool fences) {
    __shared__ bool isLast;
    partial[blockIdx.x * blockDim.x + threadIdx.x] = 1;
    if (fences) __threadfence();
    __syncthreads();
    if (threadIdx.x == 0) isLast = atomicInc(&finished, gridDim.x - 1) == gridDim.x - 1;
    __syncthreads();
    for (int i = 0; isLast && i < gridDim.x; ++i) atomicAdd(total, partial[i * blockDim.x + threadIdx.x]);
  })");
  const auto partial = device.allocate<int>(16 * 40), total = device.upload<int>({0});
  expectCleanRun(device.launch(16, 40, partial, total, true));
  EXPECT_THAT(device.download(total), ElementsAre(16 * 40));
  EXPECT_THAT(device.launch(16, 40, partial, total, false).faults, ElementsAre(isFault(FaultKind::race, 9)));
}

TEST(SimulatorScheduling, LetsSpinningLanesAndBlocksProgress) {
  TestDevice device(R"(__global__ void kernel(int* lock, int* counter, int* arrivals, int expectedArrivals) {
    while (atomicCAS(lock, 0, 1) != 0) {}
    ++*counter;
    __threadfence();
    atomicExch(lock, 0);
    __syncthreads();
    if (threadIdx.x != 0) return;
    atomicAdd(arrivals, 1);
    while (*(volatile int*)arrivals < expectedArrivals) {}
  })");
  const auto lock = device.upload<int>({0}), counter = device.upload<int>({0});
  expectCleanRun(device.launch(5, 40, lock, counter, device.upload<int>({0}), 5));
  EXPECT_THAT(device.download(counter), ElementsAre(200));
  const auto deadlock = device.launch(5, 1, lock, counter, device.upload<int>({0}), 6);
  EXPECT_EQ(deadlock.status, LaunchStatus::aborted);
  EXPECT_THAT(deadlock.faults, ElementsAre(isFault(FaultKind::endlessLoop, 9)));
}

TEST(SimulatorBarriers, AllowsReturnButNotBypass) {
  TestDevice device(R"(__global__ void kernel(int* out, int mode) {
    if (mode == 0 && threadIdx.x >= 40) return;
    if (mode != 1 || threadIdx.x < 40)
      __syncthreads();
    if (mode == 2 && threadIdx.x < 40)
      __syncthreads();
    else
      __syncthreads();
    out[threadIdx.x] = 1;
  })");
  const auto out = device.allocate<int>(64);
  expectCleanRun(device.launch(1, 64, out, 0));
  for (const int mode : {1, 2}) {
    const auto report = device.launch(1, 64, out, mode);
    ASSERT_THAT(report.faults, Contains(isFault(FaultKind::divergentBarrier, 2 + 2 * mode)));
    EXPECT_EQ(report.faults[0].otherSite->thread.thread[0], 40);
  }
}

TEST(SimulatorBarriers, ReportsBarrierInShrinkingReduction) {
  TestDevice device(R"(__global__ void kernel(int* out) {
    for (int half = 32; half > 0; half /= 2)
      if (threadIdx.x < half) __syncthreads();
    if (threadIdx.x == 0) *out = 1;
  })");
  EXPECT_THAT(device.launch(1, 64, device.allocate<int>(1)).faults,
              ElementsAre(isFault(FaultKind::divergentBarrier, 3)));
}

TEST(SimulatorWarps, ChecksMasksAndSourceLanes) {
  TestDevice device(R"(__global__ void kernel(int* out, unsigned mask, int activeCount, bool waits) {
    if (threadIdx.x < activeCount)
      out[threadIdx.x] = __shfl_xor_sync(mask, 7, 8);
    if (waits) __syncthreads();
  })");
  const auto out = device.allocate<int>(32);
  expectCleanRun(device.launch(1, 32, out, 0xffffU, 16, true));
  EXPECT_THAT(device.launch(1, 32, out, 0xffffU, 32, false).faults, ElementsAre(isFault(FaultKind::warpMask, 3)));
  EXPECT_THAT(device.launch(1, 32, out, ~0U, 16, true).faults, ElementsAre(isFault(FaultKind::warpMask, 3)));
  EXPECT_THAT(device.launch(1, 32, out, 0xffU, 8, false).faults, ElementsAre(isFault(FaultKind::inactiveLaneRead, 3)));
}

TEST(SimulatorAsyncCopies, NeedWaitAndThenBarrier) {
  TestDevice device(R"(__global__ void kernel(const int* in, int* out, int omitted) {
    __shared__ int tile[64];
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" :: "r"(unsigned(__cvta_generic_to_shared(tile + threadIdx.x))), "l"(in + threadIdx.x));
    __syncthreads();
    if (omitted != 1) asm volatile("cp.async.wait_all;");
    if (omitted != 2) __syncthreads();
    out[threadIdx.x] = tile[63 - threadIdx.x];
  })");
  const auto in = device.upload(makeSmallIntegers<int>(64)), out = device.allocate<int>(64);
  expectCleanRun(device.launch(1, 64, in, out, 0));
  EXPECT_EQ(device.download(out)[1], device.download(in)[62]);
  EXPECT_THAT(device.launch(1, 64, in, out, 1).faults, ElementsAre(isFault(FaultKind::unawaitedCopy, 7)));
  EXPECT_THAT(device.launch(1, 64, in, out, 2).faults, Contains(isFault(FaultKind::race, 7)));
}

}  // namespace
}  // namespace blascope::simulator
