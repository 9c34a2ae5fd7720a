#pragma once

#include <QMenu>
#include <QTimer>

#include "tests/support/random_generator.h"

class QWidget;

namespace blascope {

/// Drives a window with random input: typing, selecting, clicking, dragging and menu commands. It dismisses every
/// dialog. BLASCOPE_TRACE prints each action.
class RandomUiDriver {
 public:
  RandomUiDriver(QWidget& window, RandomGenerator& rng);

  void performAction();

 private:
  /// Null if no such widget is visible.
  template <class Widget>
  Widget* pickRandomWidget();

  void adjustErrorViewer();
  void navigateTour();
  void browseGallery(QWidget& dialog);
  void typeText();
  void selectComboItem();
  void clickButton();
  void runCommand();
  void runButtonMenuCommand();
  void runMenuCommand(QMenu* menu);
  void dragSlider();
  void editElements();
  void sendMouseEvents();
  void pressKey();

  QWidget& window_;
  RandomGenerator& rng_;
  QTimer dismissTimer_;
};

}  // namespace blascope
