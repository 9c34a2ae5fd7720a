#include "ui/panes/memory/memory_pane.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/core/base/text.h"
#include "ui/core/text.h"
#include "ui/panes/inspector/element_inspector.h"
#include "ui/panes/memory/buffer_card.h"
#include "ui/panes/memory/term_player.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/index_spin_box.h"

namespace blascope {
namespace {

/// The routine and its arguments, with each size evaluated, so that the steps of a loop are distinguishable.
QString formatStepCall(const ResolvedCase& resolved, int index) {
  const Step& step = resolved.program.steps[index];
  const CallSite& site = resolved.program.sites[step.site];
  std::vector<std::string> arguments;
  for (std::size_t i = 0; i < site.arguments.size(); ++i) {
    const ParamKind kind = getParamKind(site.getFamily().params[i]);
    // The cards give cublasLt's layouts, which would fill the line.
    if (site.getFamily().usesDescriptors &&
        ((kind != ParamKind::operation && kind != ParamKind::epilogue && !isPointer(kind)) ||
         site.arguments[i] == "NULL"))
      continue;
    const Argument& argument = step.getCall().arguments[i];
    std::string text = isPointer(kind) || isEnumeration(kind) ? site.arguments[i] : std::to_string(argument.integer);
    if (const int buffer = argument.pointer.buffer;
        isPointer(kind) && !argument.literal && buffer >= 0 && site.inLoop) {
      const Index elementOffset = argument.pointer.offset / getElementSize(resolved.operands[buffer].view.type);
      text = resolved.names[buffer] + (elementOffset == 0 ? "" : " + " + std::to_string(elementOffset));
    }
    arguments.push_back(text);
  }
  return toQString(std::string(site.variant.routine->name) + ": " + joinStrings(arguments, ", "))
      .remove("CUBLAS_")
      .remove("CUBLASLT_");
}

QString formatStepLaunch(const ResolvedCase& resolved, int index) {
  const Launch& launch = resolved.program.steps[index].getLaunch();
  return toQString(fmt::format("{}<<<{}, {}>>>", launch.name, formatDim(launch.grid), formatDim(launch.block)));
}

}  // namespace

MemoryPane::MemoryPane(Session& session)
    : session_(session),
      focus_(new ElementFocus(session, this)),
      cardColumn_(makeColumn(page_, 5)),
      player_(new TermPlayer(*focus_, [this] { return showNextWrite(); })),
      stepSpinBox_(makeIndexSpinBox("Step", "Which call or launch to show, counting each loop iteration")),
      batchSpinBox_(makeIndexSpinBox("Batch index", "Which batch entry to show")),
      hazardButton_(makeToolButton("First invalid access", "Zoom to the step's first invalid access",
                                   [this] { zoomToFirstHazard(); })) {
  scrollArea_->setWidget(page_);
  scrollArea_->setWidgetResizable(true);
  scrollArea_->setFrameShape(QFrame::NoFrame);
  scrollArea_->setFocusPolicy(Qt::NoFocus);
  scrollArea_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  callLabel_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  auto* fitButton = makeToolButton("Fit", "Show all of every buffer", [this] {
    for (BufferCard* card : cards_) card->zoomToFit();
  });
  auto* inspector = new ElementInspector(*focus_);
  auto* column = makeColumn(this, 2);
  column->setContentsMargins(12, 4, 12, 4);
  column->addLayout(makeRow({stepSpinBox_, batchSpinBox_, callLabel_, hazardButton_, fitButton}, callLabel_));
  column->addWidget(headings_);
  column->addWidget(scrollArea_, 1);
  column->addLayout(makeRow({legend_, player_}, legend_));
  column->addWidget(inspector);

  connect(stepSpinBox_, &QSpinBox::valueChanged, this, [this](int stepNumber) {
    isStepSelected_ = true;
    showStep(stepNumber - 1);
  });
  connect(batchSpinBox_, &QSpinBox::valueChanged, this, [this](int batchIndex) {
    OutputElement selection = session_.getSelectedElement();
    selection.element.batchIndex = batchIndex;
    session_.selectElement(selection);
  });
  connect(&session, &Session::outcomeChanged, this, &MemoryPane::showOutcome);
  connect(&session, &Session::findingChanged, this, &MemoryPane::showFinding);
  connect(&session, &Session::stateChanged, this, [this] { setEnabled(!session_.isStale()); });
  connect(&session.getDocument(), &Document::replaced, this, [this] { isStepSelected_ = false; });
  connect(focus_, &ElementFocus::changed, this, &MemoryPane::showElement);
  addThemeListener(this, [this] { showOutcome(); });
}

void MemoryPane::showEvent(QShowEvent* /*event*/) {
  if (isOutdated_) showOutcome();
  showFinding();
  showElement();
}

void MemoryPane::showOutcome() {
  isOutdated_ = !isVisible() || !session_.getOutcome();
  if (!isOutdated_) return showStep(isStepSelected_ ? step_ : findInitialStep());
  for (BufferCard* card : cards_) card->setMap(nullptr);
}

int MemoryPane::findInitialStep() {
  const AccessAnalysis& analysis = *session_.getOutcome()->trace;
  if (analysis.failedStep >= 0) return analysis.failedStep;
  if (!analysis.hazards.empty()) return analysis.hazards[0].step;
  const ElementFocus::FocusedExplanation* focused = focus_->getExplanation();
  if (focused && !focused->explanation.writes.empty()) return focused->explanation.writes.back().step;
  return session_.getOutcome()->kernel ? session_.getOutcome()->kernel->launchSteps.back() : 0;
}

void MemoryPane::showStep(int step) {
  const inspect::MemoryReplayPtr replay = focus_->getReplay();
  if (!replay) return;
  step_ = std::max(0, std::min(step, replay->getStepCount() - 1));
  {
    const QSignalBlocker blocker(focus_);
    focus_->setStep(step_);
  }
  std::vector<inspect::ArrayArgument> arguments = inspect::getArrayArguments(*replay, step_);
  // A host scalar appears as a number in the inspector's sum, and gets a card only if it has an issue.
  std::erase_if(arguments, [&](const inspect::ArrayArgument& argument) {
    const ResolvedOperand& storage = replay->getResolvedCase().operands[argument.operand];
    return arguments.size() > 3 && storage.rank == 0 && !storage.isAssigned && !argument.writes &&
           inspect::formatMemoryErrors(*replay, argument).empty() &&
           inspect::computeLayoutRelation(replay->getResolvedCase(), argument).kind !=
               inspect::LayoutRelation::Kind::different;
  });
  // cublasLt usually gets its output as C too, with beta = 0.
  std::erase_if(arguments, [&](const inspect::ArrayArgument& argument) {
    if (argument.parameter == nullptr || argument.parameter->pointer != Param::C || argument.reads || argument.writes)
      return false;
    const Call& call = replay->getResolvedCase().program.steps[step_].getCall();
    return call.getFamily().hasParam(Param::D) && call[Param::D].pointer == call[Param::C].pointer;
  });
  while (cards_.size() > arguments.size()) {
    delete cards_.back();
    cards_.pop_back();
  }
  const auto assessments = inspect::assessArguments(replay, arguments);
  std::vector<MapPtr> maps;
  bool hasHazard = false;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (i == cards_.size()) {
      cards_.push_back(new BufferCard(*focus_, [this](const QString& statusText) { legend_->showStatus(statusText); }));
      cardColumn_->addWidget(cards_.back());
    }
    BufferCard* card = cards_[i];
    card->setMap(std::make_shared<inspect::MemoryMap>(replay, std::move(arguments[i])), assessments[i]);
    maps.push_back(card->getMap());
    card->show();
    cardColumn_->setStretchFactor(card, card->sizeHint().height() - 2 * fontMetrics().height());
    hasHazard |= !card->getMap()->getHazardOffsets().empty();
  }
  hazardButton_->setVisible(hasHazard);
  legend_->showEntries(maps);
  showCall();
  showElement();
  update();
}

