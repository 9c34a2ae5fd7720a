#include "engine/analysis/diagnose/per_call_repair.h"

#include <algorithm>

#include "engine/analysis/diagnose/candidate_evaluator.h"
#include "engine/analysis/synthesis/call_formula.h"

namespace blascope {
namespace {

constexpr int maxRepairedCallCount = 6;

/// The formula of `call` over its operands or, if `isTransposed`, over their transposes (row-major storage). Empty if
/// an argument is not an operand.
std::string inferCallFormula(const ResolvedCase& resolved, const Call& call, bool isTransposed) {
  const RoutineSemantics& semantics = getRoutineSemantics(call);
  std::vector<ArgumentBinding> bindings;
  for (const ArrayParameter& use : semantics.arrays) {
    const Argument& argument = call[use.pointer];
    const int buffer = argument.pointer.buffer;
    ArgumentBinding& binding = bindings.emplace_back(ArgumentBinding{.value = argument.literal});
    const bool isUnread = !use.isUsed || (use.pointer == Param::C && !use.written && call[Param::beta].literal == 0.0);
    if (argument.literal || isUnread) continue;
    if (buffer < 0) return "";
    binding.operandName = resolved.names[buffer];
    binding.isTransposed = isTransposed && use.form > ArrayParameter::Form::vector;
    if (getParamKind(use.pointer) == ParamKind::scalar && !resolved.operands[buffer].isReadBySpecification)
      binding.value = resolved.operands[buffer].getScalarValue();
  }
  return formatCallFormula(semantics, bindings);
}

/// The argument changes that correct `site`, for each formula that it may be intended to compute.
std::vector<std::vector<ArgumentChange>> findSiteRepairs(const ResolvedCase& resolved, int site) {
  const Program& program = resolved.program;
  Case singleCallCase = resolved.toExplicitCase();
  std::vector<std::pair<Span, std::string>> removals;
  for (const CallSite& other : program.sites)
    if (&other != &program.sites[site]) removals.emplace_back(other.statementSpan, "");
  singleCallCase.code = replaceSpans(program.code, removals);
  for (Operand& operand : singleCallCase.operands) operand.observed.reset();

  std::vector<std::vector<ArgumentChange>> repairs;
  for (const bool isTransposed : {false, true}) {
    const std::string formula = inferCallFormula(resolved, program.findFirstStep(site)->getCall(), isTransposed);
    if (std::exchange(singleCallCase.mean, formula) == formula && isTransposed) continue;
    const std::optional<ResolvedCase> singleCall = CandidateEvaluator::tryResolve(singleCallCase);
    if (!singleCall) continue;
    const std::vector<CallCandidate> calls =
        findNearestCalls(*singleCall, 0, CallSearch(*singleCall, 0), program.sites[site].getFamily());
    if (calls.empty()) continue;
    CodeEdit edit = makeCodeEdit(*singleCall, 0, calls[0]);
    for (ArgumentChange& change : edit.changes) change.site = site;
    if (!edit.routine && !edit.scalarMemory) repairs.push_back(std::move(edit.changes));
  }
  return repairs;
}

}  // namespace

bool visitPerCallRepairs(const ResolvedCase& resolved, const EditVisitor& visit) {
  const Program& program = resolved.program;
  const Index siteCount = std::ssize(program.sites);
  if (siteCount < 2 || siteCount > maxRepairedCallCount || std::ranges::any_of(program.sites, &CallSite::inLoop))
    return false;
  std::vector<std::vector<ArgumentChange>> combinations{{}};
  for (int site = 0; site < siteCount; ++site) {
    std::vector<std::vector<ArgumentChange>> repairs = findSiteRepairs(resolved, site);
    if (repairs.empty()) repairs.emplace_back();
    for (const std::vector<ArgumentChange>& prefix : std::exchange(combinations, {}))
      for (const std::vector<ArgumentChange>& repair : repairs) {
        combinations.push_back(prefix);
        combinations.back().append_range(repair);
      }
  }
  std::ranges::stable_sort(combinations, {}, [](const auto& changes) { return changes.size(); });
  return std::ranges::any_of(combinations, [&](const std::vector<ArgumentChange>& changes) {
    return !changes.empty() && visit(makeArgumentEdit(program, changes));
  });
}

}  // namespace blascope
