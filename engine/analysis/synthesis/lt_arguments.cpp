#include "engine/analysis/synthesis/lt_arguments.h"

#include <algorithm>

#include "engine/core/matrix/number.h"
#include "engine/math/expression/size_expression.h"

namespace blascope {
namespace {

std::string getBatchStrideText(const OperandBinding& binding) {
  return parseIntegerLiteral(binding.batch.text) == 1 ? "0" : binding.batchStride.text;
}

}  // namespace

ArgumentChoices combineChoices(const ArgumentChoices& first, const ArgumentChoices& second) {
  ArgumentChoices combined;
  for (const ArgumentTexts& left : first)
    for (const ArgumentTexts& right : second) combined.emplace_back(right).insert(left.begin(), left.end());
  return combined;
}

std::string formatEnumerator(Param param, int value) {
  return std::string(getEnumeratorName(getParamKind(param), value));
}

std::string formatDataType(ElementType type) { return formatEnumerator(Param::Atype, toCudaDataType(type)); }

LtArgumentBinder::LtArgumentBinder(const ResolvedCase& resolved, const Call* userCall)
    : resolved_(resolved), userCall_(userCall), bindings_(enumerateOperandBindings(resolved)) {
  std::erase_if(bindings_, [&](const OperandBinding& binding) {
    const ResolvedOperand& operand = resolved.operands[binding.operand];
    return !operand.view.isFullyStored() || (operand.rank > 0 && operand.memory == MemorySpace::host) ||
           toCudaDataType(operand.view.type) < 0;
  });
}

ArgumentChoices LtArgumentBinder::bindMatrix(const LtLayout& layout, Param operation, const OperandUse& use, int output,
                                             bool usesPointerArrays) const {
  const auto outputBinding = std::ranges::find(bindings_, output, &OperandBinding::operand);
  ArgumentChoices choices;
  for (const OperandBinding& binding : bindings_)
    for (const bool isRowOrder : {false, true}) {
      const bool isTransposed = (binding.isTransposed != isRowOrder) != use.isTransposed;
      if (binding.operand != use.operand || binding.form != ArrayParameter::Form::matrix ||
          outputBinding == bindings_.end() || (isTransposed && operation == Param::none) ||
          (use.isConjugated && !isTransposed) || (usesPointerArrays && binding.pointerArray < 0))
        continue;
      ArgumentTexts& texts = choices.emplace_back(ArgumentTexts{
          {layout.pointer, usesPointerArrays ? resolved_.names[binding.pointerArray] : binding.pointerText},
          {layout.type, formatDataType(resolved_.operands[use.operand].view.type)},
          {layout.order, formatEnumerator(layout.order, isRowOrder ? cublas::rowOrder : cublas::columnOrder)},
          {layout.rows, (isRowOrder ? binding.cols : binding.rows).text},
          {layout.cols, (isRowOrder ? binding.rows : binding.cols).text},
          {layout.ld, binding.stride.text},
          {layout.batch, outputBinding->batch.text},
          {layout.stride, usesPointerArrays ? "0" : getBatchStrideText(binding)}});
      if (usesPointerArrays) texts[layout.batchMode] = formatEnumerator(layout.batchMode, cublas::pointerArrayBatch);
      if (isTransposed) texts[operation] = formatEnumerator(operation, use.isConjugated ? cublas::opC : cublas::opT);
    }
  return choices;
}

ArgumentChoices LtArgumentBinder::bindArray(Param pointer, Param ld, Param batchStride, const OperandUse& use) const {
  for (const OperandBinding& binding : bindings_) {
    if (binding.operand != use.operand || resolved_.operands[use.operand].memory == MemorySpace::host) continue;
    const bool isContiguousVector = binding.form == ArrayParameter::Form::vector && binding.stride.value == 1;
    const bool isMatrix = binding.form == ArrayParameter::Form::matrix && binding.isTransposed == use.isTransposed;
    if (!(use.isDiagonal ? isContiguousVector : isMatrix)) continue;
    ArgumentTexts texts{{pointer, binding.pointerText}};
    // A mask has one bit for each element, and its strides count bits.
    const bool isMask = pointer == Param::aux && resolved_.operands[use.operand].view.type == ElementType::i8;
    if (ld != Param::none) texts[ld] = formatProduct(binding.stride.text, isMask ? "8" : "1");
    if (batchStride != Param::none) texts[batchStride] = formatProduct(getBatchStrideText(binding), isMask ? "8" : "1");
    return {texts};
  }
  return {};
}

std::optional<Complex> LtArgumentBinder::getConstant(int operand) const {
  const ResolvedOperand& scalar = resolved_.operands[operand];
  return scalar.isReadBySpecification || scalar.isAssigned ? std::nullopt : scalar.getScalarValue();
}

std::vector<std::pair<ArgumentTexts, LinearTerm>> LtArgumentBinder::bindScale(Param scale,
                                                                              const LinearTerm& term) const {
  constexpr std::size_t maxChoiceCount = 6;
  std::vector<std::pair<ArgumentTexts, LinearTerm>> choices;
  for (const OperandBinding& binding : bindings_) {
    const ResolvedOperand& operand = resolved_.operands[binding.operand];
    const bool isUserScale = userCall_ != nullptr && (*userCall_)[scale].pointer == binding.pointer;
    if (binding.form != ArrayParameter::Form::scalar || operand.memory != MemorySpace::device ||
        operand.view.type != ElementType::f32 || (choices.size() >= maxChoiceCount && !isUserScale))
      continue;
    LinearTerm remainder = term;
    if (const auto factor = std::ranges::find(remainder.scalars, binding.operand); factor != remainder.scalars.end())
      remainder.scalars.erase(factor);
    else if (const Complex value = getConstant(binding.operand).value_or(0); value != 0.0 && userCall_ != nullptr)
      remainder.coefficient /= value;
    else
      continue;
    choices.emplace_back(ArgumentTexts{{scale, binding.pointerText}}, std::move(remainder));
  }
  choices.emplace_back(ArgumentTexts(), term);
  return choices;
}

/// Prefers the operand that the user passed, then a literal, then an operand that holds the value.
std::optional<std::string> LtArgumentBinder::formatScalar(Param param, const LinearTerm& term, ElementType type,
                                                          MemorySpace memory) const {
  const Complex number = roundToType(type, term.coefficient) + Complex();
  const auto holdsValue = [&](const OperandBinding& binding) {
    const ResolvedOperand& operand = resolved_.operands[binding.operand];
    return binding.form == ArrayParameter::Form::scalar && operand.memory == memory && operand.view.type == type &&
           (term.scalars.empty() ? getConstant(binding.operand) == number
                                 : term.scalars == std::vector{binding.operand} && number == 1.0);
  };
  if (!term.chain.empty() ||
      (isInteger(type) ? number != term.coefficient : number.imag() == 0 && term.coefficient.imag() != 0))
    return std::nullopt;
  for (const OperandBinding& binding : bindings_)
    if (userCall_ != nullptr && (*userCall_)[param].pointer == binding.pointer && holdsValue(binding))
      return binding.pointerText;
  if (term.scalars.empty() && memory == MemorySpace::host) return formatNumber(number, type);
  const auto binding = std::ranges::find_if(bindings_, holdsValue);
  return binding == bindings_.end() ? std::nullopt : std::optional(binding->pointerText);
}

ArgumentChoices LtArgumentBinder::bindScalars(const LinearTerm& alpha, const LinearTerm& beta, ElementType type) const {
  const auto bindScalar = [&](Param param, const LinearTerm& term, MemorySpace memory) {
    const auto text = formatScalar(param, term, type, memory);
    return text ? ArgumentChoices{{{param, *text}}} : ArgumentChoices();
  };
  const auto bindVector = [&](Param param, const LinearTerm& term, Param batchStride) {
    const bool isVector = term.chain.size() == 1 && term.scalars.empty() && roundToType(type, term.coefficient) == 1.0;
    if (!isVector) return ArgumentChoices();
    const View& view = resolved_.operands[term.chain[0].operand].view;
    return view.type == type && (view.shape.batch == 1 || batchStride != Param::none)
               ? bindArray(param, Param::none, batchStride, term.chain[0])
               : ArgumentChoices();
  };
  ArgumentChoices choices;
  const auto addMode = [&](int mode, const ArgumentChoices& alphas, const ArgumentChoices& betas) {
    const ArgumentTexts setting{{Param::pointerMode, formatEnumerator(Param::pointerMode, mode)}};
    choices.append_range(combineChoices(combineChoices(alphas, betas), {setting}));
  };
  const ArgumentChoices hostBeta = bindScalar(Param::beta, beta, MemorySpace::host);
  const ArgumentChoices alphaVector = bindVector(Param::alpha, alpha, Param::none);
  addMode(cublas::hostScalars, bindScalar(Param::alpha, alpha, MemorySpace::host), hostBeta);
  addMode(cublas::deviceScalars, bindScalar(Param::alpha, alpha, MemorySpace::device),
          bindScalar(Param::beta, beta, MemorySpace::device));
  addMode(cublas::deviceVectors, alphaVector, bindVector(Param::beta, beta, Param::none));
  if (beta.coefficient == 0.0) addMode(cublas::alphaVectorZeroBeta, alphaVector, {{}});
  addMode(cublas::alphaVectorHostBeta, bindVector(Param::alpha, alpha, Param::strideAlpha), hostBeta);
  return choices;
}

}  // namespace blascope
