#include "tests/engine/device/simulator/test_device.h"

namespace blascope::simulator {
namespace {

/// Requests and sectors of global loads and stores, then requests and wavefronts of shared loads and stores.
using CounterTotals = std::array<Index, 8>;

CounterTotals sumCounters(const LaunchReport& report) {
  expectCleanRun(report);
  CounterTotals totals{};
  for (const AccessCounters& counters : report.memoryAccess) {
    const int index = (counters.space == AddressSpace::shared ? 4 : 0) + (counters.access == AccessKind::store ? 2 : 0);
    totals[index] += counters.requests;
    totals[index + 1] += counters.sectors + counters.wavefronts;
  }
  return totals;
}

TestDevice compileCounterKernel(const std::string& kernel) {
  return TestDevice(readFile("tests/engine/device/simulator/counter_kernels.cu", 1 << 20), kernel);
}

LaunchReport runTranspose(const std::string& kernel) {
  TestDevice device = compileCounterKernel(kernel);
  return device.launch(Dim3{8, 8, 1}, Dim3{32, 8, 1}, device.upload(makeSmallIntegers(256 * 256)),
                       device.allocate(256 * 256), 256);
}

TEST(SimulatorCounters, AreListedByLine) {
  std::vector<std::tuple<int, AddressSpace, AccessKind>> actual;
  for (const AccessCounters& counters : runTranspose("transposeTiled<0>").memoryAccess)
    actual.emplace_back(counters.location.line, counters.space, counters.access);
  using enum AddressSpace;
  using enum AccessKind;
  EXPECT_EQ(actual,
            (decltype(actual){{11, global, load}, {11, shared, store}, {13, global, store}, {13, shared, load}}));
}

TEST(SimulatorCounters, ShowCoalescingAndBankConflictsOfTransposes) {
  EXPECT_EQ(sumCounters(runTranspose("transposeNaive")), (CounterTotals{2048, 8192, 2048, 65536}));
  EXPECT_EQ(sumCounters(runTranspose("transposeTiled<0>")),
            (CounterTotals{2048, 8192, 2048, 8192, 2048, 65536, 2048, 2048}));
  EXPECT_EQ(sumCounters(runTranspose("transposeTiled<1>")),
            (CounterTotals{2048, 8192, 2048, 8192, 2048, 2048, 2048, 2048}));
}

}  // namespace
}  // namespace blascope::simulator
