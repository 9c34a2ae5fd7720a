#include "ui/window/run_controls.h"

#include <QCheckBox>
#include <QMenu>
#include <QProgressBar>
#include <QStatusBar>
#include <algorithm>

#include "engine/core/base/text.h"
#include "ui/core/text.h"
#include "ui/panes/setup/storage_pane.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/label.h"
#include "ui/window/device_menu.h"

namespace blascope {
namespace {

QString getDeviceName(const Session& session) {
  if (session.getDevice()) return toQString(session.getDevice()->name);
  return session.getState() == Session::State::deviceFailed ? "No device" : "Starting…";
}

QString formatDeviceDetail(const Session& session) {
  if (!session.getDevice()) return {};
  const DeviceInfo& device = *session.getDevice();
  const std::string overrides = device.overrides.empty() ? "" : "  ·  set: " + joinStrings(device.overrides, ", ");
  return toQString(device.name + (device.detail.empty() ? "" : ": " + device.detail) + overrides);
}

QString formatMilliseconds(double time) {
  return QString::number(time, 'f', time < 1 ? 3 : time < 100 ? 1 : 0) + " ms";
}

QString formatRunTimes(const Session& session) {
  if (session.isStale() || session.isPreviewCurrent() || !session.getOutcome()) return {};
  const CheckResult& outcome = *session.getOutcome();
  if (outcome.isProvisional || !outcome.hasRun || outcome.times.device.compute == 0) return {};
  const DeviceTimes& times = outcome.times.device;
  return "This run: upload " + formatMilliseconds(times.upload) + "  ·  GPU " + formatMilliseconds(times.compute) +
         (times.isFirstCall ? " (first call)" : "") + "  ·  download " + formatMilliseconds(times.download);
}

}  // namespace

QWidget* addRunControls(Session& session, QMenu* menu) {
  const auto addToggle = [&](const QString& title, const QKeySequence& shortcut,
                             const std::function<void(bool)>& setter) {
    QAction* action = addCommand(menu, title, shortcut, [] {});
    action->setCheckable(true);
    QObject::connect(action, &QAction::triggered, menu, setter);
    return action;
  };
  addCommand(menu, "&Run", Qt::Key_F5, [&session] { session.run(); });
  QAction* cancel = addCommand(menu, "&Cancel", Qt::Key_Escape, [&session] { session.cancel(); });
  QAction* fixAction = addCommand(menu, "Apply &Fix", {}, [&session] { session.applyFix(); });
  fixAction->setShortcuts({Qt::CTRL | Qt::Key_Return, Qt::CTRL | Qt::Key_Enter});
  addCommand(menu, "&New Random Data", Qt::CTRL | Qt::Key_D,
             [&session] { regenerateRandomData(session.getDocument()); });
  menu->addSeparator();
  QAction* liveAction = addToggle("&Live: Run After Every Edit", Qt::CTRL | Qt::Key_L,
                                  [&session](bool checked) { session.setLive(checked); });
  QAction* zerosAction = addToggle("&Zero Uninitialized Memory", {}, [&session](bool checked) {
    session.setUninitializedFill(checked ? UninitializedFill::zeros : UninitializedFill::poison);
  });
  menu->addSeparator();
  QMenu* deviceMenu = menu->addMenu("&Device");
  fillDeviceMenu(session, deviceMenu, menu->parentWidget()->window());

  auto* device = new QPushButton;
  device->setAccessibleName("Device");
  device->setMenu(deviceMenu);
  auto* liveBox = new QCheckBox("Live");
  liveBox->setAccessibleName("Live");
  liveBox->setToolTip("Run after every edit (Ctrl+L)");
  QObject::connect(liveBox, &QCheckBox::clicked, &session, &Session::setLive);
  auto* row =
      makeRow({device, liveBox, makePushButton("Run", "Run the case again (F5)", [&session] { session.run(); })});
  row->setContentsMargins(0, 4, 10, 4);
  row->setSpacing(12);
  QWidget* cornerWidget = makeContainer(row);

  const auto updateControls = [=, &session] {
    device->setText(escapeMnemonics(getDeviceName(session)));
    device->setToolTip(toHtml(formatDeviceDetail(session)));
    liveAction->setChecked(session.isLive());
    liveBox->setChecked(session.isLive());
    zerosAction->setChecked(session.getUninitializedFill() == UninitializedFill::zeros);
    cancel->setEnabled(session.isSlow());
    fixAction->setEnabled(session.isOutcomeCurrent() && session.getDiagnosis() && session.getDiagnosis()->fix);
  };
  for (const auto signal :
       {&Session::deviceChanged, &Session::optionsChanged, &Session::stateChanged, &Session::diagnosed})
    QObject::connect(&session, signal, cornerWidget, updateControls);
  updateControls();
  return cornerWidget;
}

void addRunStatus(Session& session, QStatusBar* bar) {
  auto* device = new Label({}, ColorRole::muted);
  device->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  auto* note = new Label({}, ColorRole::muted);
  auto* progress = new QProgressBar;
  progress->setAccessibleName("Progress");
  progress->setTextVisible(false);
  progress->setFixedWidth(180);
  QToolButton* cancel = makeToolButton("Cancel", "Stop this run (Esc)", [&session] { session.cancel(); });
  cancel->setAutoRaise(false);
  auto* row = makeRow({device, note, progress, cancel}, device);
  row->setContentsMargins(10, 0, 8, 0);
  row->setSpacing(10);
  row->addStrut(std::max(cancel->sizeHint().height(), progress->sizeHint().height()));
  QWidget* statusWidget = makeContainer(row);
  bar->addWidget(statusWidget, 1);  // A temporary message, such as "Copied.", hides the widget.
  bar->setSizeGripEnabled(false);

  const auto updateControls = [=, &session] {
    const bool isSlow = session.isSlow();
    device->setText(formatDeviceDetail(session) + (session.getUninitializedFill() == UninitializedFill::zeros
                                                       ? "  ·  uninitialized memory is zeroed"
                                                       : ""));
    note->setText(isSlow ? toQString(session.getProgress().stage) : formatRunTimes(session));
    progress->setVisible(isSlow);
    cancel->setVisible(isSlow);
    if (isSlow) progress->setValue(100 * session.getProgress().fraction);
  };
  for (const auto signal :
       {&Session::deviceChanged, &Session::stateChanged, &Session::progressChanged, &Session::previewChanged})
    QObject::connect(&session, signal, statusWidget, updateControls);
  updateControls();
}

}  // namespace blascope
