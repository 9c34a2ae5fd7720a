#include "tests/ui/random_ui_driver.h"

#include <QAbstractButton>
#include <QApplication>
#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>
#include <QMessageBox>
#include <QPushButton>
#include <QRegularExpression>
#include <QSlider>
#include <QTabBar>
#include <QTest>
#include <QTextBrowser>

#include "ui/widgets/matrix/matrix_view.h"

namespace blascope {
namespace {

bool isGalleryDialog(const QWidget* widget) { return widget && widget->windowTitle() == "Gallery"; }

void dismissDialogs() {
  if (QWidget* popup = QApplication::activePopupWidget()) popup->close();
  QWidget* modal = QApplication::activeModalWidget();
  const auto* messageBox = qobject_cast<QMessageBox*>(modal);
  if (messageBox && messageBox->button(QMessageBox::Discard))
    messageBox->button(QMessageBox::Discard)->click();
  else if (modal && !isGalleryDialog(modal))
    modal->close();
}

bool isUsable(const QWidget* widget) { return widget && widget->isVisible() && widget->isEnabled(); }

void traceAction(const char* verb, const QString& object) {
  static const bool isTracing = qEnvironmentVariableIsSet("BLASCOPE_TRACE");
  if (isTracing) std::fprintf(stderr, "%s %s\n", verb, qPrintable(object));
}

}  // namespace

RandomUiDriver::RandomUiDriver(QWidget& window, RandomGenerator& rng) : window_(window), rng_(rng) {
  QObject::connect(&dismissTimer_, &QTimer::timeout, dismissDialogs);
  dismissTimer_.start(5);
}

template <class Widget>
Widget* RandomUiDriver::pickRandomWidget() {
  QList<Widget*> widgets = window_.findChildren<Widget*>();
  widgets.removeIf(std::not_fn(isUsable));
  return widgets.empty() ? nullptr : widgets[rng_.drawInteger(0, widgets.size() - 1)];
}

void RandomUiDriver::performAction() {
  if (!window_.isVisible()) return navigateTour();
  if (QWidget* modal = QApplication::activeModalWidget(); isGalleryDialog(modal)) return browseGallery(*modal);
  (this->*rng_.pickOne({&RandomUiDriver::typeText, &RandomUiDriver::typeText, &RandomUiDriver::selectComboItem,
                        &RandomUiDriver::clickButton, &RandomUiDriver::runCommand, &RandomUiDriver::runCommand,
                        &RandomUiDriver::sendMouseEvents, &RandomUiDriver::sendMouseEvents, &RandomUiDriver::pressKey,
                        &RandomUiDriver::dragSlider, &RandomUiDriver::runButtonMenuCommand,
                        &RandomUiDriver::editElements, &RandomUiDriver::adjustErrorViewer}))();
  if (auto* tabs = pickRandomWidget<QTabBar>(); tabs && tabs->count() > 0 && rng_.drawOneIn(8))
    tabs->setCurrentIndex(rng_.drawInteger(0, tabs->count() - 1));
  if (rng_.drawOneIn(200)) window_.resize(rng_.drawInteger(700, 1920), rng_.drawInteger(500, 1080));
}

void RandomUiDriver::navigateTour() {
  for (QWidget* widget : QApplication::topLevelWidgets())
    if (widget->objectName() == "tour" && widget->isVisible()) {
      traceAction("press in", "the tour");
      if (rng_.drawOneIn(10)) return void(widget->close());
      return QTest::keyClick(widget, rng_.pickOne({Qt::Key_Right, Qt::Key_Right, Qt::Key_Left}));
    }
}

void RandomUiDriver::adjustErrorViewer() {
  const QString name = rng_.pickOne<const char*>({"Error metric", "Complex part", "Error histogram"});
  for (QWidget* widget : window_.findChildren<QWidget*>()) {
    if (widget->accessibleName() != name || !isUsable(widget)) continue;
    traceAction("adjust", name);
    if (!qobject_cast<QComboBox*>(widget))
      QTest::mouseClick(widget, Qt::LeftButton, {}, QPoint(rng_.drawInteger(1, widget->width() - 1), 4));
    return QTest::keyClick(widget, rng_.pickOne({Qt::Key_Down, Qt::Key_Down, Qt::Key_Up, Qt::Key_Right, Qt::Key_End}));
  }
}

void RandomUiDriver::browseGallery(QWidget& dialog) {
  traceAction("press in", "the gallery");
  const QList<QPushButton*> buttons = dialog.findChildren<QPushButton*>();
  if (rng_.drawOneIn(4)) return buttons[rng_.drawInteger(0, buttons.size() - 1)]->click();
  QWidget* target = rng_.drawOneIn(3) ? dialog.findChild<QComboBox*>() : dialog.focusWidget();
  QTest::keyClick(target, rng_.pickOne({Qt::Key_Right, Qt::Key_Down, Qt::Key_Up}),
                  rng_.pickOne({Qt::NoModifier, Qt::ShiftModifier}));
}

void RandomUiDriver::typeText() {
  auto* field = pickRandomWidget<QLineEdit>();
  if (!field) return;
  const QString text =
      rng_.drawOneIn(3)
          ? rng_.pickOne<const char*>({"", "-1", "0", "m", "n + 1", "m x n", "2 x m x k", "0.5", "1e9", "1/0", "random",
                                       "nan", "i - j", "A", "B + 1", "CUBLAS_OP_T", "(", "<b>&", "C = A^T*B"})
          : QString::number(rng_.drawInteger(1, rng_.drawOneIn(8) ? 300 : 9));
  traceAction("type", field->accessibleName() + ": " + text);
  field->setFocus();
  field->selectAll();
  const QPointer<QLineEdit> guard(field);  // An edit may rebuild the form.
  if (text.isEmpty()) QTest::keyClick(field, Qt::Key_Delete);
  for (const QChar character : text)
    if (guard) QTest::keyClick(field, character.toLatin1());
}

void RandomUiDriver::selectComboItem() {
  auto* box = pickRandomWidget<QComboBox>();
  if (!box || box->count() == 0) return;
  traceAction("pick in", box->accessibleName());
  const Qt::Key key = rng_.pickOne({Qt::Key_Up, Qt::Key_Down, Qt::Key_Down});
  const QPointer<QComboBox> guard(box);
  for (Index stepCount = rng_.drawInteger(1, std::min(8, box->count())); stepCount > 0 && isUsable(guard); --stepCount)
    QTest::keyClick(box, key);
}

void RandomUiDriver::clickButton() {
  auto* button = pickRandomWidget<QAbstractButton>();
  if (!button) return;
  traceAction("click", button->accessibleName() + button->text());
  button->click();
}

void RandomUiDriver::runCommand() {
  const QList<QMenu*> menus = window_.findChildren<QMenu*>();
  runMenuCommand(menus[rng_.drawInteger(0, menus.size() - 1)]);
}

void RandomUiDriver::runButtonMenuCommand() {
  QList<QPushButton*> buttons = window_.findChildren<QPushButton*>();
  buttons.removeIf([](const QPushButton* button) { return !isUsable(button) || !button->menu(); });
  if (!buttons.empty()) runMenuCommand(buttons[rng_.drawInteger(0, buttons.size() - 1)]->menu());
}

void RandomUiDriver::dragSlider() {
  auto* slider = pickRandomWidget<QSlider>();
  if (!slider) return;
  traceAction("drag", slider->accessibleName());
  const QPointer<QSlider> guard(slider);
  slider->setSliderDown(true);
  for (Index moveCount = rng_.drawInteger(1, 6); moveCount > 0 && isUsable(guard); --moveCount) {
    slider->setSliderPosition(rng_.drawInteger(slider->minimum(), slider->maximum()));
    QTest::qWait(rng_.drawInteger(0, 2));
  }
  if (guard) slider->setSliderDown(false);
}

void RandomUiDriver::editElements() {
  auto* view = pickRandomWidget<MatrixView>();
  if (!view) return;
  traceAction("edit in", view->accessibleName());
  view->setFocus();
  for (int keyCount = 0; keyCount < 6 && isUsable(window_.focusWidget()); ++keyCount)
    QTest::keyClick(window_.focusWidget(), rng_.pickOne({Qt::Key_3, Qt::Key_8, Qt::Key_Minus, Qt::Key_Tab,
                                                         Qt::Key_Return, Qt::Key_Down, Qt::Key_F2}));
}

void RandomUiDriver::runMenuCommand(QMenu* menu) {
  if (!menu->isEnabled() || !menu->menuAction()->isEnabled()) return;
  emit menu->aboutToShow();
  if (menu->actions().empty()) return;
  QAction* command = menu->actions()[rng_.drawInteger(0, menu->actions().size() - 1)];
  // Typed text must never be used as a host name or a shell command.
  if (command->text().contains(QRegularExpression("Quit|Machine|Launcher")) || !command->isEnabled()) return;
  traceAction("run", command->text());
  command->trigger();
}

void RandomUiDriver::sendMouseEvents() {
  const auto pickRandomPoint = [&](const QWidget* widget) {
    return QPoint(rng_.drawInteger(0, widget->width()), rng_.drawInteger(0, widget->height()));
  };
  const QPointer<QWidget> target = window_.childAt(pickRandomPoint(&window_));
  // A link could start a browser.
  if (!isUsable(target) || qobject_cast<QLabel*>(target) || qobject_cast<QTextBrowser*>(target->parent())) return;
  traceAction("point at", target->accessibleName());
  const QPoint from = pickRandomPoint(target), to = rng_.drawOneIn(2) ? from : pickRandomPoint(target);
  const auto sendMouseEvent = [&](QEvent::Type eventType, QPoint position, Qt::MouseButton button,
                                  Qt::MouseButtons pressedButtons) {
    if (!target) return;
    QMouseEvent event(eventType, position, target->mapToGlobal(position), button, pressedButtons, Qt::NoModifier);
    QApplication::sendEvent(target, &event);
  };
  sendMouseEvent(QEvent::MouseMove, from, Qt::NoButton, {});
  if (rng_.drawOneIn(3) && target) {
    QWheelEvent wheel(from, from, {}, QPoint(0, 120 * rng_.drawInteger(-6, 6)), {}, {}, Qt::NoScrollPhase, false);
    QApplication::sendEvent(target, &wheel);
    return;
  }
  sendMouseEvent(rng_.drawOneIn(5) ? QEvent::MouseButtonDblClick : QEvent::MouseButtonPress, from, Qt::LeftButton,
                 Qt::LeftButton);
  sendMouseEvent(QEvent::MouseMove, to, Qt::NoButton, Qt::LeftButton);
  sendMouseEvent(QEvent::MouseButtonRelease, to, Qt::LeftButton, {});
}

void RandomUiDriver::pressKey() {
  auto* target = rng_.drawOneIn(2) ? window_.focusWidget() : pickRandomWidget<QWidget>();
  if (!isUsable(target) || qobject_cast<QTextBrowser*>(target)) return;
  traceAction("press in", target->accessibleName());
  QTest::keyClick(
      target, rng_.pickOne({Qt::Key_Up, Qt::Key_Down, Qt::Key_Left, Qt::Key_Right, Qt::Key_End, Qt::Key_Return,
                            Qt::Key_Delete, Qt::Key_Tab, Qt::Key_7, Qt::Key_F8, Qt::Key_BracketRight, Qt::Key_Escape}));
}

}  // namespace blascope
