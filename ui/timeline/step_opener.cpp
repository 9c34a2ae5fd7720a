#include "ui/timeline/step_opener.h"

#include <QLineEdit>

#include "engine/analysis/synthesis/operation.h"
#include "engine/core/base/files.h"
#include "ui/core/background.h"
#include "ui/core/case_window.h"
#include "ui/core/text.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/label.h"

namespace blascope {
namespace {

/// A step's kernel comes from a file, so the document asks before it runs on a GPU.
bool openStepCase(CaseWindow& window, const Case& stepCase) {
  if (stepCase.kernel.empty()) return window.openCase(stepCase);
  if (!window.openCase(makeDefaultCase())) return false;
  window.getSession().getDocument().reset(stepCase, {}, computeDigest(stepCase.kernel));
  return true;
}

}  // namespace

QComboBox* makeOrderBox(const QString& name, std::function<void(int)> onActivated) {
  QComboBox* box = makeComboBox(name, {"column-major", "row-major"}, std::move(onActivated));
  box->setToolTip("How the program stores its matrices: column-major, as in cuBLAS, or row-major, as in C");
  box->setPlaceholderText("Order…");
  box->setCurrentIndex(-1);
  return box;
}

StepOpener::StepOpener(CaseWindow& window, std::function<void()> onOpened)
    : window_(window),
      onOpened_(std::move(onOpened)),
      order_(makeOrderBox("Order",
                          [this](int) { formula_->lineEdit()->isModified() ? updateEnabledState() : showFormulas(); })),
      formula_(makeComboBox("Expected formula", {}, [](int) {})),
      checkButton_(makePushButton("Check this call",
                                  "Open the step in the other tabs, and compare it with this formula",
                                  [this] { checkStep(); })),
      openButton_(makePushButton("Open unchecked", "Open the step in the other tabs, with a formula marked as assumed",
                                 [this] { buildCase({}); })),
      error_((new Label({}, ColorRole::error))->enableWordWrap()) {
  formula_->setEditable(true);
  formula_->setCompleter(nullptr);
  formula_->setInsertPolicy(QComboBox::NoInsert);
  formula_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  formula_->setToolTip("What the step should compute, in the names of its buffers");
  connect(formula_->lineEdit(), &QLineEdit::returnPressed, this, &StepOpener::checkStep);
  connect(formula_, &QComboBox::editTextChanged, this, &StepOpener::updateEnabledState);
  auto* column = makeColumn(this, 4);
  column->setContentsMargins(10, 6, 10, 6);
  column->addWidget(error_);
  column->addLayout(makeRow(
      {new Label("Your matrices are"), order_, new Label("and you expect"), formula_, checkButton_, openButton_},
      formula_));
  error_->hide();
}

StepOpener::~StepOpener() { task_->abort(); }

Order StepOpener::getOrder() const { return static_cast<Order>(std::max(0, order_->currentIndex())); }

void StepOpener::showStep(TimelinePtr timeline, Index step) {
  if (timeline == timeline_ && step == step_) return;
  timeline_ = std::move(timeline);
  step_ = step;
  formulas_.reset();
  isOpenPending_ = false;
  error_->showText({});
  const bool isLaunch =
      timeline_->capture.run && timeline_->capture.steps[step].action == capture::RunStep::Action::launch;
  checkButton_->setText(isLaunch ? "Check this launch" : "Check this call");
  showFormulas();
  loadFormulas();
}

/// One load runs at a time, so that holding an arrow key skips steps.
void StepOpener::loadFormulas() {
  isOutdated_ = isLoading_;
  if (!timeline_->getStep(step_).isComputation || std::exchange(isLoading_, true)) return;
  const auto finishLoad = [this](const std::optional<program::StepFormulas>& formulas, const QString& error) {
    isLoading_ = false;
    if (isOutdated_) return loadFormulas();
    formulas_ = formulas;
    if (formulas && formulas->expected && formulas->hasMatrices)
      order_->setCurrentIndex(std::to_underlying(formulas->expected->order));
    error_->showText(error);
    showFormulas();
    if (std::exchange(isOpenPending_, false)) openStep();
  };
  runInBackground(
      this,
      [finishLoad, timeline = timeline_, step = step_] {
        return
            [finishLoad, formulas = program::listStepFormulas(timeline->capture, step)] { finishLoad(formulas, {}); };
      },
      [finishLoad](const QString& message) { finishLoad({}, "It cannot be opened as a case: " + message); });
}

void StepOpener::showFormulas() {
  QStringList items;
  if (formulas_ && formulas_->expected && (!formulas_->hasMatrices || formulas_->expected->order == getOrder()))
    items << toQString(formulas_->expected->formula);
  if (formulas_)
    for (const std::string& formula : formulas_->candidates.at(std::to_underlying(getOrder())))
      items << toQString(formula);
  items.removeDuplicates();
  setItems(formula_, items, 0);
  formula_->lineEdit()->setText(items.value(0));
  formula_->lineEdit()->setPlaceholderText(timeline_->getStep(step_).isComputation
                                               ? "a formula in the buffers' names, such as C = A*B"
                                               : "Select a cuBLAS call or a launch to open it in the other tabs");
  updateEnabledState();
}

void StepOpener::updateEnabledState() {
  const bool needsOrder = formulas_ && formulas_->hasMatrices;
  order_->setEnabled(needsOrder);
  formula_->setEnabled(formulas_.has_value());
  openButton_->setEnabled(formulas_.has_value());
  checkButton_->setEnabled(formulas_ && (!needsOrder || order_->currentIndex() >= 0) &&
                           !formula_->currentText().trimmed().isEmpty());
}

void StepOpener::openStep() {
  isOpenPending_ = isLoading_;
  if (formulas_) buildCase(formulas_->expected);
}

void StepOpener::checkStep() {
  if (checkButton_->isEnabled()) buildCase({{formula_->currentText().toStdString(), getOrder()}});
}

void StepOpener::buildCase(const std::optional<program::Expectation>& expectation) {
  if (std::exchange(isBuilding_, true)) return;
  error_->showText({});
  setCursor(Qt::BusyCursor);
  const auto finishBuild = [this] {
    isBuilding_ = false;
    unsetCursor();
  };
  runInBackground(
      this,
      [this, finishBuild, timeline = timeline_, step = step_, expectation, task = task_] {
        return [this, finishBuild, newCase = program::makeStepCase(timeline->capture, step, expectation, *task)] {
          finishBuild();
          if (isVisible() && openStepCase(window_, newCase)) onOpened_();
        };
      },
      [this, finishBuild](QString message) {
        finishBuild();
        error_->showText(message.replace("--mean", "The formula"));
      });
}

}  // namespace blascope
