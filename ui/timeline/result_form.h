#pragma once

#include <QWidget>

#include "engine/frontend/builder/questions.h"
#include "ui/timeline/timeline.h"

class QComboBox;
class QLineEdit;
class QPushButton;

namespace blascope {

class Label;

/// Lets the user confirm or state the formula of a run's result, and checks it on the recorded data, on the CPU.
class ResultForm : public QWidget {
 public:
  /// `onChecked` receives the timeline's report with the check's conclusions, and what the user stated.
  using Listener = std::function<void(const TimelineReport&, const Answers&)>;
  explicit ResultForm(Listener onChecked);
  ~ResultForm() override;

  void setTimeline(TimelinePtr timeline);

 private:
  void suggestFormula();
  void checkResult();

  Listener onChecked_;
  TimelinePtr timeline_;
  std::shared_ptr<TaskContext> task_ = std::make_shared<TaskContext>();
  QComboBox* order_;
  QLineEdit *formula_, *shapes_;
  QPushButton* checkButton_;
  Label* status_;
};

}  // namespace blascope
