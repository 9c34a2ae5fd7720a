#include "engine/frontend/program/run_verdict.h"

#include <algorithm>
#include <cstring>

#include "engine/analysis/check/check_result.h"
#include "engine/analysis/diagnose/message_format.h"
#include "engine/core/base/text.h"
#include "engine/frontend/program/specification/slice.h"

namespace blascope::program {
namespace {

void describeSteps(capture::Capture& capture) {
  const RecordedRun recorded(capture);
  std::map<Index, const capture::RunStep*> previousSteps;  // By site.
  const auto hasSameFormula = [](const capture::StepArgument& a, const capture::StepArgument& b) {
    return a.buffer == b.buffer && a.bytes == b.bytes && (a.buffer >= 0 || a.value == b.value);
  };
  for (capture::RunStep& step : capture.steps) {
    if (step.action != capture::RunStep::Action::call) continue;
    const capture::RunStep* previous = std::exchange(previousSteps[step.site], &step);
    step.description = previous != nullptr && previous->name == step.name &&
                               std::ranges::equal(previous->arguments, step.arguments, hasSameFormula)
                           ? previous->description
                           : describeCall(recorded, step);
  }
  const std::string match(getName(Verdict::match));
  for (const capture::RunOutput& output : capture.run->outputs)
    if (output.verdict == match && output.step >= 0)
      for (const Index step :
           output.buffer < 0 ? std::vector{output.step} : findSlice(recorded, {output.buffer}, output.step + 1).steps)
        if (capture.steps[step].verdict == getName(Verdict::consistent)) capture.steps[step].verdict = match;
  for (const capture::RunFinding& finding : capture.run->findings)
    if (finding.step >= 0 && !finding.verdict.empty()) capture.steps[finding.step].verdict = finding.verdict;
}

std::string summarizeConsistentRun(const capture::Capture& capture) {
  const capture::Run& run = *capture.run;
  if (std::ranges::none_of(capture.steps, &capture::RunStep::isComputation))
    return "No fault was found, but the program made no cuBLAS call and no launch.";
  const std::string opening = fmt::format("No fault was found in {}", formatCount(run.stepCount, "step"));
  if (run.exitStatus != 0) return fmt::format("{}, but the program exits with status {}.", opening, run.exitStatus);
  if (run.outputs.empty()) return opening + ", but no result was compared.";
  std::vector<std::string> names;
  for (const capture::RunOutput& output : run.outputs)
    if (output.verdict != getName(Verdict::match) && names.size() < 4)
      if (const std::string name =
              output.buffer >= 0 ? run.buffers[output.buffer].name : "the result of " + capture.steps[output.step].name;
          !std::ranges::contains(names, name))
        names.push_back(name);
  if (names.empty()) return opening + ", but not every block was checked.";
  return fmt::format("{}, but what {} should hold is open.", opening, formatList(names));
}

}  // namespace

void assignVerdicts(capture::Capture& capture, bool hasCheckedAllBlocks) {
  capture::Run& run = *capture.run;
  if (run.signal != 0 && run.findings.empty() && run.stopReason.empty())
    run.stopReason = fmt::format("the program was ended by signal {}", run.signal);
  describeSteps(capture);
  if (!run.findings.empty()) {
    const capture::RunFinding& first = run.findings[0];
    run.verdict = first.verdict;
    const auto output = std::ranges::find(run.outputs, run.verdict, &capture::RunOutput::verdict);
    run.summary = fmt::format("{} {}", output != run.outputs.end() ? output->summary : capitalize(run.verdict) + ".",
                              first.message);
  } else if (!run.stopReason.empty()) {
    run.verdict = uncheckedVerdict;
    run.summary =
        fmt::format("No fault was found in the first {}. Then {}.", formatCount(run.stepCount, "step"), run.stopReason);
  } else if (!run.outputs.empty() && run.exitStatus == 0 && hasCheckedAllBlocks &&
             std::ranges::all_of(run.outputs, [](const capture::RunOutput& output) {
               return output.verdict == getName(Verdict::match);
             })) {
    run.verdict = getName(Verdict::match);
    run.summary = run.outputs.size() == 1
                      ? run.outputs[0].summary
                      : fmt::format("All {} match.", formatCount(std::ssize(run.outputs), "result"));
  } else {
    run.verdict = getName(Verdict::consistent);
    run.summary = summarizeConsistentRun(capture);
  }
}

}  // namespace blascope::program
