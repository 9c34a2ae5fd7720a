#include "ui/panes/inspector/element_focus.h"

#include <QTimer>
#include <algorithm>

#include "ui/core/background.h"

namespace blascope {

ElementFocus::ElementFocus(Session& session, QObject* parent) : QObject(parent), session_(session) {
  connect(&session, &Session::outcomeChanged, this, [this] {
    replay_.reset();
    replayer_.reset();
    tracedElement_.reset();
    term_ = allTerms;
    invalidate();
  });
  connect(&session, &Session::elementChanged, this, &ElementFocus::invalidate);
  for (const auto signal : {&Session::stateChanged, &Session::previewChanged})
    connect(&session, signal, this, [this] {
      if (std::exchange(wasStale_, isStale()) != isStale()) emit stalenessChanged();
    });
}

void ElementFocus::connectRepaint(QWidget* widget) {
  for (const auto signal : {&ElementFocus::changed, &ElementFocus::stalenessChanged})
    connect(this, signal, widget,
            [widget] { QTimer::singleShot(std::chrono::milliseconds(1), widget, qOverload<>(&QWidget::update)); });
}

const inspect::MemoryReplayPtr& ElementFocus::getReplay() {
  if (replay_ && &replay_->getCheckResult() != session_.getOutcome().get()) {
    replay_.reset();
    tracedElement_.reset();
  }
  if (!replay_ && session_.getOutcome()) replay_ = std::make_shared<inspect::MemoryReplay>(session_.getOutcome());
  return replay_;
}

const ElementFocus::FocusedExplanation* ElementFocus::getExplanation() {
  const auto focused = session_.getFocusedElement();
  if (!focused) return nullptr;
  if (explanation_ && explanation_->explanation.replay == getReplay()) return &*explanation_;
  ++explanationVersion_;
  FocusedExplanation& result =
      explanation_.emplace(FocusedExplanation{inspect::explainElement(getReplay(), focused->output, focused->element)});
  if (const auto* write = result.explanation.findWrite(step_)) {
    result.write = *write;
    result.actual = replay_->makeFormula(*write);
  }
  const auto getSources = [&](const inspect::ElementFormula& formula) {
    if (term_ == allTerms) return formula.getSources();
    inspect::WorkBudget zeroBudget{0};
    return term_ < formula.getTermCount() ? formula.getTerm(term_, zeroBudget).sources : std::vector<inspect::Region>();
  };
  result.allExpected = result.explanation.expectedFormula.getSources();
  result.expected = getSources(result.explanation.expectedFormula);
  if (result.actual) result.read = getSources(*result.actual);
  addKernelInputs(*focused, result);
  return &result;
}

void ElementFocus::addKernelInputs(const OutputElement& element, FocusedExplanation& focused) {
  const CheckResult& outcome = replay_->getCheckResult();
  if (!outcome.kernel || outcome.isProvisional || outcome.comparesObserved || !focused.explanation.target.address)
    return;
  if (focused.write && (focused.write->step == step_ || focused.write->step > outcome.kernel->launchSteps.back()))
    return;
  if (!tracedElement_ || tracedElement_->element != element) traceElement(element, focused.allExpected);
  const auto& inputs = tracedElement_->inputs;
  focused.kernelNote = tracedElement_->note;
  if (!inputs || (focused.write && focused.write->step > inputs->step)) return;
  focused.write.reset();
  focused.actual.reset();
  focused.kernelInputs = term_ == allTerms ? inputs
                                           : std::make_shared<const inspect::KernelInputs>(
                                                 selectTermInputs(*inputs, focused.expected, *outcome.resolved));
  focused.read = focused.kernelInputs->regions;
}

void ElementFocus::traceElement(const OutputElement& element, const std::vector<inspect::Region>& expectedRegions) {
  tracedElement_ = {element, nullptr, "Replaying the block that wrote it…"};
  const auto storeResult = [this](const TracedElement& result) {
    if (!tracedElement_ || tracedElement_->element != result.element) return;
    tracedElement_ = result;
    invalidate();
  };
  replayer_.post(
      session_.getOutcome(),
      [=, outcome = session_.getOutcome()](inspect::KernelTracer& tracer, const TaskContext& task) {
        TracedElement result{element};
        if (auto inputs = traceKernelInputs(tracer, *outcome, element.output, element.element, expectedRegions, task))
          result.inputs = std::make_shared<const inspect::KernelInputs>(std::move(*inputs));
        return std::bind_front(storeResult, std::move(result));
      },
      [=](const QString& message) { storeResult({element, nullptr, "The inputs are unknown: " + message}); });
}

void ElementFocus::computeTolerance() {
  constexpr Index maxShortSumLength = 8192;
  if (!getExplanation() || explanation_->tolerance || isComputingTolerance_) return;
  const auto computeValue = [outcome = session_.getOutcome(), focused = *session_.getFocusedElement()] {
    return outcome->getTolerance(focused.output, focused.element);
  };
  const auto isShort = [](const inspect::Region& region) {
    return std::max(region.rect.rows, region.rect.cols) <= maxShortSumLength;
  };
  if (std::ranges::all_of(explanation_->allExpected, isShort)) {
    explanation_->tolerance = computeValue();
    return;
  }
  isComputingTolerance_ = true;
  runInBackground(
      this,
      [this, computeValue, version = explanationVersion_] {
        return [this, version, tolerance = computeValue()] {
          isComputingTolerance_ = false;
          if (explanation_ && version == explanationVersion_) explanation_->tolerance = tolerance;
          emit changed();
        };
      },
      [this](const QString&) { isComputingTolerance_ = false; });
}

void ElementFocus::setStep(int step) {
  if (std::exchange(step_, step) != step) invalidate();
}

void ElementFocus::setTerm(Index term) {
  if (std::exchange(term_, term) != term) invalidate();
}

void ElementFocus::invalidate() {
  explanation_.reset();
  emit changed();
}

}  // namespace blascope

#include "moc_element_focus.cpp"
