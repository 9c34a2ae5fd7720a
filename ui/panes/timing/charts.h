#pragma once

#include <span>

#include "engine/analysis/benchmark/benchmark_result.h"
#include "engine/analysis/check/check_result.h"
#include "ui/panes/timing/chart_model.h"

// The models of the Timing tab's charts. The first run is the current one; the others are pinned.
namespace blascope {

enum class Metric { time, flops, bytes };

/// Upload, compute, download and CPU time of the case's last run.
ChartModel makeRunChart(const CheckResult& outcome);
/// Curves if the sweep's values are numeric, otherwise bars.
ChartModel makeSweepChart(std::span<const BenchmarkResult> runs, Metric metric, bool isLogarithmic);
/// The time of every phase of `point`, from context creation to the download.
ChartModel makePhaseChart(const BenchmarkPoint& point);
ChartModel makeRooflineChart(std::span<const BenchmarkResult> runs);
ChartModel makeErrorHistogram(const BenchmarkResult& benchmark);

/// Returns `model` in grey, for results that no longer describe the case.
ChartModel greyOut(ChartModel model);

}  // namespace blascope
