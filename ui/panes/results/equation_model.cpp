#include "ui/panes/results/equation_model.h"

#include <QScopedValueRollback>
#include <algorithm>
#include <ranges>

#include "engine/analysis/synthesis/layout_edits.h"
#include "engine/core/base/error.h"
#include "ui/core/text.h"

namespace blascope {
namespace {

/// `resolved` may have additional scratch operands.
bool hasSameData(const Case& source, const Case& resolved) {
  return source.mean == resolved.mean && source.sizes == resolved.sizes && source.seed == resolved.seed &&
         std::ranges::equal(source.operands, resolved.operands | std::views::take(source.operands.size()));
}

}  // namespace

EquationModel::EquationModel(Session& session) : session_(session) {
  connect(&session.getDocument(), &Document::changed, this, [this] {
    if (!isEditing_) unresolvedArguments_.clear();
  });
  connect(&session, &Session::resolved, this, [this] {
    unresolvedArguments_.clear();
    if (isDataCurrent()) updateState();
  });
  for (const auto signal : {&Session::outcomeChanged, &Session::previewChanged})
    connect(&session, signal, this, &EquationModel::updateState);
  connect(&session, &Session::elementChanged, this, [this] {
    const OutputElement& selected = session_.getSelectedElement();
    if (state_ && !state_->outcome->samples &&
        (selected.output != state_->output || selected.element.batchIndex != state_->batchIndex))
      updateState();
  });
}

bool EquationModel::isDataCurrent() const {
  return state_ && hasSameData(session_.getDocument().getCase(), state_->outcome->resolved->source);
}

bool EquationModel::isMisread(const inspect::EquationTerm& term) const {
  if (term.isAsExpected || session_.isDiagnosisConcealed()) return false;
  if (state_->resolved != state_->outcome->resolved || !unresolvedArguments_.empty()) return true;
  if (state_->outcome->isProvisional) return !state_->outcome->isProved;
  // A call may reshape its operands on purpose, as dgmm does for an elementwise product.
  const DiagnosisPtr& diagnosis = session_.getDiagnosis();
  const bool isCallCorrect = diagnosis && diagnosis->fix && diagnosis->fix->before == diagnosis->fix->after &&
                             std::ranges::none_of(diagnosis->findings, [](const Finding& finding) {
                               return finding.kind == FindingKind::order;
                             });
  return !isCallCorrect && !state_->outcome->comparesObserved && state_->outcome->verdict < Verdict::inaccurate;
}

void EquationModel::updateState() {
  const CheckResultPtr& outcome = session_.getPreviewOrOutcome();
  state_.reset();
  if (!outcome || outcome->outputs.empty()) return emit changed();
  const ResolvedCasePtr& latest = session_.getResolvedCase();
  const bool isLatestUsable = latest->operands.size() == outcome->resolved->operands.size() &&
                              hasSameData(latest->source, outcome->resolved->source);
  const OutputElement selected =
      outcome->samples ? OutputElement{0, {outcome->samples->region.batchIndex}} : session_.getSelectedElement();
  State& state = state_.emplace(
      State{outcome, isLatestUsable ? latest : outcome->resolved, selected.output, selected.element.batchIndex});
  const int operand = state.getComparison().operand;
  state.expected = inspect::makeExpectedEquation(*state.resolved, operand, state.batchIndex);
  if (const Step* step = inspect::findComputingStep(*state.resolved, operand)) {
    Call& call = std::get<Call>(state.step.emplace(*step).action);
    for (const auto& [param, value] : unresolvedArguments_)
      if (call.getFamily().hasParam(param)) call[param].integer = value;
    state.actual = inspect::makeCallEquation(*state.resolved, call, operand, state.batchIndex);
  } else {
    state.actual.terms = state.expected.terms;
    for (inspect::EquationTerm& term : state.actual.terms) term.prefix.clear();
  }
  emit changed();
}

void EquationModel::setArgument(Param param, Index value, const void* mergeKey) {
  if (!state_ || !state_->step) return;
  const QScopedValueRollback editing(isEditing_, true);
  session_.getDocument().edit(
      "Change " + toQString(getName(param)),
      [&](Case& source) {
        // Any other unresolved edit may have replaced the displayed call.
        const bool isCallCurrent = session_.isResolvedCaseCurrent() || !unresolvedArguments_.empty();
        const ResolvedCase& latest = *session_.getResolvedCase();
        const Step* step = latest.program.findFirstStep(state_->step->site);
        if (!isCallCurrent || !step || step->getCall().routine != state_->step->getCall().routine)
          throw InputError("{} was not changed, because the displayed call is out of date.", getName(param));
        setArgumentValue(source, latest, state_->step->site, param, value);
        unresolvedArguments_[param] = value;
      },
      mergeKey);
  updateState();
}

}  // namespace blascope

#include "moc_equation_model.cpp"
