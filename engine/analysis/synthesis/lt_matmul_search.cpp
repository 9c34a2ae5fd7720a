#include "engine/analysis/synthesis/lt_matmul_search.h"

#include <algorithm>

#include "engine/core/matrix/number.h"
#include "engine/model/blas/lt_families.h"

namespace blascope {
namespace {

/// Splits a pattern into the parts of one cublasLtMatmul call, and lists the arguments of each part.
class MatmulSearch {
 public:
  MatmulSearch(const ResolvedCase& resolved, const LtArgumentBinder& binder, const LtTarget& target,
               const CallSite* userSite, const Call* userCall)
      : resolved_(resolved), binder_(binder), target_(target), userSite_(userSite), userCall_(userCall) {}

  ArgumentChoices listArguments() {
    ArgumentChoices choices;
    for (const auto& [scale, pattern] : listOutputScales())
      for (const bool broadcastsC : {false, true}) {
        pattern_ = pattern;
        if (!splitTerms(broadcastsC)) continue;
        const ArgumentChoices matrices = combineChoices(bindFactors(), bindOutput(broadcastsC));
        choices.append_range(
            combineChoices(combineChoices(matrices, bindEpilogue()), combineChoices({scale}, bindScalars())));
      }
    return choices;
  }

 private:
  using enum Param;

  const View& getView(const OperandUse& use) const { return resolved_.operands[use.operand].view; }

  /// Each choice of scaleD, with the pattern of the unscaled output.
  std::vector<std::pair<ArgumentTexts, LtPattern>> listOutputScales() const {
    const LtPattern& scaled = target_.pattern;
    if (!isFloat8(getView(target_.output).type) || scaled.terms.empty()) return {{{}, scaled}};
    std::vector<std::pair<ArgumentTexts, LtPattern>> choices;
    for (const auto& choice : binder_.bindScale(scaleD, scaled.activation != 0 ? scaled.outerScale : scaled.terms[0])) {
      LtPattern pattern = scaled;
      const auto removeScale = [&](LinearTerm& term) {
        for (const auto& [texts, remainder] : binder_.bindScale(scaleD, term))
          if (texts == choice.first) return term = remainder, true;
        return false;
      };
      if (scaled.activation != 0 ? removeScale(pattern.outerScale) : std::ranges::all_of(pattern.terms, removeScale))
        choices.emplace_back(choice.first, std::move(pattern));
    }
    return choices;
  }

  static bool isUnscaled(const LinearTerm& term) {
    return term.scalars.empty() && std::abs(term.coefficient - 1.0) < getTraits(ElementType::f32).roundoff;
  }

  /// With `broadcastsC`, a vector is passed as a C whose ld is 0, and not as the bias.
  bool splitTerms(bool broadcastsC) {
    product_ = sum_ = bias_ = nullptr;
    const Shape shape = getShape(resolved_, target_.output);
    bool hasVector = false;
    for (const LinearTerm& term : pattern_.terms) {
      const Index factorCount = std::ranges::count(term.chain, false, &OperandUse::isDiagonal);
      if (factorCount != 1 && factorCount != 2) return false;
      const Shape last = getShape(resolved_, term.chain.back());
      const bool isVector = factorCount == 1 && (last.rows != shape.rows || last.cols != shape.cols);
      const bool isBias = isVector && !broadcastsC;
      if (isBias && !(term.chain.size() == 1 && last.cols == 1 && last.rows == shape.rows && isUnscaled(term)))
        return false;
      hasVector = hasVector || isVector;
      if (std::exchange(factorCount == 2 ? product_ : (isBias ? bias_ : sum_), &term) != nullptr) return false;
    }
    if (product_ == nullptr || !isUnscaled(pattern_.outerScale) || (broadcastsC && !hasVector)) return false;
    left_ = &*std::ranges::find(product_->chain, false, &OperandUse::isDiagonal);
    return !left_[1].isDiagonal && (sum_ == nullptr || !sum_->chain.back().isDiagonal);
  }

  ArgumentChoices bindMatrix(const LtLayout& layout, Param operation, const OperandUse& use) const {
    return binder_.bindMatrix(layout, operation, use, target_.output.operand, target_.usesPointerArrays);
  }

