#include "ui/window/tour.h"

#include <QCloseEvent>
#include <QDialog>
#include <QFileInfo>
#include <QMenuBar>
#include <QSet>
#include <QShortcut>
#include <QSplitter>
#include <QTemporaryDir>
#include <algorithm>

#include "engine/analysis/synthesis/operation.h"
#include "engine/core/base/error.h"
#include "engine/frontend/import/import.h"
#include "ui/core/background.h"
#include "ui/core/text.h"
#include "ui/dialogs/import_commands.h"
#include "ui/panes/verdict/verdict_pane.h"
#include "ui/timeline/timeline_host.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/label.h"
#include "ui/window/gallery.h"
#include "ui/window/main_window.h"
#include "ui/window/tour_code.h"
#include "ui/window/tour_steps.h"

namespace blascope {
namespace {

constexpr double minTourFontScale = 1.3;

/// Replaces the main window with its own until it ends, and then deletes itself.
class Tour : public QObject {
 public:
  Tour(MainWindow& mainWindow, std::vector<TourStep> steps, double userFontScale)
      : QObject(&mainWindow),
        mainWindow_(mainWindow),
        steps_(std::move(steps)),
        userFontScale_(userFontScale),
        session_(document_, mainWindow.getSession().getDeviceChoice()),
        window_(session_),
        verdictPane_(window_.findChild<VerdictPane*>()) {
    window_.setObjectName("tour");
    window_.setAcceptDrops(false);
    window_.menuBar()->hide();
    verdictPane_->setDiagnosisHidden(mainWindow.findChild<VerdictPane*>()->isDiagnosisHidden());
    addBar();
    addShortcut({Qt::Key_Right, Qt::Key_Down, Qt::Key_PageDown}, [this] { advance(); });
    addShortcut({Qt::Key_Left, Qt::Key_Up, Qt::Key_PageUp}, [this] { moveBy(-1); });
    addShortcut({Qt::Key_Escape}, [this] { end(); });
    connect(&session_, &Session::diagnosed, this, &Tour::applyPendingFix, Qt::QueuedConnection);
    for (const auto signal : {&Session::resolved, &Session::diagnosed})
      connect(&session_, signal, this, &Tour::updateBar);
    connect(verdictPane_, &VerdictPane::concealmentChanged, this, &Tour::updateBar);
    addThemeListener(this, [this] { updateBar(); });
    window_.installEventFilter(this);
    window_.setGeometry(mainWindow.geometry());
    window_.setWindowState(mainWindow.windowState());
    window_.show();
    window_.activateWindow();
    mainWindow.hide();
    showStep(0);
  }

 protected:
  bool eventFilter(QObject* /*watched*/, QEvent* event) override {
    if (event->type() != QEvent::Close) return false;
    event->ignore();
    end();
    return true;
  }

 private:
  void addShortcut(const QList<QKeySequence>& keys, const std::function<void()>& onPressed) {
    auto* shortcut = new QShortcut(&window_);
    shortcut->setKeys(keys);
    connect(shortcut, &QShortcut::activated, this, onPressed);
  }

  /// Adds the bar above the verdict, and hides the column that edits the case.
  void addBar() {
    auto* bar = new QWidget;
    title_->setAccessibleName("Tour title");
    title_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    code_->setAccessibleName("Tour code");
    code_->setTextFormat(Qt::RichText);
    auto* topRow = makeRow(
        {title_, counter_, backButton_, nextButton_, makeToolButton("End tour", "Esc", [this] { end(); })}, title_);
    auto* column = makeColumn(bar, 3);
    column->setContentsMargins(12, 4, 8, 6);
    column->addLayout(topRow);
    column->addWidget(caption_);
    column->addWidget(code_);
    window_.findChild<QSplitter*>()->widget(0)->hide();
    qobject_cast<QBoxLayout*>(window_.centralWidget()->layout())->insertWidget(0, bar);
  }

  void end() {
    if (window_.isHidden()) return;
    setFontScale(userFontScale_);
    mainWindow_.move(window_.pos());  // Otherwise the window manager would reposition it.
    mainWindow_.show();
    mainWindow_.activateWindow();
    window_.hide();
    deleteLater();  // The caller is one of the tour's widgets.
  }

  const TourStep& getStep() const { return steps_[stepIndex_]; }

  void advance() { verdictPane_->isConcealing() && session_.isOutcomeCurrent() ? verdictPane_->reveal() : moveBy(1); }

  /// The next step in `direction`, or -1. It skips an uncaptioned fix step of a file that has no fix.
  int findStep(int direction) const {
    const auto isEmptyFix = [&](const TourStep& step) {
      return step.appliesFix && step.caption.empty() && filesWithoutFix_.contains(toQString(step.file));
    };
    for (int index = stepIndex_ + direction; index >= 0 && index < std::ssize(steps_); index += direction)
      if (!isEmptyFix(steps_[index])) return index;
    return -1;
  }

  void moveBy(int direction) {
    if (const int index = findStep(direction); index >= 0) showStep(index);
  }

  void showStep(int index) {
    stepIndex_ = index;
    const QString path = toQString(getStep().file);
    const bool keepsFix = getStep().appliesFix && isShowingFix();
    if (path != openPath_ || (document_.isModified() && !keepsFix)) openFile(path);
    showTab();
    applyPendingFix();
    updateBar();
  }

  void showTab() {
    if (!window_.showTab(toQString(getStep().tab)))
      emit document_.failed(QString("The step's tab is %1, but the tabs are %2.")
                                .arg(toQString(getStep().tab), window_.getTabTitles().join(", ")));
  }

