#include "engine/analysis/synthesis/call_search.h"

#include <algorithm>
#include <limits>
#include <ranges>
#include <set>

#include "engine/analysis/synthesis/lt_search.h"
#include "engine/analysis/synthesis/operand_binding.h"
#include "engine/analysis/synthesis/symbolic.h"
#include "engine/analysis/synthesis/variants.h"
#include "engine/core/base/text.h"
#include "engine/core/matrix/number.h"
#include "engine/math/expression/size_expression.h"
#include "engine/model/case/call_text.h"

namespace blascope {
namespace {

constexpr std::size_t maxLoopStepCount = 16;

/// Returns the bindings to try at `site`. With many operands, these are limited to the operands that the site passes,
/// and the first few that no other call reads, since the site may be missing them.
std::vector<OperandBinding> findCandidateBindings(const ResolvedCase& resolved, int site) {
  constexpr std::size_t maxOperandCount = 8;
  constexpr std::size_t maxUnreadCount = 3;
  std::vector<OperandBinding> bindings = enumerateOperandBindings(resolved);
  if (resolved.operands.size() <= maxOperandCount || (site >= 0 && resolved.program.sites.size() < 2)) return bindings;
  std::set<int> candidates, readElsewhere;
  for (const Step& step : resolved.program.steps) {
    if (site < 0 || step.site == site || !step.isCall() || findRejection(step.getCall())) continue;
    for (const ArrayParameter& array : getRoutineSemantics(step.getCall()).arrays)
      if (!array.written) readElsewhere.insert(step.getCall()[array.pointer].pointer.buffer);
  }
  if (const Step* step = resolved.program.findFirstStep(site))
    for (const Argument& argument : step->getCall().arguments) candidates.insert(argument.pointer.buffer);
  std::size_t unreadCount = 0;
  for (int index = 0; index < std::ssize(resolved.operands); ++index) {
    const ResolvedOperand& operand = resolved.operands[index];
    const bool isSpecified = operand.isReadBySpecification || operand.isAssigned;
    if (operand.rank == 0 ||
        (site < 0 ? isSpecified
                  : !readElsewhere.contains(index) && !candidates.contains(index) && ++unreadCount <= maxUnreadCount))
      candidates.insert(index);
  }
  std::erase_if(bindings, [&](const OperandBinding& binding) {
    return !candidates.contains(binding.operand) &&
           (binding.pointerArray < 0 || !candidates.contains(binding.pointerArray));
  });
  return bindings;
}

/// A call under construction. An argument is unassigned while its text is empty; a literal scalar's text stays empty.
struct PartialCall {
  Call call;
  std::vector<std::string_view> texts;          ///< String views, since a search copies thousands of partial calls.
  std::vector<const OperandBinding*> bindings;  ///< Indexed as the routine's array parameters.
  double cost = 0;

