#include "tests/engine/device/simulator/test_device.h"

namespace blascope::simulator {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(SimulatorLaunch, RejectsWhatAGpuRejects) {
  TestDevice device(
      "__global__ void __launch_bounds__(256) kernel() { __shared__ char bytes[1024]; bytes[threadIdx.x] = "
      "0; }");
  expectCleanRun(device.launch(1, 256));
  EXPECT_THAT(device.launch(0, 1).launchError, HasSubstr("grid's x is 0"));
  EXPECT_THAT(device.launch(Dim3{1, 65536, 1}, 1).launchError, HasSubstr("grid's y is 65536"));
  EXPECT_THAT(device.launch(1, Dim3{32, 9, 1}).launchError, HasSubstr("288 threads"));
  device.dynamicSharedBytes = 48 * 1024;
  EXPECT_EQ(device.launch(1, 1).status, LaunchStatus::rejected);
  device.options.maxSharedBytes = 64 * 1024;
  expectCleanRun(device.launch(1, 1));
  EXPECT_THROW(device.launch(1, 1, 5), InputError);
}

TEST(SimulatorLaunch, SeparatesEndlessLoopsFromExhaustedBudgets) {
  TestDevice device(R"(__global__ void kernel(int* out, int step) {
    long long i = 0;
    while (i < 1LL << 40) i += blockIdx.x == 2 && threadIdx.x == 5 ? step : 1LL << 39;
    if (step < 0) for (long long start = clock64(); clock64() - start < 3000000;) {}
    out[blockIdx.x * blockDim.x + threadIdx.x] = 1;
  })");
  const auto out = device.allocate<int>(4 * 32);
  const auto endless = device.launch(4, 32, out, 0);
  EXPECT_EQ(std::pair(endless.status, endless.completedBlockCount), std::pair(LaunchStatus::aborted, Index{2}));
  ASSERT_THAT(endless.faults, ElementsAre(isFault(FaultKind::endlessLoop, 3)));
  EXPECT_EQ(endless.faults[0].site.thread, (ThreadIndex{{2, 0, 0}, {5, 0, 0}}));
  expectCleanRun(device.launch(1, 1, out, -1));

  device.options.maxBlockInstructions = 2'000'000;
  const auto slow = device.launch(4, 32, out, 1);
  EXPECT_EQ(slow.status, LaunchStatus::budgetExceeded);
  EXPECT_THAT(slow.faults, testing::IsEmpty());
  EXPECT_EQ(slow.stopSite->location.line, 3);
}

TEST(SimulatorLaunch, NeverCallsPartOfAGridCompleted) {
  TestDevice device("__global__ void kernel(int* out) { out[blockIdx.y * gridDim.x + blockIdx.x] = 1; }");
  const auto out = device.allocate<int>(100);
  device.options.blocks = {{3, 2, 0}, {0, 0, 0}};
  const auto chosen = device.launch(Dim3{10, 10, 1}, 1, out);
  EXPECT_EQ(chosen.status, LaunchStatus::partial);
  EXPECT_EQ(chosen.usage[0].findWriters(4 * 23).sites.at(0).thread.block, (Dim3{3, 2, 0}));
  EXPECT_FALSE(chosen.usage[0].written.contains(4));

  device.options = {.maxInstructions = 10 * chosen.instructionCount};
  const auto limited = device.launch(Dim3{10, 10, 1}, 1, out);
  EXPECT_EQ(std::pair(limited.status, limited.completedBlockCount), std::pair(LaunchStatus::budgetExceeded, Index{21}));
}

TEST(SimulatorLaunch, ReportsProgressAndStopsWhenCancelled) {
  TestDevice device("__global__ void kernel(int* out) { atomicAdd(out, 1); }");
  device.task = std::make_shared<TaskContext>([&](std::string_view, double fraction) {
    if (fraction >= 0.25) device.task->abort();
  });
  const auto out = device.upload<int>({0});
  EXPECT_THROW(device.launch(1000, 1, out), Cancelled);
  EXPECT_THAT(device.download(out), ElementsAre(testing::AllOf(testing::Ge(250), testing::Lt(1000))));
}

