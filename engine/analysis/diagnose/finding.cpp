#include "engine/analysis/diagnose/finding.h"

#include <algorithm>

#include "engine/analysis/diagnose/message_format.h"

namespace blascope {

std::string_view getName(FindingKind kind) {
  constexpr std::array<std::string_view, 37> names{"order",
                                                   "transpose",
                                                   "dimension",
                                                   "leading-dimension",
                                                   "stride",
                                                   "index",
                                                   "triangle",
                                                   "offset",
                                                   "scalar",
                                                   "routine",
                                                   "type",
                                                   "repeat",
                                                   "overrun",
                                                   "short-copy",
                                                   "unset",
                                                   "unwritten",
                                                   "clobber",
                                                   "alias",
                                                   "memory-space",
                                                   "alignment",
                                                   "overflow",
                                                   "race",
                                                   "barrier",
                                                   "launch",
                                                   "lifetime",
                                                   "copy",
                                                   "synchronization",
                                                   "epilogue",
                                                   "scale",
                                                   "permutation",
                                                   "bias",
                                                   "region",
                                                   "unexplained",
                                                   "precision",
                                                   "weak-test",
                                                   "portability",
                                                   "performance"};
  return names.at(static_cast<int>(kind));
}

FindingKind getFindingKind(Param param) {
  if (param == Param::bias || param == Param::aux) return FindingKind::epilogue;
  if (param >= Param::scaleA && param <= Param::amaxAux) return FindingKind::scale;
  switch (getParamKind(param)) {
    case ParamKind::operation: return FindingKind::transpose;
    case ParamKind::side:
    case ParamKind::triangle:
    case ParamKind::diagonal: return FindingKind::triangle;
    case ParamKind::size: return FindingKind::dimension;
    case ParamKind::scalar: return FindingKind::scalar;
    case ParamKind::array:
    case ParamKind::result: return FindingKind::offset;
    case ParamKind::leadingDimension: return FindingKind::leadingDimension;
    case ParamKind::increment:
    case ParamKind::batchStride: return FindingKind::stride;
    case ParamKind::dataType:
    case ParamKind::toggle:
    case ParamKind::computeType: return FindingKind::type;
    case ParamKind::order: return FindingKind::order;
    case ParamKind::epilogue: return FindingKind::epilogue;
    case ParamKind::pointerMode: return FindingKind::memorySpace;
    case ParamKind::scaleMode: return FindingKind::scale;
    default: return FindingKind::routine;
  }
}

Finding makeFinding(FindingKind kind, int operand, FindingText message, Range bytes) {
  return {kind, std::move(message), {}, operand, bytes};
}

Finding makeWeakTestFinding(Finding cause, std::string failureCondition) {
  cause.kind = FindingKind::weakTest;
  cause.bytes = {};  // They are offsets in the failing case.
  cause.failureCondition = std::move(failureCondition);
  return cause;
}

bool containsFault(std::span<const Finding> findings, const Finding& finding) {
  return std::ranges::any_of(findings, [&](const Finding& other) {
    return other.kind == finding.kind && other.lines == finding.lines && other.message == finding.message;
  });
}

std::string formatMessage(const Finding& finding) {
  std::string prefix = finding.lines.empty() ? "" : fmt::format("Line {}: ", finding.lines[0]);
  if (!finding.failureCondition.empty()) prefix += finding.failureCondition + ": ";
  if (finding.role == Finding::Role::rejection) prefix += "cuBLAS rejects the call: ";
  if (finding.role == Finding::Role::consequence) prefix += "As a result, ";
  const bool startsSentence = prefix.empty() || !finding.preamble.empty();
  if (!finding.preamble.empty()) prefix += finding.preamble + " ";
  return prefix +
         (startsSentence && finding.message.isClause_ ? capitalize(finding.message.text_) : finding.message.text_);
}

}  // namespace blascope
