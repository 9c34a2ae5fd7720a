#include "ui/panes/timing/timing_pane.h"

#include <QCheckBox>
#include <QLineEdit>
#include <QMenu>
#include <algorithm>

#include "engine/analysis/benchmark/benchmark_result_file.h"
#include "engine/analysis/benchmark/precision_cases.h"
#include "engine/analysis/synthesis/operation.h"
#include "ui/core/case_window.h"
#include "ui/core/text.h"
#include "ui/panes/timing/chart.h"
#include "ui/panes/timing/charts.h"
#include "ui/panes/timing/recordings.h"
#include "ui/panes/timing/sweep_figure.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/export_writer.h"
#include "ui/widgets/flow_layout.h"
#include "ui/widgets/label.h"
#include "ui/widgets/menu_button.h"

namespace blascope {
namespace {

/// Wraps onto more lines in a narrow pane, so that a large font does not widen the window.
QLayout* makeToolBar(std::initializer_list<QWidget*> widgets) {
  constexpr int columnCount = 240;  // Narrow columns, so that each widget keeps about its own width.
  auto* layout = new FlowLayout(columnCount);
  for (QWidget* widget : widgets) layout->addWidget(widget);
  return layout;
}

}  // namespace

void TimingPane::showEvent(QShowEvent* /*event*/) {
  if (runs_ == nullptr) buildWidgets();
  runs_->syncWithCase();
  updateAxes();
  showRun();
  showSweeps();
  showFirstSweep();
}

void TimingPane::buildWidgets() {
  runs_ = new SweepRuns(session_, this);
  figure_ = new SweepFigure(*runs_);
  lastRun_ = new QWidget;
  runCaption_ = (new Label({}, ColorRole::muted))->enableWordWrap();
  runChart_ = new Chart("Last run");
  auto* top = makeColumn(lastRun_, 4);
  top->addWidget(runCaption_);
  top->addWidget(runChart_);
  auto* column = makeColumn(this, 8);
  column->setContentsMargins(12, 8, 12, 12);
  column->addWidget(lastRun_);
  column->addLayout(makeBar());
  column->addWidget(figure_, 1);
  for (QWidget* child : findChildren<QWidget*>(Qt::FindDirectChildrenOnly)) child->show();
  column->activate();
  orderTabsByLayout(this);
  setFocusProxy(axis_);

  const auto guardByVisibility = [this](auto action) {
    return [this, action] {
      if (isVisible()) action();
    };
  };
  connect(&session_.getDocument(), &Document::changed, this, guardByVisibility([this] { runs_->syncWithCase(); }));
  connect(&session_.getDocument(), &Document::replaced, this, &TimingPane::resetForNewCase);
  connect(&session_, &Session::resolved, this, guardByVisibility([this] { updateAxes(); }));
  connect(&session_, &Session::stateChanged, this, guardByVisibility([this] { showRun(), showFirstSweep(); }));
  connect(runs_, &SweepRuns::changed, this, guardByVisibility([this] { showSweeps(); }));
  addThemeListener(this, guardByVisibility([this] { showRun(), showSweeps(); }));
}

QLayout* TimingPane::makeBar() {
  axis_ = makeComboBox("Vary", {}, [this](int index) {
    values_->setText(defaultValues_.at(index));
    // The CPU and copy times would obscure the cost of a layout.
    const QString axis = axis_->currentText();
    cpuCheckBox_->setChecked(!(axis == "ld" || axis == "inc") || !session_.getDevice() ||
                             !session_.getDevice()->capabilities.measuresTime);
  });
  values_ = new QLineEdit;
  values_->setAccessibleName("Sweep values");
  values_->setToolTip(
      toHtml("FIRST:LAST:STEP with a step such as +8 or *2, or a list with commas.\n"
             "A whole sweep such as A.ld=4096:4104 or m,n=64:1024:*2 works too."));
  connect(values_, &QLineEdit::returnPressed, this, &TimingPane::runSweep);
  cpuCheckBox_ = new QCheckBox("CPU too");
  cpuCheckBox_->setToolTip(toHtml("Time OpenBLAS in the same precision, on all cores"));
  cpuCheckBox_->setChecked(true);
  runButton_ = makePushButton("Run sweep", "Time and check the case at each value, on random data",
                              [this] { runs_->isRunning() ? session_.cancel() : runSweep(); });

  QPushButton* recordedButton = makeMenuButton("Recorded", "Sweeps that were measured on a real GPU");
  connect(recordedButton->menu(), &QMenu::aboutToShow, this, [this, menu = recordedButton->menu()] {
    menu->clear();
    for (const QString& name : listBundledBenchmarks()) {
      const BenchmarkResult benchmark = loadBenchmarkResult(name.toStdString());
      addCommand(menu, escapeMnemonics(toQString(fmt::format("By {}: {}", benchmark.getAxisName(), benchmark.title))),
                 {}, [this, name] { runs_->showRecorded(name.toStdString()); });
    }
  });
  exportButton_ = makeMenuButton("Export", "Save the current sweep");
  fillExportMenu(exportButton_->menu());

  auto* precisionsButton = makePushButton(
      "Compare precisions",
      "One product in each precision from f64 to FP8, emulated ones included: the errors and the time of each",
      [this] { comparePrecisions(); });
  return makeToolBar({makeLabelledControl("Vary", axis_), values_, cpuCheckBox_, runButton_, precisionsButton,
                      recordedButton, exportButton_});
}

void TimingPane::fillExportMenu(QMenu* menu) {
  const auto exportFile = [this](const char* name, ContentGenerator generate) {
    exportAs(dynamic_cast<CaseWindow&>(*window()), name, std::move(generate));
  };
  addCommand(menu, "CSV…", {},
             [=, this] { exportFile("timing.csv", std::bind_front(formatBenchmarkCsv, runs_->getRuns()[0])); });
  addCommand(menu, "JSON…", {},
             [=, this] { exportFile("timing.json", std::bind_front(formatBenchmarkJson, runs_->getRuns()[0])); });
  addCommand(menu, "PNG…", {},
             [=, this] { exportFile("timing.png", makePngGenerator(figure_->grabImage().toImage())); });
  menu->addSeparator();
  addCommand(menu, "Keep in the Case", {}, [this] { runs_->storeInCase(); });
}

void TimingPane::resetForNewCase() {
  runs_->clearCurrentRun();
  hasShownFirstSweep_ = false;
  axis_->clear();
  values_->clear();
  if (isVisible()) runs_->syncWithCase();
}

void TimingPane::showRun() {
  const CheckResultPtr& outcome = session_.getOutcome();
  lastRun_->setVisible(outcome != nullptr);
  if (!outcome) return;
  runCaption_->setText(
      toQString(outcome->device.isGpu
                    ? "The last run, on " + outcome->device.name
                    : fmt::format("The last run was on the CPU model, which is not timed. Its reference took {}.",
                                  formatTime(outcome->times.reference))));
  runChart_->setVisible(outcome->device.isGpu);
  ChartModel model = makeRunChart(*outcome);
  runChart_->setFixedHeight(std::max<int>(2, std::ssize(model.bars)) * (fontMetrics().height() + 2) + 12);
  runChart_->showModel(session_.isStale() ? greyOut(std::move(model)) : std::move(model));
}

void TimingPane::showSweeps() {
  runButton_->setText(runs_->isRunning() ? "Stop sweep" : "Run sweep");
  exportButton_->setEnabled(runs_->hasPoints());
  figure_->updateFigure();
}

void TimingPane::updateAxes() {
  if (!session_.getResolvedCase()) return;
  QStringList axes;
  QStringList values;
  for (const std::string& sweep : suggestSweeps(*session_.getResolvedCase())) {
    axes << toQString(sweep).section('=', 0, 0);
    values << toQString(sweep).section('=', 1);
  }
  const int previousIndex = static_cast<int>(axes.indexOf(axis_->currentText()));
  const bool isEdited = previousIndex >= 0 && values_->text() != defaultValues_.value(axis_->currentIndex());
  defaultValues_ = values;
  setItems(axis_, axes, std::max(previousIndex, 0));
  if (!isEdited) values_->setText(values.value(std::max(previousIndex, 0)));
}

/// Shows an initial sweep, so that the tab never opens empty.
void TimingPane::showFirstSweep() {
  if (hasShownFirstSweep_ || !session_.getDevice() || session_.getState() != Session::State::done) return;
  hasShownFirstSweep_ = true;
  if (runs_->hasPoints() || runs_->isRunning() || !runs_->getErrorMessage().isEmpty()) return;
  if (!session_.getDevice()->capabilities.measuresTime)
    runs_->showRecorded("sgemm-sizes");
  else if (!session_.isTaskRunning() && axis_->count() > 0)
    runSweep();
}

void TimingPane::runSweep() {
  const QString values = values_->text().trimmed();
  const QString sweep = values.contains('=') ? values : axis_->currentText() + (values.isEmpty() ? "" : "=" + values);
  runs_->startSweep(session_.getDocument().getCase(),
                    {.sweep = sweep.toStdString(), .timeCpu = cpuCheckBox_->isChecked(), .measurePeaks = true});
}

/// Uses the current case if it is a matrix product that is large enough to time.
void TimingPane::comparePrecisions() {
  constexpr Index minElementCount = Index{256} * 256;
  const ResolvedCasePtr& resolved = session_.getResolvedCase();
  const bool isSuitable =
      session_.isResolvedCaseCurrent() && resolved->program.countCalls() == 1 &&
      isGeneralProduct(resolved->program.findLastCall()->getFamily()) &&
      // The scales of an FP8 case have no counterpart in the other precisions.
      std::ranges::none_of(resolved->source.operands, isFloat8, &Operand::type) &&
      resolved->operands[resolved->specification[0].target].view.shape.getElementCount() >= minElementCount;
  const bool hasGpu = session_.getDevice() && session_.getDevice()->capabilities.measuresTime;
  runs_->startSweep(isSuitable ? session_.getDocument().getCase() : makeDefaultCase(),
                    {.sweep = "precision",
                     .size = isSuitable ? "" : (hasGpu ? "2048" : "512"),
                     .timeCpu = false,
                     .measurePeaks = true});
}

}  // namespace blascope
