#include "ui/timeline/program_bar.h"

#include <QCheckBox>
#include <QDir>
#include <QFileDialog>
#include <QLineEdit>
#include <QProcess>
#include <QStatusBar>

#include "engine/api/check_program.h"
#include "ui/core/background.h"
#include "ui/core/case_window.h"
#include "ui/core/text.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/label.h"

namespace blascope {
namespace {

constexpr auto nativeCodeNotice = "It executes the program's host code on this computer, with your rights.";

/// Splits at spaces outside double quotes, and removes `prefix` from each word.
QStringList splitWords(const QLineEdit& field, const QString& prefix = {}) {
  QStringList words = QProcess::splitCommand(field.text());
  for (QString& word : words)
    if (word.startsWith(prefix)) word.remove(0, prefix.size());
  words.removeAll(QString());
  return words;
}

TimelinePtr runSources(const program::RunOptions& options, const DeviceChoice& device, const TaskContext& task) try {
  return makeRunTimeline(checkProgram(options, device, task));
} catch (const Cancelled&) {
  return nullptr;
} catch (const std::exception&) {
  return makeSourceTimeline(options.build.sources[0], getCurrentErrorMessage().toStdString());
}

}  // namespace

ProgramBar::ProgramBar(const QString& path, CaseWindow& window, std::function<void(TimelinePtr)> onLoaded,
                       std::function<void()> onImport)
    : path_(QFileInfo(path).absoluteFilePath()),
      window_(window),
      onLoaded_(std::move(onLoaded)),
      runButton_(makePushButton("Run as native code", QString("Ctrl+R. ") + nativeCodeNotice, [this] { startRun(); })),
      cancelButton_(makePushButton("Cancel", "Stop the program, and show the steps so far",
                                   [this] {
                                     isRerunPending_ = false;
                                     if (task_) task_->abort();
                                   })),
      saveButton_(
          makePushButton("Save Run…", "Store the steps and their data in a capture file", [this] { saveRun(); })),
      watchBox_(new QCheckBox("Watch")),
      arguments_(makeField("Arguments", "none")),
      includeDirectories_(makeField("Include directories", "directories")),
      definitions_(makeField("Definitions", "NAME=VALUE …")),
      otherSources_(makeField("Other sources", "files")),
      status_((new Label(nativeCodeNotice, ColorRole::muted))->enableWordWrap()) {
  runButton_->setShortcut(Qt::CTRL | Qt::Key_R);
  watchBox_->setToolTip("Run the program as native code each time that one of its files changes");
  auto* column = makeColumn(this);
  column->setContentsMargins(10, 6, 10, 8);
  column->addLayout(
      makeRow({runButton_, cancelButton_, status_, watchBox_, saveButton_,
               makePushButton("Import a call…", "Read one call from the source, and run nothing", std::move(onImport))},
              status_));
  column->addLayout(makeRow({new Label("Arguments"), arguments_, new Label("-I"), includeDirectories_, new Label("-D"),
                             definitions_, new Label("Other sources"), otherSources_}));
  setFocusProxy(runButton_);

  // An editor may write in several steps, or replace the file, which ends its watch.
  changeTimer_.setSingleShot(true);
  changeTimer_.setInterval(200);
  connect(&changeTimer_, &QTimer::timeout, this, &ProgramBar::handleFileChange);
  connect(&watcher_, &QFileSystemWatcher::fileChanged, &changeTimer_, qOverload<>(&QTimer::start));
  connect(&watcher_, &QFileSystemWatcher::directoryChanged, this, [this] {
    if (watchFiles()) changeTimer_.start();
  });
  watcher_.addPath(QFileInfo(path_).path());
  watchFiles();
  updateControls();
  loadSource();
}

ProgramBar::~ProgramBar() {
  if (task_) task_->abort();
}

QLineEdit* ProgramBar::makeField(const QString& name, const QString& placeholder) {
  auto* field = new QLineEdit;
  field->setAccessibleName(name);
  field->setPlaceholderText(placeholder);
  field->setToolTip(name + ", separated by spaces. Put double quotes around one that has a space.");
  return field;
}

/// Relative paths are from the source's directory.
program::RunOptions ProgramBar::makeOptions() const {
  const QDir directory = QFileInfo(path_).dir();
  program::RunOptions options{.build = {.sources = {toNativePath(path_)}}, .answers = answers_};
  for (const QString& source : splitWords(*otherSources_))
    options.build.sources.push_back(toNativePath(directory.absoluteFilePath(source)));
  for (const QString& includeDirectory : splitWords(*includeDirectories_, "-I"))
    options.build.includeDirectories.push_back(toNativePath(directory.absoluteFilePath(includeDirectory)));
  for (const QString& definition : splitWords(*definitions_, "-D"))
    options.build.definitions.push_back(definition.toStdString());
  for (const QString& argument : splitWords(*arguments_)) options.process.arguments.push_back(toNativePath(argument));
  options.process.timeoutSeconds = window_.getSession().getDeviceChoice().timeoutSeconds;
  return options;
}

void ProgramBar::loadSource() {
  runInBackground(
      this,
      [this, path = toNativePath(path_), previous = timeline_] {
        return [this, previous, source = makeSourceTimeline(path)] {
          if (timeline_ == previous) onLoaded_(timeline_ = source);
        };
      },
      [this](const QString& message) { status_->setText(message); });
}

void ProgramBar::startRun() {
  if (task_) {
    isRerunPending_ = true;
    return task_->abort();
  }
  task_ = std::make_shared<TaskContext>();
  status_->setText("Compiling and running…");
  updateControls();
  // The child dies with the thread that starts it, and the pool's threads never exit.
  runInBackground(
      this,
      [this, options = makeOptions(), device = window_.getSession().getDeviceChoice(), task = task_] {
        return [this, timeline = runSources(options, device, *task)] {
          finishRun(timeline, timeline ? nativeCodeNotice : "It was cancelled before the program started.");
        };
      },
      [this](const QString& message) { finishRun(nullptr, message); });
}

void ProgramBar::finishRun(const TimelinePtr& timeline, const QString& status) {
  task_.reset();
  if (std::exchange(isRerunPending_, false)) return startRun();
  if (timeline) timeline_ = timeline;
  // A failure with no compile error may come from a formula that no longer fits the program.
  if (timeline && !timeline->capture.run && timeline->report.findings.empty()) answers_.clear();
  status_->setText(status);
  watchFiles();
  updateControls();
  if (timeline) onLoaded_(timeline);
}

void ProgramBar::saveRun() {
  const TimelinePtr timeline = timeline_;  // Watch may replace it while the dialog is open.
  const QFileInfo source(path_);
  const QString path = QFileDialog::getSaveFileName(
      this, "Save the run", source.dir().filePath(source.completeBaseName() + ".capture"), "Captures (*.capture)");
  if (path.isEmpty()) return;
  runInBackground(
      this,
      [this, timeline, path] {
        program::saveRun(timeline->capture, toNativePath(path));
        return [this, path] { window_.statusBar()->showMessage("Saved " + path + ".", 5000); };
      },
      [this](const QString& message) { status_->setText(message); });
}

bool ProgramBar::watchFiles() {
  QStringList paths{path_};
  if (timeline_)
    for (const capture::SourceFile& file : timeline_->files)
      paths << QFileInfo(QFile::decodeName(file.path.c_str())).absoluteFilePath();
  bool isAdded = false;
  for (const QString& path : paths)
    if (!watcher_.files().contains(path) && QFileInfo::exists(path)) isAdded = watcher_.addPath(path) || isAdded;
  return isAdded;
}

void ProgramBar::handleFileChange() {
  watchFiles();
  if (watchBox_->isChecked()) return startRun();
  if (task_) return;
  if (!timeline_ || !timeline_->capture.run) return loadSource();
  status_->setText(QString("The source has changed since this run. ") + nativeCodeNotice);
}

void ProgramBar::updateControls() {
  cancelButton_->setVisible(task_ != nullptr);
  saveButton_->setEnabled(timeline_ && timeline_->capture.run);
}

}  // namespace blascope
