#include "ui/timeline/timeline_pane.h"

#include <QApplication>
#include <QClipboard>
#include <QHeaderView>
#include <QShortcut>
#include <QSplitter>
#include <QStatusBar>
#include <QTabWidget>
#include <QTextBrowser>
#include <QTreeView>

#include "engine/core/base/text.h"
#include "ui/core/background.h"
#include "ui/core/case_window.h"
#include "ui/core/text.h"
#include "ui/panes/verdict/banner.h"
#include "ui/timeline/buffer_panel.h"
#include "ui/timeline/program_bar.h"
#include "ui/timeline/report_html.h"
#include "ui/timeline/result_form.h"
#include "ui/timeline/source_view.h"
#include "ui/timeline/step_model.h"
#include "ui/timeline/step_opener.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/label.h"

namespace blascope {
namespace {

enum DetailsTab { stepTab, resultsTab, outputTab };

/// The two widgets share the space in the ratio of `firstPercent` to the rest.
QSplitter* makeSplitter(Qt::Orientation orientation, QWidget* first, QWidget* second, int firstPercent) {
  auto* splitter = new QSplitter(orientation);
  splitter->setChildrenCollapsible(false);
  splitter->addWidget(first);
  splitter->addWidget(second);
  splitter->setSizes({100 * firstPercent, 100 * (100 - firstPercent)});
  return splitter;
}

}  // namespace

TimelinePane::TimelinePane(CaseWindow& window, std::function<void()> onStepOpened)
    : window_(window),
      banner_(new Banner),
      model_(new StepModel(this)),
      stepView_(new QTreeView),
      details_(new QTabWidget),
      stepText_(makeBrowser("Step details")),
      resultsText_(makeBrowser("Results of the program")),
      resultForm_(new ResultForm([this](const TimelineReport& report, const Answers& answers) {
        if (programBar_) programBar_->setAnswers(answers);
        showReport(report);
        if (!report.findings.empty() && timeline_->report.findings.empty()) details_->setCurrentIndex(stepTab);
      })),
      output_(new QPlainTextEdit),
      fileLabel_((new Label({}, ColorRole::muted))->enableEliding()),
      sourceView_(new SourceView([this](Index line) { selectNextStepAtLine(line); })),
      bufferPanel_(new BufferPanel([this](Index step) { selectStep(step); })),
      stepOpener_(new StepOpener(window, std::move(onStepOpened))),
      columns_(makeSplitter(Qt::Horizontal, makeStepColumn(), makeSourceColumn(), 38)) {
  banner_->setAccessibleName("Timeline verdict");
  auto* column = makeColumn(this, 0);
  column->addWidget(banner_);
  column->addWidget(columns_, 1);
  column->addWidget(stepOpener_);
  column->addStretch();
  for (QWidget* widget : std::initializer_list<QWidget*>{columns_, stepOpener_}) widget->hide();
  addThemeListener(this, [this] { updateTexts(); });
}

TimelinePane::~TimelinePane() { task_->abort(); }

QTextBrowser* TimelinePane::makeBrowser(const QString& name) {
  auto* browser = new QTextBrowser;
  browser->setAccessibleName(name);
  browser->setOpenLinks(false);
  browser->setFrameShape(QFrame::NoFrame);
  browser->document()->setDocumentMargin(10);
  connect(browser, &QTextBrowser::anchorClicked, this, &TimelinePane::followLink, Qt::QueuedConnection);
  return browser;
}

QWidget* TimelinePane::makeStepColumn() {
  stepView_->setAccessibleName("Steps");
  stepView_->setFrameShape(QFrame::NoFrame);
  stepView_->setUniformRowHeights(true);
  stepView_->setAllColumnsShowFocus(true);
  stepView_->setIndentation(14);
  stepView_->setModel(model_);
  connect(stepView_->selectionModel(), &QItemSelectionModel::currentRowChanged, this, [this](const QModelIndex& index) {
    if (index.isValid()) showStep(model_->getStep(index));
  });
  const auto openStep = [this] {
    if (const QModelIndex index = stepView_->currentIndex().siblingAtColumn(0); !model_->hasChildren(index))
      stepOpener_->openStep();
  };
  connect(stepView_, &QTreeView::doubleClicked, this, openStep);
  for (const Qt::Key key : {Qt::Key_Return, Qt::Key_Enter})
    new QShortcut(key, stepView_, this, [this] { stepOpener_->openStep(); }, Qt::WidgetShortcut);

  output_->setAccessibleName("Program output");
  output_->setReadOnly(true);
  output_->setTabChangesFocus(true);
  output_->setFrameShape(QFrame::NoFrame);
  output_->setPlaceholderText("The program printed nothing.");
  auto* results = new QWidget;
  auto* resultsColumn = makeColumn(results, 0);
  resultsColumn->addWidget(resultsText_, 1);
  resultsColumn->addWidget(resultForm_);
  details_->setAccessibleName("Details");
  details_->setDocumentMode(true);
  details_->addTab(stepText_, "Step");
  details_->addTab(results, "Results");
  details_->addTab(output_, "Output");
  return makeSplitter(Qt::Vertical, stepView_, details_, 48);
}

QWidget* TimelinePane::makeSourceColumn() {
  auto* source = new QWidget;
  auto* column = makeColumn(source, 0);
  fileLabel_->setContentsMargins(8, 3, 8, 3);
  sourceView_->setFrameShape(QFrame::NoFrame);
  column->addWidget(fileLabel_);
  column->addWidget(sourceView_, 1);
  return makeSplitter(Qt::Vertical, source, bufferPanel_, 44);
}

void TimelinePane::loadCapture(const QString& path) {
  banner_->showMessage(ColorRole::muted, "Reading " + QFileInfo(path).fileName() + "…");
  runInBackground(
      this,
      [this, path, task = task_] {
        capture::Capture capture = capture::Capture::open(toNativePath(path));
        if (!capture.run && !capture.steps.empty()) throw InputError("the run is truncated");
        return
            [this, timeline = capture.run ? makeRunTimeline(std::move(capture))
                                          : makeCaptureTimeline(std::move(capture), *task)] { showTimeline(timeline); };
      },
      [this](const QString& message) {
        banner_->showMessage(ColorRole::error, "The capture cannot be read: " + message);
      });
}

void TimelinePane::loadProgram(const QString& path, std::function<void()> onImport) {
  programBar_ = new ProgramBar(
      path, window_, [this](TimelinePtr timeline) { showTimeline(std::move(timeline)); }, std::move(onImport));
  static_cast<QBoxLayout*>(layout())->insertWidget(0, programBar_);
  setFocusProxy(sourceView_);
}

void TimelinePane::showTimeline(TimelinePtr timeline) {
  const bool hadSteps = step_ >= 0;
  timeline_ = std::move(timeline);
  const bool hasSteps = timeline_->getStepCount() > 0;
  const bool hasRun = timeline_->capture.run.has_value();
  for (QWidget* widget : std::initializer_list<QWidget*>{stepView_, bufferPanel_, stepOpener_})
    widget->setVisible(hasSteps);
  sourceView_->parentWidget()->setVisible(!timeline_->files.empty());
  columns_->show();
  columns_->widget(1)->setVisible(hasSteps || !timeline_->files.empty());
  columns_->widget(0)->setVisible(!programBar_ || hasRun || !timeline_->report.findings.empty());
  details_->setTabText(stepTab, hasSteps ? "Step" : "Errors");
  details_->setTabVisible(stepTab, hasSteps || !timeline_->report.findings.empty());
  details_->setTabVisible(resultsTab, hasRun || !programBar_);
  details_->setTabVisible(outputTab, hasRun);
  if (!hadSteps || !timeline_->report.findings.empty())
    details_->setCurrentIndex(details_->isTabVisible(stepTab) ? stepTab : resultsTab);
  resultForm_->setTimeline(timeline_);
  showOutput();
  file_ = -1;
  if (!timeline_->files.empty()) showLine(0, 0);
  showReport(timeline_->report);
  resizeColumns();
  setFocusProxy(hasSteps ? static_cast<QWidget*>(stepView_) : sourceView_);
  if (isVisible() && !hadSteps) setFocus();
}

/// Goes to the first finding. Without one, the current step stays, so that Watch follows it.
void TimelinePane::showReport(TimelineReport report) {
  report_ = std::move(report);
  banner_->showMessage(report_.colorRole, toQString(report_.headline));
  banner_->setSubtitle(ColorRole::muted, toQString(report_.subtitle));
  model_->setTimeline(timeline_, report_.findings);
  const capture::RunFinding* finding = report_.findings.empty() ? nullptr : report_.findings.data();
  if (finding && finding->step >= 0)
    selectStep(finding->step);
  else if (step_ >= 0 && step_ < timeline_->getStepCount())
    selectStep(step_);
  else if (timeline_->getStepCount() > 0)
    selectStep(timeline_->tree.getNode(StepTree::root).representative);
  else
    step_ = -1;
  if (finding && finding->file >= 0 && !finding->lines.empty()) showLine(finding->file, finding->lines[0]);
  updateTexts();
}

void TimelinePane::showOutput() {
  constexpr std::size_t maxShownBytes = 256 << 10;
  if (!timeline_->capture.run) return;
  const capture::Run& run = *timeline_->capture.run;
  const auto shortenText = [](std::string_view text) {
    return text.size() <= maxShownBytes ? std::string(text)
                                        : "…" + std::string(text.substr(text.size() - maxShownBytes));
  };
  std::string text = shortenText(run.standardOutput);
  if (!run.standardError.empty()) text += "\n[standard error]\n" + shortenText(run.standardError);
  if (run.signal != 0 || run.exitStatus != 0)
    text +=
        run.signal != 0 ? fmt::format("\n[signal {}]", run.signal) : fmt::format("\n[exit status {}]", run.exitStatus);
  output_->setPlainText(toQString(replaceControlCharacters(text)));
}

void TimelinePane::resizeColumns() {
  const int digitWidth = fontMetrics().horizontalAdvance('0');
  for (const auto& [column, minDigits, maxDigits] : {std::tuple{StepModel::nameColumn, 22, 32},
                                                     {StepModel::lineColumn, 5, 24},
                                                     {StepModel::verdictColumn, 11, 16}}) {
    stepView_->resizeColumnToContents(column);
    stepView_->setColumnWidth(column, std::clamp(stepView_->columnWidth(column) + digitWidth, minDigits * digitWidth,
                                                 maxDigits * digitWidth));
  }
}

void TimelinePane::selectStep(Index step) {
  const QModelIndex index = model_->findStep(step);
  stepView_->setCurrentIndex(index);
  stepView_->scrollTo(index, QAbstractItemView::PositionAtCenter);
}

void TimelinePane::showStep(Index step) {
  step_ = step;
  const StepSummary summary = timeline_->getStep(step);
  if (summary.file >= 0 || file_ >= 0)
    showLine(summary.file >= 0 ? summary.file : file_, summary.file >= 0 ? summary.line : 0);
  bufferPanel_->showStep(timeline_, step);
  stepOpener_->showStep(timeline_, step);
  stepText_->setHtml(formatStepHtml(*timeline_, report_, step_));
}

void TimelinePane::showLine(Index file, Index line) {
  file_ = file;
  std::vector<Index> findingLines;
  for (const capture::RunFinding& finding : report_.findings)
    if (finding.file == file) findingLines.append_range(finding.lines);
  const StepSummary step = step_ >= 0 && step_ < timeline_->getStepCount() ? timeline_->getStep(step_) : StepSummary{};
  const capture::SourceFile& source = timeline_->files[file];
  fileLabel_->setText(QFileInfo(toQString(source.path)).fileName() +
                      (programBar_ || timeline_->capture.run ? "" : ", as it is on disk now"));
  fileLabel_->setToolTip(toHtml(toQString(source.path)));
  sourceView_->showFile(source, step.file == file ? step.line : 0, std::move(findingLines));
  sourceView_->scrollToLine(line);
}

void TimelinePane::selectNextStepAtLine(Index line) {
  runInBackground(
      this,
      [this, timeline = timeline_, current = step_, file = file_, line]() -> std::function<void()> {
        for (Index offset = 1; offset <= timeline->getStepCount(); ++offset) {
          const Index step = (current + offset) % timeline->getStepCount();
          if (const StepSummary summary = timeline->getStep(step); summary.file == file && summary.line == line)
            return [this, timeline, step] { timeline == timeline_ ? selectStep(step) : void(); };
        }
        return [this, line] { window_.statusBar()->showMessage(QString("Line %1 has no step.").arg(line), 3000); };
      },
      [](const QString&) {});
}

void TimelinePane::followLink(const QUrl& link) {
  const Index number = link.path().section('/', 0, 0).toLongLong();
  if (link.scheme() == "step" && number < timeline_->getStepCount()) selectStep(number);
  if (link.scheme() == "line" && number < std::ssize(timeline_->files))
    showLine(number, link.path().section('/', 1).toLongLong());
  if (link.scheme() != "copy") return;
  QApplication::clipboard()->setText(toQString(report_.fix.patch.empty() ? report_.fix.code : report_.fix.patch));
  window_.statusBar()->showMessage("Copied.", 3000);
}

void TimelinePane::updateTexts() {
  output_->setFont(getCodeFont());
  if (!timeline_) return;
  stepText_->setHtml(formatStepHtml(*timeline_, report_, step_));
  resultsText_->setHtml(formatResultsHtml(report_));
}

}  // namespace blascope
