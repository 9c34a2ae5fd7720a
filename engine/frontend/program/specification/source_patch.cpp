#include "engine/frontend/program/specification/source_patch.h"

#include <ranges>

#include "engine/analysis/synthesis/resolve.h"
#include "engine/core/base/text.h"
#include "engine/frontend/program/source_text.h"
#include "engine/frontend/program/specification/attribute_edits.h"

namespace blascope::program {
namespace {

using Edits = std::vector<std::pair<Span, std::string>>;

std::vector<std::string> splitLines(std::string_view text) {
  return {std::from_range, std::views::split(text, '\n') |
                               std::views::transform([](auto line) { return std::string(std::string_view(line)); })};
}

/// The lines before the first difference, and after the last.
std::pair<Index, Index> countCommonLines(const std::vector<std::string>& before,
                                         const std::vector<std::string>& after) {
  const Index leading = std::ranges::mismatch(before, after).in1 - before.begin();
  const Index trailing =
      std::mismatch(before.rbegin(), before.rend() - leading, after.rbegin(), after.rend() - leading).first -
      before.rbegin();
  return {leading, trailing};
}

/// One hunk, with a line of context on each side.
std::string formatUnifiedDiff(const std::string& path, const std::vector<std::string>& before,
                              const std::vector<std::string>& after) {
  const auto [leading, trailing] = countCommonLines(before, after);
  const Index first = std::max<Index>(0, leading - 1), contextCount = trailing > 1 ? 1 : 0;
  std::string text = fmt::format("--- {0}\n+++ {0}\n@@ -{1},{2} +{1},{3} @@\n", path, first + 1,
                                 std::ssize(before) - trailing + contextCount - first,
                                 std::ssize(after) - trailing + contextCount - first);
  const auto appendLines = [&](char prefix, const std::vector<std::string>& lines, Index begin, Index end) {
    for (Index index = begin; index < end; ++index) text += fmt::format("{}{}\n", prefix, lines[index]);
  };
  appendLines(' ', before, first, leading);
  appendLines('-', before, leading, std::ssize(before) - trailing);
  appendLines('+', after, leading, std::ssize(after) - trailing);
  appendLines(' ', before, std::ssize(before) - trailing, std::ssize(before) - trailing + contextCount);
  return text;
}

std::string formatEdits(const capture::Run& run, const SourceEdits& edits) {
  std::string patch;
  for (const auto& [file, fileEdits] : edits) {
    const auto& [path, text] = run.files[file];
    patch += formatUnifiedDiff(path, splitLines(text), splitLines(replaceSpans(text, fileEdits)));
  }
  return patch;
}

Span toSpan(capture::TextRange range) {
  return {static_cast<std::size_t>(range.begin), static_cast<std::size_t>(range.end)};
}

std::string removeSpaces(std::string text) {
  std::erase(text, ' ');
  return text;
}

/// The program's spelling of `text`, which replaces the argument `index` of the case's call `site`.
std::optional<std::string> translateArgument(const RecordedRun& recorded, const capture::RunStep& step,
                                             const ResolvedCase& resolved, const CallSite& site, std::size_t index,
                                             const std::string& text) {
  const ParamKind kind = getParamKind(site.getFamily().params[index]);
  if (isEnumeration(kind)) return text;
  std::map<std::string, std::string, std::less<>> spellings;
  for (std::size_t other = site.arguments.size(); other-- > 0;)
    if (const std::string spelling = recorded.getArgumentText(step, other);
        !spelling.empty() &&
        (getParamKind(site.getFamily().params[other]) != ParamKind::scalar || kind == ParamKind::scalar))
      spellings[site.arguments[other]] = spelling;
  if (spellings.contains(text) && (kind != ParamKind::scalar || text != site.arguments[index])) return spellings[text];
  if (kind == ParamKind::scalar) return std::nullopt;  // Its variable must change.
  // A loop's counter is the program's only if the case has the program's own expression.
  const bool isSameText = removeSpaces(site.arguments[index]) == removeSpaces(recorded.getArgumentText(step, index));
  Edits edits;
  for (const Token& token : tokenizeSource(text)) {
    if (token.kind != Token::Kind::name) continue;
    if (const auto spelling = spellings.find(token.text); spelling != spellings.end())
      edits.emplace_back(token.span, findVariableName(spelling->second) == spelling->second
                                         ? spelling->second
                                         : "(" + spelling->second + ")");
    else if ((isSameText && containsIdentifier(site.arguments[index], token.text)) || token.text == "NULL" ||
             (!step.origins.empty() &&
              std::ranges::count(recorded.run.buffers, token.text, &capture::RunBuffer::name) == 1))
      continue;
    else if (const auto size = resolved.sizes.find(token.text); size != resolved.sizes.end())
      edits.emplace_back(token.span, std::to_string(size->second));
    else
      return std::nullopt;
  }
  return replaceSpans(text, edits);
}

std::string patchCalls(const RecordedRun& recorded, const SliceCase& sliceCase, const ResolvedCase& original,
                       const Fix& fix) {
  const ResolvedCasePtr repaired = resolveCase(fix.repaired);
  if (repaired->program.sites.size() != original.program.sites.size() ||
      repaired->program.steps.size() != original.program.steps.size())
    return "";
  SourceEdits edits;
  for (const auto& [before, after, stepIndex] :
       std::views::zip(original.program.sites, repaired->program.sites, sliceCase.callSteps)) {
    const capture::RunStep& step = recorded.steps[stepIndex];
    if (before.variant.routine != after.variant.routine) return "";
    std::map<std::size_t, std::string> attributeTexts;
    for (std::size_t index = 0; index < before.arguments.size(); ++index) {
      if (before.arguments[index] == after.arguments[index]) continue;
      if (step.site < 0 || (step.origins.empty() && recorded.getArgumentText(step, index).empty())) return "";
      const capture::RunSite& site = recorded.run.sites[step.site];
      const auto text = translateArgument(recorded, step, original, before, index, after.arguments[index]);
      // A site that the slice runs with several arguments may need a different change for each.
      if (!text || std::ranges::count(sliceCase.callSteps, step.site,
                                      [&](Index other) { return recorded.steps[other].site; }) > 1)
        return "";
      if (step.origins.empty())
        edits[site.file].emplace_back(toSpan(site.arguments[index + 1]), *text);
      else
        attributeTexts[index] = *text;
    }
    if (!attributeTexts.empty() && !addAttributeEdits(recorded, step, attributeTexts, edits)) return "";
  }
  return formatEdits(recorded.run, edits);
}

/// Only a change in the order of the arguments can be written in the program's names.
std::string patchLaunches(const RecordedRun& recorded, const SliceCase& sliceCase, const ResolvedCase& original,
                          const Fix& fix) {
  const ResolvedCasePtr repaired = resolveCase(fix.repaired);
  SourceEdits edits;
  Edits caseEdits;
  for (const auto& [before, after, stepIndex] :
       std::views::zip(original.program.launchSites, repaired->program.launchSites, sliceCase.launchSteps))
    for (const auto& [index, oldSpan, newSpan] :
         std::views::zip(std::views::iota(0), before.arguments, after.arguments)) {
      const std::string_view text = newSpan.getText(repaired->program.code);
      if (text == oldSpan.getText(original.program.code)) continue;
      const capture::RunStep& step = recorded.steps[stepIndex];
      const auto source =
          std::ranges::find(before.arguments, text, [&](Span span) { return span.getText(original.program.code); });
      if (source == before.arguments.end() || step.site < 0 ||
          recorded.run.sites[step.site].arguments.size() != before.arguments.size())
        return "";
      const capture::RunSite& site = recorded.run.sites[step.site];
      edits[site.file].emplace_back(toSpan(site.arguments[index]),
                                    recorded.getArgumentText(step, source - before.arguments.begin()));
      caseEdits.emplace_back(oldSpan, text);
    }
  return replaceSpans(original.program.code, caseEdits) == repaired->program.code ? formatEdits(recorded.run, edits)
                                                                                  : "";
}

std::string patchKernel(const RecordedRun& recorded, const SliceCase& sliceCase, const Fix& fix) {
  const std::vector<std::string> before = splitLines(sliceCase.source.kernel), after = splitLines(fix.repaired.kernel);
  const auto [leading, trailing] = countCommonLines(before, after);
  const Index removedCount = std::ssize(before) - leading - trailing;
  if (leading >= std::ssize(sliceCase.kernelOrigins) || sliceCase.kernelOrigins[leading].file < 0) return "";
  const auto [file, line] = sliceCase.kernelOrigins[leading];
  const std::vector<std::string> lines = splitLines(recorded.run.files[file].text);
  if (!std::ranges::equal(lines | std::views::drop(line - 1) | std::views::take(removedCount),
                          std::span(before).subspan(leading, removedCount)))
    return "";
  std::vector<std::string> patched = lines;
  patched.insert(patched.erase(patched.begin() + line - 1, patched.begin() + line - 1 + removedCount),
                 after.begin() + leading, after.end() - trailing);
  return formatUnifiedDiff(recorded.run.files[file].path, lines, patched);
}

}  // namespace

capture::RunFix makeRunFix(const RecordedRun& recorded, const SliceCase& sliceCase, const ResolvedCase& original,
                           const Fix& fix) {
  capture::RunFix result{fix.summary, "", fix.after, fix.proof};
  for (const std::string& change : fix.getStorageDetails()) result.summary += " " + change;
  const bool changesKernel = fix.repaired.kernel != sliceCase.source.kernel;
  if (!fix.storageChanges.empty() || (changesKernel && fix.before != fix.after)) return result;
  result.patch = changesKernel                   ? patchKernel(recorded, sliceCase, fix)
                 : sliceCase.launchSteps.empty() ? patchCalls(recorded, sliceCase, original, fix)
                                                 : patchLaunches(recorded, sliceCase, original, fix);
  return result;
}

}  // namespace blascope::program
