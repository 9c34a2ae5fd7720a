#pragma once

#include <span>

#include "engine/analysis/benchmark/bench.h"
#include "ui/core/session.h"

namespace blascope {

/// Runs sweeps, holds the current and pinned ones, and detects when an edit makes the current one stale.
class SweepRuns : public QObject {
  Q_OBJECT
 public:
  explicit SweepRuns(Session& session, QObject* parent);

  /// The current sweep, then the pinned ones. Empty before the first.
  std::span<const BenchmarkResult> getRuns() const { return runs_; }
  bool isRunning() const { return taskGeneration_ != 0; }
  /// True if the current sweep was not measured in this window.
  bool isRecorded() const { return isRecorded_; }
  /// True for a recorded result that is independent of the case.
  bool isExample() const { return isRecorded_ && !measuredCase_; }
  /// True if the case has been edited since the measurement.
  bool isStale() const { return isStale_; }
  /// Why the last sweep stopped early or could not be read, or empty.
  const QString& getErrorMessage() const { return errorMessage_; }

  void startSweep(const Case& source, BenchOptions options);
  /// `text` is as in a case's `recording` key. The result is independent of the case, so no edit makes it stale.
  void showRecorded(const std::string& text);
  /// Loads the result embedded in the case, and checks whether the sweep still describes the case.
  void syncWithCase();

  /// Discards the current sweep and its error. Pinned sweeps stay, for comparison with the next.
  void clearCurrentRun();
  bool hasPoints() const { return !runs_.empty() && !runs_[0].points.empty(); }

  void pinCurrentRun();
  void clearPins();
  /// Loads the point's case as an undoable edit.
  void openPoint(int run, int point);
  void storeInCase();

 signals:
  void changed();
  /// Emitted before changed() when a different sweep becomes current.
  void replaced();

 private:
  void setCurrentRun(BenchmarkResult benchmark);

  Session& session_;
  std::vector<BenchmarkResult> runs_;
  std::optional<Case> measuredCase_;  ///< The case that the sweep describes; an empty Case if unknown.
  std::string embeddedResult_;
  Generation taskGeneration_ = 0;
  int requestId_ = 0, staleCheckId_ = 0;  ///< Used to drop late results for an earlier sweep or case.
  bool isRecorded_ = false, isStale_ = false;
  QString errorMessage_;
};

}  // namespace blascope
