#pragma once

#include <QWidget>

#include "ui/core/session.h"

class QCheckBox;
class QComboBox;
class QLineEdit;
class QMenu;
class QPushButton;

namespace blascope {

class Chart;
class Label;
class SweepFigure;
class SweepRuns;

/// The Timing tab: the last run's times, and sweeps. It is built when first shown, and idle while hidden.
class TimingPane : public QWidget {
 public:
  explicit TimingPane(Session& session) : session_(session) {}

 protected:
  void showEvent(QShowEvent* event) override;

 private:
  void buildWidgets();
  QLayout* makeBar();
  void fillExportMenu(QMenu* menu);
  void resetForNewCase();
  void showRun();
  void showSweeps();
  void updateAxes();
  void showFirstSweep();
  void runSweep();
  void comparePrecisions();

  Session& session_;
  SweepRuns* runs_ = nullptr;
  SweepFigure* figure_ = nullptr;
  QWidget* lastRun_ = nullptr;
  Label* runCaption_ = nullptr;
  Chart* runChart_ = nullptr;
  QComboBox* axis_ = nullptr;
  QLineEdit* values_ = nullptr;
  QCheckBox* cpuCheckBox_ = nullptr;
  QPushButton *runButton_ = nullptr, *exportButton_ = nullptr;
  QStringList defaultValues_;  ///< One entry for each listed axis.
  bool hasShownFirstSweep_ = false;
};

}  // namespace blascope