  /// Scales of 128 elements run along the outer dimension in memory, and those of 128×128 along the inner one.
  ArgumentChoices bindBlockScales(Param scale, Param mode, const OperandUse& use) const {
    if (use.blockScales < 0) return {{}};
    const OperandUse scales{use.blockScales, use.areScalesTransposed};
    const auto getOuterExtent = [&](const OperandUse& matrix) {
      return scale == scaleA ? getShape(resolved_, matrix).rows : getShape(resolved_, matrix).cols;
    };
    const bool isPerVector = getOuterExtent(scales) == getOuterExtent(use);
    const OperandUse stored{scales.operand, scales.isTransposed != (isPerVector == (scale == scaleB))};
    const View view = stored.isTransposed ? getView(stored).getTransposed() : getView(stored);
    if (view.type != ElementType::f32 || (view.shape.cols > 1 && view.colStride != roundUp(view.shape.rows, 4)))
      return {};
    return combineChoices(
        binder_.bindArray(scale, none, none, stored),
        {{{mode, formatEnumerator(mode, isPerVector ? cublas::vector128Scale : cublas::block128Scale)}}});
  }

  ArgumentChoices bindFactors() const {
    return combineChoices(
        combineChoices(bindMatrix(ltLayoutA, transa, left_[0]), bindBlockScales(scaleA, scaleModeA, left_[0])),
        combineChoices(bindMatrix(ltLayoutB, transb, left_[1]), bindBlockScales(scaleB, scaleModeB, left_[1])));
  }

  /// An unread C repeats D, except that it cannot be FP8.
  ArgumentChoices bindOutput(bool broadcastsC) const {
    ArgumentChoices choices =
        combineChoices(bindMatrix(ltLayoutD, none, target_.output),
                       bindMatrix(ltLayoutC, none, sum_ != nullptr ? sum_->chain.back() : target_.output));
    std::erase_if(choices, [](ArgumentTexts& texts) { return texts[orderC] != texts[orderD]; });
    for (ArgumentTexts& texts : choices) {
      if (broadcastsC) texts[rowsC] = texts[rowsD], texts[colsC] = texts[colsD], texts[ldc] = "0";
      if (sum_ != nullptr || !isFloat8(getView(target_.output).type)) continue;
      const bool hasHalfBias = bias_ != nullptr && getView(bias_->chain[0]).type == ElementType::f16;
      texts[C] = "NULL", texts[Ctype] = formatDataType(hasHalfBias ? ElementType::f16 : ElementType::bf16);
    }
    if (!broadcastsC) return choices;
    const OperandUse& vector = sum_->chain.back();
    const Shape shape = getShape(resolved_, vector), outputShape = getShape(resolved_, target_.output);
    const bool isColumn = shape.cols == 1 && shape.rows == outputShape.rows;
    if (!isColumn && shape.cols != outputShape.cols) return {};  // An ld of 0 repeats along only one axis.
    const int order = isColumn ? cublas::columnOrder : cublas::rowOrder;
    const bool isContiguous =
        !binder_.bindArray(C, none, none, {.operand = vector.operand, .isDiagonal = true}).empty();
    std::erase_if(choices, [&](ArgumentTexts& texts) {
      return !isContiguous || texts[orderD] != formatEnumerator(orderD, order);
    });
    return choices;
  }

  // ---- The epilogue ----

  ArgumentChoices bindBias(int operand) const {
    return combineChoices(binder_.bindArray(bias, none, strideBias, {.operand = operand, .isDiagonal = true}),
                          {{{biasType, formatDataType(resolved_.operands[operand].view.type)}}});
  }

  ArgumentChoices bindAux(const OperandUse& use) const {
    const ElementType type = getView(use).type;
    return combineChoices(binder_.bindArray(aux, ldaux, strideAux, use),
                          {type == ElementType::i8 ? ArgumentTexts() : ArgumentTexts{{auxType, formatDataType(type)}}});
  }

  bool hasPattern(const Formula& formula, bool isTransposed, const LtPattern& expected) const {
    return findLtPattern(resolved_, formula, isTransposed) == expected;
  }

  static LtPattern makeFactorPattern(const OperandUse& factor) { return {.terms = {{.chain = {factor}}}}; }

  /// Adds to `bits` the part of the epilogue that computes `output`.
  ArgumentChoices bindOtherOutput(const Assignment& output, int& bits) const {
    using Op = Formula::Op;
    const Formula& value = output.value.op == Op::transpose ? output.value.args[0] : output.value;
    const LtPattern input{.terms = pattern_.terms};
    const std::array maxima{std::pair{amaxD, pattern_}, std::pair{amaxAux, input}};
    if (const Formula& maximum = value.op == Op::batchMax ? value.args[0] : value;
        maximum.op == Op::max && maximum.args[0].op == Op::abs)
      for (const auto& [amax, expected] : maxima)
        if (hasPattern(maximum.args[0].args[0], false, expected) || hasPattern(maximum.args[0].args[0], true, expected))
          return getView({output.target}).type == ElementType::f32 && getView({output.target}).shape.batch == 1
                     ? binder_.bindArray(amax, none, none, {output.target})
                     : ArgumentChoices();
    if (value.op == Op::rowSum) {
      int bit = hasPattern(value.args[0], false, pattern_) ? cublas::biasGradientBit : 0;
      if (hasPattern(value.args[0], false, makeFactorPattern(left_[0]))) bit = cublas::biasGradientABit;
      if (hasPattern(value.args[0], true, makeFactorPattern(left_[1]))) bit = cublas::biasGradientBBit;
      return bits |= bit, bit != 0 ? bindBias(output.target) : ArgumentChoices();
    }
    if (output.value.op == Op::reluMask && pattern_.activation == cublas::reluBit &&
        hasPattern(value.args[0], false, input))
      return bits |= cublas::auxBit, bindAux({output.target});
    return pattern_.activation == cublas::geluBit ? bindGeluInput(output, bits) : ArgumentChoices();
  }

