#include "engine/analysis/diagnose/sequence.h"

#include <ranges>

#include "engine/analysis/diagnose/repair.h"
#include "engine/core/base/text.h"

namespace blascope {
namespace {

/// Returns `formula` with `then` replacing each `;` between two assignments.
std::string formatAsSequence(const std::string& formula) {
  std::vector<std::pair<Span, std::string>> replacements;
  for (TokenStream tokens(formula, "mean"); !tokens.isAtEnd();)
    if (const Token token = tokens.consumeToken(); token.text == ";")
      replacements.emplace_back(
          Span{token.span.begin, tokens.isAtEnd() ? token.span.end : tokens.peekToken().span.begin},
          tokens.isAtEnd() ? "" : (tokens.isNext("then") ? " " : " then "));
  return std::string(trimWhitespace(replaceSpans(formula, replacements)));
}

/// True if one call writes `operand` and a later call, which is no repetition of it, reads it. Kernels may do so in any
/// order.
bool isReadAfterWrite(const CheckResult& outcome, int operand) {
  const Call* firstWriter = nullptr;
  for (const auto& [step, effects] : std::views::zip(outcome.resolved->program.steps, outcome.trace->effects)) {
    const auto hasAccess = [&](bool Access::* direction) {
      return std::ranges::any_of(effects, [&](const Effect& effect) {
        return std::ranges::any_of(effect.accesses,
                                   [&](const Access& access) { return access.buffer == operand && access.*direction; });
      });
    };
    if (firstWriter != nullptr && hasAccess(&Access::reads) && step.getCall() != *firstWriter) return true;
    if (firstWriter == nullptr && hasAccess(&Access::writes)) firstWriter = &step.getCall();
  }
  return outcome.kernel != nullptr;
}

/// The first operand that the code and `sequence` read after its assignment, but that the formula of `outcome` reads
/// before it. -1 if there is none.
int findIntermediate(const CheckResult& outcome, const ResolvedCase& sequence) {
  for (const auto& [original, sequential] : std::views::zip(outcome.resolved->statements, sequence.statements))
    for (const auto& definition : sequential.definitions)
      if (!std::ranges::contains(original.definitions, definition) && isReadAfterWrite(outcome, definition.first))
        return definition.first;
  return -1;
}

/// True if an edit other than a rewrite of all calls makes the code match.
bool hasRepairInPlace(const CheckResult& outcome, Checker& checker, CandidateEvaluator& evaluator) {
  const std::optional<Repair> repair = findRepair(outcome, checker, evaluator);
  return repair && repair->code.kind != CodeEdit::Kind::rewrite;
}

}  // namespace

bool explainSequence(const CheckResult& outcome, Checker& checker, CandidateEvaluator& evaluator,
                     Diagnosis& diagnosis) {
  const ResolvedCase& resolved = *outcome.resolved;
  if (outcome.verdict != Verdict::mismatch || outcome.comparesObserved || resolved.statements.size() < 2) return false;
  Case source = resolved.toExplicitCase();
  source.mean = formatAsSequence(source.mean);
  std::optional<ResolvedCase> sequence = CandidateEvaluator::tryResolve(source);
  const int intermediate = sequence ? findIntermediate(outcome, *sequence) : -1;
  if (intermediate < 0) return false;
  const CheckResultPtr sequential =
      checker.check(std::make_shared<const ResolvedCase>(std::move(*sequence)), evaluator.getTask());
  const bool computesSequence = sequential->verdict >= Verdict::inaccurate;
  if (!computesSequence && (outcome.kernel || !hasRepairInPlace(*sequential, checker, evaluator) ||
                            hasRepairInPlace(outcome, checker, evaluator)))
    return false;
  diagnosis.findings.push_back(makeFinding(
      FindingKind::routine, intermediate,
      fmt::format("The code reads {0} after assigning it, but ';' in mean reads the previous {0}. To state a "
                  "sequence, write \"{1}\".{2}",
                  resolved.names[intermediate], source.mean,
                  computesSequence ? "" : " The code differs from that too, so check it again.")));
  if (computesSequence) diagnosis.computedFormula = source.mean;
  return true;
}

}  // namespace blascope
