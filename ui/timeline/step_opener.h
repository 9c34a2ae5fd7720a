#pragma once

#include <QWidget>

#include "engine/frontend/program/step_case.h"
#include "ui/timeline/timeline.h"

class QComboBox;
class QPushButton;

namespace blascope {

class CaseWindow;
class Label;

/// The row that opens a step as a case, with or without the order and the formula that the user expects.
class StepOpener : public QWidget {
 public:
  /// `onOpened` is called after the window has taken the case.
  StepOpener(CaseWindow& window, std::function<void()> onOpened);
  ~StepOpener() override;

  void showStep(TimelinePtr timeline, Index step);
  /// Checks the step if the run has a specification for it, and otherwise opens it with an assumed formula.
  void openStep();

 private:
  void loadFormulas();
  void showFormulas();
  void updateEnabledState();
  void checkStep();
  void buildCase(const std::optional<program::Expectation>& expectation);
  Order getOrder() const;

  CaseWindow& window_;
  std::function<void()> onOpened_;
  std::shared_ptr<TaskContext> task_ = std::make_shared<TaskContext>();
  TimelinePtr timeline_;
  Index step_ = 0;
  std::optional<program::StepFormulas> formulas_;  ///< Empty while they load, and if the step cannot be a case.
  bool isLoading_ = false, isOutdated_ = false, isBuilding_ = false, isOpenPending_ = false;

  QComboBox *order_, *formula_;
  QPushButton *checkButton_, *openButton_;
  Label* error_;
};

/// A list of the two orders, with neither chosen. Its indices are the values of Order.
QComboBox* makeOrderBox(const QString& name, std::function<void(int)> onActivated);

}  // namespace blascope