  ArgumentChoices bindGeluInput(const Assignment& output, int& bits) const {
    const std::optional<LtPattern> scaled = findLtPattern(resolved_, output.value, target_.output.isTransposed);
    if (!scaled || scaled->activation != 0 || scaled->terms.size() != pattern_.terms.size()) return {};
    for (const auto& [scale, remainder] : binder_.bindScale(scaleAux, scaled->terms[0])) {
      const auto isScaledTerm = [&](const LinearTerm& term, const LinearTerm& unscaled) {
        return std::ranges::contains(binder_.bindScale(scaleAux, term), std::pair(scale, unscaled));
      };
      if (std::ranges::equal(scaled->terms, pattern_.terms, isScaledTerm))
        return bits |= cublas::auxBit, combineChoices(bindAux({output.target, target_.output.isTransposed}), {scale});
    }
    return {};
  }

  bool isUserScratch(Param pointer) const {
    const int buffer = userCall_ != nullptr ? (*userCall_)[pointer].pointer.buffer : -1;
    return buffer >= 0 && resolved_.operands[buffer].isScratch();
  }

  ArgumentTexts copyUserArguments(std::initializer_list<Param> params) const {
    ArgumentTexts texts;
    for (const Param param : params) texts[param] = (*userSite_)[param];
    return texts;
  }

  /// The formula says nothing of scratch operands, so the user's outputs to them stay.
  ArgumentTexts keepScratchOutputs(int& bits) const {
    ArgumentTexts texts;
    const Epilogue user(*userCall_);
    const bool hasSameAux = user.hasAny(cublas::auxBit) && user.hasAny(pattern_.activation);
    const bool needsUserMask = pattern_.activation == cublas::reluGradientBit && pattern_.aux.operand < 0;
    if (needsUserMask || (hasSameAux && isUserScratch(aux) && (bits & cublas::auxBit) == 0))
      bits |= cublas::auxBit, texts.merge(copyUserArguments({aux, auxType, ldaux, strideAux, scaleAux}));
    if (user.writesBias() && isUserScratch(bias)) {
      bits |= user.bits & (cublas::biasGradientBit | cublas::biasGradientABit | cublas::biasGradientBBit);
      texts.merge(copyUserArguments({bias, biasType, strideBias}));
    }
    for (const Param amax : {amaxD, amaxAux})
      if (isUserScratch(amax)) texts.merge(copyUserArguments({amax}));
    return texts;
  }

  ArgumentChoices bindEpilogue() const {
    int bits = pattern_.activation | (bias_ != nullptr ? cublas::biasBit : 0);
    ArgumentChoices choices = bias_ != nullptr ? bindBias(bias_->chain[0].operand) : ArgumentChoices{{}};
    if (pattern_.aux.operand >= 0) bits |= cublas::auxBit, choices = combineChoices(choices, bindAux(pattern_.aux));
    for (const Assignment& output : target_.otherOutputs) {
      int extendedBits = bits;
      const ArgumentChoices outputChoices = bindOtherOutput(output, extendedBits);
      if (outputChoices.empty() && !target_.needsOtherOutputs) continue;
      bits = extendedBits, choices = combineChoices(choices, outputChoices);
    }
    if (userCall_ != nullptr) choices = combineChoices({keepScratchOutputs(bits)}, choices);
    const std::string name = formatEnumerator(epilogue, bits == 0 ? cublas::noEpilogue : bits);
    return name.empty() ? ArgumentChoices() : combineChoices(choices, {{{epilogue, name}}});
  }

  // ---- Scalars ----

  using ScaleChoices = std::vector<std::pair<ArgumentTexts, LinearTerm>>;