TEST(SimulatorLaunch, PrintsAndAsserts) {
  TestDevice device(R"(__global__ void kernel(int n) {
    printf("%u:%5.2f|%-3s|%lld|%c|%*x%%\n", threadIdx.x, 1.5f * n, "ab", -1LL << 40, 'z', 3, 255);
    assert(blockIdx.x != n);
  })");
  const auto report = device.launch(3, 2, 0);
  EXPECT_EQ(report.output, "0: 0.00|ab |-1099511627776|z| ff%\n1: 0.00|ab |-1099511627776|z| ff%\n");
  EXPECT_EQ(report.status, LaunchStatus::aborted);
  ASSERT_THAT(report.faults, ElementsAre(isFault(FaultKind::assertion, 3)));
  EXPECT_EQ(report.faults[0].detail, "blockIdx.x != n");
  EXPECT_THROW(TestDevice(R"(__global__ void kernel(int* p) { printf("%n", p); })").launch(1, 1, Address{0}),
               UnsupportedError);
}

TEST(SimulatorLaunch, PassesStructsAndKeepsVariables) {
  TestDevice device(R"(struct View { int* data; short scale[3]; };
  __constant__ int table[2] = {10, 20};
  __device__ int calls = 5;
  __device__ int* callsPointer = &calls;
  __global__ void kernel(View view, char index) { *view.data = view.scale[index] * table[index] + ++*callsPointer; })");
  const auto out = device.allocate<int>(1);
  const struct {
    Address data;
    std::array<short, 4> scale;
  } view{out.address, {2, -3, 4}};
  for (const int expected : {-54, -53}) {
    expectCleanRun(device.launch(1, 1, view, char{1}));
    EXPECT_THAT(device.download(out), ElementsAre(expected));
  }
  device.module.resetVariables();
  device.launch(1, 1, view, char{0});
  EXPECT_THAT(device.download(out), ElementsAre(26));
}

TEST(SimulatorTrace, FollowsInputsThroughSharedMemoryAndShuffles) {
  TestDevice device(R"(__global__ void kernel(const float4* a, const float* b, float* out) {
    __shared__ float4 tile[32];
    tile[threadIdx.x] = a[blockIdx.x * 32 + threadIdx.x];
    __syncthreads();
    float scale = __shfl_xor_sync(~0u, b[threadIdx.x], 1);
    out[blockIdx.x * 32 + threadIdx.x] = scale * tile[31 - threadIdx.x].z;
  })");
  const auto a = device.upload(makeSmallIntegers(256), "a"), b = device.upload(makeSmallIntegers(32), "b");
  device.options.tracedBlock = {1, 0, 0};
  const BlockTrace trace = *device.launch(2, 32, a, b, device.allocate(64)).trace;
  std::vector<std::tuple<std::string, Index, int>> inputs;
  for (const InputLoad& load : trace.findInputs(2, 4 * (32 + 4)))
    inputs.emplace_back(trace.objects[load.objectIndex].name, load.offset / 4,
                        trace.locations[load.locationIndex].line);
  EXPECT_EQ(inputs, (decltype(inputs){{"a", 4 * (32 + 27) + 2, 3}, {"b", 5, 5}}));

  std::vector<std::tuple<int, std::string, Index>> accesses;
  for (const TracedAccess& access : trace.accesses)
    accesses.emplace_back(access.interval, trace.objects[access.objectIndex].name, access.offsets[1]);
  EXPECT_EQ(accesses,
            (decltype(accesses){{0, "a", 528}, {0, "tile", 16}, {1, "b", 4}, {1, "tile", 488}, {1, "out", 132}}));
}

}  // namespace
}  // namespace blascope::simulator
