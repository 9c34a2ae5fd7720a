#include "ui/panes/timing/charts.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "engine/analysis/benchmark/conclusion.h"
#include "engine/core/base/text.h"
#include "ui/core/text.h"
#include "ui/core/theme.h"

namespace blascope {
namespace {

using Curve = ChartModel::Curve;
constexpr const char* noGpuTimesMessage = "There are no GPU times: the CPU model is never timed.";

QColor getGpuColor(int run) { return getTheme().getSeriesColor(run == 0 ? 0 : 4 + (run - 1) % 4); }
QColor getCpuColor() { return getTheme().getSeriesColor(1); }

double computeMetric(const BenchmarkPoint& point, Metric metric, double milliseconds) {
  if (metric == Metric::time) return milliseconds;
  return computeGigaRate(metric == Metric::flops ? point.operationCount.flops : point.operationCount.bytes,
                         milliseconds);
}

QString formatMetric(const BenchmarkPoint& point, Metric metric, double milliseconds) {
  if (metric == Metric::time) return toQString(formatTime(milliseconds));
  return toQString(formatRate(computeMetric(point, metric, milliseconds))) +
         (metric == Metric::flops ? " GFLOP/s" : " GB/s");
}

QString formatPointTooltip(const BenchmarkResult& run, const BenchmarkPoint& point) {
  const auto formatTimes = [&](const TimingStatistics& statistics) {
    return fmt::format("{} ({} to {}, {})\n{} GFLOP/s, {} GB/s\n", formatTime(statistics.median),
                       formatTime(statistics.p10), formatTime(statistics.p90), formatCount(statistics.count, "sample"),
                       formatRate(computeGigaRate(point.operationCount.flops, statistics.median)),
                       formatRate(computeGigaRate(point.operationCount.bytes, statistics.median)));
  };
  std::string tooltip =
      point.routine + (point.value.empty() ? "\n" : fmt::format(", {} = {}\n", run.getAxisName(), point.value));
  if (point.isTimed())
    tooltip += fmt::format("GPU: {}Back to back: {}\n", formatTimes(point.gpu.cold), formatTime(point.gpu.backToBack));
  if (point.isTimed() && !point.gpu.streamBlocked)
    tooltip += "The call waits for the GPU, so launch delay is included.\n";
  if (point.gpu.throttledCount > 0)
    tooltip += formatCount(point.gpu.throttledCount, "sample") + " ran at a throttled clock.\n";
  if (point.gpu.pinned.download > 0)
    tooltip +=
        fmt::format("With copies: {} pinned, {} pageable\n", formatTime(point.getTimeWithCopies(point.gpu.pinned)),
                    formatTime(point.getTimeWithCopies(point.gpu.pageable)));
  if (point.cpu.count > 0) tooltip += "CPU: " + formatTimes(point.cpu);
  if (point.check == BenchmarkPoint::CheckStatus::match) tooltip += "All elements match.";
  if (point.check == BenchmarkPoint::CheckStatus::sampled)
    tooltip += "The call is proved correct, and sampled elements match.";
  return toQString(tooltip + point.note + "\nClick to open this case.");
}

QString formatRunName(std::span<const BenchmarkResult> runs, int run) {
  const BenchmarkResult& benchmark = runs[run];
  if (run == 0) return "GPU";
  const bool isOtherDevice = benchmark.device.name != runs[0].device.name;
  return QString("Pin %1: %2")
      .arg(run)
      .arg(toQString(benchmark.title + (isOtherDevice ? " on " + benchmark.device.name : "")));
}

ChartModel::DataPoint makeDataPoint(const BenchmarkResult& benchmark, PointRef ref, double x, double y, double low = 0,
                                    double high = 0) {
  const BenchmarkPoint& point = benchmark.points[ref.point];
  return {x,  y, low, high, formatPointTooltip(benchmark, point), point.check == BenchmarkPoint::CheckStatus::mismatch,
          ref};
}

/// `getTime` returns a median of 0 if the point has no such time.
template <class GetTime>
void addSweepCurve(ChartModel& model, Curve curve, const BenchmarkResult& benchmark, int run, Metric metric,
                   GetTime getTime) {
  for (int i = 0; i < std::ssize(benchmark.points); ++i) {
    const BenchmarkPoint& point = benchmark.points[i];
    const TimingStatistics statistics = getTime(point);
    if (!(statistics.median > 0)) continue;
    const auto [low, high] =
        std::minmax({computeMetric(point, metric, statistics.p10), computeMetric(point, metric, statistics.p90)});
    curve.points.push_back(makeDataPoint(benchmark, {run, i}, toQString(point.value).toDouble(),
                                         computeMetric(point, metric, statistics.median), low, high));
  }
  if (!curve.points.empty()) model.curves.push_back(std::move(curve));
}

void addSweepCurves(ChartModel& model, std::span<const BenchmarkResult> runs, int run, Metric metric) {
  const BenchmarkResult& benchmark = runs[run];
  addSweepCurve(model, {formatRunName(runs, run), getGpuColor(run)}, benchmark, run, metric,
                [](const BenchmarkPoint& point) { return point.gpu.cold; });
  // Copy times count in a comparison with the CPU. Otherwise they would only obscure the cost of a layout.
  for (const bool pinned : {true, false}) {
    if (run > 0 || benchmark.cpu.empty()) break;
    addSweepCurve(model,
                  {pinned ? "GPU + pinned copies" : "GPU + pageable copies", getTheme().getSeriesColor(pinned ? 2 : 3),
                   pinned ? Curve::Style::dashed : Curve::Style::dotted},
                  benchmark, run, metric, [&](const BenchmarkPoint& point) {
                    const CopyTimes& copies = pinned ? point.gpu.pinned : point.gpu.pageable;
                    return TimingStatistics{copies.download > 0 ? point.getTimeWithCopies(copies) : 0};
                  });
  }
  if (run == 0 || !benchmark.device.isGpu)
    addSweepCurve(model,
                  run == 0 ? Curve{"CPU (OpenBLAS)", getCpuColor()}
                           : Curve{formatRunName(runs, run) + " (OpenBLAS)", getGpuColor(run)},
                  benchmark, run, metric, [](const BenchmarkPoint& point) { return point.cpu; });
}

void addSweepBars(ChartModel& model, std::span<const BenchmarkResult> runs, int run, Metric metric) {
  const BenchmarkResult& benchmark = runs[run];
  const std::optional<Speedup> speedup = findSpeedup(benchmark);
  for (int i = 0; i < std::ssize(benchmark.points); ++i) {
    const BenchmarkPoint& point = benchmark.points[i];
    const double time = benchmark.device.isGpu ? point.gpu.cold.median : point.cpu.median;
    QString label = toQString(point.value.empty() ? point.routine : point.value);
    if (!benchmark.device.isGpu) label += " on the CPU";
    if (run > 0) label += QString(", pin %1").arg(run);
    QString text = time > 0 ? formatMetric(point, metric, time) : "not timed";
    if (point.isTimed() && point.cpu.count > 0)
      text += "   (CPU: " + formatMetric(point, metric, point.cpu.median) + ")";
    if (speedup && !speedup->isAgainstCpu() && i != speedup->slowPoint && getValidTime(benchmark, point) > 0) {
      const BenchmarkPoint& slowest = benchmark.points[speedup->slowPoint];
      text += toQString(
          fmt::format("   {} the speed of {}", formatFactor(getValidTime(benchmark, slowest) / time), slowest.value));
    }
    const bool isMismatch = point.check == BenchmarkPoint::CheckStatus::mismatch;
    if (isMismatch) text += "   ✗ mismatch";
    const QColor color = isMismatch                            ? getTheme().error
                         : run == 0 && !benchmark.device.isGpu ? getCpuColor()
                                                               : getGpuColor(run);
    const QString tooltip = formatPointTooltip(benchmark, point);
    model.bars.push_back({label, text, tooltip, computeMetric(point, metric, time), color, {run, i}});
  }
}

/// The CPU curve's height at `x`, interpolated on log axes like the crossover. 0 outside the curve.
double interpolateCpuMetric(const BenchmarkResult& benchmark, Metric metric, double x) {
  std::map<double, double> curve;
  for (const BenchmarkPoint& point : benchmark.points)
    if (const double value = toQString(point.value).toDouble(); value > 0 && point.cpu.median > 0)
      curve[value] = computeMetric(point, metric, point.cpu.median);
  const auto next = curve.lower_bound(x);
  if (next == curve.begin() || next == curve.end()) return 0;
  const auto& [x0, y0] = *std::prev(next);
  return y0 * std::pow(next->second / y0, std::log(x / x0) / std::log(next->first / x0));
}

void annotateSpeedup(ChartModel& model, const BenchmarkResult& benchmark, Metric metric) {
  const std::optional<Speedup> speedup = findSpeedup(benchmark);
  if (!speedup) return;
  const BenchmarkPoint &fast = benchmark.points[speedup->fastPoint], &slow = benchmark.points[speedup->slowPoint];
  const auto getPosition = [&](const BenchmarkPoint& point, double milliseconds) {
    return QPointF(toQString(point.value).toDouble(), computeMetric(point, metric, milliseconds));
  };
  model.annotations.push_back(
      {toQString(speedup->factor >= 1 ? formatFactor(speedup->factor) + " faster"
                                      : formatFactor(1 / speedup->factor) + " slower"),
       getPosition(slow, speedup->isAgainstCpu() ? slow.cpu.median : getValidTime(benchmark, slow)),
       getPosition(fast, getValidTime(benchmark, fast))});
}

void annotateCrossovers(ChartModel& model, const BenchmarkResult& benchmark, Metric metric) {
  const auto annotate = [&](const char* label, CopyTimes Samples::* copies) {
    const Crossover crossover = findCrossover(benchmark, copies);
    if (crossover.kind != Crossover::Kind::fromValue) return;
    const QPointF position(crossover.value, interpolateCpuMetric(benchmark, metric, crossover.value));
    if (position.y() > 0)
      model.annotations.push_back({label + toQString(formatCrossoverValue(benchmark, crossover)), position, position});
  };
  annotate("crossover: ", nullptr);
  annotate("pinned: ", &Samples::pinned);
  annotate("pageable: ", &Samples::pageable);
}

void addTimeBar(ChartModel& model, const QString& label, double milliseconds, const QColor& color,
                const QString& tooltip) {
  if (milliseconds > 0)
    model.bars.push_back({label, toQString(formatTime(milliseconds)), tooltip, milliseconds, color});
}

}  // namespace

ChartModel makeRunChart(const CheckResult& outcome) {
  ChartModel model{.emptyText = "Nothing ran, so nothing was timed."};
  if (outcome.device.isGpu) {
    const DeviceTimes& times = outcome.times.device;
    const QColor copyColor = blendColors(getGpuColor(0), getTheme().surface, 0.5);
    addTimeBar(model, "Upload", times.upload, copyColor, "Copying the operands to the GPU.");
    addTimeBar(model, times.isFirstCall ? "GPU, first call" : "GPU compute", times.compute, getGpuColor(0),
               "One run, with its launch delay. A routine's first call also loads its kernels.");
    addTimeBar(model, "Download", times.download, copyColor, "Copying the results back.");
  }
  addTimeBar(model, "CPU reference", outcome.times.reference, getCpuColor(),
             "Computing the formula in double precision. A sweep times OpenBLAS in the call's own precision.");
  return model;
}

ChartModel makeSweepChart(std::span<const BenchmarkResult> runs, Metric metric, bool isLogarithmic) {
  const BenchmarkResult& current = runs[0];
  const QString unit = metric == Metric::time ? "time" : (metric == Metric::flops ? "GFLOP/s" : "GB/s");
  ChartModel model{
      .x = {toQString(current.getAxisName()), isLogarithmic, ChartModel::Unit::number, true},
      .y = {unit, isLogarithmic, metric == Metric::time ? ChartModel::Unit::milliseconds : ChartModel::Unit::number},
      .emptyText = current.device.isGpu || !current.cpu.empty() ? "No point has been timed." : noGpuTimesMessage};
  for (int run = 0; run < std::ssize(runs); ++run) {
    if (runs[run].isNumeric() != current.isNumeric()) continue;
    current.isNumeric() ? addSweepCurves(model, runs, run, metric) : addSweepBars(model, runs, run, metric);
    if (const QString axis = toQString(runs[run].getAxisName()); !model.x.label.split(" or ").contains(axis))
      model.x.label += " or " + axis;
  }
  if (current.isNumeric()) {
    annotateSpeedup(model, current, metric);
    annotateCrossovers(model, current, metric);
  }
  return model;
}

ChartModel makePhaseChart(const BenchmarkPoint& point) {
  ChartModel model{.emptyText = point.note.empty() ? noGpuTimesMessage : toQString(point.note)};
  if (!point.isTimed()) return model;
  const Samples& gpu = point.gpu;
  const QColor copyColor = blendColors(getGpuColor(0), getTheme().surface, 0.5);
  addTimeBar(model, "Once: CUDA context", gpu.startup.context, getTheme().muted,
             "A process's first CUDA call pays this.");
  addTimeBar(model, "Once: cublasCreate", gpu.startup.handle, getTheme().muted,
             "Create one handle, and keep it out of what you time.");
  addTimeBar(model, "Once: first call", gpu.startup.firstCall, getTheme().muted,
             "This routine's first call in the process, at whatever size that was. It loads the kernels.");
  addTimeBar(model, "Upload, pageable", gpu.pageable.upload, copyColor, "From memory that malloc or new gave.");
  addTimeBar(model, "Upload, pinned", gpu.pinned.upload, copyColor, "From memory that cudaMallocHost gave.");
  addTimeBar(model, "Compute, cold", gpu.cold.median, getGpuColor(0), "With nothing in the L2 cache.");
  addTimeBar(model, "Compute, in a loop", gpu.backToBack, getGpuColor(0),
             "Each of many calls back to back, with warm caches.");
  addTimeBar(model, "Download, pageable", gpu.pageable.download, copyColor, "To memory that malloc or new gave.");
  addTimeBar(model, "Download, pinned", gpu.pinned.download, copyColor, "To memory that cudaMallocHost gave.");
  addTimeBar(model, "CPU (OpenBLAS)", point.cpu.median, getCpuColor(),
             "The same call in the same precision, on all cores.");
  return model;
}

ChartModel makeRooflineChart(std::span<const BenchmarkResult> runs) {
  ChartModel model{.x = {"arithmetic intensity (FLOP/byte)", true}, .y = {"GFLOP/s", true}};
  const RooflinePeaks& peaks = runs[0].peaks;
  const double bandwidth = peaks.bytesPerSecond / 1e9;
  model.emptyText = runs[0].device.isGpu ? "The peak rates are measured when a sweep ends." : noGpuTimesMessage;
  if (!(bandwidth > 0)) return model;
  double minIntensity = 1;
  double maxIntensity = 1;
  for (int run = 0; run < std::ssize(runs); ++run) {
    if (runs[run].device.name != runs[0].device.name) continue;
    Curve curve{formatRunName(runs, run), getGpuColor(run), Curve::Style::dots};
    for (int i = 0; i < std::ssize(runs[run].points); ++i) {
      const BenchmarkPoint& point = runs[run].points[i];
      if (!point.isTimed() || !(point.operationCount.flops > 0 && point.operationCount.bytes > 0)) continue;
      const double intensity = point.operationCount.flops / point.operationCount.bytes;
      minIntensity = std::min(minIntensity, intensity / 2);
      maxIntensity = std::max(maxIntensity, intensity * 2);
      const double gigaflops = computeGigaRate(point.operationCount.flops, point.gpu.cold.median);
      curve.points.push_back(makeDataPoint(runs[run], {run, i}, intensity, gigaflops));
      curve.points.back().label = toQString(point.value.empty() ? point.routine : point.value);
    }
    if (runs[run].isNumeric()) curve.name += toQString(", labelled by " + runs[run].getAxisName());
    model.curves.push_back(std::move(curve));
  }
  for (const auto& flopsPeak : peaks.flopsPerSecond)
    maxIntensity = std::max(maxIntensity, 4 * flopsPeak.second / 1e9 / bandwidth);
  int colorIndex = 0;
  for (const auto& [precision, rate] : peaks.flopsPerSecond) {
    const double peak = rate / 1e9;
    const double ridge = peak / bandwidth;
    minIntensity = std::min(minIntensity, ridge / 2);
    model.curves.push_back({toQString(fmt::format("{} peak: {} GFLOP/s", precision, formatRate(peak))),
                            getTheme().getSeriesColor(1 + colorIndex++ % 5),
                            Curve::Style::guide,
                            {{ridge, peak}, {maxIntensity, peak}}});
  }
  double ridge = peaks.flopsPerSecond.empty() ? maxIntensity : minIntensity;
  for (const auto& flopsPeak : peaks.flopsPerSecond) ridge = std::max(ridge, flopsPeak.second / 1e9 / bandwidth);
  model.curves.push_back({toQString(fmt::format("Memory: {} GB/s", formatRate(bandwidth))),
                          getTheme().muted,
                          Curve::Style::guide,
                          {{minIntensity, minIntensity * bandwidth}, {ridge, ridge * bandwidth}}});
  return model;
}

ChartModel makeErrorHistogram(const BenchmarkResult& benchmark) {
  ChartModel model{.x = {"error of an element, relative to the result's RMS", true, ChartModel::Unit::power},
                   .y = {"% of elements"}};
  for (int i = 0; i < std::ssize(benchmark.points); ++i) {
    const BenchmarkPoint& point = benchmark.points[i];
    if (!point.errors || findIdenticalNativePoint(benchmark.points, point)) continue;
    const std::vector<Index>& counts = point.errors->histogram;
    const double elementCount = std::max(1.0, std::accumulate(counts.begin(), counts.end(), 0.0));
    Curve curve{toQString(point.value), getTheme().getSeriesColor(i), Curve::Style::area};
    // Level 0 counts the elements with no error, which cannot be shown on a log axis.
    for (int level = 1; level < std::ssize(counts); ++level) {
      const std::string tooltip =
          fmt::format("{}: {} with a relative error of {} to {}", point.value, formatCount(counts[level], "element"),
                      formatApproximate(ErrorMap::toError(level)), formatApproximate(ErrorMap::toError(level + 1)));
      curve.points.push_back({ErrorMap::toError(level + 0.5), 100 * static_cast<double>(counts[level]) / elementCount,
                              0, 0, counts[level] > 0 ? toQString(tooltip) : ""});
    }
    if (const double exactPercent = 100 * static_cast<double>(counts[0]) / elementCount; exactPercent >= 1)
      curve.name += QString(" (%1% exact)").arg(std::floor(exactPercent));
    model.curves.push_back(std::move(curve));
  }
  return model;
}

ChartModel greyOut(ChartModel model) {
  const QColor grey = blendColors(getTheme().muted, getTheme().surface, 0.45);
  for (ChartModel::Bar& bar : model.bars)
    if (bar.ref.run <= 0) bar.color = grey;
  for (Curve& curve : model.curves)
    if (curve.points.empty() || curve.points[0].ref.run <= 0) curve.color = grey;
  return model;
}

}  // namespace blascope
