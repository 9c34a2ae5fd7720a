#include "ui/panes/timing/sweep_figure.h"

#include <QButtonGroup>
#include <algorithm>

#include "engine/analysis/benchmark/conclusion.h"
#include "engine/core/base/text.h"
#include "ui/core/text.h"
#include "ui/panes/timing/chart.h"
#include "ui/panes/timing/charts.h"
#include "ui/widgets/controls.h"

namespace blascope {
namespace {

/// Describes the first point that mismatched or did not run, and counts the others.
QString formatFaults(const BenchmarkResult& benchmark) {
  const auto isFaulty = [](const BenchmarkPoint& point) { return !point.note.empty(); };
  const auto firstFault = std::ranges::find_if(benchmark.points, isFaulty);
  if (firstFault == benchmark.points.end()) return {};
  const Index remainingCount = std::ranges::count_if(benchmark.points, isFaulty) - 1;
  std::string text = "✗ ";
  if (!firstFault->value.empty()) text += fmt::format("At {} = {}: ", benchmark.getAxisName(), firstFault->value);
  text += firstFault->note;
  if (remainingCount > 0)
    text += fmt::format(" ({} {} incorrect or did not run)", formatCount(remainingCount, "more point"),
                        remainingCount > 1 ? "are" : "is");
  return toQString(text);
}

bool hasErrors(const BenchmarkResult& benchmark) {
  return std::ranges::any_of(benchmark.points, [](const BenchmarkPoint& point) { return point.errors.has_value(); });
}

}  // namespace

SweepFigure::SweepFigure(SweepRuns& runs)
    : runs_(runs),
      viewButtons_(new QButtonGroup(this)),
      point_(makeComboBox("Point", {}, [this](int index) { selectedPoint_ = index, updateFigure(); })),
      pinButton_(makeToolButton("Pin", "Keep this sweep on the chart, to compare the next with",
                                [this] { runs_.pinCurrentRun(); })),
      clearPinsButton_(
          makeToolButton("Clear pins", "Take the pinned sweeps off the chart", [this] { runs_.clearPins(); })),
      chart_(new Chart("Sweep chart", [this](PointRef ref) { runs_.openPoint(ref.run, ref.point); })) {
  panel_->setBackgroundRole(QPalette::Base);
  panel_->setAutoFillBackground(true);
  auto* page = makeColumn(panel_, 2);
  page->setContentsMargins(10, 8, 10, 8);
  page->addWidget(title_);
  page->addWidget(conclusion_);
  page->addWidget(maps_, 5);
  page->addWidget(chart_, 5);
  page->addWidget(noteLabel_);
  page->addWidget(errorLabel_);
  page->addWidget(originLabel_);
  auto* column = makeColumn(this, 4);
  column->addLayout(makeBar());
  column->addWidget(panel_, 1);

  connect(&runs, &SweepRuns::replaced, this, [this] {
    selectedPoint_ = -1;
    const bool isPrecisionSweep = runs_.getRuns()[0].getAxisName() == "precision";
    if (isPrecisionSweep || isErrorView())
      viewButtons_->button(static_cast<int>(isPrecisionSweep ? View::errors : View::time))->setChecked(true);
  });
}

QLayout* SweepFigure::makeBar() {
  QHBoxLayout* bar = makeRow({nullptr, point_, logCheckBox_, pinButton_, clearPinsButton_});
  const std::initializer_list<std::pair<const char*, const char*>> views{
      {"Time", "How long one call takes"},
      {"GFLOP/s", "Billions of operations per second"},
      {"GB/s", "Billions of bytes read and written per second"},
      {"Where the time goes", "Start-up, copies and compute, at one point"},
      {"Roofline", "Each point under this GPU's measured peak rates"},
      {"Errors", "How far each precision is from the exact result"}};
  for (const auto& [name, tooltip] : views) {
    QToolButton* button = makeToolButton(name, tooltip, [this] { updateFigure(); });
    button->setCheckable(true);
    const int id = static_cast<int>(viewButtons_->buttons().size());
    viewButtons_->addButton(button, id);
    bar->insertWidget(id, button);
  }
  viewButtons_->button(0)->setChecked(true);
  logCheckBox_->setChecked(true);
  connect(logCheckBox_, &QCheckBox::toggled, this, &SweepFigure::updateFigure);
  return bar;
}

SweepFigure::View SweepFigure::getView() const { return static_cast<View>(viewButtons_->checkedId()); }

void SweepFigure::updateFigure() {
  const BenchmarkResult emptyResult;
  const BenchmarkResult& benchmark = runs_.getRuns().empty() ? emptyResult : runs_.getRuns()[0];
  viewButtons_->button(static_cast<int>(View::errors))->setVisible(hasErrors(benchmark) || isErrorView());
  logCheckBox_->setVisible(getView() <= View::bytes && benchmark.isNumeric());
  point_->setVisible(getView() == View::phases && benchmark.points.size() > 1);
  pinButton_->setEnabled(!benchmark.points.empty() && !runs_.isRunning());
  clearPinsButton_->setVisible(runs_.getRuns().size() > 1);
  maps_->setVisible(isErrorView());
  showCaptions(benchmark);
  if (benchmark.points.empty()) conclusion_->hide();
  if (benchmark.points.empty())
    chart_->showModel({.emptyText = runs_.isRunning() ? "Timing…" : "Run a sweep to see how the time changes."});
  else
    showChart(benchmark);
}

void SweepFigure::showChart(const BenchmarkResult& benchmark) {
  QStringList values;
  for (const BenchmarkPoint& point : benchmark.points)
    values << toQString(benchmark.getAxisName() + " = " + point.value);
  const int point = selectedPoint_ < 0 ? static_cast<int>(values.size()) - 1 : selectedPoint_;
  setItems(point_, values, point);
  ChartModel model;
  std::string conclusion = formatConclusion(benchmark);
  switch (getView()) {
    case View::phases:
      model = makePhaseChart(benchmark.points.at(point));
      conclusion = formatPhaseConclusion(benchmark.points[point]);
      if (values.size() > 1) title_->setText(title_->text() + ", " + values[point]);
      break;
    case View::roofline:
      model = makeRooflineChart(runs_.getRuns());
      conclusion = formatRooflineConclusion(benchmark);
      break;
    case View::errors:
      model = makeErrorHistogram(benchmark);
      maps_->showPoints(benchmark.points, runs_.isStale());
      break;
    default: model = makeSweepChart(runs_.getRuns(), static_cast<Metric>(getView()), logCheckBox_->isChecked());
  }
  conclusion_->setColorRole(runs_.isStale() ? ColorRole::muted : ColorRole::normal);
  conclusion_->showText(runs_.isRunning() ? "" : toQString(conclusion));
  chart_->showModel(runs_.isStale() ? greyOut(std::move(model)) : std::move(model));
}

void SweepFigure::showCaptions(const BenchmarkResult& benchmark) {
  const DeviceInfo& device = benchmark.device;
  title_->showText((runs_.isExample() ? "An example: " : "") + toQString(benchmark.title));
  title_->setColorRole(runs_.isStale() ? ColorRole::muted : ColorRole::normal);
  std::string origin = device.isGpu
                           ? fmt::format("{} on {} ({}).", runs_.isRecorded() ? "Recorded earlier" : "Measured",
                                         device.name, device.detail)
                           : "CPU model: no GPU was timed.";
  if (!benchmark.cpu.empty() && !isErrorView()) origin += fmt::format(" CPU: {}.", benchmark.cpu);
  if (!device.overrides.empty()) origin += fmt::format(" With {}.", formatList(device.overrides));
  originLabel_->showText(benchmark.points.empty() ? "" : toQString(origin));
  originLabel_->setToolTip(toHtml(toQString(benchmark.method)));

  noteLabel_->setColorRole(runs_.isStale() ? ColorRole::warning : ColorRole::normal);
  if (runs_.isStale())
    noteLabel_->showText("The case has changed since this was measured.");
  else if (isErrorView())
    noteLabel_->showText(
        "Errors are relative to the RMS of the product of the unrounded data, in double precision. Each pixel shows "
        "the worst element of its block.");
  else
    noteLabel_->hide();
  errorLabel_->showText(runs_.getErrorMessage().isEmpty() ? formatFaults(benchmark) : runs_.getErrorMessage());
}

}  // namespace blascope
