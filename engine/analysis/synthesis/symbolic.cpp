#include "engine/analysis/synthesis/symbolic.h"

#include <algorithm>

#include "engine/analysis/synthesis/variants.h"
#include "engine/core/base/text.h"

namespace blascope {
namespace {

constexpr std::size_t maxSymbolicStepCount = 256;

Sum makeInitialValue(const ResolvedOperand& operand, bool foldZeroScalars) {
  if (const auto value = operand.getScalarValue();
      value && !operand.isAssigned && (!operand.isReadBySpecification || (foldZeroScalars && *value == 0.0)))
    return toSum(*value);
  const bool isReal =
      !isComplex(operand.view.type) || (operand.structure == Structure::hermitian && operand.view.shape.isScalar());
  const Mirror symmetry =
      !isMirrored(operand.structure)
          ? Mirror::none
          : (isReal || operand.structure == Structure::symmetric ? Mirror::symmetric : Mirror::hermitian);
  return toSum(Factor{operand.name, operand.view.shape.rows, operand.view.shape.cols, isReal, symmetry, operand.nonzero,
                      isUnit(operand.structure)});
}

bool hasSameAddresses(const View& view, const View& stored) {
  const Shape& shape = stored.shape;
  const bool batchMatches = shape.batch == 1
                                ? view.shape.batch == 1 || view.batchStride == 0
                                : view.shape.batch == shape.batch && view.batchStride == stored.batchStride;
  const bool stridesMatch = view.packing != Packing::none
                                ? shape.rows == 1 || (view.stored.below <= 0) == (stored.stored.below <= 0)
                                : (shape.rows == 1 || view.rowStride == stored.rowStride) &&
                                      (shape.cols == 1 || view.colStride == stored.colStride);
  return view.type == stored.type && view.shape.rows == shape.rows && view.shape.cols == shape.cols &&
         view.origin == stored.origin && view.packing == stored.packing && batchMatches && stridesMatch;
}

bool containsBand(const Band& outer, const Band& inner, const Shape& shape) {
  return inner.intersect(shape).intersect(outer) == inner.intersect(shape);
}

bool hasSymmetry(const Sum& value, Mirror mirror) {
  return areSumsEqual(value, mirror == Mirror::hermitian ? conjugateSum(transposeSum(value)) : transposeSum(value));
}

/// True if `value` satisfies what `view` assumes of the elements that it does not read.
bool readsEntireValue(const View& view, const Sum& value) {
  if (view.mirror != Mirror::none && !hasSymmetry(value, view.mirror)) return false;
  const bool isSingleMatrix = value.size() == 1 && value[0].chain.size() == 1 && !value[0].chain[0].isInverse;
  const bool isSingleScalar = value.size() == 1 && value[0].chain.empty() && value[0].scalars.size() == 1;
  if (view.unitDiagonal) {
    const bool isUnscaled = value.size() == 1 && value[0].coefficient == 1.0 &&
                            (isSingleScalar || (isSingleMatrix && value[0].scalars.empty()));
    if (!isUnscaled || !(isSingleScalar ? value[0].scalars : value[0].chain)[0].hasUnitDiagonal) return false;
  }
  return containsBand(view.getNonzeroBand(), isSingleMatrix ? value[0].chain[0].nonzeroBand : Band{}, view.shape);
}

/// Returns true if `access` is the operand's transpose, false if it is the operand, and nullopt otherwise.
std::optional<bool> findOrientation(const Access& access, const ResolvedOperand& operand, const Sum& value) {
  for (const bool isTransposed : {false, true}) {
    const View view = isTransposed ? access.view.getTransposed() : access.view;
    if (!hasSameAddresses(view, operand.view) || !containsBand(operand.view.stored, view.stored, view.shape)) continue;
    if (!access.writes && readsEntireValue(view, value)) return isTransposed;
    // A routine reads the triangle that it updates elementwise, so the other triangle is irrelevant.
    const bool coversOperand =
        containsBand(view.stored, operand.view.stored, view.shape) && view.shape.batch == operand.view.shape.batch;
    const bool losesDiagonal = access.reads && view.mirror == Mirror::hermitian && !hasSymmetry(value, view.mirror);
    if (access.writes && coversOperand && !losesDiagonal) return isTransposed;
  }
  return std::nullopt;
}

std::optional<SymbolicState> evaluateSymbolically(const ResolvedCase& resolved, const AccessAnalysis& analysis) {
  if (analysis.status != Status::success || analysis.effects.size() > maxSymbolicStepCount) return std::nullopt;
  SymbolicState state(resolved, true);
  for (const std::vector<Effect>& effects : analysis.effects)
    for (const Effect& effect : effects)
      if (!state.apply(effect)) return std::nullopt;
  return state;
}

}  // namespace

SymbolicState::SymbolicState(const ResolvedCase& resolved, bool foldZeroScalars) : resolved_(&resolved) {
  for (const ResolvedOperand& operand : resolved.operands)
    values_.push_back(makeInitialValue(operand, foldZeroScalars));
  try {
    std::vector<Sum> expected = values_;
    std::vector<Sum> assigned =
        evaluateStatements(resolved.statements, values_, [&](std::size_t index, const std::vector<Sum>& symbols) {
          return computeNormalForm(resolved.statements[index].value, symbols);
        });
    for (std::size_t i = 0; i < assigned.size(); ++i) expected[resolved.statements[i].target] = std::move(assigned[i]);
    expectedValues_ = std::make_shared<const std::vector<Sum>>(std::move(expected));
  } catch (const TooManyTerms&) {
    expectedValues_ = nullptr;
  }
}

std::string SymbolicState::formatUnknownName(Param scalar) { return fmt::format("?{}", getName(scalar)); }

bool SymbolicState::apply(const Effect& effect, bool unknownScalars) {
  if (!expectedValues_) return false;
  std::vector<Sum> symbols(effect.accesses.size());
  std::vector<bool> isTransposed(effect.accesses.size());
  for (std::size_t i = 0; i < symbols.size(); ++i) {
    const Access& access = effect.accesses[i];
    const bool isScalar = getParamKind(access.parameter->pointer) == ParamKind::scalar;
    if (isScalar &&
        getElementSize(getTraits(access.parameter->type).component) < getElementSize(getTraits(scalarType_).component))
      scalarType_ = access.parameter->type;
    if (isScalar && (unknownScalars || access.literal)) {
      symbols[i] = unknownScalars ? toSum(Factor{.name = formatUnknownName(access.parameter->pointer),
                                                 .isReal = !isComplex(access.parameter->type)})
                                  : toSum(access.literal.value_or(0));
    } else if (access.reads || access.writes) {
      const auto orientation = findOrientation(access, resolved_->operands[access.buffer], values_[access.buffer]);
      if (!orientation) return false;
      isTransposed[i] = *orientation;
      symbols[i] = *orientation ? transposeSum(values_[access.buffer]) : values_[access.buffer];
    }
  }
  try {
    for (const Assignment& assignment : effect.formula) {
      const Access& target = effect.accesses[assignment.target];
      Sum value = computeNormalForm(assignment.value, symbols);
      // Writing a Hermitian triangle clears the imaginary part of its diagonal.
      if (target.view.mirror == Mirror::hermitian && !unknownScalars && !hasSymmetry(value, Mirror::hermitian))
        return false;
      values_[target.buffer] = isTransposed[assignment.target] ? transposeSum(std::move(value)) : std::move(value);
    }
  } catch (const TooManyTerms&) {
    return false;
  }
  return true;
}

bool SymbolicState::apply(const Call& call, bool unknownScalars) {
  MemoryQueries queries = makeMemoryQueries(resolved_->operands);
  queries.findScalarValue = [&](const Access& scalar) -> std::optional<Complex> {
    const Sum& value = values_[scalar.buffer];
    return value.size() == 1 && value[0].toString().empty() ? std::optional(value[0].coefficient) : std::nullopt;
  };
  const CallEffects callEffects = computeEffects(call, queries);
  return expectedValues_ && !callEffects.fault &&
         std::ranges::all_of(callEffects.effects, [&](const Effect& effect) { return apply(effect, unknownScalars); });
}

bool SymbolicState::matchesFormula() const {
  if (!expectedValues_) return false;
  for (std::size_t i = 0; i < values_.size(); ++i) {
    const ResolvedOperand& operand = resolved_->operands[i];
    if (!operand.isScratch() && !operand.view.shape.empty() &&
        !areSumsEqual(values_[i], (*expectedValues_)[i], scalarType_))
      return false;
  }
  return true;
}

bool provesFormula(const ResolvedCase& resolved, const AccessAnalysis& analysis) {
  if (const auto state = evaluateSymbolically(resolved, analysis)) return state->matchesFormula();
  const auto flattenedCase = flattenCase(resolved);
  const auto state = flattenedCase ? evaluateSymbolically(*flattenedCase, analysis) : std::nullopt;
  return state && state->matchesFormula();
}

std::string formatComputedFormula(const ResolvedCase& resolved, const AccessAnalysis& analysis) {
  const auto state = evaluateSymbolically(resolved, analysis);
  if (!state || state->matchesFormula()) return "";
  std::vector<std::string> assignments;
  for (std::size_t i = 0; i < resolved.operands.size(); ++i) {
    const ResolvedOperand& operand = resolved.operands[i];
    if (!analysis.buffers[i].written.empty() && !operand.isScratch())
      assignments.push_back(fmt::format("{} = {}", operand.name, formatSum(state->getValue(static_cast<int>(i)))));
  }
  return joinStrings(assignments, "; ");
}

}  // namespace blascope