  /// Returns false if `param` already has a different value.
  bool setArgument(Param param, Index value, std::string_view text) {
    const int position = call.getFamily().getParamIndex(param);
    if (position < 0) return false;
    if (!texts[position].empty()) return call.arguments[position].integer == value;
    call.arguments[position].integer = value;
    texts[position] = text;
    return true;
  }
  bool allowsExtent(Param size, const SizeExpression& extent) const {
    if (size == Param::none) return extent.value == 1;
    return texts[call.getFamily().getParamIndex(size)].empty() || call[size].integer == extent.value;
  }
  bool setArgument(Param param, const SizeExpression& expression) {
    return setArgument(param, expression.value, expression.text);
  }
  bool setEnumerator(Param param, int value) {
    return setArgument(param, value, getEnumeratorName(getParamKind(param), value));
  }
  void setTypes(const TypeCombination& combination) {
    for (const auto& [param, type] : combination.arguments) setEnumerator(param, toCudaDataType(type));
  }
  void setPointer(Param param, const Argument& argument, std::string_view text) {
    call[param] = argument;
    texts[call.getFamily().getParamIndex(param)] = text;
  }
};

/// Solves for the scalar `unknown` so that `actual` equals `expected`. Removes the term of `expected` that determines
/// it.
std::optional<Sum> solveScalar(const std::string& unknown, const Sum& actual, Sum& expected) {
  for (const Term& term : actual) {
    const auto isUnknown = [](const Factor& factor) { return factor.name.starts_with('?'); };
    const auto unknownFactor = std::ranges::find_if(term.scalars, isUnknown);
    if (std::ranges::count_if(term.scalars, isUnknown) != 1 || unknownFactor->name != unknown ||
        unknownFactor->isInverse)
      continue;
    for (auto match = expected.begin(); match != expected.end(); ++match) {
      if (match->formatChain() != term.formatChain()) continue;
      Term quotient{match->coefficient / term.coefficient, match->scalars};
      for (const Factor& knownFactor : term.scalars) {
        const auto matchingFactor = std::ranges::find(quotient.scalars, knownFactor.toString(), &Factor::toString);
        if (matchingFactor != quotient.scalars.end()) quotient.scalars.erase(matchingFactor);
      }
      expected.erase(match);
      return unknownFactor->isConjugated ? conjugateSum({quotient}) : Sum{quotient};
    }
  }
  return std::nullopt;
}

/// The symbolic evaluation rejects a null pointer where the routine needs the array.
bool mayBeNull(const Family& family, const ArrayParameter& array) {
  return family.hasOptionalArrays && array.isContiguousBatch;
}

/// Pivots and `info`, which a formula need not mention.
bool isStatusOutput(const ArrayParameter& array) {
  return array.written && isInteger(array.type) && array.pointer != Param::result;
}

std::vector<int> listComputeTypes(ElementType output, const Call* userCall) {
  std::vector<int> types;
  if (userCall != nullptr &&
      !getEnumeratorName(ParamKind::computeType, userCall->getInteger(Param::computeType, -1)).empty())
    types.push_back(static_cast<int>(userCall->getInteger(Param::computeType)));
  const ElementType component = getTraits(output).component;
  const int defaultType = component == ElementType::f64
                              ? cublas::compute64F
                              : (component == ElementType::i32 ? cublas::compute32I : cublas::compute32F);
  for (const int type : {defaultType, output == ElementType::f16 ? cublas::compute16F : defaultType})
    if (!std::ranges::contains(types, type)) types.push_back(type);
  return types;
}

/// At the actual sizes, widens arguments that would overflow an int, and keeps an empty matrix's ld valid.
void adjustIntegerArguments(CallText& call, const SizeValues& sizes) {
  for (std::size_t i = 0; i < call.arguments.size(); ++i) {
    const ParamKind kind = getParamKind(call.getFamily().params[i]);
    std::string& text = call.arguments[i];
    if (isPointer(kind) || isEnumeration(kind)) continue;
    const Index value = evaluateInteger(text, sizes, "");
    if (kind == ParamKind::leadingDimension && value == 0 && !parseIntegerLiteral(text))
      text = fmt::format("{0} > 0 ? {0} : 1", text);
    if (std::abs(value) <= std::numeric_limits<int>::max()) continue;
    if (text.contains('*')) text.insert(0, "(long long)");
    if (kind != ParamKind::batchStride) call.variant.uses64BitIndices = call.getFamily().has64BitVariant;
  }
}

}  // namespace

class CallSearch::Enumeration {
 public:
  Enumeration(ResolvedCase resolved, int site)
      : resolved_(std::move(resolved)),
        siteIndex_(site),
        bindings_(findCandidateBindings(resolved_, site)),
        stateBefore_(resolved_) {
    if (site < 0) return;
    site_ = &resolved_.program.sites.at(site);
    for (const Step& step : resolved_.program.steps) {
      if (!step.isCall()) continue;
      if (step.site == site) {
        if (userCall_ == nullptr) userCall_ = &step.getCall();
      } else if (findRejection(step.getCall()) ||
                 (resolved_.program.sites[step.site].inLoop && ++loopStepCount_ > maxLoopStepCount)) {
        canEvaluate_ = false;
      } else if (userCall_ != nullptr) {
        laterCalls_.push_back(&step.getCall());
        writtenLater_.insert(step.getCall()[getRoutineSemantics(step.getCall()).getOutput().pointer].pointer.buffer);
      } else {
        canEvaluate_ = canEvaluate_ && stateBefore_.apply(step.getCall());
      }
    }
  }

