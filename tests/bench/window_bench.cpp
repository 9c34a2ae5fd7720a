// Times the real window from an edit to its paint, on the rows of the notebooks and on other shapes. Prints CSV.
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <QDir>
#include <QMouseEvent>
#include <QRandomGenerator>
#include <QRegularExpression>
#include <QResource>
#include <QSlider>
#include <algorithm>
#include <ctime>
#include <fstream>
#include <thread>

#include "engine/math/reference/cpu_blas.h"
#include "engine/model/case/case_file.h"
#include "tests/bench/timed_window.h"
#include "ui/core/theme.h"

namespace blascope {
namespace {

double computeMedian(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

void printMetric(const std::string& metric, double value) {
  fmt::print("{},{:.1f}\n", metric, value);
  std::fflush(stdout);
}

Case makeRandomCase(const std::string& routine, Index size) {
  Case source = applyOperation(makeDefaultCase(), findOperationByName(routine));
  source.lesson.clear();
  for (auto& entry : source.sizes) entry.second = std::to_string(size);
  for (Operand& operand : source.operands) {
    if (!operand.isInitialized()) continue;
    operand.fill = "random";
    operand.values.reset();
  }
  return source;
}

/// `sizes` replace those that are `size` by default.
Case makeRandomCase(const std::string& routine, Index size, const std::map<std::string, Index>& sizes) {
  Case source = makeRandomCase(routine, size);
  for (const auto& [name, value] : sizes) source.setSize(name, std::to_string(value));
  return source;
}

Case makeElementwiseCase(Index size) {
  Case source{.mean = "C = A .* B", .sizes = {{"n", std::to_string(size)}}};
  for (const std::string name : {"A", "B", "C"})
    source.operands.push_back(
        {.name = name, .shape = {"n", "n"}, .fill = name == "C" ? "" : "random", .order = Order::row});
  source.code = "cublasSdgmm(h, CUBLAS_SIDE_LEFT, n * n, 1, A, n * n, B, 1, C, n * n);";
  return source;
}

/// The PSS of `process` and its descendants, in MiB.
double sumPss(const std::string& process = "self") {
  const std::string directory = "/proc/" + process;
  double total = 0;
  std::ifstream maps(directory + (std::filesystem::exists(directory + "/smaps_rollup") ? "/smaps_rollup" : "/smaps"));
  for (std::string line; std::getline(maps, line);)
    if (line.starts_with("Pss:")) total += std::stod(line.substr(4)) / 1024;
  for (const QFileInfo& threadDirectory :
       QDir((directory + "/task").c_str()).entryInfoList(QDir::Dirs | QDir::NoDotAndDotDot)) {
    std::ifstream children(threadDirectory.filePath().toStdString() + "/children");
    for (std::string child; children >> child;) total += sumPss(child);
  }
  return total;
}

void benchmarkCase(TimedWindow& bench, const std::string& title, const Case& correctCase, int repeatCount,
                   const QRegularExpression& editPattern) {
  // The first round warms up.
  const auto measureSeries = [&](const char* edit, const std::function<void(Case&, int iteration)>& change) {
    if (!editPattern.match(edit).hasMatch()) return;
    std::map<std::string, std::vector<double>> samples;
    for (int iteration = 0; iteration <= repeatCount; ++iteration)
      for (const auto& [column, value] : bench.timeEdit([&](Case& source) { change(source, iteration); }))
        if (iteration > 0) samples[column].push_back(value);
    fmt::print("{},{},{}", title, edit, getName(bench.session.getOutcome()->verdict));
    for (const char* column : TimedWindow::columns)
      fmt::print(",{}", samples.contains(column) ? fmt::format("{:.1f}", computeMedian(samples[column])) : "");
    fmt::print("\n");
    std::fflush(stdout);
  };
  bench.loadCase(correctCase);
  measureSeries("new data", [](Case& source, int) { ++source.seed; });
  measureSeries("changed layout", [](Case& source, int iteration) {
    for (Operand& operand : source.operands) {
      if (operand.shape.size() < 2) continue;
      operand.order = iteration % 2 ? Order::row : Order::col;
      // Explicit code stays correct only if all its operands change order together.
      if (source.code.empty()) break;
    }
  });
  // Each iteration has one term or element fewer, so that the call misses every cache.
  const Call call = bench.session.getResolvedCase()->program.steps.back().getCall();
  const Param sizeParam = call.getFamily().hasParam(Param::k) ? Param::k : Param::m;
  measureSeries("wrong size", [&](Case& source, int iteration) {
    source = applyArgument(source, bench.session.getForms().back(), sizeParam,
                           std::to_string(call[sizeParam].integer - 1 - iteration));
  });
  if (!call.getFamily().hasParam(Param::transa)) return;
  // Every element has a large error, as with a real layout bug. A different alpha makes each call new.
  measureSeries("wrong transpose", [&](Case& source, int iteration) {
    source.arguments = {{Param::transa, "CUBLAS_OP_T"}, {Param::alpha, std::to_string(iteration + 2)}};
  });
}

/// Returns the peak in MiB above idle, and as a multiple of the operands' bytes.
std::pair<double, double> measurePeakMemory(TimedWindow& bench, const Case& source) {
  const double idleMib = sumPss();
  double peak = 0;
  {
    const std::jthread sampler([&](const std::stop_token& stop) {
      for (; !stop.stop_requested(); std::this_thread::sleep_for(std::chrono::milliseconds(20)))
        peak = std::max(peak, sumPss());
    });
    bench.loadCase(source);
    for (int i = 0; i < 2; ++i) bench.timeEdit([](Case& next) { ++next.seed; });
  }
  double operandMib = 0;
  for (const ResolvedOperand& storage : bench.session.getResolvedCase()->operands)
    operandMib += storage.allocBytes / double{1 << 20};
  return {peak - idleMib, (peak - idleMib) / operandMib};
}

/// Measures the time from Cancel until the engine is free for other work.
void benchmarkCancel(TimedWindow& bench, Case source) {
  for (const double delayMs : {60, 150, 300}) {
    source.seed += 1000;
    bench.document.reset(source);
    const Stopwatch runTimer;
    TimedWindow::waitUntil([&] { return runTimer.getElapsedMilliseconds() > delayMs; });
    const Stopwatch stopwatch;
    bench.session.cancel();
    bench.session.postTask([](Checker&, const TaskContext&) {});
    TimedWindow::waitUntil([&] { return !bench.session.isTaskRunning(); });
    printMetric(fmt::format("cancel {} ms into a run (ms)", delayMs), stopwatch.getElapsedMilliseconds());
  }
}

void benchmarkPanAndZoom(TimedWindow& bench, Index size) {
  Case source = makeRandomCase("sgemm", size);
  source.setSize("k", "8");
  source.arguments[Param::k] = "7";
  bench.loadCase(source);
  MatrixView& view = *bench.view;
  std::vector<double> frameTimes, fullResolutionTimes;
  const auto measureFrame = [&](const std::function<void()>& moveView) {
    const Stopwatch stopwatch;
    moveView();
    view.repaint();
    frameTimes.push_back(stopwatch.getElapsedMilliseconds());
    TimedWindow::waitUntil([&] { return view.isHeatmapCurrent(); });
    fullResolutionTimes.push_back(stopwatch.getElapsedMilliseconds());
  };
  const auto sendMouseEvent = [&](QEvent::Type type, QPointF point) {
    QMouseEvent event(type, point, point, Qt::LeftButton, Qt::LeftButton, Qt::NoModifier);
    QApplication::sendEvent(&view, &event);
  };
  for (int step = 0; step < 26; ++step) {
    measureFrame([&] { view.zoomBy(1.4); });
    const QPointF dragStart = view.getElementRect(view.getCurrent()).center();
    sendMouseEvent(QEvent::MouseButtonPress, dragStart);
    for (int i = 1; i <= 4; ++i)
      measureFrame([&] { sendMouseEvent(QEvent::MouseMove, dragStart - i * QPointF(15, 11)); });
    sendMouseEvent(QEvent::MouseButtonRelease, dragStart);
  }
  const std::string title = fmt::format("pan and zoom at {}: ", size);
  printMetric(title + "median frame (ms)", computeMedian(frameTimes));
  printMetric(title + "longest frame (ms)", std::ranges::max(frameTimes));
  printMetric(title + "median until sharp (ms)", computeMedian(fullResolutionTimes));
  printMetric(title + "longest until sharp (ms)", std::ranges::max(fullResolutionTimes));
}

double getThreadCpuMilliseconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return 1e3 * time.tv_sec + 1e-6 * time.tv_nsec;
}

/// Drags the slider of lda over B, which is `size`². The next frame starts without waiting for a larger case's result.
void benchmarkSliderDrag(TimedWindow& bench, Index size) {
  constexpr Index maxInteractiveSize = 256;
  constexpr double framePeriodMs = 1000.0 / 60;
  Case source = makeRandomCase("sgemm", size);
  source.setSize("m", std::to_string(std::min<Index>(size, 1024)));
  bench.loadCase(source);
  auto& slider = bench.findWidget<QSlider>("lda slider");
  auto& operandView = bench.findWidget<MatrixView>("B as read");
  bool isLayoutPainted = false, isResultPainted = false;
  const QObject context;
  QObject::connect(&operandView, &MatrixView::painted, &context, [&] {
    isLayoutPainted =
        operandView.isContentRendered() && operandView.getContent().values.view.rowStride == slider.value();
  });
  QObject::connect(bench.view, &MatrixView::painted, &context,
                   [&] { isResultPainted = bench.session.isOutcomeCurrent() && bench.view->isContentRendered(); });
  std::map<std::string, std::vector<double>> samples;
  slider.setSliderDown(true);
  for (int frame = 0; frame < 60; ++frame) {
    isLayoutPainted = isResultPainted = false;
    const Stopwatch stopwatch;
    const double startCpuMs = getThreadCpuMilliseconds();
    slider.setSliderPosition(size + 1 + frame % 4);  // A smaller lda is rejected, which costs less.
    TimedWindow::waitUntil([&] { return isLayoutPainted; });
    samples["layout painted"].push_back(stopwatch.getElapsedMilliseconds());
    if (size <= maxInteractiveSize) {
      TimedWindow::waitUntil([&] { return isResultPainted; });
      samples["result painted"].push_back(stopwatch.getElapsedMilliseconds());
    }
    TimedWindow::waitUntil([&] { return stopwatch.getElapsedMilliseconds() >= framePeriodMs; });
    samples["CPU time of the window's thread"].push_back(getThreadCpuMilliseconds() - startCpuMs);
  }
  slider.setSliderDown(false);
  for (const auto& [name, times] : samples) {
    printMetric(fmt::format("drag at {}: {}: median (ms)", size, name), computeMedian(times));
    printMetric(fmt::format("drag at {}: {}: longest (ms)", size, name), std::ranges::max(times));
  }
}

/// Each edit shifts the kernel's lines, so that no compiler cache is hit.
void benchmarkKernelEdits(TimedWindow& bench) {
  bench.loadCase(parseCase(QResource(":/kernel-gallery/right-thread-per-cell.toml").uncompressedData().toStdString()));
  std::vector<double> paintTimes(7);
  const std::string lines(1 + QRandomGenerator::global()->bounded(500), '\n');
  for (double& time : paintTimes)
    time = bench.timeEdit([&](Case& source) { source.kernel.insert(0, lines); }).at("final_painted");
  printMetric("kernel edit to verdict painted (ms)", computeMedian(paintTimes));
}

void saveScreenshots(TimedWindow& bench, const std::filesystem::path& directory, Index size) {
  std::filesystem::create_directories(directory);
  const auto saveCaseScreenshot = [&](const std::string& name, const Case& source) {
    bench.loadCase(source);
    bench.window.setDetailsVisible(bench.session.getOutcome()->verdict != Verdict::match);
    saveScreenshot(bench.window, directory / (name + ".png"));
    fmt::print("# {}.png: {}\n", name, bench.session.getOutcome()->summary);
  };
  Case product = makeRandomCase("sgemm", size);
  saveCaseScreenshot("right", product);
  product.arguments[Param::transa] = "CUBLAS_OP_T";
  const auto savePreview = [&] {
    for (const auto type : {QEvent::UpdateRequest, QEvent::LayoutRequest})
      QApplication::sendPostedEvents(nullptr, type);
    bench.window.grab().save((directory / "preview.png").c_str());
  };
  const auto connection = QObject::connect(&bench.session, &Session::previewChanged, savePreview);
  saveCaseScreenshot("wrong", product);
  QObject::disconnect(connection);
  saveCaseScreenshot("crash", {.mean = "total = sum(abs(x))",
                               .operands = {{.name = "x", .shape = {"1000"}, .fill = "ramp"}, {.name = "total"}},
                               .code = "cublasSasum(h, 1000, x, 1, total);"});
  saveCaseScreenshot("after-crash", makeDefaultCase());
}

int runBench(int argc, char** argv) {
  const Stopwatch sinceLaunch;
  loadCpuBlas();
  std::string device = "auto", rowPattern = ".", editPattern = ".", directory;
  Index panSize = 16384, screenshotSize = 4096, memorySize = 8192;
  CLI::App parser("Times Blascope's window, offscreen.");
  parser.add_option("--device", device)->check(CLI::IsMember({"auto", "gpu", "cpu"}));
  parser.add_option("--rows", rowPattern,
                    "A regular expression over the rows' names, and over memory, cancel, kernel, pan and drag SIZE");
  parser.add_option("--edits", editPattern,
                    "A regular expression over new data, changed layout, wrong size and wrong transpose");
  parser.add_option("--screenshots", directory,
                    "A directory for screenshots of a correct, an incorrect and a crashing call, and of a preview");
  parser.add_option("--pan-size", panSize)->capture_default_str();
  parser.add_option("--screenshot-size", screenshotSize)->capture_default_str();
  parser.add_option("--memory-size", memorySize, "For memory and cancel")->capture_default_str();
  CLI11_PARSE(parser, argc, argv);
  const auto isSelected = [pattern = QRegularExpression(rowPattern.c_str())](const std::string& title) {
    return pattern.match(title.c_str()).hasMatch();
  };

  useOffscreenPlatform();
  const QApplication application(argc, argv);
  applyTheme(false);
  using enum DeviceChoice::Kind;
  TimedWindow bench({.kind = device == "gpu" ? gpu : device == "cpu" ? cpu : automatic});
  const double startupMs = sinceLaunch.getElapsedMilliseconds();
  bench.waitUntilIdle();
  fmt::print("# {}: {}\n", bench.session.getDevice()->name, bench.session.getDevice()->detail);
  // Memory is measured first, before other rows leave buffers in the pool.
  const auto [peak, multiple] =
      isSelected("memory") ? measurePeakMemory(bench, makeRandomCase("sgemm", memorySize)) : std::pair(0.0, 0.0);

  fmt::print("case,edit,outcome");
  for (const char* column : TimedWindow::columns) fmt::print(",{}_ms", column);
  fmt::print("\n");
  const auto benchmarkRow = [&](const std::string& title, const Case& source, int repeatCount) {
    if (isSelected(title)) benchmarkCase(bench, title, source, repeatCount, QRegularExpression(editPattern.c_str()));
  };
  for (const Index size : {64, 256, 1024, 4096, 8192})
    benchmarkRow(fmt::format("sgemm {}", size), makeRandomCase("sgemm", size), size <= 1024 ? 11 : 3);
  benchmarkRow("sgemv 8192", makeRandomCase("sgemv", 8192), 5);
  benchmarkRow("elementwise 4096", makeElementwiseCase(4096), 5);
  benchmarkRow("thin sgemm", makeRandomCase("sgemm", 7, {{"m", 2000003}, {"n", 5}}), 3);
  benchmarkRow("deep dgemm", makeRandomCase("dgemm", 37, {{"k", 200003}}), 3);
  benchmarkRow("odd zgemm", makeRandomCase("zgemm", 1531, {{"n", 1277}, {"k", 1409}}), 3);
  benchmarkRow("small batches", makeRandomCase("gemmStridedBatched", 7, {{"batch", 100003}}), 3);
  benchmarkRow("large batches", makeRandomCase("gemmStridedBatched", 701, {{"batch", 13}}), 3);
  benchmarkRow("odd ssyrk", makeRandomCase("ssyrk", 2039), 3);

  fmt::print("\nmeasure,value\n");
  printMetric("start to first result painted (ms)", startupMs);
  printMetric("longest stall of the window's thread (ms)", bench.maxStallMs);
  if (isSelected("memory")) {
    printMetric(fmt::format("sgemm {}: peak summed PSS above idle (MiB)", memorySize), peak);
    printMetric(fmt::format("sgemm {}: the same over the operands' bytes", memorySize), multiple);
  }
  if (isSelected("cancel")) benchmarkCancel(bench, makeRandomCase("sgemm", memorySize));
  if (isSelected("kernel")) benchmarkKernelEdits(bench);
  if (isSelected("pan")) benchmarkPanAndZoom(bench, panSize);
  for (const Index size : {4, 64, 256, 1024, 4096, 8192})
    if (isSelected(fmt::format("drag {}", size))) benchmarkSliderDrag(bench, size);
  if (!directory.empty()) saveScreenshots(bench, directory, screenshotSize);
  return 0;
}

}  // namespace
}  // namespace blascope

int main(int argc, char** argv) {
  try {
    return blascope::runBench(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "window-bench: %s\n", error.what());
    return 1;
  }
}
