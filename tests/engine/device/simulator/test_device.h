#pragma once

#include <gmock/gmock.h>

#include <cstring>
#include <deque>

#include "engine/core/base/files.h"
#include "engine/device/simulator/simulator.h"

namespace blascope::simulator {

/// A pointer to an element of one of a TestDevice's buffers.
template <class T>
struct DevicePointer {
  Address address = 0;

  DevicePointer operator+(Index count) const { return {address + count * sizeof(T)}; }
  int getAllocationIndex() const { return static_cast<int>(address / getAllocationAddress(0)) - 1; }
};

/// Compiles one kernel, and owns the buffers of its launches.
class TestDevice {
 public:
  explicit TestDevice(const std::string& source, const std::string& kernel = "kernel")
      : TestDevice(CompileRequest{.source = source, .kernels = {kernel}}) {}
  explicit TestDevice(const CompileRequest& request) : compilation(compileSource(request)), module(compilation.ptx) {
    if (!compilation.errors.empty())
      throw InputError("line {}: {}", compilation.errors[0].location.line, compilation.errors[0].message);
    if (!compilation.kernels.empty()) symbol = compilation.kernels[0].symbol;
  }

  /// Its bytes are uninitialized.
  template <class T = float>
  DevicePointer<T> allocate(Index count, const std::string& name = "out") {
    auto& [bytes, mask] = buffers_.emplace_back(std::vector<std::byte>(count * sizeof(T)), ByteMask(count * sizeof(T)));
    allocations.push_back({getAllocationAddress(std::ssize(allocations)), bytes, mask.getWords(), name});
    return {allocations.back().address};
  }

  template <class T>
  DevicePointer<T> upload(const std::vector<T>& values, const std::string& name = "in") {
    const auto pointer = allocate<T>(std::ssize(values), name);
    auto& [bytes, mask] = buffers_.back();
    std::memcpy(bytes.data(), values.data(), bytes.size());
    mask.assignRange(0, std::ssize(bytes), true);
    return pointer;
  }

  template <class T>
  std::vector<T> download(DevicePointer<T> pointer) const {
    const auto bytes = allocations[pointer.getAllocationIndex()].bytes;
    std::vector<T> values(bytes.size() / sizeof(T));
    std::memcpy(values.data(), bytes.data(), bytes.size());
    return values;
  }

  /// An extent is a count or a Dim3.
  LaunchReport launch(const auto& grid, const auto& block, const auto&... arguments) {
    return launchKernel(module, {symbol, makeDim3(grid), makeDim3(block), dynamicSharedBytes, {getBytes(arguments)...}},
                        allocations, options, *task);
  }

  Compilation compilation;
  Module module;
  std::string symbol;
  std::vector<Allocation> allocations;
  LaunchOptions options;
  Index dynamicSharedBytes = 0;
  std::shared_ptr<TaskContext> task = std::make_shared<TaskContext>();

 private:
  static Dim3 makeDim3(Index count) { return {count, 1, 1}; }
  static Dim3 makeDim3(const Dim3& size) { return size; }
  static std::vector<std::byte> getBytes(const auto& value) {
    return {std::from_range, std::as_bytes(std::span(&value, 1))};
  }

  std::deque<std::pair<std::vector<std::byte>, ByteMask>> buffers_;
};

/// The `kernel` of a case in resources/kernels.
inline std::string readBuiltInKernel(std::string_view name) {
  constexpr std::string_view opening = "kernel = '''\n";
  const std::string text = readFile(fmt::format("resources/kernels/{}.toml", name), 1 << 20);
  const std::size_t start = text.find(opening) + opening.size();
  return text.substr(start, text.find("'''", start) - start);
}

/// Small integers, whose sums are exact in any order.
template <class T = float>
std::vector<T> makeSmallIntegers(Index count, int seed = 0) {
  std::vector<T> values(count);
  for (Index index = 0; index < count; ++index)
    values[index] = static_cast<T>((index * index + 3 * index / 7 + seed) % 11 - 5);
  return values;
}

inline void PrintTo(const Fault& fault, std::ostream* stream) {
  *stream << fmt::format("kind {} at line {} in thread {} of block {}, other line {}, {}+{} ×{} {}",
                         std::to_underlying(fault.kind), fault.site.location.line, fault.site.thread.thread[0],
                         fault.site.thread.block[0], fault.otherSite ? fault.otherSite->location.line : 0,
                         fault.object ? fault.object->name : "", fault.offset, fault.count, fault.detail);
}

/// Matches a fault by its kind and line.
inline auto isFault(FaultKind kind, int line) {
  return testing::AllOf(testing::Field("kind", &Fault::kind, kind),
                        testing::ResultOf("line", [](const Fault& fault) { return fault.site.location.line; }, line));
}

inline void expectCleanRun(const LaunchReport& report) {
  EXPECT_EQ(report.status, LaunchStatus::completed);
  EXPECT_THAT(report.faults, testing::IsEmpty());
}

}  // namespace blascope::simulator