  /// Extends each choice by those of a tensor scale, which only FP8 has.
  ScaleChoices addTensorScale(const ScaleChoices& choices, Param scale, const OperandUse& matrix) const {
    if (!isFloat8(getView(left_[0]).type) || matrix.blockScales >= 0) return choices;
    ScaleChoices extended;
    for (const auto& [texts, term] : choices)
      for (auto& [scaleTexts, remainder] : binder_.bindScale(scale, term))
        extended.emplace_back(combineChoices({texts}, {scaleTexts})[0], std::move(remainder));
    return extended;
  }

  /// The scales of A and B, and the factors that remain for alpha.
  ScaleChoices bindInputScales() const {
    LinearTerm factors = *product_;
    factors.chain.assign(product_->chain.data(), left_);
    const Index columnScaleCount = std::to_address(product_->chain.end()) - (left_ + 2);
    if (columnScaleCount == 0)
      return addTensorScale(addTensorScale({{{}, factors}}, scaleA, left_[0]), scaleB, left_[1]);
    if (columnScaleCount > 1 || factors.chain.empty()) return {};
    ArgumentChoices vectors{{{scaleModeA, formatEnumerator(scaleModeA, cublas::outerVectorScale)},
                             {scaleModeB, formatEnumerator(scaleModeB, cublas::outerVectorScale)}}};
    for (const auto& [scale, use] : {std::pair{scaleA, factors.chain.back()}, {scaleB, left_[2]}})
      vectors =
          combineChoices(vectors, getView(use).type == ElementType::f32 ? binder_.bindArray(scale, none, none, use)
                                                                        : ArgumentChoices());
    factors.chain.pop_back();
    return vectors.empty() ? ScaleChoices() : ScaleChoices{{vectors[0], factors}};
  }

  /// Pairs of a compute type and a scale type.
  std::vector<std::pair<int, ElementType>> listArithmeticTypes() const {
    using enum ElementType;
    const ElementType input = getView(left_[0]).type, output = getView(target_.output).type;
    if (getTraits(output).component == f64) return {{cublas::compute64F, output}};
    if (isInteger(output)) return {{cublas::compute32I, output == i32 ? i32 : f32}};
    if (input == f16 && output == f16) return {{cublas::compute32F, f32}, {cublas::compute16F, f16}};
    return {{cublas::compute32F, isComplex(output) ? cf32 : f32}};
  }

  /// The few choices that are nearest to the user's call.
  ArgumentChoices bindScalars() const {
    constexpr std::size_t maxChoiceCount = 4;
    LinearTerm sumFactors = sum_ != nullptr ? *sum_ : LinearTerm{0};
    if (sum_ != nullptr) sumFactors.chain.pop_back();
    const ScaleChoices sumScales{{{}, sumFactors}};
    ArgumentChoices choices;
    for (const auto& [compute, type] : listArithmeticTypes())
      for (const auto& [inputTexts, alphaTerm] : bindInputScales())
        for (const auto& [sumTexts, betaTerm] : sum_ != nullptr ? addTensorScale(sumScales, scaleC, {}) : sumScales) {
          const ArgumentTexts types{{computeType, formatEnumerator(computeType, compute)},
                                    {scaleType, formatDataType(type)}};
          choices.append_range(combineChoices(combineChoices({inputTexts}, combineChoices({sumTexts}, {types})),
                                              binder_.bindScalars(alphaTerm, betaTerm, type)));
        }
    if (userSite_ != nullptr)
      std::ranges::stable_sort(choices, {}, [&](const ArgumentTexts& texts) { return countScalarChanges(texts); });
    choices.resize(std::min(choices.size(), maxChoiceCount));
    return choices;
  }

  Index countScalarChanges(const ArgumentTexts& texts) const {
    return std::ranges::count_if(
        std::array{pointerMode, scaleType, alpha, beta, scaleA, scaleB, scaleC}, [&](Param param) {
          const std::string text = texts.contains(param) ? texts.at(param) : "NULL";
          const auto& literal = (*userCall_)[param].literal;
          return literal ? parseNumber(text) != literal && text != (*userSite_)[param] : text != (*userSite_)[param];
        });
  }

  const ResolvedCase& resolved_;
  const LtArgumentBinder& binder_;
  const LtTarget& target_;
  const CallSite* userSite_;
  const Call* userCall_;
  LtPattern pattern_;  ///< Without scaleD. The members below point into it.
  const LinearTerm *product_ = nullptr, *sum_ = nullptr, *bias_ = nullptr;
  const OperandUse* left_ = nullptr;  ///< op(A) in the product's chain, which op(B) follows.
};

}  // namespace

ArgumentChoices listMatmulArguments(const ResolvedCase& resolved, const LtArgumentBinder& binder,
                                    const LtTarget& target, const CallSite* userSite, const Call* userCall) {
  return MatmulSearch(resolved, binder, target, userSite, userCall).listArguments();
}

}  // namespace blascope