void MemoryPane::showCall() {
  const inspect::MemoryReplay& replay = *focus_->getReplay();
  const CheckResult& outcome = replay.getCheckResult();
  showIndexRange(stepSpinBox_, 1, replay.getStepCount(), step_ + 1);
  stepSpinBox_->setSuffix(" of " + toQString(formatInteger(replay.getStepCount())));
  const QString call = replay.getStepCount() == 0 ? "The code makes no call."
                       : replay.isLaunch(step_)   ? formatStepLaunch(replay.getResolvedCase(), step_)
                                                  : formatStepCall(replay.getResolvedCase(), step_);
  const QString statusPrefix = replay.isStepExecuted(step_) ? (outcome.comparesObserved ? "A correct call: " : "")
                               : step_ > outcome.trace->failedStep  ? "Never reached: "
                               : isRejection(outcome.trace->status) ? "Rejected: "
                                                                    : "Crashes: ";
  callLabel_->setText(statusPrefix + call);
  callLabel_->setToolTip(toHtml(call));
  callLabel_->setColorRole(replay.isStepExecuted(step_) ? ColorRole::muted : ColorRole::error);
  headings_->setCallHeading(replay.isLaunch(step_)                                      ? "As the kernel accesses it"
                            : replay.isStepExecuted(step_) && !outcome.comparesObserved ? "As the call reads it"
                                                                                        : "As the call would read it");
}

