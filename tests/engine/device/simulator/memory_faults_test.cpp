#include "tests/engine/device/simulator/test_device.h"

namespace blascope::simulator {
namespace {

using testing::ElementsAre;

TEST(SimulatorBounds, ReportsAndSuppressesGlobalOverrun) {
  TestDevice device(R"(__global__ void kernel(float* out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i <= n + 1) out[i] = i;
  })");
  const auto out = device.allocate(100);
  const auto report = device.launch(4, 32, out, 100);
  ASSERT_THAT(report.faults, ElementsAre(isFault(FaultKind::outOfBounds, 3)));
  const Fault& fault = report.faults[0];
  EXPECT_EQ(fault.site.thread, (ThreadIndex{{3, 0, 0}, {4, 0, 0}}));
  EXPECT_EQ(fault.site.access, AccessKind::store);
  EXPECT_EQ(std::tuple(fault.object->name, fault.offset, fault.maxDistance, fault.count), std::tuple("out", 400, 8, 2));
  EXPECT_EQ(device.download(out)[99], 99);
}

TEST(SimulatorBounds, GivesEachSharedAndLocalArrayItsOwnBounds) {
  TestDevice device(R"(__device__ float read(const float* values, int i) { return values[i]; }
  __global__ void kernel(float* out, int n) {
    __shared__ float first[4], second[4];
    extern __shared__ float dynamic[];
    float before[3] = {}, local[3] = {}, after[3] = {};
    first[n] = second[0] = 1;
    dynamic[n] = 1;
    local[3] = 1;
    float unused = out[-1];
    *out = read(local, n) + before[0] + after[0];
  })");
  device.dynamicSharedBytes = 16;
  std::vector<std::tuple<int, std::string, Index>> actual;
  for (const Fault& fault : device.launch(1, 1, device.allocate(1), 4).faults) {
    EXPECT_EQ(fault.kind, FaultKind::outOfBounds);
    actual.emplace_back(fault.site.location.line, fault.object->name, fault.offset);
  }
  EXPECT_EQ(actual, (decltype(actual){
                        {6, "first", 16}, {7, "dynamic", 16}, {8, "local", 12}, {9, "out", -4}, {1, "local", 16}}));
}

TEST(SimulatorBounds, ClassifiesInvalidPointers) {
  TestDevice device("__global__ void kernel(const float4* in, float4* out) { *out = *in; }");
  const auto in = device.upload(makeSmallIntegers(8)), out = device.allocate(4);
  const auto getKind = [&](Address address) { return device.launch(1, 1, address, out).faults.at(0).kind; };
  expectCleanRun(device.launch(1, 1, in + 4, out));
  EXPECT_EQ(getKind((in + 2).address), FaultKind::misaligned);
  EXPECT_EQ(getKind(0), FaultKind::nullPointer);
  const std::array<float, 4> hostValues{};
  EXPECT_EQ(getKind(reinterpret_cast<Address>(hostValues.data())), FaultKind::invalidAddress);
  device.allocations[0].kind = Allocation::Kind::host;
  EXPECT_EQ(getKind(in.address), FaultKind::hostMemory);
  device.allocations[0].kind = Allocation::Kind::freed;
  EXPECT_EQ(getKind(in.address), FaultKind::freedMemory);
}

TEST(SimulatorBounds, ReportsStoreToConstantMemory) {
  TestDevice device("__constant__ int table[2]; __global__ void kernel(int i) { int* p = table; p[i] = 1; }");
  EXPECT_THAT(device.launch(1, 1, 1).faults, ElementsAre(isFault(FaultKind::constantWrite, 1)));
}

TEST(SimulatorUndefinedValues, TracesUninitializedGlobalMemoryThroughSharedMemory) {
  TestDevice device(R"(__global__ void kernel(const float* in, float* out, int n) {
    __shared__ float tile[32];
    tile[threadIdx.x] = in[threadIdx.x];
    __syncthreads();
    if (threadIdx.x == 0) *out = 2 * tile[n];
  })");
  const auto in = device.upload(makeSmallIntegers(32)), out = device.allocate(1);
  device.allocations[0].initializedBytes[1] = 0;  // Elements 16 to 31.
  expectCleanRun(device.launch(1, 32, in, out, 15));
  const auto report = device.launch(1, 32, in, out, 20);
  ASSERT_THAT(report.faults, ElementsAre(isFault(FaultKind::uninitializedMemory, 5)));
  const Fault& fault = report.faults[0];
  EXPECT_EQ(
      std::tuple(fault.object->name, fault.offset, fault.otherSite->location.line, fault.otherSite->thread.thread[0]),
      std::tuple("in", 80, 3, 20));
}

TEST(SimulatorUndefinedValues, ReportsEachKindOfUse) {
  TestDevice device(R"(__global__ void kernel(float* out, int n) {
    float sum;
    for (int i = 0; i < 3; ++i) sum += i;
    out[0] = sum;
    int index, values[4];
    out[index] = 1;
    values[0] = 1;
    if (values[n + 1] > 0) out[1] = 1;
    out[2] = 7 / n;
    out[3] += 1;
    atomicAdd(&out[4], 1.0f);
    printf("%f", sum);
  })");
  const auto report = device.launch(1, 1, device.allocate(5), 0);
  using enum FaultKind;
  ASSERT_THAT(report.faults,
              ElementsAre(isFault(uninitializedVariable, 4), isFault(uninitializedVariable, 6),
                          isFault(uninitializedMemory, 8), isFault(divisionByZero, 9), isFault(uninitializedMemory, 10),
                          isFault(uninitializedMemory, 11), isFault(uninitializedVariable, 12)));
  EXPECT_EQ(std::pair(report.faults[0].detail, report.faults[0].otherSite->location.line),
            std::pair(std::string("sum"), 2));
  EXPECT_EQ(report.faults[2].object->name, "values");
}

TEST(SimulatorUndefinedValues, ForgetsVariablesBetweenIterations) {
  TestDevice device(R"(__global__ void kernel(int* out, int n) {
    for (int i = 0; i < 2; ++i) {
      int scalar, array[2];
      if (i == 0) scalar = array[n] = 1;
      out[i] = scalar;
      out[i] = array[n];
    }
  })");
  EXPECT_THAT(device.launch(1, 1, device.allocate<int>(2), 1).faults,
              ElementsAre(isFault(FaultKind::uninitializedVariable, 5), isFault(FaultKind::uninitializedMemory, 6)));
}

TEST(SimulatorUndefinedValues, IgnoresPaddingAndUnusedValues) {
  TestDevice device(R"(struct Pair { double value; char tag; };
  __device__ Pair twice(Pair pair) { pair.value *= 2; return pair; }
  __global__ void kernel(Pair* out, const float* uninitialized) {
    __shared__ Pair staged;
    Pair pair;
    pair.value = 1, pair.tag = 'a';
    float unused = *uninitialized;
    staged = twice(pair);
    *out = staged;
  })");
  const auto out = device.allocate<double>(2);
  expectCleanRun(device.launch(1, 1, out, device.allocate(1)));
  EXPECT_EQ(device.download(out)[0], 2);
}

TEST(SimulatorUndefinedValues, CountsUnsetComponentOfVectorAsNeverWritten) {
  TestDevice device("__global__ void kernel(float4* out) { float4 v; v.x = v.y = v.z = 1; *out = v; }");
  const auto report = device.launch(1, 1, device.allocate(4));
  EXPECT_EQ(report.usage[0].written.getWords()[0], 0xfff);
  EXPECT_EQ(device.allocations[0].initializedBytes[0], 0xfff);
}

}  // namespace
}  // namespace blascope::simulator
