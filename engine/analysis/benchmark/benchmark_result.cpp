#include "engine/analysis/benchmark/benchmark_result.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/analysis/benchmark/conclusion.h"
#include "engine/core/base/text.h"
#include "engine/math/expression/size_expression.h"

namespace blascope {

int ErrorMap::toLevel(double error) {
  if (!std::isfinite(error)) return levelCount - 1;
  const double level = (std::log10(std::max(error, 1e-300)) - minExponent) * levelsPerDecade;
  return static_cast<int>(std::clamp(level, 0.0, levelCount - 1.0));
}

double ErrorMap::toError(double level) { return std::pow(10.0, minExponent + level / levelsPerDecade); }

std::string_view getName(BenchmarkPoint::CheckStatus check) {
  constexpr std::array<std::string_view, 4> names{"right", "sampled", "wrong", "failed"};
  return names.at(static_cast<int>(check));
}

bool BenchmarkResult::isNumeric() const {
  return !points.empty() && std::ranges::all_of(points, [](const BenchmarkPoint& point) {
    return parseIntegerLiteral(point.value).has_value();
  });
}

Crossover findCrossover(const BenchmarkResult& benchmark, CopyTimes Samples::* copies) {
  std::vector<std::pair<double, double>> speedups;  // Pairs of log(sweep value) and log(GPU speed-up).
  for (const BenchmarkPoint& point : benchmark.points) {
    const Index value = parseIntegerLiteral(point.value).value_or(0);
    if (value <= 0 || !point.isTimed() || point.cpu.median <= 0 || point.check == BenchmarkPoint::CheckStatus::mismatch)
      continue;
    const CopyTimes copyTimes = copies != nullptr ? point.gpu.*copies : CopyTimes{};
    if (copies != nullptr && copyTimes.upload + copyTimes.download == 0) continue;
    speedups.emplace_back(std::log(value), std::log(point.cpu.median / point.getTimeWithCopies(copyTimes)));
  }
  if (speedups.size() < 2) return {};
  std::sort(speedups.begin(), speedups.end());
  const auto lastSlower =
      std::find_if(speedups.rbegin(), speedups.rend(), [](const auto& speedup) { return speedup.second <= 0; });
  if (lastSlower == speedups.rend()) return {Crossover::Kind::always};
  if (lastSlower == speedups.rbegin()) return {Crossover::Kind::never};
  const auto firstFaster = std::prev(lastSlower);
  return {Crossover::Kind::fromValue,
          std::exp(std::lerp(lastSlower->first, firstFaster->first,
                             lastSlower->second / (lastSlower->second - firstFaster->second)))};
}

std::string formatCrossover(const BenchmarkResult& benchmark) {
  std::vector<std::string> parts;
  const auto addCrossover = [&](const char* label, CopyTimes Samples::* copies) {
    const Crossover crossover = findCrossover(benchmark, copies);
    if (crossover.kind == Crossover::Kind::always) parts.push_back(fmt::format("{}, at every point", label));
    if (crossover.kind == Crossover::Kind::never) parts.push_back(fmt::format("{}, not by the last point", label));
    if (crossover.kind == Crossover::Kind::fromValue)
      parts.push_back(fmt::format("{}, from {}", label, formatCrossoverValue(benchmark, crossover)));
  };
  addCrossover("without copies", nullptr);
  addCrossover("with pinned copies", &Samples::pinned);
  addCrossover("with pageable copies", &Samples::pageable);
  return parts.empty() ? "" : fmt::format("When the GPU is faster than the CPU: {}.", joinStrings(parts, "; "));
}

std::string formatTime(double milliseconds) {
  if (milliseconds >= 999.5) return formatRate(milliseconds / 1000) + " s";
  return milliseconds >= 0.9995 ? formatRate(milliseconds) + " ms" : formatRate(milliseconds * 1000) + " µs";
}

std::string formatRate(double rate) {
  if (!(rate >= 999.5 && rate < 1e15)) return fmt::format("{:.3g}", rate);
  const double unit = std::pow(10.0, std::floor(std::log10(rate)) - 2);
  return formatInteger(std::llround(std::round(rate / unit) * unit));
}

}  // namespace blascope
