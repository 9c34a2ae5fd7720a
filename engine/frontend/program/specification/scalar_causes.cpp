#include "engine/frontend/program/specification/scalar_causes.h"

#include <ranges>

#include "engine/core/matrix/number.h"
#include "engine/frontend/program/source_text.h"
#include "engine/frontend/program/specification/specification_check.h"

namespace blascope::program {
namespace {

/// Empty if the record is corrupt.
std::optional<Complex> loadDeclaredValue(const capture::MistypedScalar& scalar, const Call& call) {
  const auto type = findElementTypeByName(scalar.type);
  const bool isValid = type && scalar.argument >= 0 && scalar.argument < std::ssize(call.arguments) &&
                       call.arguments[scalar.argument].literal;
  return isValid ? loadNumber(*type, scalar.bytes) : std::nullopt;
}

void addOriginLine(const RecordedRun& recorded, int argumentIndex, capture::RunFinding& finding) {
  const capture::RunStep& step = recorded.steps[finding.step];
  const Index site = step.origins.empty() ? -1 : step.origins[argumentIndex].site;
  if (site >= 0 && recorded.run.sites[site].file == finding.file)
    finding.lines.push_back(recorded.run.sites[site].line);
}

}  // namespace

Call applyDeclaredScalars(const capture::RunStep& step, Call call) {
  for (const capture::MistypedScalar& scalar : step.mistypedScalars)
    if (const auto value = loadDeclaredValue(scalar, call)) call.arguments[scalar.argument].literal = value;
  return call;
}

std::optional<capture::RunFinding> findMistypedScalar(const RecordedRun& recorded, const Slice& slice) {
  for (const Index index : slice.steps) {
    const capture::RunStep& step = recorded.steps[index];
    const auto call = step.mistypedScalars.empty() ? std::nullopt : recorded.makeCall(step);
    const auto value = call ? loadDeclaredValue(step.mistypedScalars[0], *call) : std::nullopt;
    if (!value) continue;
    const capture::MistypedScalar& scalar = step.mistypedScalars[0];
    const RoutineSemantics& semantics = getRoutineSemantics(*call);
    const std::string_view readType =
        getTraits(semantics.arrays[semantics.findArrayIndex(call->getFamily().params[scalar.argument])].type).cName;
    capture::RunFinding finding = makeSliceFinding(
        recorded, {.steps = {index}}, "type",
        fmt::format("{0} is declared as {1}, but {2} takes its bytes as {3} and converts nothing, so it gets {4} in "
                    "place of {5}. Declare the scalars as {3}.",
                    findVariableName(recorded.getArgumentText(step, scalar.argument)),
                    getTraits(findElementTypeByName(scalar.type).value()).cName, step.name, readType,
                    formatRounded(call->arguments[scalar.argument].literal.value(), 7), formatRounded(*value, 7)));
    if (call->getFamily().usesDescriptors)
      addOriginLine(recorded, call->getFamily().getParamIndex(Param::scaleType), finding);
    return finding;
  }
  return std::nullopt;
}

std::optional<capture::RunFinding> findInvertedScale(const RecordedRun& recorded, Index stepIndex,
                                                     const Call& variant) {
  for (const auto& [index, param] : std::views::enumerate(variant.getFamily().params)) {
    const auto& literal = variant[param].literal;
    if (!literal || getParamKind(param) != ParamKind::array) continue;
    const capture::RunStep& step = recorded.steps[stepIndex];
    const std::string text = findVariableName(recorded.getArgumentText(step, index));
    capture::RunFinding finding = makeSliceFinding(
        recorded, {.steps = {stepIndex}}, "scale",
        fmt::format("{} holds {}, but the reference needs its reciprocal, {}: {} multiplies by every scale.",
                    text.empty() ? getName(param) : text, formatRounded(1.0 / *literal, 7), formatRounded(*literal, 7),
                    step.name));
    addOriginLine(recorded, static_cast<int>(index), finding);
    return finding;
  }
  return std::nullopt;
}

}  // namespace blascope::program
