#pragma once

#include <QTabBar>
#include <QWidget>

#include "ui/panes/operands/operand_view.h"
#include "ui/widgets/label.h"
#include "ui/widgets/matrix/view_controls.h"

class QToolButton;

namespace blascope {

/// Any one operand's values before the call, across the whole pane.
class OperandsPane : public QWidget {
 public:
  explicit OperandsPane(Session& session);

 protected:
  void showEvent(QShowEvent* event) override;

 private:
  void showOperandTabs();
  void showOperand();
  void showElement();
  void chooseImage();

  Session& session_;
  OperandView* view_;
  QTabBar* operandTabs_ = new QTabBar;
  Label* summary_ = (new Label({}, ColorRole::muted))->enableEliding();
  Label* elementLabel_ = (new Label({}, ColorRole::normal, Label::FontRole::strong))->enableEliding();
  QToolButton* clearButton_;
  QWidget* tools_ = new QWidget;
  BatchStrip* batchStrip_ = new BatchStrip;
};

}  // namespace blascope