  std::vector<CallText> findCorrectCalls(const Family& family) {
    if (family.usesDescriptors) return findLtCalls(resolved_, family, siteIndex_);
    correctCalls_.clear();
    if (!canEvaluate_ || !isFeasibleFamily(family)) return {};
    for (const Routine& routine : getRoutines()) {
      if (routine.family != &family) continue;
      const auto searchVariant = [&](bool is64Bit) {
        const std::size_t count = family.params.size();
        chooseListedTypes({{&routine, is64Bit, std::vector<Argument>(count)}, std::vector<std::string_view>(count)});
      };
      const bool uses64BitIndices = userCall_ != nullptr && userCall_->uses64BitIndices && family.has64BitVariant;
      searchVariant(uses64BitIndices);
      if (family.hasParam(Param::result) &&
          std::ranges::any_of(resolved_.operands, [&](const ResolvedOperand& operand) {
            return operand.isAssigned && operand.view.type == (uses64BitIndices ? ElementType::i32 : ElementType::i64);
          }))
        searchVariant(!uses64BitIndices);
    }
    return std::move(correctCalls_);
  }

 private:
  /// Rejects most families before their flags are enumerated.
  bool isFeasibleFamily(const Family& family) const {
    return family.batching != Batching::pointers ||
           std::ranges::any_of(bindings_, [](const OperandBinding& binding) { return binding.pointerArray >= 0; });
  }

  void chooseListedTypes(const PartialCall& partial) {
    const Family& family = partial.call.getFamily();
    const auto hasOperand = [&](ElementType type) {
      return std::ranges::contains(resolved_.operands, type,
                                   [](const ResolvedOperand& operand) { return operand.view.type; });
    };
    if (family.typeCombinations.empty() && (family.hasUnlistedTypes() || hasOperand(partial.call.routine->type)))
      chooseFlags(partial, 0);
    for (const TypeCombination& combination : family.typeCombinations) {
      if (!hasOperand(combination.dataType)) continue;
      PartialCall next = partial;
      next.setTypes(combination);
      chooseFlags(next, 0);
    }
  }

  void chooseFlags(const PartialCall& partial, std::size_t position) {
    const Family& family = partial.call.getFamily();
    if (position == family.params.size()) {
      const RoutineSemantics& semantics = getRoutineSemantics(partial.call);
      const auto hasBinding = [&](const ArrayParameter& array) {
        return getParamKind(array.pointer) == ParamKind::scalar || mayBeNull(family, array) ||
               std::ranges::any_of(bindings_, [&](const OperandBinding& binding) {
                 return isCompatible(partial, semantics, array, binding);
               });
      };
      if (std::ranges::all_of(semantics.arrays, hasBinding)) chooseBindings(partial, semantics);
      return;
    }
    const Param param = family.params[position];
    if (!isFlag(getParamKind(param))) return chooseFlags(partial, position + 1);
    const bool mayBeComplex = isComplex(partial.call.routine->type) || family.hasParam(Param::Atype);
    const bool isUserFlagConjugate = userCall_ != nullptr && userCall_->getInteger(param, 0) == cublas::opC;
    for (int value = 0;
         value <= (getParamKind(param) == ParamKind::operation && (mayBeComplex || isUserFlagConjugate) ? 2 : 1);
         ++value) {
      PartialCall next = partial;
      next.setEnumerator(param, value);
      next.cost += 0.01 * (param == Param::diag ? 1 - value : value);
      chooseFlags(next, position + 1);
    }
  }

  void chooseBindings(const PartialCall& partial, const RoutineSemantics& semantics) {
    if (partial.bindings.size() == semantics.arrays.size()) return chooseTypes(partial, semantics);
    const ArrayParameter& array = semantics.arrays[partial.bindings.size()];
    if (getParamKind(array.pointer) == ParamKind::scalar) {
      PartialCall next = partial;
      next.bindings.push_back(nullptr);
      return chooseBindings(next, semantics);
    }
    if (mayBeNull(partial.call.getFamily(), array)) {
      PartialCall next = partial;
      next.setPointer(array.pointer, {}, "NULL");
      next.bindings.push_back(nullptr);
      next.cost += 0.2;
      chooseBindings(next, semantics);
    }
    for (const OperandBinding& binding : bindings_) {
      if (!isCompatible(partial, semantics, array, binding) ||
          !(array.hasDerivedLength() || partial.allowsExtent(array.rows, binding.rows)) ||
          !partial.allowsExtent(array.cols, binding.cols))
        continue;
      PartialCall next = partial;
      if (bindOperand(next, array, binding)) chooseBindings(next, semantics);
    }
  }

