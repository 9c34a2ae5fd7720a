#include "engine/analysis/diagnose/source_edits.h"

#include <algorithm>

namespace blascope {
namespace {

/// Equal for edits that the case's own sizes cannot tell apart.
std::string makeValueKey(const SourceEdit& edit, const std::map<std::string_view, Index>& sizes) {
  std::string key;
  for (const auto& [span, text] : edit.replacements) {
    key += fmt::format("\n{} {}", span.begin, span.end);
    for (TokenStream tokens(text, "edit"); !tokens.isAtEnd();) {
      const std::string_view token = tokens.consumeToken().text;
      key += sizes.contains(token) ? fmt::format(" ${}", sizes.at(token)) : fmt::format(" {}", token);
    }
  }
  return key;
}

/// Keeps the likeliest of the edits that have the same effect at these sizes, and the others that are as likely.
void removeEquivalentEdits(std::vector<SourceEdit>& edits, const KernelOutline& outline,
                           const KernelEvidence& evidence) {
  std::map<std::string_view, Index> sizes;
  for (const KernelOutline::Variable& variable : outline.getVariables())
    if (const auto* argument = evidence.findArgument(variable); argument != nullptr && variable.isInteger)
      sizes[variable.name] = argument->value.integer;
  std::map<std::string, std::size_t> firstIndices;
  std::set<std::string> texts;
  std::vector<SourceEdit> distinctEdits;
  for (SourceEdit& edit : edits) {
    if (!texts.insert(makeValueKey(edit, {})).second) continue;
    if (const auto [first, isNew] = firstIndices.try_emplace(makeValueKey(edit, sizes), distinctEdits.size()); !isNew) {
      edit.isAmbiguous = true;
      distinctEdits[first->second].isAmbiguous |= edit.cost - distinctEdits[first->second].cost < 0.01;
    }
    distinctEdits.push_back(std::move(edit));
  }
  edits = std::move(distinctEdits);
}

}  // namespace

std::vector<SourceEdit> proposeSourceEdits(const KernelOutline& outline, const KernelEvidence& evidence) {
  constexpr std::size_t maxEditCount = 1024;
  std::vector<SourceEdit> edits;
  for (const auto propose : {proposeSynchronizationEdits, proposeGuardEdits, proposeExpressionEdits})
    edits.append_range(propose(outline, evidence));
  std::ranges::stable_sort(edits, {}, &SourceEdit::cost);
  if (edits.size() > maxEditCount) edits.erase(edits.begin() + maxEditCount, edits.end());
  removeEquivalentEdits(edits, outline, evidence);
  return edits;
}

SourceEdit makeReplacementEdit(const KernelOutline& outline, const KernelEvidence& evidence, SourceEdit::Kind kind,
                               double cost, KernelOutline::TokenRange range, const std::string& text) {
  const int line = outline[range.begin].line;
  return {kind,
          cost + evidence.getLineCost(line),
          {{outline.getSpan(range), text}},
          fmt::format("replace `{}` with `{}` on line {}", outline.getText(range), text, line),
          range};
}

std::pair<Span, std::string> makeInsertionAfter(const KernelOutline& outline, const KernelOutline::Statement& statement,
                                                std::string_view code) {
  const std::string_view source = outline.getSource();
  const auto [begin, end] = outline.getSpan(statement.tokens);
  if (outline[statement.tokens.end].line == outline[statement.tokens.end - 1].line)
    return {{end, end}, fmt::format(" {}", code)};
  const std::size_t lineEnd = std::min(source.find('\n', end), source.size());
  const std::string_view firstLine = source.substr(source.rfind('\n', begin) + 1);
  return {{lineEnd, lineEnd}, fmt::format("\n{}{}", firstLine.substr(0, firstLine.find_first_not_of(" \t")), code)};
}

}  // namespace blascope