  void openFile(const QString& path) {
    openPath_ = path;
    isCaseLoaded_ = false;
    lesson_.clear();
    fixedDiagnosis_.reset();
    const int requestId = ++requestId_;
    for (QDialog* dialog : window_.findChildren<QDialog*>()) dialog->close();
    TimelineHost::getHost(window_).closeTimeline();
    // Source code never takes the window's own path, where it could be run.
    if (!isSourceFile(toNativePath(path)) && !path.endsWith(".toml") && tryImportFile(extractResource(path), window_))
      return void(filesWithoutFix_.insert(path));
    runInBackground(
        this,
        [this, path, requestId] {
          return [this, requestId, loadedCase = loadTourCase(path)] {
            if (requestId == requestId_) showCase(loadedCase);
          };
        },
        [this, requestId](const QString& message) {
          if (requestId == requestId_) emit document_.failed(message);
        });
  }

  /// Returns `path` itself, or a temporary copy if it is a resource.
  QString extractResource(const QString& path) const {
    if (!isResourcePath(path)) return path;
    const QString copyPath = resourceDirectory_.filePath(QFileInfo(path).fileName());
    QFile::copy(path, copyPath);
    return copyPath;
  }

  void showCase(Case loadedCase) {
    lesson_ = toQString(std::exchange(loadedCase.lesson, ""));
    isCaseLoaded_ = true;
    // With a path, the document asks before it runs the file's kernel on a GPU.
    document_.reset(std::move(loadedCase), isResourcePath(openPath_) ? QString() : openPath_);
    showTab();
    updateBar();
  }

  const Diagnosis* getCurrentDiagnosis() const {
    return isCaseLoaded_ && session_.isOutcomeCurrent() ? session_.getDiagnosis().get() : nullptr;
  }

  /// The diagnosis may arrive after the step is shown.
  void applyPendingFix() {
    const Diagnosis* diagnosis = getCurrentDiagnosis();
    if (!diagnosis || document_.isModified()) return;
    if (!diagnosis->fix) {
      filesWithoutFix_.insert(openPath_);
      return updateBar();
    }
    if (!getStep().appliesFix) return;
    fixedDiagnosis_ = session_.getDiagnosis();
    fixedCase_ = session_.getOutcome()->resolved;
    session_.applyFix();
  }

  /// False once the presenter has edited the fixed case.
  bool isShowingFix() { return fixedDiagnosis_ && document_.getHistory().index() == 1; }

  QString formatCode() {
    if (isShowingFix()) return formatFixedCode(*fixedCase_, *fixedDiagnosis_->fix);
    if (!isCaseLoaded_ || !session_.isResolvedCaseCurrent()) return {};
    return formatFaultyCode(*session_.getResolvedCase(),
                            verdictPane_->isConcealing() ? nullptr : getCurrentDiagnosis());
  }

  void updateBar() {
    const TourStep& step = getStep();
    // A case's title and lesson usually name its mistake.
    const bool isConcealing = verdictPane_->isConcealing();
    QString title = toQString(step.title);
    if (title.isEmpty() && isCaseLoaded_ && !isConcealing) title = toQString(document_.getCase().title);
    if (title.isEmpty()) title = isConcealing ? "Find the mistake" : QFileInfo(openPath_).fileName();
    title_->setText(title);
    counter_->setText(QString("%1 of %2").arg(stepIndex_ + 1).arg(steps_.size()));
    caption_->showText(isConcealing            ? QString()
                       : !step.caption.empty() ? toQString(step.caption)
                       : fixedDiagnosis_       ? toQString(fixedDiagnosis_->fix->summary)
                                               : lesson_);
    code_->showText(formatCode());
    backButton_->setEnabled(findStep(-1) >= 0);
    nextButton_->setEnabled(findStep(1) >= 0 || isConcealing);
  }

  MainWindow& mainWindow_;
  std::vector<TourStep> steps_;
  double userFontScale_;
  QTemporaryDir resourceDirectory_;
  Document document_{makeDefaultCase()};
  Session session_;
  MainWindow window_;
  VerdictPane* verdictPane_;
  Label* title_ = new Label({}, ColorRole::normal, Label::FontRole::strong);
  Label* counter_ = new Label({}, ColorRole::muted);
  Label* caption_ = (new Label({}, ColorRole::normal, Label::FontRole::headline))->enableWordWrap();
  Label* code_ = (new Label({}, ColorRole::normal, Label::FontRole::code))->enableWordWrap();
  QToolButton* backButton_ = makeToolButton("‹ Back", "Left arrow", [this] { moveBy(-1); });
  QToolButton* nextButton_ = makeToolButton("Next ›", "Right arrow", [this] { advance(); });

  int stepIndex_ = 0;
  int requestId_ = 0;  ///< Identifies the latest file to be loaded.
  QString openPath_, lesson_;
  bool isCaseLoaded_ = false;
  QSet<QString> filesWithoutFix_;
  DiagnosisPtr fixedDiagnosis_;  ///< The diagnosis whose fix the tour has applied to `fixedCase_`, or null.
  ResolvedCasePtr fixedCase_;
};

}  // namespace

void startTour(MainWindow& mainWindow, const QStringList& paths) {
  runInBackground(
      &mainWindow,
      [&mainWindow, paths] {
        return [&mainWindow, steps = loadTourSteps(paths)] {
          if (steps.empty() || mainWindow.isHidden()) return;
          const double userFontScale = getFontScale();
          setFontScale(std::max(userFontScale, minTourFontScale));
          new Tour(mainWindow, steps, userFontScale);
        };
      },
      [&mainWindow](const QString& message) { emit mainWindow.getSession().getDocument().failed(message); });
}

}  // namespace blascope