  bool isCompatible(const PartialCall& partial, const RoutineSemantics& semantics, const ArrayParameter& array,
                    const OperandBinding& binding) const {
    const ResolvedOperand& operand = resolved_.operands[binding.operand];
    const Family& family = partial.call.getFamily();
    if (binding.form != array.form || (operand.view.type != array.type && !family.hasUnlistedTypes())) return false;
    if (array.memory && operand.memory != array.memory) return false;
    const bool isStatusScratch = isStatusOutput(array) && operand.isScratch();
    // An unrelated 1×1 operand has a known value, which a scalar could be chosen to cancel.
    if (site_ == nullptr && !operand.isReadBySpecification && !operand.isAssigned && !isStatusScratch) return false;
    if (array.written && !operand.isAssigned && !isStatusScratch && (!operand.isScratch() || laterCalls_.empty()))
      return false;
    if (array.isPointerArray && binding.pointerArray < 0) return false;
    for (std::size_t i = 0; i < partial.bindings.size(); ++i) {
      const ArrayParameter& other = semantics.arrays[i];
      if (partial.bindings[i] == nullptr || partial.bindings[i]->operand != binding.operand ||
          !(array.written || other.written))
        continue;
      if (partial.bindings[i] != &binding || (array.written && other.written) ||
          !(array.written ? other : array).inPlaceAllowed)
        return false;
    }
    return true;
  }

  bool bindOperand(PartialCall& partial, const ArrayParameter& array, const OperandBinding& binding) const {
    const Family& family = partial.call.getFamily();
    const auto matchArgument = [&](Param param, const SizeExpression& expression, Index implied) {
      return param == Param::none ? expression.value == implied : partial.setArgument(param, expression);
    };
    if (!(array.hasDerivedLength() || matchArgument(array.rows, binding.rows, 1)) ||
        !matchArgument(array.cols, binding.cols, 1))
      return false;
    if (array.form == ArrayParameter::Form::band && !(matchArgument(array.below, binding.lowerBandwidth, 0) &&
                                                      matchArgument(array.above, binding.upperBandwidth, 0)))
      return false;
    const bool isBatched = family.hasParam(Param::batchCount) && array.form != ArrayParameter::Form::scalar;
    if ((array.written || binding.batch.value != 1) &&
        !matchArgument(isBatched ? Param::batchCount : Param::none, binding.batch, 1))
      return false;
    partial.setArgument(array.stride, binding.stride);
    if (binding.batch.value == 1 && !array.written && parseIntegerLiteral(binding.batch.text))
      partial.setArgument(array.batchStride, 0, "0");
    else
      partial.setArgument(array.batchStride, binding.batchStride);
    if (array.isPointerArray)
      partial.setPointer(array.pointer, {.pointer = {binding.pointerArray, 0}}, resolved_.names[binding.pointerArray]);
    else
      partial.setPointer(array.pointer, {.pointer = binding.pointer}, binding.pointerText);
    if (resolved_.names[binding.operand] != getName(array.pointer)) partial.cost += 0.1;
    partial.bindings.push_back(&binding);
    return true;
  }

  void chooseTypes(PartialCall partial, const RoutineSemantics& semantics) {
    const Family& family = partial.call.getFamily();
    if (!family.hasUnlistedTypes()) return chooseScalars(partial);
    const auto getOperandType = [&](Param array) {
      return resolved_.operands[partial.bindings[semantics.findArrayIndex(array)]->operand].view.type;
    };
    for (const auto& [type, array] :
         {std::pair{Param::Atype, Param::A}, {Param::Btype, Param::B}, {Param::Ctype, Param::C}})
      partial.setEnumerator(type, toCudaDataType(getOperandType(array)));
    if (!family.hasParam(Param::computeType)) return chooseScalars(partial);
    partial.setEnumerator(Param::algo, cublas::defaultAlgorithm);
    for (const int computeType : listComputeTypes(getOperandType(Param::C), userCall_)) {
      PartialCall next = partial;
      next.setEnumerator(Param::computeType, computeType);
      chooseScalars(next);
      partial.cost += 0.01;
    }
  }

