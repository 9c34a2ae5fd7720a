#include "ui/timeline/result_form.h"

#include <QLineEdit>

#include "engine/analysis/diagnose/message_format.h"
#include "engine/frontend/program/specification/stated_formula.h"
#include "ui/core/background.h"
#include "ui/core/text.h"
#include "ui/timeline/step_opener.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/label.h"

namespace blascope {
namespace {

/// A match covers the device's buffers and not their copies to the host, so it does not change the run's verdict.
TimelineReport checkStatedFormula(const Timeline& timeline, const Answers& answers, const TaskContext& task) {
  const program::RecordedRun recorded(timeline.capture);
  const program::StatedFormula stated(recorded, answers);
  const std::set<Index> targets = stated.getTargetBuffers();
  Index step = stated.getStep().value_or(timeline.getStepCount() - 1);
  for (const capture::RunOutput& output : recorded.run.outputs)
    if (targets.size() == 1 && targets.contains(output.buffer) && output.step >= 0) step = output.step;
  const program::SpecificationResult result = stated.check(step + 1, *openDevice({DeviceChoice::Kind::cpu}), task);

  TimelineReport report = timeline.report;
  report.results.insert(report.results.begin(),
                        {step, result.formula, std::string(getName(result.verdict)), result.summary});
  if (!report.findings.empty()) return report;
  if (isFault(result.verdict)) {
    report.colorRole = ColorRole::error;
    report.headline = fmt::format("{} Expected: {}.", result.summary, result.formula);
    report.findings = result.findings;
    report.fix = result.fix.value_or(capture::RunFix{});
  } else if (result.verdict == Verdict::match && recorded.run.stopReason.empty()) {
    report.headline = fmt::format("No fault was found, and device memory holds {}.", result.formula);
  }
  return report;
}

}  // namespace

ResultForm::ResultForm(Listener onChecked)
    : onChecked_(std::move(onChecked)),
      order_(makeOrderBox("Result order", [this](int) { suggestFormula(); })),
      formula_(new QLineEdit),
      shapes_(new QLineEdit),
      checkButton_(makePushButton("Check the result",
                                  "Compare the recorded result with this formula. Nothing is rerun.",
                                  [this] { checkResult(); })),
      status_((new Label({}, ColorRole::error))->enableWordWrap()) {
  formula_->setAccessibleName("Result formula");
  formula_->setPlaceholderText("Expected result, such as d_C = d_A*d_B");
  shapes_->setAccessibleName("Result shapes");
  shapes_->setPlaceholderText("Shapes (optional): d_A=m,k d_B=k,n");
  for (const QLineEdit* field : {formula_, shapes_})
    connect(field, &QLineEdit::returnPressed, checkButton_, &QPushButton::click);
  auto* column = makeColumn(this, 4);
  column->setContentsMargins(8, 4, 8, 4);
  column->addLayout(makeRow({order_, formula_}, formula_));
  column->addLayout(makeRow({shapes_, checkButton_}, shapes_));
  column->addWidget(status_);
  status_->hide();
}

ResultForm::~ResultForm() { task_->abort(); }

void ResultForm::setTimeline(TimelinePtr timeline) {
  std::exchange(task_, std::make_shared<TaskContext>())->abort();
  timeline_ = std::move(timeline);
  status_->hide();
  setVisible(timeline_->capture.run && timeline_->getStepCount() > 0);
}

/// Offers what the first result without a formula is in the chosen order, for the user to confirm.
void ResultForm::suggestFormula() {
  runInBackground(
      this,
      [this, timeline = timeline_, order = static_cast<Order>(order_->currentIndex())] {
        std::string formula;
        for (const capture::RunOutput& output : timeline->capture.run->outputs)
          if (formula.empty() && !output.formula.contains('='))
            formula = program::describeOutput(timeline->capture, output, order);
        return [this, formula, order] {
          if (!formula_->isModified() && order_->currentIndex() == std::to_underlying(order))
            formula_->setText(toQString(formula));
        };
      },
      [](const QString&) {});
}

void ResultForm::checkResult() {
  using Kind = Question::Kind;
  const auto showStatus = [this](ColorRole role, const QString& text) {
    status_->setColorRole(role);
    status_->showText(text);
  };
  if (!formula_->text().contains('=')) return showStatus(ColorRole::error, "State a formula, such as d_C = d_A*d_B.");
  Answers answers{{{Kind::mean, ""}, formula_->text().toStdString()}};
  if (order_->currentIndex() >= 0) answers[{Kind::order, ""}] = orderNames.at(order_->currentIndex());
  for (const QString& shape : shapes_->text().split(' ', Qt::SkipEmptyParts)) {
    if (!shape.contains('=')) return showStatus(ColorRole::error, "Write each shape without spaces, as in d_A=m,k.");
    answers[{Kind::shape, shape.section('=', 0, 0).toStdString()}] = shape.section('=', 1).toStdString();
  }
  std::exchange(task_, std::make_shared<TaskContext>())->abort();
  showStatus(ColorRole::muted, "Checking…");
  runInBackground(
      this,
      [this, timeline = timeline_, answers, task = task_] {
        return [this, answers, task, report = checkStatedFormula(*timeline, answers, *task)] {
          if (task != task_) return;
          status_->hide();
          onChecked_(report, answers);
        };
      },
      [this, showStatus, task = task_](QString message) {
        if (task == task_) showStatus(ColorRole::error, message.replace("--mean", "The formula"));
      });
}

}  // namespace blascope
