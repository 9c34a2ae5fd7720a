#include <unistd.h>

#include <cmath>
#include <ranges>

#include "engine/core/base/files.h"
#include "engine/device/simulator/compiler/clang_process.h"
#include "tests/engine/device/simulator/kernel_generator.h"
#include "tests/engine/device/simulator/test_device.h"

namespace blascope::simulator {
namespace {

constexpr int kernelsPerSource = 35, resultsPerKernel = rowsPerKernel * 32;
constexpr std::size_t bytesPerKernel = resultsPerKernel * sizeof(std::uint64_t);

bool isWithinTolerance(std::uint64_t actual, std::uint64_t expected, const std::string& tolerance) {
  constexpr auto nan = ~std::uint64_t{0};
  if (actual == expected || tolerance == "exact" || actual == nan || expected == nan) return actual == expected;
  const std::string unit = tolerance.substr(0, tolerance.find(':'));
  const double limit = std::stod(tolerance.substr(unit.size() + 1));
  const auto toFloat = [](std::uint64_t bits) { return std::bit_cast<float>(static_cast<std::uint32_t>(bits)); };
  if (unit == "abs") return std::abs(toFloat(actual) - toFloat(expected)) <= limit;
  const std::uint64_t signBit = std::uint64_t{1} << (std::stoi(unit.substr(unit.size() - 2)) - 1);
  const auto [low, high] = std::ranges::minmax({actual & ~signBit, expected & ~signBit});
  return static_cast<double>(((actual ^ expected) & signBit) != 0 ? high + low : high - low) <= limit;
}

void compareRow(const GeneratedRow& row, const std::uint64_t* actual, const std::uint64_t* expected) {
  for (int lane = 0; lane < 32; ++lane)
    ASSERT_TRUE(isWithinTolerance(actual[lane], expected[lane], row.tolerance)) << fmt::format(
        "lane {} has {:#x}, expected {:#x}, in {} {}", lane, actual[lane], expected[lane], row.tolerance, row.code);
}

/// Runs one generated source. `expected` holds the results of its kernels; rows that fail `isCompared` only
/// run.
void compareKernels(int firstIndex, std::string_view expected, bool (*isCompared)(const GeneratedRow&)) {
  const auto kernelCount = static_cast<int>(expected.size() / bytesPerKernel);
  TestDevice device(CompileRequest{.source = generateSource(firstIndex, kernelCount)});
  for (int index = 0; index < kernelCount; ++index) {
    const auto results = device.allocate<std::uint64_t>(resultsPerKernel);
    device.symbol = fmt::format("kernel{}", firstIndex + index);
    SCOPED_TRACE(device.symbol);
    expectCleanRun(device.launch(1, 32, results));
    const auto actualValues = device.download(results);
    std::array<std::uint64_t, resultsPerKernel> expectedValues{};
    std::memcpy(expectedValues.data(), &expected[index * bytesPerKernel], bytesPerKernel);
    for (const auto rows = generateRows(firstIndex + index); const auto& [rowIndex, row] : std::views::enumerate(rows))
      if (isCompared(row)) compareRow(row, &actualValues[32 * rowIndex], &expectedValues[32 * rowIndex]);
  }
}

std::string runOnHost(const std::string& program) {
  const std::string path = fmt::format("{}blascope-differential-{}", testing::TempDir(), getpid());
  writeFileAtomically(path + ".cpp", program);
  const bool hasRun = runClang({*findClang(), "-std=c++20", "-w", "-ffp-contract=off", "-o", path, "-x", "c++", "-"},
                               path + ".cpp", path + ".out", {}) &&
                      runClang({path}, path + ".cpp", path + ".out", {});
  const std::string output = readFile(path + ".out", 1 << 30);
  for (const char* suffix : {"", ".cpp", ".out"}) std::filesystem::remove(path + suffix);
  if (!hasRun) throw std::runtime_error(output);
  return output;
}

// Every operation runs, with no fault. BLASCOPE_KERNEL_COUNT asks for more kernels.
TEST(SimulatorDifferential, AgreesWithNativeCodeOnPortableRows) {
  const char* const requestedCount = std::getenv("BLASCOPE_KERNEL_COUNT");
  const Index kernelCount = requestedCount != nullptr ? std::stoi(requestedCount)
                                                      : ceilDiv(std::ssize(getOperationTable()), rowsPerKernel - 1);
  for (int first = 0; first < kernelCount; first += kernelsPerSource) {
    const std::string expected = runOnHost(generateHostProgram(first, kernelsPerSource));
    ASSERT_EQ(expected.size(), kernelsPerSource * bytesPerKernel);
    compareKernels(first, expected, isPortable);
  }
}

// BLASCOPE_GPU_RESULTS names a longer record than the sample.
TEST(SimulatorDifferential, AgreesWithRecordedGpuResults) {
  const char* const requestedPath = std::getenv("BLASCOPE_GPU_RESULTS");
  const std::string path =
      requestedPath != nullptr ? requestedPath : "tests/engine/device/simulator/differential/gpu_results.bin";
  const std::string expected = readFile(path, 1 << 30);
  const auto kernelCount = static_cast<int>(expected.size() / bytesPerKernel);
  ASSERT_GE(kernelCount * (rowsPerKernel - 1), std::ssize(getOperationTable()))
      << "the record must cover every operation";
  for (int first = 0; first < kernelCount; first += kernelsPerSource)
    compareKernels(first, std::string_view(expected).substr(first * bytesPerKernel, kernelsPerSource * bytesPerKernel),
                   [](const GeneratedRow&) { return true; });
}

TEST(SimulatorDifferential, ToleranceSeparatesNeighboringValues) {
  EXPECT_FALSE(isWithinTolerance(1, 0, "exact"));
  EXPECT_TRUE(isWithinTolerance(0x3f800000, 0x3f7ffffe, "f32:2"));
  EXPECT_FALSE(isWithinTolerance(0x3f800000, 0x3f7ffffd, "f32:2"));
  EXPECT_FALSE(isWithinTolerance(0x3c00, 0xbc00, "f16:1"));
  EXPECT_FALSE(isWithinTolerance(~std::uint64_t{0}, 0, "abs:1"));
}

// Writes the input of differential/record to the directory BLASCOPE_GPU_SOURCES.
TEST(SimulatorDifferential, DISABLED_WritesSourcesForGpu) {
  const char* const directory = std::getenv("BLASCOPE_GPU_SOURCES");
  ASSERT_NE(directory, nullptr);
  constexpr int kernelCount = 64 * kernelsPerSource;
  for (int first = 0; first < kernelCount; first += kernelsPerSource) {
    std::string source = generateSource(first, kernelsPerSource);
    source += fmt::format("constexpr int resultCount = {};\nvoid (*const kernels[])(u64*) = {{", resultsPerKernel);
    for (int index = first; index < first + kernelsPerSource; ++index) source += fmt::format("kernel{}, ", index);
    writeFileAtomically(fmt::format("{}/{:05}.cu", directory, first),
                        source + "};\n" + readDifferentialFile("main.cu"));
  }
}

}  // namespace
}  // namespace blascope::simulator
