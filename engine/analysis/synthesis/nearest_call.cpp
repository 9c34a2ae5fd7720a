#include "engine/analysis/synthesis/nearest_call.h"

#include <algorithm>
#include <ranges>

#include "engine/analysis/synthesis/variants.h"
#include "engine/math/expression/size_expression.h"
#include "engine/model/blas/semantics.h"
#include "engine/model/case/call_text.h"

namespace blascope {
namespace {

std::optional<Call> bindFirstCall(const std::string& code, int site, const SizeValues& sizes,
                                  const ResolvedCase& resolved) {
  try {
    const Program program = bindCode(code, sizes, resolved.operands);
    const Step* step = program.findFirstStep(site);
    return step != nullptr ? std::optional(step->getCall()) : std::nullopt;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

/// Returns different values for the sizes that the layouts use. A size that only the code uses takes the new value of a
/// layout size that it equalled, if any.
SizeValues perturbSizes(const ResolvedCase& resolved) {
  Sizes sizes = resolved.source.sizes;
  std::multimap<Index, std::string> perturbedSizes;
  Index nextSize = 1000;
  for (auto& [name, text] : sizes)
    if (const auto value = parseIntegerLiteral(text); value && isSizeUsedByLayout(resolved.source, name))
      perturbedSizes.emplace(*value, text = std::to_string(nextSize += 38 + nextSize / 7));
  for (auto& [name, text] : sizes)
    if (const auto value = parseIntegerLiteral(text);
        value && !isSizeUsedByLayout(resolved.source, name) && perturbedSizes.contains(*value))
      text = perturbedSizes.find(*value)->second;
  try {
    return evaluateSizes(sizes);
  } catch (const InputError&) {
    return resolved.sizes;
  }
}

/// True if the call ignores `param`, or only validates it.
bool isIgnoredArgument(Param param, const Call& expected) {
  return getParamKind(param) == ParamKind::algorithm ||
         (getParamKind(param) == ParamKind::batchStride && expected.getInteger(Param::batchCount) == 1);
}

/// A stride is unused if there is one element or column at every size, so any larger value is also correct, as is a
/// negative increment where the routine takes one.
bool isUnusedStride(Param param, const Call& actual, const Call& expectedAtOtherSizes) {
  const RoutineSemantics& semantics = getRoutineSemantics(expectedAtOtherSizes);
  const bool isValidNegative =
      actual[param].integer < 0 && getParamKind(param) == ParamKind::increment && !semantics.needsPositiveStride;
  return (isValidNegative || actual[param].integer >= expectedAtOtherSizes[param].integer) &&
         std::ranges::any_of(semantics.arrays, [&](const ArrayParameter& array) {
           return array.stride == param &&
                  expectedAtOtherSizes.getInteger(array.form == ArrayParameter::Form::vector ? array.rows
                                                                                             : array.cols) == 1;
         });
}

/// An exchange of two sizes is one mistake, so it is nearer than two unrelated changes.
bool hasExchangedSizes(const std::vector<Param>& changedParams, const Call& actual, const Call& expected) {
  if (changedParams.size() != 2) return false;
  const Param first = changedParams[0], second = changedParams[1];
  return getParamKind(first) == ParamKind::size && getParamKind(second) == ParamKind::size &&
         actual[first] == expected[second] && actual[second] == expected[first];
}

/// True if `expected` replaces a real scalar operand of `actual` with a complex literal. A routine that takes the
/// operand is then the nearer fix.
bool replacesRealScalar(const ResolvedCase& resolved, const Call& actual, const Call& expected) {
  return std::ranges::any_of(getRoutineSemantics(expected).arrays, [&](const ArrayParameter& array) {
    if (!expected[array.pointer].literal || !actual.getFamily().hasParam(array.pointer)) return false;
    const int buffer = actual[array.pointer].pointer.buffer;
    return buffer >= 0 && isComplex(array.type) && !isComplex(resolved.operands[buffer].view.type);
  });
}

/// A rotation with x and y exchanged equals one with -s. The nearer fix passes them in the formula's order.
bool hasReversedOutputs(const ResolvedCase& resolved, const Call& call) {
  return call.getFamily().hasParam(Param::s) && resolved.statements.size() == 2 &&
         call[Param::x].pointer.buffer == resolved.statements[1].target &&
         call[Param::y].pointer.buffer == resolved.statements[0].target;
}

}  // namespace

std::string replaceCall(const ResolvedCase& resolved, int site, const CallText& call) {
  const Program& program = resolved.program;
  const CallSite& callSite = program.sites[site];
  std::vector<std::pair<Span, std::string>> edits;
  if (callSite.inLoop)
    edits.emplace_back(callSite.outerSpan, call.toString(callSite.handle) + ";");
  else if (call.variant.routine != callSite.variant.routine ||
           call.variant.uses64BitIndices != callSite.variant.uses64BitIndices)
    edits.emplace_back(callSite.callSpan, call.toString(callSite.handle));
  else
    edits =
        listArgumentEdits(program, site, {std::from_range, std::views::zip(call.getFamily().params, call.arguments)});

  const Step* step = program.findFirstStep(site);
  const MemorySpace mode = step != nullptr ? step->getCall().scalarMemory : MemorySpace::host;
  if (!call.scalarMemory || call.scalarMemory == mode) return replaceSpans(program.code, edits);
  const std::string setting = formatPointerModeStatement(callSite.handle, *call.scalarMemory);
  const std::size_t previousEnd = site == 0 ? 0 : program.sites[site - 1].outerSpan.end;
  const auto existingSetting =
      std::find_if(program.pointerModeSettings.rbegin(), program.pointerModeSettings.rend(),
                   [&](Span span) { return span.begin >= previousEnd && span.end <= callSite.outerSpan.begin; });
  if (existingSetting != program.pointerModeSettings.rend())
    edits.emplace_back(*existingSetting, setting);
  else
    edits.emplace_back(Span{callSite.outerSpan.begin, callSite.outerSpan.begin}, setting + "\n");
  if (site + 1 < std::ssize(program.sites))
    edits.emplace_back(Span{callSite.outerSpan.end, callSite.outerSpan.end},
                       "\n" + formatPointerModeStatement(callSite.handle, mode));
  return replaceSpans(program.code, edits);
}

std::vector<CallCandidate> findNearestCalls(const ResolvedCase& resolved, int site, const CallSearch& search,
                                            const Family& family) {
  std::vector<CallText> calls = search.findCorrectCalls(family);
  if (calls.empty()) return {};
  const CallSite& callSite = resolved.program.sites[site];
  const Step* step = resolved.program.findFirstStep(site);
  const SizeValues perturbedSizes = perturbSizes(resolved);
  const auto actualPerturbed = bindFirstCall(resolved.program.code, site, perturbedSizes, resolved);
  std::vector<CallCandidate> candidates;
  for (CallText& call : calls) {
    const std::string code = replaceCall(resolved, site, call);
    const auto expected = bindFirstCall(code, site, resolved.sizes, resolved);
    const auto expectedPerturbed = bindFirstCall(code, site, perturbedSizes, resolved);
    if (!expected || step == nullptr) continue;
    CallCandidate candidate{.distance = call.cost / 100 + (call.cost >= 1 ? 2 : 0)};
    if (call.variant.routine != callSite.variant.routine)
      candidate.distance += &family == &callSite.getFamily() ? 1 : 1.5;
    if (call.scalarMemory && call.scalarMemory != step->getCall().scalarMemory) candidate.distance += 1;
    const RoutineSemantics& semantics = getRoutineSemantics(*expected);
    const bool hasSamePointerTypes =
        expected->routine->type == step->getCall().routine->type && family.batching == callSite.getFamily().batching;
    const auto keepUserArgument = [&](std::size_t position) {
      std::string derivedText = std::exchange(call.arguments[position], callSite[family.params[position]]);
      // The user's text may refer to the variable of a removed loop.
      if (callSite.inLoop && !bindFirstCall(replaceCall(resolved, site, call), site, resolved.sizes, resolved))
        call.arguments[position] = std::move(derivedText);
    };
    for (std::size_t i = 0; i < call.arguments.size(); ++i) {
      const Param param = family.params[i];
      if (!callSite.getFamily().hasParam(param)) {
        candidate.distance += 0.25;
        continue;
      }
      const bool overflows = std::ranges::any_of(resolved.program.overflows, [&](const Overflow& overflow) {
        return overflow.site == site && overflow.param == param;
      });
      const auto variable = callSite.variableTypes.find(param);
      const bool hasWrongType = variable != callSite.variableTypes.end() && (*expected)[param].literal &&
                                variable->second != semantics.arrays[semantics.findArrayIndex(param)].type;
      const bool hasCast =
          isPointer(getParamKind(param)) && callSite[param].find('(') < callSite[param].find_first_of("+-");
      if (getParamKind(param) == ParamKind::algorithm ||
          (expectedPerturbed && actualPerturbed && isUnusedStride(param, *actualPerturbed, *expectedPerturbed))) {
        keepUserArgument(i);
      } else if (overflows || hasWrongType || step->getCall()[param] != (*expected)[param]) {
        if (!isIgnoredArgument(param, *expected)) candidate.changedParams.push_back(param), candidate.distance += 1;
      } else if (actualPerturbed && expectedPerturbed && (*actualPerturbed)[param] != (*expectedPerturbed)[param]) {
        candidate.coincidentalParams.push_back(param);
        candidate.distance += 0.1;
      } else if (!hasCast || hasSamePointerTypes) {
        keepUserArgument(i);
      }
    }
    if (hasExchangedSizes(candidate.changedParams, step->getCall(), *expected)) candidate.distance -= 0.25;
    if (replacesRealScalar(resolved, step->getCall(), *expected)) candidate.distance += 0.75;
    if (hasReversedOutputs(resolved, *expected)) candidate.distance += 1.25;
    candidate.call = std::move(call);
    candidates.push_back(std::move(candidate));
  }
  std::ranges::stable_sort(candidates, {}, &CallCandidate::distance);
  return candidates;
}

}  // namespace blascope
