#include "ui/window/device_menu.h"

#include <QActionGroup>
#include <QDialog>
#include <QDialogButtonBox>
#include <QFormLayout>
#include <QLineEdit>
#include <QMenu>
#include <algorithm>

#include "engine/core/base/error.h"
#include "engine/device/worker/remote.h"
#include "ui/core/text.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/label.h"

namespace blascope {
namespace {

using DeviceKind = DeviceChoice::Kind;
using WorkerCommand = std::vector<std::string>;

struct Prompt {
  QString name, example;
  std::string text;
};

class DeviceMenu : public QObject {
 public:
  DeviceMenu(Session& session, QMenu* menu, QWidget* window)
      : QObject(menu), session_(session), menu_(menu), window_(window) {
    connect(menu, &QMenu::aboutToShow, this, &DeviceMenu::rebuildMenu);
    connect(&session, &Session::deviceChanged, this, &DeviceMenu::cacheDeviceInfo);
    cacheDeviceInfo();
    rebuildMenu();
  }

 private:
  /// Detected GPUs and entered commands stay in the menu after the user selects another device.
  void cacheDeviceInfo() {
    const WorkerCommand& command = session_.getDeviceChoice().workerCommand;
    if (const RemoteHost remote = parseRemoteCommand(command); !remote.destination.empty()) remote_ = remote;
    if (const std::string launcher = parseLauncherCommand(command); !launcher.empty()) launcher_ = launcher;
    if (session_.getDevice() && session_.getDevice()->isGpu && command.empty())
      localGpus_ = session_.getDevice()->gpuNames;
  }

  void selectDevice(DeviceKind kind, int gpuIndex, WorkerCommand command) {
    session_.selectDevice({kind, gpuIndex, std::move(command), session_.getDeviceChoice().timeoutSeconds});
  }

  void addChoice(const QString& title, bool isCurrent, std::function<void()> onTriggered) {
    QAction* action = addCommand(menu_, title, {}, std::move(onTriggered));
    action->setCheckable(true);
    action->setChecked(isCurrent);
    group_->addAction(action);
  }

  static QString formatGpuTitle(const std::vector<std::string>& gpus, int index) {
    return QString("GPU &%1: ").arg(index) + escapeMnemonics(toQString(gpus[index]));
  }

  void rebuildMenu() {
    menu_->clear();
    const DeviceChoice& currentChoice = session_.getDeviceChoice();
    const bool isLocal = currentChoice.workerCommand.empty();
    addChoice("&Automatic: the GPU if there is one", isLocal && currentChoice.kind == DeviceKind::automatic,
              [this] { selectDevice(DeviceKind::automatic, 0, {}); });
    for (int i = 0; i < std::max<int>(1, localGpus_.size()); ++i)
      addChoice(localGpus_.empty() ? "&GPU" : formatGpuTitle(localGpus_, i),
                isLocal && currentChoice.kind == DeviceKind::gpu && currentChoice.gpuIndex == i,
                [this, i] { selectDevice(DeviceKind::gpu, i, {}); });
    addChoice("&CPU model", currentChoice.kind == DeviceKind::cpu, [this] { selectDevice(DeviceKind::cpu, 0, {}); });
    menu_->addSeparator();
    const bool usesSsh = !parseRemoteCommand(currentChoice.workerCommand).destination.empty();
    const auto remoteGpus =
        usesSsh && session_.getDevice() ? session_.getDevice()->gpuNames : std::vector<std::string>{};
    for (int i = 0; i < std::ssize(remoteGpus); ++i)
      addChoice(formatGpuTitle(remoteGpus, i) + " on " + escapeMnemonics(toQString(remote_.destination)),
                currentChoice.gpuIndex == i,
                [this, i] { selectDevice(DeviceKind::gpu, i, makeRemoteCommand(remote_, i)); });
    addChoice("Another &Machine, over ssh…", usesSsh && remoteGpus.empty(), [this] {
      promptForWorker("ssh must log in there without asking anything, and Blascope must be installed there.",
                      {{"Machine", "user@host", remote_.destination},
                       {"Worker there", "blascope-worker, on the PATH or in ~/.local/bin", remote_.workerPath}},
                      [](const auto& texts) { return makeRemoteCommand({texts[0], texts[1]}, 0); });
    });
    addChoice("Through a &Launcher…", !isLocal && !usesSsh, [this] {
      promptForWorker("A shell command that starts the worker, and carries its standard input and output.",
                      {{"Command", "docker exec -i box blascope-worker", launcher_}}, [](const auto& texts) {
                        if (texts[0].empty()) throw InputError("type a command");
                        return makeLauncherCommand(texts[0]);
                      });
    });
  }

  /// `makeCommand` receives the text of each prompt, and may throw InputError.
  void promptForWorker(const QString& description, const std::vector<Prompt>& prompts,
                       const std::function<WorkerCommand(const std::vector<std::string>&)>& makeCommand) {
    auto* dialog = new QDialog(window_);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle("Use a remote GPU");
    dialog->setMinimumWidth(40 * dialog->fontMetrics().height());
    auto* form = new QFormLayout(dialog);
    form->addRow(new Label(description, ColorRole::muted));
    std::vector<QLineEdit*> fields;
    for (const Prompt& prompt : prompts) {
      QLineEdit* field = fields.emplace_back(new QLineEdit(toQString(prompt.text)));
      field->setAccessibleName(prompt.name);
      field->setPlaceholderText(prompt.example);
      form->addRow(prompt.name, field);
    }
    auto* errorLabel = new Label({}, ColorRole::error);
    form->addRow(errorLabel->enableWordWrap());
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
    buttons->addButton("Connect", QDialogButtonBox::AcceptRole)->setDefault(true);
    form->addRow(buttons);
    connect(buttons, &QDialogButtonBox::rejected, dialog, &QDialog::reject);
    connect(buttons, &QDialogButtonBox::accepted, dialog, [=, this] {
      std::vector<std::string> texts(fields.size());
      std::ranges::transform(fields, texts.begin(), [](auto* field) { return field->text().trimmed().toStdString(); });
      try {
        selectDevice(DeviceKind::gpu, 0, makeCommand(texts));
        dialog->accept();
      } catch (const InputError& inputError) {
        errorLabel->setText(toQString(inputError.what()));
      }
    });
    dialog->open();
  }

  Session& session_;
  QMenu* menu_;
  QWidget* window_;
  QActionGroup* group_ = new QActionGroup(this);
  std::vector<std::string> localGpus_;
  RemoteHost remote_;
  std::string launcher_;
};

}  // namespace

void fillDeviceMenu(Session& session, QMenu* menu, QWidget* window) { new DeviceMenu(session, menu, window); }

}  // namespace blascope
