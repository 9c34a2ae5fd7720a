#include <algorithm>
#include <ranges>

#include "engine/analysis/check/kernel_check_result.h"
#include "engine/core/base/text.h"
#include "engine/core/matrix/number.h"
#include "engine/model/case/assumptions.h"
#include "engine/output/codegen/export.h"
#include "engine/output/report/report.h"

namespace blascope {
namespace {

std::string indentLines(std::string_view text, std::string_view prefix) {
  std::string result;
  for (text = trimWhitespace(text); !text.empty();) {
    const std::size_t end = std::min(text.find('\n'), text.size());
    result.append(prefix).append(text.substr(0, end)).append("\n");
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return result;
}

/// The region of `output` around its worst element: reference and result side by side.
std::string formatValuesTable(const CheckResult& outcome, const Comparison& output) {
  const ResolvedOperand& operand = outcome.resolved->operands[output.operand];
  const Shape& shape = operand.view.shape;
  const ElementIndex worst = output.mismatchCount > 0 ? output.worstElement : ElementIndex{};
  const auto computeWindow = [](Index extent, Index center, Index maxSize) {
    const Index first = std::clamp<Index>(center - maxSize / 2, 0, std::max<Index>(0, extent - maxSize));
    return Range{first, std::min(extent, first + maxSize)};
  };
  const Range rows = computeWindow(shape.rows, worst.row, 8);
  const Range cols = computeWindow(shape.cols, worst.col, isComplex(operand.view.type) ? 3 : 5);
  std::vector<std::string> texts;
  for (Index row = rows.begin; row < rows.end; ++row)
    for (const bool isResult : {false, true})
      for (Index col = cols.begin; col < cols.end; ++col) {
        const ElementIndex element{worst.batchIndex, row, col};
        const ElementStatus status = output.statuses.at(element);
        const std::string text = isResult && output.hasNoValue(element)
                                     ? "-"
                                     : formatRounded((isResult ? output.result : output.reference).at(element), 6);
        texts.push_back(status == element_status::unstored
                            ? ". "
                            : text + (isResult && element_status::isMismatch(status) ? "*" : " "));
      }
  std::size_t width = 0;
  for (const std::string& text : texts) width = std::max(width, text.size() + 1);
  const std::size_t halfWidth = std::max<std::size_t>(width * cols.size(), 14);

  const bool isComplete = rows.size() == shape.rows && cols.size() == shape.cols && shape.batch == 1;
  std::string table = fmt::format(
      "\n{}{}{}{}:\n  {:<{}}    {}\n", operand.name, output.isAssigned ? "" : ", which should not change",
      isComplete ? ""
                 : ", from " + formatElement(operand.name, operand.rank, {worst.batchIndex, rows.begin, cols.begin}),
      output.mismatchCount > 0 ? " (* marks a mismatch)" : "", "CPU reference", halfWidth, outcome.getResultLabel());
  for (auto text = texts.begin(); text != texts.end();) {
    std::array<std::string, 2> sides;
    for (std::string& side : sides)
      for (Index col = 0; col < cols.size(); ++col) side += fmt::format("{:>{}}", *text++, width);
    table += fmt::format("  {:<{}}  | {}\n", sides[0], halfWidth, sides[1]);
  }
  return table;
}

/// Omits the unchanged lines.
std::string formatDiff(std::string_view before, std::string_view after) {
  const auto splitLines = [](std::string_view text) {
    return trimWhitespace(text) | std::views::split('\n') | std::ranges::to<std::vector<std::string>>();
  };
  std::vector<std::string> removed = splitLines(before), added = splitLines(after);
  const auto [firstRemoved, firstAdded] = std::ranges::mismatch(removed, added);
  removed.erase(removed.begin(), firstRemoved), added.erase(added.begin(), firstAdded);
  while (!removed.empty() && !added.empty() && removed.back() == added.back()) removed.pop_back(), added.pop_back();
  std::string text;
  auto nextAdded = added.begin();
  const auto appendAddedLines = [&](auto end) {
    while (nextAdded != end) text += "  + " + *nextAdded++ + "\n";
  };
  for (const std::string& line : removed)
    if (const auto unchanged = std::find(nextAdded, added.end(), line); unchanged == added.end())
      text += "  - " + line + "\n";
    else
      appendAddedLines(unchanged), ++nextAdded;
  appendAddedLines(added.end());
  return text;
}

std::string formatFix(const ResolvedCase& resolved, const Fix& fix) {
  std::string text = fmt::format("\nFix: {}\n", fix.summary);
  if (fix.before != fix.after) text += formatDiff(exportCallAsC(resolved), formatFixAsC(fix));
  if (const auto& change = fix.kernelChange)
    text += indentLines(change->before, "  - ") + indentLines(change->after, "  + ");
  for (const std::string& change : fix.getStorageDetails()) text += fmt::format("  {}\n", change);
  return text + fmt::format("  {}\n", fix.proof);
}

}  // namespace

std::string formatTextReport(const CheckResult& outcome, const Diagnosis& diagnosis) {
  const ResolvedCase& resolved = *outcome.resolved;
  const DeviceInfo& device = outcome.device;
  std::string text = resolved.source.title.empty() ? "" : resolved.source.title + "\n";
  text += fmt::format("{}: {}\n", getName(outcome.verdict), outcome.summary);
  text += resolved.source.lesson.empty() ? "\n" : resolved.source.lesson + "\n\n";
  text += device.isGpu ? fmt::format("Device:   {} ({})\n", device.name, device.detail)
                       : fmt::format("Device:   CPU model, not a GPU ({})\n", device.detail);
  for (const std::string& setting : device.overrides) text += fmt::format("          {} is set\n", setting);
  text += fmt::format("{}{}\n", isAssumed(resolved.source, assumedFormula) ? "Assumed:  " : "Expected: ",
                      trimWhitespace(resolved.source.mean));
  if (!diagnosis.computedFormula.empty()) text += fmt::format("Computes: {}\n", diagnosis.computedFormula);
  if (resolved.referenceOnlyReason.empty())
    text += fmt::format("{}{}", resolved.isDerived ? "Derived:  " : "Code:     ",
                        indentLines(exportCallAsC(resolved), "          ").erase(0, 10));
  if (!text.ends_with('\n')) text += '\n';

  if (!diagnosis.findings.empty()) text += '\n';
  for (const Finding& finding : diagnosis.findings)
    text += fmt::format("[{}] {}\n", getName(finding.kind), formatMessage(finding));
  if (outcome.kernel && isFault(outcome.verdict))  // Otherwise the summary lists skipped checks.
    for (const std::string& skippedCheck : outcome.kernel->skippedChecks) text += fmt::format("{}\n", skippedCheck);
  for (const std::string& note : {diagnosis.conditionalFault, diagnosis.roundingNote, diagnosis.observedNote})
    if (!note.empty()) text += fmt::format("\n{}\n", note);
  for (const LayoutHypothesis& hypothesis : diagnosis.hypotheses)
    text +=
        fmt::format("  - {}{}\n", hypothesis.description, hypothesis.formula.empty() ? "" : ": " + hypothesis.formula);
  for (const Comparison& output : outcome.outputs)
    if (output.elementCount > 0 && (output.result.bytes || !resolved.referenceOnlyReason.empty()) &&
        outcome.verdict != Verdict::rejected && diagnosis.conditionalFault.empty())
      text += formatValuesTable(outcome, output);
  if (outcome.kernel)
    for (const Comparison& model : outcome.kernel->modelOutputs)
      text += fmt::format("\nOn the CPU model, {} {}.\n", resolved.names[model.operand],
                          model.isMatch ? "matches" : "mismatches in " + formatCount(model.mismatchCount, "element"));
  if (diagnosis.fix) text += formatFix(resolved, *diagnosis.fix);
  if (!diagnosis.noFixReason.empty()) text += fmt::format("\n{}\n", diagnosis.noFixReason);
  if (outcome.verdict == Verdict::consistent && !resolved.source.assumed.empty())
    text += fmt::format("\nTo confirm an assumption, state its value in the case and remove it from `assumed`: {}\n",
                        joinStrings(resolved.source.assumed, ", "));
  return replaceControlCharacters(text);
}

}  // namespace blascope