  /// True if `call` produces a final value whose terms differ from the expected ones for any scalars. This avoids
  /// evaluating the later calls.
  bool contradictsFormula(const Call& call, bool unknownScalars, const SymbolicState& state) const {
    const int output = call[getRoutineSemantics(call).getOutput().pointer].pointer.buffer;
    if (!unknownScalars || laterCalls_.size() < maxLoopStepCount || !resolved_.operands[output].isAssigned ||
        writtenLater_.contains(output))
      return false;
    return std::ranges::none_of(state.getValue(output), [&](const Term& term) {
      return std::ranges::contains(state.getExpectedValue(output), term.formatChain(), &Term::formatChain);
    });
  }

  bool evaluateCalls(const Call& call, bool unknownScalars, SymbolicState& state) const {
    return state.apply(call, unknownScalars) && !contradictsFormula(call, unknownScalars, state) &&
           std::ranges::all_of(laterCalls_, [&](const Call* laterCall) { return state.apply(*laterCall); });
  }

  /// Evaluates the call once with unknown scalars, and solves for them from the expected formula.
  void chooseScalars(PartialCall partial) {
    const RoutineSemantics& semantics = getRoutineSemantics(partial.call);
    std::vector<const ArrayParameter*> scalars;
    for (const ArrayParameter& array : semantics.arrays)
      if (getParamKind(array.pointer) == ParamKind::scalar)
        scalars.push_back(&array), partial.call[array.pointer].literal = 2;
    bool hasModeOperand = false;
    for (const auto& [array, binding] : std::views::zip(semantics.arrays, partial.bindings))
      if (binding != nullptr && !array.memory)
        hasModeOperand = true, partial.call.scalarMemory = resolved_.operands[binding->operand].memory;
    if (const auto rejection = findRejection(partial.call); rejection && !rejection->misaligned) return;
    if (const auto deviation = findManualViolation(partial.call); deviation && isFlag(getParamKind(deviation->param)))
      return;
    if (scalars.empty()) return void(keepIfCorrect(partial, hasModeOperand));

    SymbolicState state = stateBefore_;
    if (!evaluateCalls(partial.call, true, state)) return;
    std::vector<Sum> expected;
    for (const Assignment& assignment : resolved_.specification)
      expected.push_back(state.getExpectedValue(assignment.target));
    std::vector<Sum> values;
    for (const ArrayParameter* array : scalars) {
      std::optional<Sum> value;
      for (std::size_t i = 0; i < expected.size() && !value; ++i)
        value = solveScalar(SymbolicState::formatUnknownName(array->pointer),
                            state.getValue(resolved_.specification[i].target), expected[i]);
      if (!value && values.empty()) partial.cost += 1;  // The routine's main term is unused.
      values.push_back(value.value_or(toSum(0.0)));
    }
    const MemorySpace preferredMemory = userCall_ != nullptr ? userCall_->scalarMemory : MemorySpace::host;
    for (const MemorySpace memory :
         {preferredMemory, preferredMemory == MemorySpace::host ? MemorySpace::device : MemorySpace::host}) {
      partial.call.scalarMemory = memory;
      bool isBound = true;
      for (std::size_t i = 0; i < scalars.size(); ++i) isBound = isBound && bindScalar(partial, *scalars[i], values[i]);
      if (isBound) return void(keepIfCorrect(partial, true));
    }
  }