void MemoryPane::showElement() {
  if (isOutdated_ || !isVisible() || cards_.empty() || !cards_[0]->getMap() ||
      &cards_[0]->getMap()->getReplay() != focus_->getReplay().get())
    return;
  const ElementFocus::FocusedExplanation* focused = focus_->getExplanation();
  // If each step writes different elements, the displayed step follows the clicked element.
  const bool isSelected = focused && session_.getFocusedElement() == session_.getSelectedElement();
  if (isSelected && focused->getStep() >= 0 &&
      std::exchange(lastSelection_, session_.getSelectedElement()) != session_.getSelectedElement() &&
      focused->getStep() != step_)
    return showStep(focused->getStep());
  for (BufferCard* card : cards_) card->syncWithFocus();
  const auto& outputs = session_.getOutcome()->outputs;
  showIndexRange(batchSpinBox_, 0, focused ? outputs[focused->explanation.output].reference.getShape().batch : 0,
                 session_.getSelectedElement().element.batchIndex);
  player_->updateControls();
}

bool MemoryPane::showNextWrite() {
  const ElementFocus::FocusedExplanation* focused = focus_->getExplanation();
  if (!focused) return false;
  const auto nextWrite =
      std::ranges::upper_bound(focused->explanation.writes, step_, {}, &inspect::MemoryReplay::Write::step);
  if (nextWrite == focused->explanation.writes.end()) return false;
  showStep(nextWrite->step);
  return true;
}

void MemoryPane::showFinding() {
  update();
  const Finding* finding = session_.getSelectedFinding();
  if (isOutdated_ || !isVisible() || !finding) return;
  const Program& program = session_.getOutcome()->resolved->program;
  if (const Step* step = finding->arguments.empty() ? nullptr : program.findFirstStep(finding->arguments[0].site);
      step != nullptr && step->site != program.steps[step_].site)
    showStep(step - program.steps.data());
  for (BufferCard* card : cards_)
    if (card->getMap()->getArgument().operand == finding->operand) scrollArea_->ensureWidgetVisible(card, 0, 0);
}

void MemoryPane::zoomToFirstHazard() {
  for (BufferCard* card : cards_)
    if (card->getMap() && !card->getMap()->getHazardOffsets().empty())
      card->zoomTo(std::ranges::min(card->getMap()->getHazardOffsets()));
}

}  // namespace blascope
