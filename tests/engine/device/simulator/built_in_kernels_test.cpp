#include <set>

#include "tests/engine/device/simulator/test_device.h"

namespace blascope::simulator {
namespace {

std::vector<float> multiplyOnHost(const std::vector<float>& a, const std::vector<float>& b, int m, int n, int k) {
  std::vector<float> c(m * n);
  for (int i = 0; i < m; ++i)
    for (int j = 0; j < n; ++j)
      for (int p = 0; p < k; ++p) c[i * n + j] += a[i * k + p] * b[p * n + j];
  return c;
}

/// For integers of up to 11 bits.
std::vector<std::uint16_t> toHalfBits(const std::vector<float>& values) {
  std::vector<std::uint16_t> halves;
  for (const float value : values) {
    const auto bits = std::bit_cast<std::uint32_t>(value);
    halves.push_back(value == 0 ? 0 : (bits >> 31 << 15) | (((bits << 1 >> 14) - (112 << 10)) & 0x7fff));
  }
  return halves;
}

TEST(SimulatorBuiltInKernels, MultiplyAtRaggedAndWholeTiles) {
  for (const auto& [name, block, tileWidth, tileHeight] : {std::tuple{"gemm-1-thread-per-cell", Dim3{32, 8, 1}, 32, 8},
                                                           {"gemm-2-shared-tiles", {32, 32, 1}, 32, 32},
                                                           {"gemm-3-register-tiles", {16, 16, 1}, 128, 128},
                                                           {"gemm-4-pipelined", {256, 1, 1}, 128, 128},
                                                           {"gemm-5-tensor-cores", {256, 1, 1}, 256, 128}}) {
    TestDevice device(readBuiltInKernel(name), "gemm");
    for (const auto& [m, n, k] : {std::array{21, 139, 51}, {128, 128, 64}}) {
      SCOPED_TRACE(fmt::format("{} at m = {}", name, m));
      const auto a = makeSmallIntegers(m * k, 1), b = makeSmallIntegers(k * n, 2);
      const bool takesHalves = device.module.getKernelInfo(device.symbol).traits.usesTensorCores;
      const auto upload = [&](const auto& values) {
        return takesHalves ? device.upload(toHalfBits(values)).address : device.upload(values).address;
      };
      const auto c = device.allocate(m * n);
      expectCleanRun(device.launch(Dim3{ceilDiv(n, tileWidth), ceilDiv(m, tileHeight), 1}, block, upload(a), upload(b),
                                   c, m, n, k, Index{k}, Index{n}, Index{n}));
      EXPECT_EQ(device.download(c), multiplyOnHost(a, b, m, n, k));
    }
  }
}

// The expected totals are Nsight Compute's on an H100, with the shared tiles volatile so that nvcc merges no loads.
TEST(SimulatorBuiltInKernels, CountSectorsAndWavefrontsAsAGpuDoes) {
  constexpr int size = 128;
  using Totals = std::array<Index, 4>;  // Sectors loaded and stored, then wavefronts loaded and stored.
  for (const auto& [name, grid, block, expected] :
       {std::tuple{"gemm-1-thread-per-cell", Dim3{4, 16, 1}, Dim3{32, 8, 1}, Totals{327'680, 2'048, 0, 0}},
        {"gemm-2-shared-tiles", {4, 4, 1}, {32, 32, 1}, {16'384, 2'048, 131'072, 4'096}},
        {"gemm-3-register-tiles", {1, 1, 1}, {16, 16, 1}, {4'096, 2'048, 131'072, 1'536}}}) {
    TestDevice device(readBuiltInKernel(name), "gemm");
    const auto values = makeSmallIntegers(size * size);
    const auto report =
        device.launch(grid, block, device.upload(values), device.upload(values), device.allocate(size * size), size,
                      size, size, Index{size}, Index{size}, Index{size});
    Totals totals{};
    for (const AccessCounters& counters : report.memoryAccess) {
      const int direction = counters.access == AccessKind::store ? 1 : 0;
      totals[direction] += counters.sectors;
      totals[2 + direction] += counters.wavefronts;
    }
    EXPECT_EQ(totals, expected) << name;
  }
}

TEST(SimulatorBuiltInKernels, TraceTensorCoreSumToItsRowAndColumn) {
  constexpr int size = 32, row = 9, column = 21;
  TestDevice device(readBuiltInKernel("gemm-5-tensor-cores"), "gemm");
  const auto halves = toHalfBits(makeSmallIntegers(size * size));
  const auto a = device.upload(halves, "A"), b = device.upload(halves, "B");
  device.options.tracedBlock = Dim3{};
  const auto trace =
      *device
           .launch(1, 256, a, b, device.allocate(size * size), size, size, size, Index{size}, Index{size}, Index{size})
           .trace;
  std::set<std::pair<std::string, Index>> actual, expected;
  for (const InputLoad& load : trace.findInputs(2, 4 * (row * size + column)))
    for (int byte = 0; byte < load.byteCount; byte += 2)
      actual.emplace(trace.objects[load.objectIndex].name, (load.offset + byte) / 2);
  for (int index = 0; index < size; ++index) expected.insert({{"A", row * size + index}, {"B", index * size + column}});
  EXPECT_EQ(actual, expected);
}

TEST(SimulatorBuiltInKernels, SumMagnitudes) {
  TestDevice device(readBuiltInKernel("asum"), "sumMagnitudes");
  const auto x = makeSmallIntegers(20011);
  const auto partial = device.allocate(3), total = device.allocate(1);
  expectCleanRun(device.launch(3, 512, device.upload(x), partial, x.size()));
  expectCleanRun(device.launch(1, 512, partial, total, Index{3}));
  EXPECT_EQ(device.download(total)[0],
            std::ranges::fold_left(x, 0.0F, [](float sum, float value) { return sum + std::abs(value); }));
}

TEST(SimulatorBuiltInKernels, MultiplyElementsAndScale) {
  const auto x = makeSmallIntegers(2501);
  TestDevice product(readBuiltInKernel("elementwise-product"), "multiply"), scaling(readBuiltInKernel("scal"), "scale");
  const auto z = product.allocate(2501), scaled = scaling.upload(x);
  expectCleanRun(product.launch(3, 256, product.upload(x), product.upload(std::vector(2501, 2.5F)), z, x.size()));
  expectCleanRun(scaling.launch(3, 256, 2.5F, scaled, x.size()));
  EXPECT_EQ(product.download(z), multiplyOnHost(x, {2.5F}, 2501, 1, 1));
  EXPECT_EQ(scaling.download(scaled), product.download(z));
}

TEST(SimulatorBuiltInKernels, SumRows) {
  TestDevice device(readBuiltInKernel("row-sums"), "rowSums");
  const auto a = makeSmallIntegers(1201 * 5), x = makeSmallIntegers(5);
  const auto y = device.allocate(1201);
  expectCleanRun(device.launch(2, 256, device.upload(a), device.upload(x), y, Index{1201}, 5, Index{5}));
  EXPECT_EQ(device.download(y), multiplyOnHost(a, x, 1201, 1, 5));
}

TEST(SimulatorBuiltInKernels, MultiplyBatch) {
  TestDevice device(readBuiltInKernel("batched-products"), "products");
  constexpr int batchCount = 101;
  for (const int n : {3, 4, 5, 8}) {
    const int elementCount = n * n * batchCount;
    const auto a = makeSmallIntegers(elementCount, 1), b = makeSmallIntegers(elementCount, 2);
    const auto c = device.allocate(elementCount);
    expectCleanRun(device.launch(ceilDiv(elementCount, 512), 128, device.upload(a), device.upload(b), c,
                                 Index{batchCount}, n, n, Index{n} * n));
    std::vector<float> expected;
    for (int start = 0; start < elementCount; start += n * n)
      expected.append_range(multiplyOnHost({a.begin() + start, a.end()}, {b.begin() + start, b.end()}, n, n, n));
    EXPECT_EQ(device.download(c), expected) << n;
  }
}

TEST(SimulatorBuiltInKernels, Transpose) {
  constexpr int m = 69, n = 75;
  TestDevice device(readBuiltInKernel("transpose"), "transpose");
  const auto a = makeSmallIntegers(m * n);
  const auto b = device.allocate(m * n);
  expectCleanRun(device.launch(4, Dim3{32, 16, 1}, device.upload(a), b, m, n, Index{n}, Index{m}));
  std::vector<float> expected(m * n);
  for (int index = 0; index < m * n; ++index) expected[index % n * m + index / n] = a[index];
  EXPECT_EQ(device.download(b), expected);
}

}  // namespace
}  // namespace blascope::simulator
