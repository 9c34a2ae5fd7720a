// Random actions on the real window, while its worker is killed at random. BLASCOPE_ACTIONS and BLASCOPE_SEED change
// the run; BLASCOPE_SECONDS ends it early. The worker is killed after one action in BLASCOPE_KILL_EVERY; a leak in the
// worker is detectable only if that interval is long.

#include <fmt/core.h>
#include <sys/wait.h>

#include <QApplication>
#include <QDir>
#include <QTest>
#include <csignal>
#include <fstream>

#include "engine/analysis/diagnose/assessment.h"
#include "engine/analysis/synthesis/resolve.h"
#include "engine/core/base/files.h"
#include "engine/core/base/stopwatch.h"
#include "engine/device/cpu/cpu_device.h"
#include "engine/device/worker/local_gpu.h"
#include "engine/model/case/case_file.h"
#include "tests/ui/random_ui_driver.h"
#include "tests/ui/window_test.h"
#include "ui/core/theme.h"
#include "ui/window/screenshot.h"

namespace blascope {
namespace {

int getEnvironmentInteger(const char* variable, int defaultValue) {
  return qEnvironmentVariableIsSet(variable) ? qEnvironmentVariableIntValue(variable) : defaultValue;
}

/// Returns the child processes that this process has not yet waited for.
std::vector<pid_t> listChildProcesses() {
  std::vector<pid_t> children;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    std::string status;
    std::getline(std::ifstream(entry.path() / "stat"), status);
    int parentPid = 0;
    const std::size_t nameEnd = status.rfind(')');
    if (nameEnd != std::string::npos && std::sscanf(&status[nameEnd], ") %*c %d", &parentPid) == 1 &&
        parentPid == getpid())
      children.push_back(std::stoi(status));
  }
  return children;
}

Index getResidentMib() {
  Index size = 0, residentPageCount = 0;
  std::ifstream("/proc/self/statm") >> size >> residentPageCount;
  return residentPageCount * getpagesize() >> 20;
}

class Endurance {
 public:
  explicit Endurance(int seed) : rng_(seed), driver_(window_, rng_) {
    window_.resize(1366, 768);
    window_.show();
  }

  void performAction() {
    driver_.performAction();
    if (rng_.drawOneIn(10) && session_.getDevice() && !session_.getDevice()->isGpu)
      session_.selectDevice(getDeviceChoice());
    if (rng_.drawOneIn(killInterval_))
      for (const pid_t worker : listChildProcesses()) kill(worker, SIGKILL);
    // Most actions arrive while the previous one is still running.
    rng_.drawOneIn(4) ? expectCurrentResult() : QTest::qWait(rng_.drawInteger(0, 3));
    if (rng_.drawOneIn(60)) expectIntactUndoHistory();
  }

  /// Random actions seldom reach the tabs that only a kernel case has. Their replays need the simulator's results.
  void openRandomKernelCase() {
    const QFileInfoList files = QDir("resources/kernel-gallery").entryInfoList({"*.toml"});
    session_.setLive(true);
    session_.selectDevice({.kind = DeviceChoice::Kind::cpu});
    document_.reset(readCase(files[rng_.drawInteger(0, files.size() - 1)].filesystemFilePath()));
    window_.showTab(rng_.pickOne({"Access", "Access", "Memory", "Threads"}));
    ASSERT_TRUE(QTest::qWaitFor([&] { return isIdle(window_); }, 120'000)) << "the window did not become idle";
  }

  int checkedResultCount = 0;

 private:
  static DeviceChoice getDeviceChoice() {
    if (isNvidiaDriverRunning() && std::filesystem::exists(getLocalWorkerPath())) return {};
    return {.workerCommand = {getProgramDirectory() / "fake-worker"}};
  }

  /// A result displayed as current must be the result of the current case.
  void expectCurrentResult() {
    const int timeoutMs = getDeviceChoice().workerCommand.empty() ? 2000 : 300;  // CUDA is slow to start.
    if (session_.isTaskRunning() || !QTest::qWaitFor([&] { return isIdle(window_); }, timeoutMs)) session_.cancel();
    ASSERT_TRUE(QTest::qWaitFor([&] { return isIdle(window_); }, 120'000)) << "the window did not become idle";
    if (session_.getState() != Session::State::done) {
      if (rng_.drawOneIn(2)) return;
      // Without an undo, random actions would seldom restore a valid case.
      session_.setLive(true);
      return document_.getHistory().undo();
    }
    ASSERT_TRUE(session_.isOutcomeCurrent());
    const CheckResult& displayed = *session_.getOutcome();
    Case executedCase = displayed.resolved->source;
    executedCase.operands.resize(document_.getCase().operands.size());  // Derived code may add scratch space.
    ASSERT_TRUE(executedCase == document_.getCase()) << formatCase(executedCase) << "is displayed for\n"
                                                     << formatCase(document_.getCase());
    if (displayed.kernel || displayed.verdict == Verdict::undefined || displayed.verdict == Verdict::inaccurate) return;
    Checker checker(*model_);
    const Verdict recomputedVerdict =
        assessCase(checker, resolveCaseOrReference(executedCase), {}, {displayed.uninitializedFill})->verdict;
    // A GPU may reject a call whose behaviour is undefined.
    if (recomputedVerdict != Verdict::inaccurate &&
        (recomputedVerdict != Verdict::undefined || displayed.verdict != Verdict::rejected)) {
      ASSERT_EQ(getName(recomputedVerdict), getName(displayed.verdict)) << formatCase(executedCase);
    }
    ++checkedResultCount;
  }

  void expectIntactUndoHistory() {
    const Case before = document_.getCase();
    QUndoStack& history = document_.getHistory();
    const int undoIndex = history.index();
    history.setIndex(std::max(0, undoIndex - 20));
    history.setIndex(undoIndex);
    ASSERT_TRUE(document_.getCase() == before) << "an edit was lost from\n" << formatCase(before);
  }

  const int killInterval_ = getEnvironmentInteger("BLASCOPE_KILL_EVERY", 40);
  RandomGenerator rng_;
  Document document_{makeDefaultCase()};
  Session session_{document_, getDeviceChoice()};
  MainWindow window_{session_};
  RandomUiDriver driver_;
  std::unique_ptr<Device> model_ = makeCpuDevice();
};

TEST(Endurance, RandomActionsCauseNoStaleResultsLostEditsOrLeakedWorkers) {
  const int actionCount = getEnvironmentInteger("BLASCOPE_ACTIONS", 400);
  const double maxMilliseconds = 1000.0 * getEnvironmentInteger("BLASCOPE_SECONDS", 1'000'000);
  {
    Endurance run(getEnvironmentInteger("BLASCOPE_SEED", 1));
    const Stopwatch stopwatch;
    for (int actionNumber = 1;
         actionNumber <= actionCount && !HasFailure() && stopwatch.getElapsedMilliseconds() < maxMilliseconds;
         ++actionNumber) {
      if (actionNumber % 100 == 60) run.openRandomKernelCase();
      run.performAction();
      if (actionNumber % 1000 == 0)
        fmt::print(stderr, "{} actions, {} results checked, {} MiB\n", actionNumber, run.checkedResultCount,
                   getResidentMib());
    }
    EXPECT_GT(run.checkedResultCount, 0);
  }
  applyTheme(false);
  setFontScale(1);
  EXPECT_TRUE(QTest::qWaitFor([] { return listChildProcesses().empty(); }, 30'000))
      << "a worker process is still running";
}

}  // namespace
}  // namespace blascope
