#pragma once

#include <QWidget>

#include "ui/core/session.h"

class QPushButton;

namespace blascope {

class Banner;

/// Shows the verdict in one sentence, or why there is none, with buttons for the fix and the details.
class VerdictPane : public QWidget {
  Q_OBJECT
 public:
  explicit VerdictPane(Session& session);

  bool areDetailsVisible() const;
  void setDetailsVisible(bool visible);

  /// If `isHidden`, a fault's cause, fix and lesson are withheld after each edit until reveal().
  void setDiagnosisHidden(bool isHidden);
  bool isDiagnosisHidden() const { return isDiagnosisHidden_; }
  /// True while they are withheld, which includes the time before the verdict.
  bool isConcealing() const { return isConcealing_; }
  void reveal();

 signals:
  void concealmentChanged();

 private:
  void updateConcealment();
  void showState();
  void showVerdict();
  void showInterpretations(const CheckResultPtr& outcome);
  void showLesson();
  void loadFailingCase();

  Session& session_;
  Banner* notice_;
  Banner* banner_;
  QPushButton* fixButton_;
  QPushButton* failingCaseButton_;
  QPushButton* runButton_;
  QPushButton* detailsButton_;
  QPushButton* revealButton_;
  QWidget* details_;
  bool isDiagnosisHidden_ = false, isRevealed_ = false, isConcealing_ = false;
  Case initialCase_;
  CheckResultPtr interpretedOutcome_;  ///< The outcome whose interpretations the banner offers.
};

}  // namespace blascope
