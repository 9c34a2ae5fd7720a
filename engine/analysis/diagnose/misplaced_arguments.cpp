#include "engine/analysis/diagnose/misplaced_arguments.h"

#include <algorithm>

namespace blascope {
namespace {

bool changesArgument(const Repair& repair, const ArgumentRef& argument) {
  return std::ranges::contains(repair.code.changes, argument,
                               [](const ArgumentChange& change) { return ArgumentRef{change.site, change.param}; });
}

/// True if the scalar `argument` has the type of the call's other scalar, which `repair` also replaces.
bool isMisplacedScalar(const ResolvedCase& resolved, const Repair& repair, const ArgumentRef& argument) {
  const Call& call = resolved.program.findFirstStep(argument.site)->getCall();
  const int buffer = call[argument.param].pointer.buffer;
  const auto& variableTypes = resolved.program.sites[argument.site].variableTypes;
  if (buffer < 0 && !variableTypes.contains(argument.param)) return false;
  const ElementType type = buffer < 0 ? variableTypes.at(argument.param) : resolved.operands[buffer].view.type;
  return std::ranges::any_of(getRoutineSemantics(call).arrays, [&](const ArrayParameter& other) {
    return getParamKind(other.pointer) == ParamKind::scalar && other.pointer != argument.param && other.type == type &&
           changesArgument(repair, {argument.site, other.pointer});
  });
}

bool isPointerSymptom(const ResolvedCase& resolved, const ResolvedCase& repaired, const Repair& repair,
                      const Finding& finding) {
  const bool isType = finding.kind == FindingKind::type;
  if (!isType && finding.kind != FindingKind::memorySpace && finding.kind != FindingKind::routine) return false;
  return std::ranges::all_of(finding.arguments, [&](const ArgumentRef& argument) {
    const ParamKind kind = getParamKind(argument.param);
    if (changesArgument(repair, argument) != isPointer(kind)) return false;
    if (!isPointer(kind)) return true;
    if (kind == ParamKind::scalar) return isType && isMisplacedScalar(resolved, repair, argument);
    const Call& actual = resolved.program.findFirstStep(argument.site)->getCall();
    const Step* expected = repaired.program.findFirstStep(argument.site);
    return actual.getFamily().usesDescriptors
               ? isType
               : expected != nullptr && isMisplacedOperand(actual, expected->getCall(), argument.param);
  });
}

}  // namespace

bool isMisplacedOperand(const Call& actual, const Call& expected, Param param) {
  const int buffer = actual[param].pointer.buffer;
  return buffer >= 0 && expected[param].pointer.buffer != buffer &&
         std::ranges::any_of(expected.arguments,
                             [&](const Argument& argument) { return argument.pointer.buffer == buffer; });
}

void removePointerSymptoms(const ResolvedCase& resolved, const Repair& repair, std::vector<Finding>& findings) {
  if (findings.empty() || repair.code.changes.empty() || repair.code.routine) return;
  if (const std::optional<ResolvedCase> repaired = CandidateEvaluator::tryResolve(repair.repaired))
    std::erase_if(findings,
                  [&](const Finding& finding) { return isPointerSymptom(resolved, *repaired, repair, finding); });
}

}  // namespace blascope
