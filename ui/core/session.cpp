#include "ui/core/session.h"

#include <algorithm>

namespace blascope {
namespace {

constexpr int slowThresholdMs = 200;

}  // namespace

Session::Session(Document& document, const DeviceChoice& device) : document_(document), deviceChoice_(device) {
  slowTimer_.setSingleShot(true);
  slowTimer_.setInterval(slowThresholdMs);
  connect(&slowTimer_, &QTimer::timeout, this, [this] {
    isSlow_ = true;
    emit stateChanged();
  });
  connect(&document, &Document::changed, this, [this] {
    isResolvedCaseCurrent_ = false;
    postCase(isLive_);
  });
  connect(&document, &Document::replaced, this, [this] {
    selectElement({});
    isSelectionPinned_ = false;
  });

  engineThread_ = std::make_unique<EngineThread>(device, [this](Generation generation, Event engineEvent) {
    callbackQueue_.post(
        [this, generation, engineEvent = std::move(engineEvent)] { handleEvent(generation, engineEvent); });
  });
  setVisibleRegion({});
  postCase(true);
}

Session::~Session() { engineThread_.reset(); }

void Session::postCase(bool shouldRun) {
  requestGeneration_ =
      engineThread_->postCase(document_.getCase(), {.shouldRun = shouldRun,
                                                    .uninitializedFill = uninitializedFill_,
                                                    .isKernelTrusted = !document_.hasUntrustedKernel()});
  state_ = shouldRun ? State::running : State::notRun;
  if (isOutcomeCurrent_) slowTimer_.stop();  // A drag whose results keep up is not slow, even if no diagnosis ends.
  isOutcomeCurrent_ = isPreviewCurrent_ = false;
  progress_ = {};
  error_.clear();
  selectFinding(-1);
  endTask({.reason = event::Ended::Reason::cancelled});
  updateState();
}

void Session::run() {
  document_.trustKernel();
  postCase(true);
}

void Session::setLive(bool isEnabled) {
  if (isEnabled == isLive_) return;
  isLive_ = isEnabled;
  emit optionsChanged();
  if (isEnabled && state_ == State::notRun) postCase(true);
}

void Session::setUninitializedFill(UninitializedFill fill) {
  if (fill == uninitializedFill_) return;
  uninitializedFill_ = fill;
  emit optionsChanged();
  postCase(isLive_);
}

void Session::selectDevice(const DeviceChoice& choice) {
  deviceChoice_ = choice;
  device_.reset();
  engineThread_->selectDevice(choice);
  emit deviceChanged();
  postCase(true);
}

void Session::cancel() {
  engineThread_->cancel();
  if (state_ == State::running) {
    // The window reports the cancellation immediately, and drops any later events of the request.
    requestGeneration_ = 0;
    state_ = State::cancelled;
  }
  endTask({.reason = event::Ended::Reason::cancelled});
  updateState();
}

Generation Session::postTask(EngineThread::Task task) {
  endTask({.reason = event::Ended::Reason::cancelled});
  if (document_.hasUntrustedKernel())
    task = [guardedTask = std::move(task)](Checker& checker, const TaskContext& context) {
      if (!checker.getDevice().getInfo().capabilities.simulatesKernels)
        throw InputError("this file's kernel runs on a GPU only after you press Run");
      guardedTask(checker, context);
    };
  taskGeneration_ = engineThread_->postTask(std::move(task));
  progress_ = {};
  updateState();
  return taskGeneration_;
}

void Session::endTask(const event::Ended& end) {
  if (taskGeneration_ != 0) emit taskEnded(std::exchange(taskGeneration_, 0), end);
}

void Session::updateState() {
  if (state_ != State::running && taskGeneration_ == 0) {
    slowTimer_.stop();
    isSlow_ = false;
  } else if (!isSlow_ && !slowTimer_.isActive()) {
    slowTimer_.start();
  }
  emit stateChanged();
}

void Session::handleEvent(Generation generation, const Event& engineEvent) {
  if (const auto* opened = std::get_if<event::DeviceOpened>(&engineEvent)) {
    device_ = opened->info;
    emit deviceChanged();
  } else if (generation != requestGeneration_ && generation != taskGeneration_) {
    return;
  } else if (const auto* progress = std::get_if<event::Progress>(&engineEvent)) {
    progress_ = *progress;
    emit progressChanged();
  } else if (const auto* resolvedEvent = std::get_if<event::Resolved>(&engineEvent)) {
    resolved_ = resolvedEvent->resolved;
    forms_ = resolvedEvent->forms;
    isResolvedCaseCurrent_ = true;
    emit resolved();
  } else if (const auto* checked = std::get_if<event::Checked>(&engineEvent)) {
    checked->outcome->samples ? setPreview(checked->outcome) : setOutcome(checked->outcome);
  } else if (const auto* diagnosedEvent = std::get_if<event::Diagnosed>(&engineEvent)) {
    if (diagnosedEvent->outcome != outcome_) setOutcome(diagnosedEvent->outcome);
    diagnosis_ = diagnosedEvent->diagnosis;
    emit diagnosed();
  } else if (const auto* end = std::get_if<event::Ended>(&engineEvent)) {
    generation == taskGeneration_ ? endTask(*end) : finishRequest(*end);
    updateState();
  }
}

void Session::setOutcome(const CheckResultPtr& outcome) {
  selectFinding(-1);
  outcome_ = outcome;
  preview_.reset();
  isPreviewCurrent_ = false;
  diagnosis_.reset();
  isOutcomeCurrent_ = true;
  selected_ = clampToOutputs(selected_);
  if (!outcome->isProvisional) selectMismatch();
  if (hovered_ && clampToOutputs({selected_.output, *hovered_}).element != *hovered_) hovered_.reset();
  emit outcomeChanged();
  emit elementChanged();
  emit stateChanged();
}

void Session::setPreview(const CheckResultPtr& preview) {
  preview_ = preview;
  isPreviewCurrent_ = true;
  emit previewChanged();
}

const Comparison* Session::findMismatchedOutput() const {
  if (!outcome_) return nullptr;
  const auto hasMismatch = [](const Comparison& output) { return output.result.bytes && output.mismatchCount > 0; };
  const std::vector<Comparison>& outputs = outcome_->outputs;
  if (!outputs.empty() && hasMismatch(outputs[selected_.output])) return &outputs[selected_.output];
  const auto output = std::ranges::find_if(outputs, hasMismatch);
  return output == outputs.end() ? nullptr : &*output;
}

void Session::selectMismatch() {
  const Comparison* output = findMismatchedOutput();
  if (!output) isSelectionPinned_ = false;
  if (!output || isSelectionPinned_) return;
  selected_ = clampToOutputs({static_cast<int>(output - outcome_->outputs.data()), selected_.element});
  if (!element_status::isMismatch(output->statuses.at(selected_.element))) selected_.element = output->worstElement;
}

void Session::finishRequest(const event::Ended& end) {
  using How = event::Ended::Reason;
  error_ = QString::fromStdString(end.message);
  if (end.reason == How::invalidInput) state_ = State::badInput;
  if (end.reason == How::deviceFailed) state_ = State::deviceFailed;
  if (state_ != State::running) return;
  // A request ends with no outcome if its kernel is waiting for Run.
  state_ = end.reason != How::done ? State::cancelled : (isOutcomeCurrent_ ? State::done : State::notRun);
}

OutputElement Session::clampToOutputs(OutputElement requested) const {
  if (!outcome_ || outcome_->outputs.empty()) return {};
  const auto clampIndex = [](Index index, Index count) { return std::max<Index>(0, std::min(index, count - 1)); };
  const int output = clampIndex(requested.output, std::ssize(outcome_->outputs));
  const Shape& shape = outcome_->outputs[output].reference.getShape();
  const ElementIndex& element = requested.element;
  return {output,
          {clampIndex(element.batchIndex, shape.batch), clampIndex(element.row, shape.rows),
           clampIndex(element.col, shape.cols)}};
}

void Session::selectElement(const OutputElement& element) {
  const OutputElement next = clampToOutputs(element);
  isSelectionPinned_ = findMismatchedOutput() != nullptr;
  if (next == selected_ && !hovered_) return;
  selected_ = next;
  hovered_.reset();
  emit elementChanged();
}

void Session::setHoveredElement(const std::optional<ElementIndex>& element) {
  if (element == hovered_) return;
  hovered_ = element ? std::optional(clampToOutputs({selected_.output, *element}).element) : std::nullopt;
  emit elementChanged();
}

std::optional<OutputElement> Session::getFocusedElement() const {
  if (!outcome_ || outcome_->outputs.empty()) return {};
  if (outcome_->outputs[selected_.output].reference.getShape().empty()) return {};
  return OutputElement{selected_.output, hovered_.value_or(selected_.element)};
}

const Finding* Session::getSelectedFinding() const {
  return findingIndex_ < 0 ? nullptr : &diagnosis_->findings[findingIndex_];
}

void Session::selectFinding(int index) {
  if (!diagnosis_ || !isOutcomeCurrent_ || index >= std::ssize(diagnosis_->findings)) index = -1;
  if (index == findingIndex_) return;
  findingIndex_ = index;
  emit findingChanged();
}

void Session::setDiagnosisConcealed(bool isConcealed) {
  if (std::exchange(isDiagnosisConcealed_, isConcealed) != isConcealed) emit concealmentChanged();
}

void Session::applyFix() {
  if (!isOutcomeCurrent_ || !diagnosis_ || !diagnosis_->fix) return;
  document_.edit("Apply fix", [&](Case& source) { source = blascope::applyFix(source, *diagnosis_->fix); });
}

}  // namespace blascope

#include "moc_session.cpp"
