#pragma once

#include <QScrollArea>
#include <QWidget>

#include "ui/panes/inspector/element_focus.h"
#include "ui/panes/memory/memory_legend.h"
#include "ui/widgets/label.h"

class QSpinBox;
class QVBoxLayout;

namespace blascope {

class BufferCard;
class TermPlayer;

/// The Memory tab: a card for each argument of one step. It does no work while it is hidden.
class MemoryPane : public QWidget {
 public:
  explicit MemoryPane(Session& session);

 protected:
  void showEvent(QShowEvent* event) override;

 private:
  void showOutcome();
  void showStep(int step);
  void showCall();
  void showElement();
  void showFinding();
  void zoomToFirstHazard();
  bool showNextWrite();
  int findInitialStep();

  Session& session_;
  ElementFocus* focus_;
  QWidget* page_ = new QWidget;
  QVBoxLayout* cardColumn_;
  QScrollArea* scrollArea_ = new QScrollArea;
  MemoryHeadings* headings_ = new MemoryHeadings(*page_);
  MemoryLegend* legend_ = new MemoryLegend;
  TermPlayer* player_;
  QSpinBox *stepSpinBox_, *batchSpinBox_;
  Label* callLabel_ = new Label({}, ColorRole::muted, Label::FontRole::code);
  QWidget* hazardButton_;
  std::vector<BufferCard*> cards_;
  int step_ = 0;
  OutputElement lastSelection_;
  bool isOutdated_ = true;
  bool isStepSelected_ = false;  ///< True if the user selected the step, which then persists across edits.
};

}  // namespace blascope
