#pragma once

#include <QTimer>
#include <QWidget>
#include <array>

#include "engine/analysis/inspect/block_accesses.h"
#include "ui/core/session.h"
#include "ui/panes/inspector/kernel_replayer.h"

class QPushButton;
class QSpinBox;
class QToolButton;

namespace blascope {

class AccessList;
class FootprintView;
class Label;
class RequestView;

/// The Access tab: one block's memory requests, by source line, barrier phase and warp. It replays only while visible.
class AccessPane : public QWidget {
 public:
  explicit AccessPane(Session& session);

 protected:
  void showEvent(QShowEvent* event) override;
  void hideEvent(QHideEvent* event) override;
  void resizeEvent(QResizeEvent* /*event*/) override { scaleFonts(); }
  void keyPressEvent(QKeyEvent* event) override;

 private:
  struct Selection {
    int site = -1, phase = 0, warp = 0;
    int ordinal = 0;  ///< Among the warp's requests of the site in the phase.
  };

  void layOutWidgets();
  void connectControls();
  /// Enlarges the text in a large pane.
  void scaleFonts();
  /// Chooses the block for the session's outcome and selected element, and replays it if it has changed.
  void syncWithSession();
  void selectBlockFromControls();
  void replayBlock();
  void cancelReplay();
  void showBlock(std::shared_ptr<const inspect::BlockAccesses> block);
  void showMessage(const QString& text);
  void updateBlockControls();

  /// Selects the site's worst request, preferably in the current phase and warp.
  void selectSite(int siteIndex);
  void selectPhase(int phase);
  void showSelection();
  void showLane(int lane);
  const inspect::Request* findRequest(const inspect::AccessSite& site) const;
  const Launch& getLaunch() const { return outcome_->resolved->program.steps[launchBlock_.step].getLaunch(); }

  Session& session_;
  KernelReplayer replayer_;
  QSpinBox* launchBox_;
  std::array<QSpinBox*, 3> blockBoxes_;
  QSpinBox *warpBox_, *requestBox_;
  QWidget* phaseControls_ = nullptr;
  QToolButton *previousPhaseButton_, *nextPhaseButton_;
  QPushButton* replayButton_;  ///< Cancels a slow replay, and restarts a cancelled one.
  Label *phaseLabel_, *statusLabel_, *headlineLabel_, *laneLabel_;
  AccessList* list_;
  FootprintView* footprintView_;
  RequestView* requestView_;
  QTimer slowReplayTimer_;

  CheckResultPtr outcome_;  ///< With `launchBlock_`, identifies the latest replay. Null if there is nothing to replay.
  LaunchBlock launchBlock_;
  std::optional<OutputElement> followedElement_;  ///< The selection that last chose the block.
  bool isReplaying_ = false;
  std::shared_ptr<const inspect::BlockAccesses> block_;
  ResolvedCasePtr blockCase_;  ///< The case that `block_` is from.
  Dim3 blockSize_{};
  Selection selection_;
};

}  // namespace blascope
