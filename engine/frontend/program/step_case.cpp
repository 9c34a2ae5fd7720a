#include "engine/frontend/program/step_case.h"

#include <ranges>

#include "engine/analysis/check/check_result.h"
#include "engine/analysis/synthesis/call_formula.h"
#include "engine/core/base/text.h"
#include "engine/core/matrix/number.h"
#include "engine/frontend/capture/call_case.h"
#include "engine/frontend/program/specification/formula_search.h"
#include "engine/frontend/program/specification/slice_case.h"
#include "engine/frontend/program/specification/stated_formula.h"
#include "engine/frontend/program/step_call.h"
#include "engine/model/case/assumptions.h"

namespace blascope::program {
namespace {

constexpr std::size_t maxDescribedStepCount = 4;

/// What a call of a run computes if its matrices have `order`.
std::string formatStepFormula(const RecordedRun& recorded, Index step, const std::vector<std::string>& names,
                              Order order) {
  const Call call = recorded.makeCall(recorded.steps[step]).value();
  const RoutineSemantics& semantics = getRoutineSemantics(call);
  std::vector<ArgumentBinding> bindings;
  for (const auto& [array, name] : std::views::zip(semantics.arrays, names))
    bindings.push_back({name, call[array.pointer].literal.and_then([&](Complex value) {
                          return isFinite(value) ? parseNumber(formatNumber(value, array.type)) : std::nullopt;
                        }),
                        isReadTransposed(array, order)});
  return formatCallFormula(semantics, bindings);
}

/// Parses RunOutput::formula. Empty if it has no formula, or if its matrices have different orders.
std::optional<Expectation> parseOutputFormula(std::string_view text) {
  constexpr std::string_view referencePrefix = "the CPU reference, ";
  if (text.starts_with(referencePrefix)) text.remove_prefix(referencePrefix.size());
  if (!text.contains('=') || text.contains(", with ")) return std::nullopt;
  for (const auto& [suffix, order] :
       {std::pair{std::string_view(", row-major"), Order::row}, {", column-major", Order::col}})
    if (text.ends_with(suffix)) return Expectation{std::string(text.substr(0, text.size() - suffix.size())), order};
  return Expectation{std::string(text)};
}

/// A specification applies to `step` if it has one assignment for each step behind its result.
std::optional<Expectation> findExpectation(const RecordedRun& recorded, Index step) {
  for (const capture::RunOutput& output : recorded.run.outputs) {
    std::optional<Expectation> expectation = parseOutputFormula(output.formula);
    if (!expectation || output.buffer < 0 || output.step < step || output.verdict == getName(Verdict::consistent))
      continue;
    const std::vector<Index> steps = findSlice(recorded, {output.buffer}, output.step + 1).steps;
    const auto assignments = std::views::split(expectation->formula, std::string_view(" then ")) |
                             std::ranges::to<std::vector<std::string>>();
    const auto position = std::ranges::find(steps, step);
    // Only a formula that was recovered from the calls is known to follow their order.
    const bool followsSteps = steps.size() == 1 || output.formula.starts_with("the CPU reference");
    if (position != steps.end() && followsSteps && assignments.size() == steps.size())
      return Expectation{assignments[position - steps.begin()], expectation->order};
  }
  return std::nullopt;
}

Case makeCallCase(const capture::ObservedCall& observed, const std::optional<Expectation>& expectation,
                  const TaskContext& task) {
  if (expectation) return observed.buildCaseWithData(expectation->order, expectation->formula, task);
  Case result = observed.buildCaseWithData(observed.getOutputOrder(), observed.getFormulas().at(0), task);
  result.assumed.insert(result.assumed.begin(), std::string(assumedFormula));
  return result;
}

/// A layout that gives the run's result is preferred. `isAssumed` is set if another plausible layout does not.
Specification bindExpectation(const RecordedRun& recorded, const Slice& slice, const Expectation& expectation,
                              bool& isAssumed, const TaskContext& task) {
  const Answers answers{
      {{Question::Kind::mean, ""}, expectation.formula},
      {{Question::Kind::order, ""}, std::string(orderNames.at(std::to_underlying(expectation.order)))}};
  std::optional<Specification> agreeing, disagreeing;
  std::string firstError;
  for (const Specification& specification : StatedFormula(recorded, answers, slice.steps[0]).listSpecifications(slice))
    try {
      task.throwIfStopped();
      const BoundFormula formula(recorded, slice, specification);
      bool agrees = formula.isComputable();
      for (const auto& [assignment, result] : std::views::zip(
               formula.getResolved().specification, loadActualResults(recorded, slice, specification, formula)))
        agrees = agrees && result.bytes && formula.agreesAtSamples(assignment, result, task);
      if (auto& first = agrees ? agreeing : disagreeing; !first) first = specification;
    } catch (const InputError& error) {
      if (firstError.empty()) firstError = error.what();
    }
  if (!agreeing && !disagreeing) throw InputError("{}", firstError);
  isAssumed = agreeing && disagreeing;
  return agreeing ? *agreeing : *disagreeing;
}

/// A formula that gives the launch's result if there is one, else a placeholder.
Specification guessSpecification(const RecordedRun& recorded, const Slice& slice, const TaskContext& task) {
  const capture::RunStep& step = recorded.steps[slice.steps[0]];
  const auto access = std::ranges::find_if(step.accesses, &capture::BufferAccess::isWritten);
  const auto pointer = std::ranges::find_last_if(step.arguments, [](const auto& entry) { return entry.buffer >= 0; });
  if (access == step.accesses.end() && pointer.empty()) throw InputError("{} is given no buffer", step.name);
  const Index buffer = access != step.accesses.end() ? access->buffer : pointer.front().buffer;
  if (const auto result = access == step.accesses.end()
                              ? nullptr
                              : recorded.loadBytes(access->after, recorded.run.buffers[buffer].size))
    if (const auto recovered = recoverFormula(recorded, slice, buffer, result, recorded.getType(buffer), task))
      return recovered->specification;
  const BoundOperand output = makeOperand(recorded, buffer, {recorded.countElements(buffer)}, Order::col);
  return {output.operand.name + " = 0", {output}};
}

Case makeLaunchCase(const RecordedRun& recorded, Index step, const std::optional<Expectation>& expectation,
                    const TaskContext& task) {
  const Slice slice = makeSlice(recorded, {step}, step + 1);
  bool isAssumed = true;
  const Specification specification = expectation ? bindExpectation(recorded, slice, *expectation, isAssumed, task)
                                                  : guessSpecification(recorded, slice, task);
  Case result = makeSliceCase(recorded, slice, specification).source;
  if (isAssumed) result.assumed.emplace_back(assumedFormula);
  if (!expectation) result.lesson = "The kernel has the run's data. Its formula is a guess: replace it with your own.";
  return result;
}

void requireComputation(const capture::RunStep& step) {
  if (!step.isComputation()) throw InputError("{} is not a cuBLAS call or a launch", step.name);
}

}  // namespace

StepFormulas listStepFormulas(const capture::Capture& capture, Index step) {
  if (!capture.run) {
    const capture::ObservedCall observed(capture, capture.calls[step]);
    return {observed.hasMatrices(), {observed.getFormulas(), observed.getFormulas()}};
  }
  const RecordedRun recorded(capture);
  requireComputation(capture.steps[step]);
  StepFormulas formulas{.hasMatrices = true, .expected = findExpectation(recorded, step)};
  if (capture.steps[step].action == capture::RunStep::Action::launch) return formulas;
  const StepCall call = makeStepCall(recorded, step, false);
  const capture::ObservedCall observed(call.capture, call.capture.calls[0], call.operandNames);
  formulas.hasMatrices = observed.hasMatrices();
  for (const Order order : {Order::col, Order::row}) {
    std::vector<std::string>& candidates = formulas.candidates.at(std::to_underlying(order));
    candidates = {formatStepFormula(recorded, step, call.operandNames, order)};
    for (const std::string& formula : observed.getFormulas())
      if (formula != candidates[0]) candidates.push_back(formula);
  }
  return formulas;
}

Case makeStepCase(const capture::Capture& capture, Index step, const std::optional<Expectation>& expectation,
                  const TaskContext& task) {
  if (!capture.run) return makeCallCase({capture, capture.calls[step]}, expectation, task);
  const RecordedRun recorded(capture);
  const capture::RunStep& source = capture.steps[step];
  requireComputation(source);
  Case result;
  if (source.action == capture::RunStep::Action::launch) {
    result = makeLaunchCase(recorded, step, expectation, task);
  } else {
    const StepCall call = makeStepCall(recorded, step, true);
    result = makeCallCase({call.capture, call.capture.calls[0], call.operandNames}, expectation, task);
  }
  result.title = fmt::format("Step {}: {}", formatInteger(step + 1), source.name);
  if (const capture::RunSite site = source.site < 0 ? capture::RunSite{} : recorded.run.sites[source.site];
      site.file >= 0)
    result.title += fmt::format(
        " at {}:{}", std::filesystem::path(recorded.run.files[site.file].path).filename().string(), site.line);
  return result;
}

std::string describeOutput(const capture::Capture& capture, const capture::RunOutput& output, Order order) {
  const RecordedRun recorded(capture);
  if (output.buffer < 0 || output.step < 0) return "";
  const std::vector<Index> steps = findSlice(recorded, {output.buffer}, output.step + 1).steps;
  if (steps.size() > maxDescribedStepCount) return "";
  std::vector<std::string> formulas;
  for (const Index step : steps) {
    if (!recorded.makeCall(recorded.steps[step])) return "";
    formulas.push_back(formatStepFormula(recorded, step, makeStepCall(recorded, step, false).operandNames, order));
  }
  return joinStrings(formulas, " then ");
}

}  // namespace blascope::program