  /// Prefers the operand that the user passed, then a literal, then an operand that holds the value.
  bool bindScalar(PartialCall& partial, const ArrayParameter& array, const Sum& value) const {
    const MemorySpace memory = partial.call.scalarMemory;
    const auto holdsValue = [&](const OperandBinding& binding) {
      const ResolvedOperand& operand = resolved_.operands[binding.operand];
      return binding.form == ArrayParameter::Form::scalar && operand.memory == memory &&
             operand.view.type == array.type && areSumsEqual(stateBefore_.getValue(binding.operand), value, array.type);
    };
    const bool canUseLiteral = value[0].scalars.empty() && memory == MemorySpace::host &&
                               (isComplex(array.type) || value[0].coefficient.imag() == 0);
    const Complex number = roundToType(array.type, value[0].coefficient) + Complex();
    if (userCall_ != nullptr && userCall_->getFamily().hasParam(array.pointer))
      for (const OperandBinding& binding : bindings_)
        if (binding.pointer == (*userCall_)[array.pointer].pointer && holdsValue(binding))
          return partial.setPointer(array.pointer, {.pointer = binding.pointer}, binding.pointerText), true;
    if (canUseLiteral) return partial.setPointer(array.pointer, {.literal = number}, ""), true;
    const auto binding = std::ranges::find_if(bindings_, holdsValue);
    if (binding != bindings_.end())
      partial.setPointer(array.pointer, {.pointer = binding->pointer}, binding->pointerText);
    return binding != bindings_.end();
  }

  void keepIfCorrect(const PartialCall& partial, bool needsPointerMode) {
    SymbolicState state = stateBefore_;
    if (!evaluateCalls(partial.call, false, state) || !state.matchesFormula()) return;
    std::vector<std::string> texts(partial.texts.begin(), partial.texts.end());
    for (const ArrayParameter& array : getRoutineSemantics(partial.call).arrays)
      if (const auto& literal = partial.call[array.pointer].literal)
        texts[partial.call.getFamily().getParamIndex(array.pointer)] = formatNumber(*literal, array.type);
    correctCalls_.push_back({{partial.call.routine, partial.call.uses64BitIndices},
                             std::move(texts),
                             needsPointerMode ? std::optional(partial.call.scalarMemory) : std::nullopt,
                             partial.cost});
  }

  const ResolvedCase resolved_;
  const int siteIndex_;
  const std::vector<OperandBinding> bindings_;
  SymbolicState stateBefore_;
  std::vector<const Call*> laterCalls_;
  std::set<int> writtenLater_;  ///< The outputs of `laterCalls_`.
  const CallSite* site_ = nullptr;
  const Call* userCall_ = nullptr;
  std::size_t loopStepCount_ = 0;
  bool canEvaluate_ = true;
  std::vector<CallText> correctCalls_;
};

CallSearch::CallSearch(const ResolvedCase& resolved, int site) : resolved_(resolved) {
  const auto addEnumerations = [&](const ResolvedCase& sizedCase) {
    if (site >= std::ssize(sizedCase.program.sites)) return;
    enumerations_.push_back(std::make_unique<Enumeration>(sizedCase, site));
    if (auto flattenedCase = flattenCase(sizedCase))
      enumerations_.push_back(std::make_unique<Enumeration>(std::move(*flattenedCase), site));
  };
  if (const auto primeSizedCase = resizeToPrimes(resolved)) addEnumerations(*primeSizedCase);
  addEnumerations(resolved);
}

CallSearch::~CallSearch() = default;

std::vector<CallText> CallSearch::findCorrectCalls(const Family& family) const {
  for (const auto& enumeration : enumerations_) {
    std::vector<CallText> calls = enumeration->findCorrectCalls(family);
    for (CallText& call : calls) adjustIntegerArguments(call, resolved_.sizes);
    std::erase_if(calls, [&](const CallText& call) {
      return findRejection(bindCode(call.toString("h"), resolved_.sizes, resolved_.operands).steps.at(0).getCall())
          .has_value();
    });
    std::ranges::stable_sort(calls, {}, &CallText::cost);
    if (!calls.empty()) return calls;
  }
  return {};
}

std::string CallText::toString(std::string_view handle) const {
  std::string text = formatCallStatements(variant, handle, arguments);
  text.pop_back();
  return text;
}

std::string formatPointerModeStatement(std::string_view handle, MemorySpace scalarMemory) {
  return fmt::format("cublasSetPointerMode({}, CUBLAS_POINTER_MODE_{});", handle,
                     scalarMemory == MemorySpace::host ? "HOST" : "DEVICE");
}

}  // namespace blascope
