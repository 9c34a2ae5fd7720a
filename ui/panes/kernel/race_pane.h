#pragma once

#include <QWidget>

#include "engine/analysis/benchmark/speed_comparison.h"
#include "ui/core/session.h"

class QLineEdit;
class QPushButton;

namespace blascope {

class Chart;
class Label;

/// The Race tab: the case's kernel and the built-in ones against cuBLAS. It is built when first shown.
class RacePane : public QWidget {
 public:
  explicit RacePane(Session& session) : session_(session) {}

 protected:
  void showEvent(QShowEvent* event) override;
  bool eventFilter(QObject* watched, QEvent* event) override;

 private:
  void buildWidgets();
  void syncWithCase();
  void startBenchmark(std::vector<BenchmarkCandidate> candidates, BenchmarkResult RacePane::* result);
  void showResults();
  QString formatOrigin() const;

  Session& session_;
  Chart* chart_ = nullptr;
  QLineEdit* sizesEdit_ = nullptr;
  QPushButton *benchmarkCaseButton_ = nullptr, *benchmarkBuiltInButton_ = nullptr;
  Label *originLabel_ = nullptr, *errorLabel_ = nullptr;

  BenchmarkResult caseResult_, builtInResult_;
  Case benchmarkedCase_;  ///< The case on which `caseResult_` was measured.
  Generation taskGeneration_ = 0;
  int requestId_ = 0;  ///< Used to drop late results of an earlier benchmark.
};

}  // namespace blascope
