#include "ui/panes/timing/sweep_runs.h"

#include <QPointer>

#include "engine/analysis/benchmark/benchmark_result_file.h"
#include "ui/core/background.h"
#include "ui/core/text.h"
#include "ui/panes/timing/recordings.h"

namespace blascope {

SweepRuns::SweepRuns(Session& session, QObject* parent) : QObject(parent), session_(session) {
  connect(&session, &Session::taskEnded, this, [this](Generation task, const event::Ended& end) {
    if (task != taskGeneration_) return;
    taskGeneration_ = 0;
    ++requestId_;
    errorMessage_ = end.reason == event::Ended::Reason::cancelled ? "The sweep was cancelled." : toQString(end.message);
    emit changed();
  });
}

void SweepRuns::setCurrentRun(BenchmarkResult benchmark) {
  runs_.resize(std::max<std::size_t>(runs_.size(), 1));
  runs_[0] = std::move(benchmark);
}

void SweepRuns::startSweep(const Case& source, BenchOptions options) {
  taskGeneration_ = 0;
  // The session outlives the engine thread, but this object may not.
  options.onPoint = [self = QPointer(this), &session = session_, requestId = ++requestId_,
                     measuredCase = session_.getDocument().getCase()](const BenchmarkResult& benchmark) {
    session.getCallbackQueue().post([=] {
      if (!self || self->requestId_ != requestId) return;
      self->setCurrentRun(benchmark);
      self->measuredCase_ = measuredCase;
      self->isRecorded_ = self->isStale_ = false;
      ++self->staleCheckId_;
      if (benchmark.points.size() == 1) emit self->replaced();
      emit self->changed();
    });
  };
  taskGeneration_ = session_.postTask([source, options](Checker& checker, const TaskContext& task) {
    options.onPoint(runBench(source, checker.getDevice(), options, task));
  });
  errorMessage_.clear();
  emit changed();
}

void SweepRuns::showRecorded(const std::string& text) {
  if (isRunning()) session_.cancel();
  ++staleCheckId_;
  try {
    setCurrentRun(loadBenchmarkResult(text));
    measuredCase_.reset();
    isRecorded_ = true;
    isStale_ = false;
    errorMessage_.clear();
    emit replaced();
  } catch (const InputError&) {
    errorMessage_ = getCurrentErrorMessage();
  }
  emit changed();
}

void SweepRuns::syncWithCase() {
  const Case& source = session_.getDocument().getCase();
  if (std::exchange(embeddedResult_, source.recording) != source.recording && !source.recording.empty()) {
    showRecorded(source.recording);
    if (errorMessage_.isEmpty()) measuredCase_ = Case{};
  }
  if (!measuredCase_) return;
  runInBackground(
      this,
      [this, checkId = ++staleCheckId_, source, isSameCase = source == *measuredCase_, benchmark = runs_[0]] {
        return [this, checkId, isOutdated = !isSameCase && !isBenchmarkOfCase(benchmark, source)] {
          if (checkId == staleCheckId_ && std::exchange(isStale_, isOutdated) != isOutdated) emit changed();
        };
      },
      [this](const QString&) {
        isStale_ = true;
        emit changed();
      });
}

void SweepRuns::clearCurrentRun() {
  ++requestId_;
  ++staleCheckId_;
  setCurrentRun({});
  measuredCase_.reset();
  embeddedResult_.clear();
  errorMessage_.clear();
  isRecorded_ = isStale_ = false;
  emit replaced();
  emit changed();
}

void SweepRuns::pinCurrentRun() {
  runs_.push_back(runs_.at(0));
  emit changed();
}

void SweepRuns::clearPins() {
  runs_.resize(1);
  emit changed();
}

void SweepRuns::openPoint(int run, int point) {
  session_.getDocument().edit("Open a timed case", [&](Case& source) {
    source = makePointCase(runs_.at(run), point);
    source.recording = embeddedResult_;
  });
}

void SweepRuns::storeInCase() {
  Case editedCase = session_.getDocument().getCase();
  embeddedResult_ = editedCase.recording = formatBenchmarkJson(runs_.at(0));
  measuredCase_ = isStale_ ? Case{} : editedCase;
  session_.getDocument().edit("Keep the timings", editedCase);
}

}  // namespace blascope

#include "moc_sweep_runs.cpp"
