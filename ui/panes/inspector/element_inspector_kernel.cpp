// The inspector's lines for an element that a kernel wrote: its expected and actual inputs, in aligned columns.
#include <fmt/core.h>

#include <algorithm>

#include "engine/analysis/inspect/thread_map.h"
#include "engine/core/base/text.h"
#include "engine/core/base/transform.h"
#include "ui/core/text.h"
#include "ui/core/theme.h"
#include "ui/panes/inspector/element_inspector.h"

namespace blascope {
namespace {

/// "line 5", "lines 5 and 9"
std::string formatSourceLines(const std::vector<int>& lines) {
  constexpr std::size_t maxListedCount = 3;
  if (lines.size() > maxListedCount) return fmt::format("lines {}–{}", lines.front(), lines.back());
  return (lines.size() == 1 ? "line " : "lines ") +
         formatList(transformToVector(lines, [](int line) { return std::to_string(line); }));
}

}  // namespace

ElementInspector::TextSpan ElementInspector::makeInputSpan(const ElementFocus::FocusedExplanation& focused,
                                                           const inspect::OperandInputs& inputs, Index index,
                                                           bool isActual) {
  const std::vector<Index>& addresses = isActual ? inputs.actual : inputs.expected;
  if (index >= std::ssize(addresses)) return {};
  const inspect::MemoryReplay& replay = *focused.explanation.replay;
  const ResolvedCase& resolved = replay.getResolvedCase();
  const int step = isActual ? focused.kernelInputs->step : 0;
  inspect::WorkBudget budget;
  const inspect::MemoryElement element = replay.loadValue(
      replay.getElement(inputs.operand, addresses[index], resolved.operands[inputs.operand].view.type, step), step,
      budget);
  TextSpan span{toQString(inspect::formatElementLocation(resolved, element)), getTheme().text, false, element};
  if (!isActual && inputs.missingCount > 0 && !inputs.isRead(addresses[index])) span.color = getTheme().expected;
  if (isActual) {
    if (inputs.unexpectedCount > 0 && !inputs.isExpected(addresses[index])) span.color = getUnexpectedReadColor();
    if (element.state != inspect::ElementState::initialized && !element.isWritten) {
      span.color = getTheme().error;
      span.text += toQString(fmt::format(" ‹{}›", getMissingValueCause(element)));
    }
    span.note =
        toQString(fmt::format("Loaded on line {} by {}.", inputs.loads[index].line,
                              formatThread(inputs.loads[index].thread, resolved.program.steps[step].getLaunch())));
  }
  span.text += "  ";
  span.isBold = span.color != getTheme().text;
  return span;
}

std::array<ElementInspector::Line, 2> ElementInspector::makeInputLines(const ElementFocus::FocusedExplanation& focused,
                                                                       Index maxFactors) const {
  std::array<Line, 2> lines;
  const auto addColumn = [&](TextSpan expected, TextSpan actual) {
    expected.minWidth = actual.minWidth = std::max(measureSpan(expected), measureSpan(actual));
    lines[0].push_back(std::move(expected));
    lines[1].push_back(std::move(actual));
  };
  const auto makeMutedSpan = [](const std::string& text) { return TextSpan{toQString(text), getTheme().muted}; };
  const std::vector<inspect::OperandInputs>& operands = focused.kernelInputs->operands;
  if (focus_.getTerm() == ElementFocus::allTerms) {
    addColumn(makeReferenceSpan(focused), makeResultSpan(focused, focused.explanation.result, true));
    const TextSpan connective = makeMutedSpan(operands.empty() ? "" : "  from  ");
    addColumn(connective, connective);
  }
  for (const inspect::OperandInputs& inputs : operands) {
    const Index count = std::max(std::ssize(inputs.expected), std::ssize(inputs.actual));
    const Index shownCount = std::clamp<Index>(maxFactors / std::ssize(operands), 1, std::max<Index>(count, 1));
    // The first difference is always shown, after one element that agrees if there is space for it.
    const Index begin =
        std::clamp<Index>(inputs.firstDifference - (shownCount > 1 ? 1 : 0), 0, std::max<Index>(0, count - shownCount));
    if (begin > 0) addColumn(makeMutedSpan("… "), makeMutedSpan("… "));
    for (Index index = begin; index < begin + shownCount; ++index)
      addColumn(makeInputSpan(focused, inputs, index, false), makeInputSpan(focused, inputs, index, true));
    const auto formatTotal = [&](const std::vector<Index>& addresses) {
      return count > shownCount && !addresses.empty() ? fmt::format("… [{}]  ", formatInteger(std::ssize(addresses)))
                                                      : "";
    };
    addColumn(makeMutedSpan(formatTotal(inputs.expected)),
              makeMutedSpan(formatTotal(inputs.actual) + (inputs.lines.empty() ? "" : formatSourceLines(inputs.lines)) +
                            "      "));
  }
  return lines;
}

ElementInspector::Line ElementInspector::makeKernelNote(const ElementFocus::FocusedExplanation& focused) const {
  const inspect::ElementExplanation& explanation = focused.explanation;
  const CheckResult& outcome = explanation.replay->getCheckResult();
  if (!focused.kernelInputs) return {{focused.kernelNote, getTheme().muted}};
  const inspect::KernelInputs& inputs = *focused.kernelInputs;
  Line line;
  for (const inspect::OperandInputs& operand : inputs.operands)
    if (const std::string difference = describeInputDifference(operand); !difference.empty())
      line.push_back({toQString(outcome.resolved->names[operand.operand] + ": " + difference + ".  "),
                      getUnexpectedReadColor(), true});
  const std::string thread =
      formatThread(inputs.store.thread, outcome.resolved->program.steps[inputs.step].getLaunch());
  std::string text = fmt::format("Stored on line {} by {}.", inputs.store.line, thread);
  const auto writers = findWriters(outcome, explanation.target.operand, *explanation.target.address);
  const bool hasOtherWriters = writers && writers->count > 1;
  if (hasOtherWriters || (writers && writers->hasRace))
    text = describeWriters(outcome, explanation.output, *explanation.target.index);
  std::vector<std::string> intermediates;
  for (const inspect::OperandInputs& operand : inputs.operands)
    if (operand.isIntermediate) intermediates.push_back(outcome.resolved->operands[operand.operand].name);
  if (!intermediates.empty())
    text += fmt::format(" The inputs of {} are not followed further.", formatList(intermediates));
  else if (hasOtherWriters || !inputs.isComplete)
    text += " Only one block's inputs are shown.";
  if (outcome.device.isGpu) text += " The inputs are from the simulator.";
  line.push_back({toQString(text), getTheme().muted});
  return line;
}

}  // namespace blascope
