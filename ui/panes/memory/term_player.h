#pragma once

#include <QSlider>
#include <QTimer>
#include <QWidget>

#include "ui/panes/inspector/element_focus.h"
#include "ui/widgets/label.h"

class QToolButton;

namespace blascope {

/// Plays, or steps through, the terms of the focused element's sum.
class TermPlayer : public QWidget {
 public:
  /// `showNextStep` advances to the next step that writes the element, and returns false if there is none.
  TermPlayer(ElementFocus& focus, std::function<bool()> showNextStep);

  void updateControls();

 protected:
  void hideEvent(QHideEvent* event) override;

 private:
  Index getTermCount() const;
  void seekToTerm(Index term);
  void setPlaying(bool playing);
  void advanceTerm();

  ElementFocus& focus_;
  std::function<bool()> showNextStep_;
  QToolButton* playButton_;
  QSlider* slider_ = new QSlider(Qt::Horizontal);
  Label* positionLabel_ = new Label({}, ColorRole::muted);
  QTimer timer_;
};

}  // namespace blascope
