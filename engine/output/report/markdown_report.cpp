#include <algorithm>

#include "engine/core/base/text.h"
#include "engine/core/matrix/number.h"
#include "engine/model/case/case_file.h"
#include "engine/output/codegen/export.h"
#include "engine/output/report/markdown_format.h"
#include "engine/output/report/report.h"

namespace blascope {
namespace {

constexpr std::size_t maxCaseTextLength = 8000;

std::string formatCodeBlock(std::string_view language, std::string_view text) {
  std::string fence = "```";
  while (text.contains(fence)) fence += fence;
  return fmt::format("\n{0}{1}\n{2}\n{0}\n", fence, language, replaceControlCharacters(trimWhitespace(text)));
}

std::string formatMismatchTable(const CheckResult& outcome, const Comparison& output) {
  if (output.mismatchCount == 0 || !output.result.bytes) return "";
  const ResolvedOperand& operand = outcome.resolved->operands[output.operand];
  std::string table = fmt::format("\n| Element | Expected | {} |\n|---|---|---|\n", outcome.getResultLabel());
  ElementIndex element = output.worstElement;
  Index& varyingIndex = operand.view.shape.cols > 1 ? element.col : element.row;
  for (const Index end =
           std::min(varyingIndex + 4, operand.view.shape.cols > 1 ? operand.view.shape.cols : operand.view.shape.rows);
       varyingIndex < end; ++varyingIndex)
    if (element_status::isMismatch(output.statuses.at(element)))
      table += fmt::format("| {} | {} | {} |\n", escapeMarkdown(formatElement(operand.name, operand.rank, element)),
                           formatRounded(output.reference.at(element), 6),
                           output.hasNoValue(element) ? "no value" : formatRounded(output.result.at(element), 6));
  return table;
}

}  // namespace

std::string formatMarkdownReport(const CheckResult& outcome, const Diagnosis& diagnosis) {
  const ResolvedCase& resolved = *outcome.resolved;
  const Case& source = resolved.source;
  std::string text = source.title.empty() ? "" : fmt::format("### {}\n\n", escapeMarkdown(source.title));
  text += fmt::format("**{}**: {}\n\n", getName(outcome.verdict), escapeMarkdown(outcome.summary));
  if (!source.lesson.empty()) text += escapeMarkdown(source.lesson) + "\n\n";
  text += fmt::format("Expected formula:\n{}\nCode:\n", formatCodeBlock("", source.mean));
  text += formatCodeBlock("cpp", exportCallAsC(resolved));
  if (!diagnosis.computedFormula.empty()) text += "\nIt computes:\n" + formatCodeBlock("", diagnosis.computedFormula);
  if (!diagnosis.findings.empty()) text += '\n';
  for (const Finding& finding : diagnosis.findings)
    text += fmt::format("- **{}**: {}\n", getName(finding.kind), escapeMarkdown(formatMessage(finding)));
  for (const std::string& note :
       {diagnosis.conditionalFault, diagnosis.roundingNote, diagnosis.observedNote, diagnosis.noFixReason})
    if (!note.empty()) text += fmt::format("\n{}\n", escapeMarkdown(note));
  for (const Comparison& output : outcome.outputs)
    text += outcome.verdict == Verdict::rejected ? "" : formatMismatchTable(outcome, output);
  if (const auto& fix = diagnosis.fix) {
    text += fmt::format("\n**Fix**: {}\n", escapeMarkdown(fix->summary));
    if (fix->before != fix->after) text += formatCodeBlock("cpp", formatFixAsC(*fix));
    if (fix->kernelChange) text += formatCodeBlock("cpp", fix->kernelChange->after);
    if (!fix->storageChanges.empty()) text += '\n';
    for (const std::string& change : fix->storageChanges) text += fmt::format("- {}\n", escapeMarkdown(change));
    text += fmt::format("\n{}\n", escapeMarkdown(fix->proof));
  }
  text += fmt::format("\nChecked by Blascope {} on {}.\n", getVersion(),
                      outcome.device.isGpu ? escapeMarkdown(outcome.device.name) : "its CPU model, not on a GPU");
  // A report must not disclose the user's file paths.
  const auto isInline = [](const std::optional<Values>& values) {
    return !values || (values->file.empty() && values->matrix.getShape().getElementCount() <= maxInlineElements);
  };
  const bool isSelfContained = std::ranges::all_of(
      source.operands, [&](const Operand& operand) { return isInline(operand.values) && isInline(operand.observed); });
  if (const std::string caseFileText = isSelfContained ? formatCase(source) : "";
      isSelfContained && caseFileText.size() <= maxCaseTextLength)
    text += "\n<details><summary>The case, to open in Blascope</summary>\n" + formatCodeBlock("toml", caseFileText) +
            "\n</details>\n";
  return text;
}

}  // namespace blascope
