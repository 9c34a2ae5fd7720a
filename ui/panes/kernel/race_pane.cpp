#include "ui/panes/kernel/race_pane.h"

#include <QLineEdit>
#include <QPointer>

#include "ui/core/text.h"
#include "ui/panes/kernel/kernel_gallery.h"
#include "ui/panes/timing/chart.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/label.h"

namespace blascope {
namespace {

/// The tooltip names the routine too, so the text drops it first.
QString fitBarText(const QString& text, const QWidget& chart) {
  const int maxWidth = chart.width() / 2 - 24;
  const QFontMetrics metrics = chart.fontMetrics();
  if (metrics.horizontalAdvance(text) <= maxWidth) return text;
  return metrics.elidedText(text.section(" by cublas", 0, 0), Qt::ElideRight, maxWidth);
}

ChartModel::Bar makeBar(const SpeedComparison& comparison, const QColor& color, const QWidget& chart) {
  const QString result = toQString(comparison.formatResult());
  ChartModel::Bar bar{.label = toQString(comparison.kernel.value),
                      .text = fitBarText(result.section('\n', 0, 0), chart),
                      .tooltip = result,
                      .color = color};
  if (comparison.computeSpeedup() == 0) return bar;
  bar.value = std::log(comparison.computeSpeedup());
  bar.tooltip =
      toQString(fmt::format("{}: {}\n{}: {}", comparison.kernel.routine, formatTime(comparison.kernel.gpu.cold.median),
                            comparison.library.routine, formatTime(comparison.library.gpu.cold.median)));
  return bar;
}

std::string formatProvenance(const BenchmarkResult& benchmark) {
  return fmt::format("{} on {} ({})", benchmark.isRecorded ? "recorded earlier" : "measured here",
                     benchmark.device.name, benchmark.device.detail);
}

}  // namespace

void RacePane::showEvent(QShowEvent* /*event*/) {
  if (chart_ == nullptr) buildWidgets();
  syncWithCase();
}

bool RacePane::eventFilter(QObject* watched, QEvent* event) {
  if (watched == chart_ && event->type() == QEvent::Resize) showResults();
  return false;
}

void RacePane::buildWidgets() {
  builtInResult_ = loadRecordedBenchmark();
  sizesEdit_ = new QLineEdit;
  sizesEdit_->setAccessibleName("Race sizes");
  sizesEdit_->setPlaceholderText("the case's own sizes");
  sizesEdit_->setToolTip(toHtml("Such as m=4096, n=4096. Only the sizes that the case names can change."));
  benchmarkCaseButton_ = makePushButton("Benchmark this kernel", "Time it against the equivalent cuBLAS call", [this] {
    benchmarkedCase_ = session_.getDocument().getCase();
    startBenchmark({{"This kernel", benchmarkedCase_, sizesEdit_->text().toStdString()}}, &RacePane::caseResult_);
  });
  connect(sizesEdit_, &QLineEdit::returnPressed, benchmarkCaseButton_, &QPushButton::click);
  benchmarkBuiltInButton_ = makePushButton({}, "Time them all on this machine's GPU", [this] {
    taskGeneration_ != 0 ? session_.cancel() : startBenchmark(getBuiltInCandidates(), &RacePane::builtInResult_);
  });
  chart_ = new Chart("Race chart", [this](PointRef ref) {
    session_.getDocument().edit("Open a built-in kernel", getBuiltInCandidates().at(ref.point).source);
  });
  originLabel_ = (new Label({}, ColorRole::muted))->enableWordWrap();
  errorLabel_ = (new Label({}, ColorRole::error))->enableWordWrap();
  errorLabel_->hide();

  auto* panel = new QWidget;
  panel->setBackgroundRole(QPalette::Base);
  panel->setAutoFillBackground(true);
  auto* page = makeColumn(panel, 2);
  page->setContentsMargins(10, 8, 10, 8);
  page->addWidget(new Label("Speed as a multiple of cuBLAS's", ColorRole::normal, Label::FontRole::strong));
  page->addWidget(
      (new Label("cuBLAS is the line, and the scale is logarithmic. Click a bar to open its kernel.", ColorRole::muted))
          ->enableWordWrap());
  page->addWidget(chart_, 1);
  page->addWidget(originLabel_);
  page->addWidget(errorLabel_);
  auto* bar = makeRow({benchmarkCaseButton_, new Label("at", ColorRole::muted), sizesEdit_, benchmarkBuiltInButton_});
  bar->setStretch(2, 1);
  auto* column = makeColumn(this, 8);
  column->setContentsMargins(12, 8, 12, 12);
  column->addLayout(bar);
  column->addWidget(panel, 1);
  for (QWidget* child : findChildren<QWidget*>(Qt::FindDirectChildrenOnly)) child->show();
  column->activate();
  orderTabsByLayout(this);

  chart_->installEventFilter(this);
  for (const auto signal : {&Session::resolved, &Session::deviceChanged})
    connect(&session_, signal, this, &RacePane::syncWithCase);
  connect(&session_.getDocument(), &Document::changed, this, &RacePane::syncWithCase);
  connect(&session_.getDocument(), &Document::replaced, this, [this] {
    caseResult_ = {};
    sizesEdit_->setModified(false);
    errorLabel_->hide();
    syncWithCase();
  });
  connect(&session_, &Session::taskEnded, this, [this](Generation task, const event::Ended& end) {
    if (task != taskGeneration_) return;
    taskGeneration_ = 0;
    ++requestId_;
    errorLabel_->showText(end.reason == event::Ended::Reason::cancelled ? "The benchmark was cancelled."
                                                                        : toQString(end.message));
    showResults();
  });
  addThemeListener(this, [this] { showResults(); });
}

void RacePane::syncWithCase() {
  if (!isVisible()) return;
  if (session_.isResolvedCaseCurrent() && !sizesEdit_->isModified())
    sizesEdit_->setText(toQString(chooseBenchmarkSizes(session_.getResolvedCase()->source)));
  showResults();
}

void RacePane::startBenchmark(std::vector<BenchmarkCandidate> candidates, BenchmarkResult RacePane::* result) {
  taskGeneration_ = 0;
  // The session outlives the engine thread, but this pane may not.
  const auto onResult = [self = QPointer(this), &session = session_, requestId = ++requestId_,
                         result](const BenchmarkResult& benchmark) {
    session.getCallbackQueue().post([=] {
      if (!self || self->requestId_ != requestId) return;
      self.data()->*result = benchmark;
      self->showResults();
    });
  };
  if (result == &RacePane::caseResult_) caseResult_ = {};
  taskGeneration_ =
      session_.postTask([candidates = std::move(candidates), onResult](Checker& checker, const TaskContext& task) {
        compareWithCublas(candidates, checker.getDevice(), task, onResult);
      });
  errorLabel_->hide();
  showResults();
}

QString RacePane::formatOrigin() const {
  std::string text = fmt::format("The built-in kernels were {}.", formatProvenance(builtInResult_));
  if (!caseResult_.points.empty())
    text += benchmarkedCase_ == session_.getDocument().getCase()
                ? fmt::format(" This kernel was {}.", formatProvenance(caseResult_))
                : " The case has changed since the grey bar was measured.";
  if (session_.getDevice() && !session_.getDevice()->capabilities.measuresTime) text += " A new benchmark needs a GPU.";
  return toQString(text);
}

void RacePane::showResults() {
  const bool hasGpu = session_.getDevice() && session_.getDevice()->capabilities.measuresTime;
  benchmarkCaseButton_->setEnabled(hasGpu && taskGeneration_ == 0 && session_.isResolvedCaseCurrent() &&
                                   session_.getResolvedCase()->program.hasLaunches());
  sizesEdit_->setEnabled(hasGpu);
  benchmarkBuiltInButton_->setEnabled(hasGpu);
  benchmarkBuiltInButton_->setText(taskGeneration_ != 0 ? "Stop benchmark" : "Benchmark built-in kernels");
  originLabel_->setText(formatOrigin());
  originLabel_->setToolTip(toHtml(toQString(builtInResult_.method)));

  ChartModel model{.hasBaseline = true};
  for (const SpeedComparison& comparison : getComparisons(caseResult_))
    model.bars.push_back(
        makeBar(comparison,
                benchmarkedCase_ == session_.getDocument().getCase() ? getTheme().getSeriesColor(3) : getTheme().muted,
                *chart_));
  int index = 0;
  for (const SpeedComparison& comparison : getComparisons(builtInResult_))
    model.bars
        .emplace_back(makeBar(comparison, getTheme().getSeriesColor(comparison.computeSpeedup() >= 1 ? 0 : 1), *chart_))
        .ref = {0, index++};
  chart_->showModel(std::move(model));
}

}  // namespace blascope
