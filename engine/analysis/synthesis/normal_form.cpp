#include "engine/analysis/synthesis/normal_form.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "engine/core/base/error.h"
#include "engine/core/base/text.h"
#include "engine/core/base/transform.h"
#include "engine/core/matrix/number.h"
#include "engine/math/expression/matrix_function.h"

namespace blascope {
namespace {

constexpr std::size_t maxTermCount = 256;
constexpr std::size_t maxNameLength = 2000;

Factor canonicalizeFactor(Factor factor) {
  if (factor.isTransposed && factor.symmetry == Mirror::hermitian) factor.isConjugated = !factor.isConjugated;
  if (factor.symmetry != Mirror::none || (factor.rows == 1 && factor.cols == 1)) factor.isTransposed = false;
  if (factor.isReal) factor.isConjugated = false;
  return factor;
}

Factor transposeFactor(Factor factor) {
  factor.isTransposed = !factor.isTransposed;
  factor.nonzeroBand = factor.nonzeroBand.getTransposed();
  std::swap(factor.rows, factor.cols);
  return canonicalizeFactor(std::move(factor));
}

std::string formatFactors(const std::vector<Factor>& factors) {
  std::string text;
  for (const Factor& factor : factors) text.append(text.empty() ? "" : "·").append(factor.toString());
  return text;
}

std::vector<Factor> transposeChain(std::vector<Factor> chain) {
  std::ranges::reverse(chain);
  for (Factor& factor : chain) factor = transposeFactor(std::move(factor));
  return chain;
}

bool areAllReal(const std::vector<Factor>& factors) { return std::ranges::all_of(factors, &Factor::isReal); }

bool isRealSum(const Sum& sum) {
  return std::ranges::all_of(sum, [](const Term& term) {
    return term.coefficient.imag() == 0 && areAllReal(term.scalars) && areAllReal(term.chain);
  });
}

std::pair<Index, Index> getSumExtents(const Sum& sum) {
  for (const Term& term : sum)
    if (!term.chain.empty()) return {term.chain.front().rows, term.chain.back().cols};
  return {1, 1};
}

Factor makeOpaqueFactor(std::string name, std::pair<Index, Index> extents, bool isReal) {
  if (name.size() > maxNameLength) throw TooManyTerms();
  return {std::move(name), extents.first, extents.second, isReal};
}

Factor makeHadamardFactor(const std::string& a, const std::string& b, std::pair<Index, Index> extents, bool isReal) {
  return makeOpaqueFactor(fmt::format("({} ∘ {})", std::min(a, b), std::max(a, b)), extents, isReal);
}

/// For matrices, (A ∘ B)ᵀ and Aᵀ ∘ Bᵀ get the same form. Vectors are named as columns.
Factor multiplyChainElements(const std::vector<Factor>& a, const std::vector<Factor>& b) {
  const bool isReal = areAllReal(a) && areAllReal(b);
  const Index rows = a.front().rows, cols = a.back().cols;
  Factor direct = makeHadamardFactor(formatFactors(a), formatFactors(b), {rows, cols}, isReal);
  Factor transposed =
      makeHadamardFactor(formatFactors(transposeChain(a)), formatFactors(transposeChain(b)), {cols, rows}, isReal);
  const bool isShorter =
      std::pair(transposed.name.size(), transposed.name) < std::pair(direct.name.size(), direct.name);
  return rows == 1 || (cols != 1 && isShorter) ? transposeFactor(std::move(transposed)) : std::move(direct);
}

/// A 1×1 product shares its name with its transpose and its conjugate, so xᴴ·x is known to be real.
Factor makeInnerProductFactor(std::vector<Factor> chain) {
  const auto formatChain = [&] { return std::min(formatFactors(chain), formatFactors(transposeChain(chain))); };
  const std::string text = formatChain();
  for (Factor& factor : chain) factor.isConjugated = !factor.isConjugated && !factor.isReal;
  const std::string conjugateText = formatChain();
  const bool isConjugateShorter = std::pair(conjugateText.size(), conjugateText) < std::pair(text.size(), text);
  Factor factor =
      makeOpaqueFactor(fmt::format("({})", isConjugateShorter ? conjugateText : text), {1, 1}, text == conjugateText);
  factor.isConjugated = isConjugateShorter;
  return factor;
}

/// Gives diag(x)·y and x ∘ y the same canonical form, and likewise xᵀ·y and yᵀ·x.
Term canonicalizeTerm(Term term) {
  std::vector<Factor>& chain = term.chain;
  const bool isRowVector = chain.size() == 2 && chain[0].rows == 1;
  if (chain.size() == 2 && (isRowVector || chain[1].cols == 1) && !chain[isRowVector ? 1 : 0].diagonalVector.empty() &&
      !chain[isRowVector ? 1 : 0].isInverse) {
    if (isRowVector) chain = transposeChain(chain);
    const Factor scaleVector{.name = chain[0].diagonalVector, .isConjugated = chain[0].isConjugated};
    chain = {makeHadamardFactor(scaleVector.toString(), chain[1].toString(), {chain[1].rows, 1}, areAllReal(chain))};
    if (isRowVector) chain = transposeChain(chain);
  }
  if (!chain.empty() && chain.front().rows == 1 && chain.back().cols == 1) {
    term.scalars.push_back(chain.size() == 1 ? chain[0] : makeInnerProductFactor(chain));
    chain.clear();
  }
  std::ranges::sort(term.scalars, {}, &Factor::toString);
  if (term.scalars.size() + chain.size() > maxTermCount) throw TooManyTerms();
  return term;
}

bool hasSameFactors(const Term& a, const Term& b) {
  const auto isSame = [](const Factor& x, const Factor& y) {
    return x.name == y.name && x.isTransposed == y.isTransposed && x.isConjugated == y.isConjugated &&
           x.isInverse == y.isInverse;
  };
  return std::ranges::equal(a.chain, b.chain, isSame) && std::ranges::equal(a.scalars, b.scalars, isSame);
}

Factor makeOnesVector(Index length) { return makeOpaqueFactor(fmt::format("ones({})", length), {length, 1}, true); }

std::pair<Index, Index> getBroadcastExtents(const Sum& a, const Sum& b) {
  const auto first = getSumExtents(a), second = getSumExtents(b);
  return {first.first == 1 ? second.first : first.first, first.second == 1 ? second.second : first.second};
}

/// Repeats a column b as b·onesᵀ, and a row as ones·bᵀ.
Sum broadcastSum(Sum sum, std::pair<Index, Index> extents) {
  const auto [rows, cols] = getSumExtents(sum);
  for (Term& term : sum) {
    if (rows != extents.first) term.chain.insert(term.chain.begin(), makeOnesVector(extents.first));
    if (cols != extents.second) term.chain.push_back(transposeFactor(makeOnesVector(extents.second)));
  }
  return sum;
}

/// The terms of `merged` are distinct already, and so are those of `terms` unless `mayRepeat`.
Sum addSums(Sum merged, Sum terms, bool mayRepeat = false) {
  const auto extents = getBroadcastExtents(merged, terms);
  merged = broadcastSum(std::move(merged), extents);
  terms = broadcastSum(std::move(terms), extents);
  const std::size_t initialCount = merged.size();
  for (Term& term : terms) {
    const std::span candidates = std::span(merged).first(mayRepeat ? merged.size() : initialCount);
    const auto match = std::ranges::find_if(candidates, [&](const Term& other) { return hasSameFactors(term, other); });
    if (match == candidates.end())
      merged.push_back(std::move(term));
    else
      match->coefficient += term.coefficient;
  }
  if (merged.size() > maxTermCount) throw TooManyTerms();
  return merged;
}

Sum multiplySums(const Sum& a, const Sum& b, bool elementwise = false) {
  if (a.size() * b.size() > maxTermCount) throw TooManyTerms();
  Sum products;
  for (const Term& left : a)
    for (const Term& right : b) {
      Term term{left.coefficient * right.coefficient, left.scalars, left.chain};
      term.scalars.append_range(right.scalars);
      term.chain.append_range(right.chain);
      if (elementwise && !left.chain.empty() && !right.chain.empty())
        term.chain = {multiplyChainElements(left.chain, right.chain)};
      products.push_back(canonicalizeTerm(std::move(term)));
    }
  // A constant factor keeps distinct terms distinct.
  const bool isConstantScaling = a.size() == 1 && a[0].chain.empty() && a[0].scalars.empty();
  return products.size() > 1 && !isConstantScaling ? addSums({}, std::move(products), true) : std::move(products);
}

bool isSingleFactor(const Sum& sum) {
  return sum.size() == 1 && sum[0].coefficient == 1.0 && sum[0].scalars.size() + sum[0].chain.size() == 1;
}

/// Formats exact coefficients and sorted terms, since the text becomes part of a factor's name.
std::string formatExactSum(const Sum& sum) {
  std::vector<std::string> terms;
  for (const Term& term : sum)
    if (term.coefficient != 0.0)
      terms.push_back(term.coefficient == 1.0 && !term.toString().empty()
                          ? term.toString()
                          : fmt::format("({})·{}", formatNumber(term.coefficient), term.toString()));
  std::ranges::sort(terms);
  return terms.empty() ? "0" : joinStrings(terms, " + ");
}

Sum invertSum(const Sum& sum) {
  if (sum.size() != 1 || sum[0].chain.size() > 1)
    return toSum(makeOpaqueFactor(fmt::format("({})⁻¹", formatExactSum(sum)), getSumExtents(sum), isRealSum(sum)));
  Term term = sum[0];
  term.coefficient = 1.0 / term.coefficient;
  for (auto* factors : {&term.scalars, &term.chain})
    for (Factor& factor : *factors) factor.isInverse = !factor.isInverse;
  return {canonicalizeTerm(std::move(term))};
}

std::string formatApplication(std::string_view function, const Sum& arg) {
  return fmt::format("{}({})", function, formatExactSum(arg));
}

/// f(X)ᵀ and f(Xᵀ) get the same form: the one whose argument has the shorter text.
Sum applyElementwiseFunction(Formula::Op op, const Sum& arg) {
  const std::string_view spelling = op == Formula::Op::reciprocal ? "1 ./ " : getOperator(op).spelling;
  const std::array orientations{arg, transposeSum(arg)};
  const std::array names{formatApplication(spelling, arg), formatApplication(spelling, orientations[1])};
  const bool isTransposed = std::pair(names[1].size(), names[1]) < std::pair(names[0].size(), names[0]);
  const std::size_t index = isTransposed ? 1 : 0;
  Factor factor = makeOpaqueFactor(names[index], getSumExtents(orientations[index]),
                                   op != Formula::Op::reciprocal || isRealSum(arg));
  if (names[0] == names[1] && factor.rows == factor.cols) factor.symmetry = Mirror::symmetric;
  factor.argument = std::make_shared<const Sum>(orientations[index]);
  factor.function = op;
  return toSum(isTransposed ? transposeFactor(std::move(factor)) : std::move(factor));
}

/// For blockscale(), applymask() and the unary operators that keep no algebraic structure.
Sum applyOpaqueOperator(const Formula& formula, const std::vector<Sum>& args) {
  std::vector<Shape> shapes;
  std::vector<std::string> names;
  Formula node = formula;
  for (const Sum& arg : args) {
    node.args[shapes.size()] = Formula::fromSymbol(static_cast<int>(shapes.size()));
    shapes.push_back({1, getSumExtents(arg).first, getSumExtents(arg).second});
    const bool needsParentheses = formula.op == Formula::Op::block && !isSingleFactor(arg);
    names.push_back(needsParentheses ? formatApplication("", arg) : formatExactSum(arg));
  }
  try {
    const Shape shape = computeShape(node, shapes, names);
    return toSum(
        makeOpaqueFactor(formatFormula(node, names), {shape.rows, shape.cols}, std::ranges::all_of(args, isRealSum)));
  } catch (const InputError&) {
    throw TooManyTerms();  // An argument that reduced to a constant has lost its shape.
  }
}

/// lu_product(lu(X), lu_pivots(X)) is X, so that getrf and getrs together solve with X.
Sum applyAlgorithm(const Formula& formula, const std::vector<Sum>& args) {
  const std::string_view name = formula.function->name;
  if (name.ends_with("_product") && isSingleFactor(args[0])) {
    const Factor& factors = (args[0][0].chain.empty() ? args[0][0].scalars : args[0][0].chain)[0];
    const auto isApplication = [&](std::size_t index, std::string_view function) {
      return formatExactSum(args[index]) == formatApplication(function, *factors.argument);
    };
    if (factors.argument &&
        (args.size() == 1 ? isApplication(0, "lu_unpivoted") : isApplication(0, "lu") && isApplication(1, "lu_pivots")))
      return *factors.argument;
  }
  Sum value = applyOpaqueOperator(formula, args);
  Factor& factor = (value[0].chain.empty() ? value[0].scalars : value[0].chain)[0];
  factor.isReal = factor.isReal || formula.function->isReal;
  factor.argument = std::make_shared<const Sum>(args[0]);
  factor.function = Formula::Op::algorithm;
  return value;
}

Sum applyFunction(Formula::Op op, const Sum& arg) {
  using enum Formula::Op;
  if (isRealSum(arg) && (op == real || op == imag)) return op == real ? arg : Sum{};
  if (arg.empty() && op == abs) return {};
  const auto [rows, cols] = getSumExtents(arg);
  const OperatorClass operatorClass = getOperator(op).operatorClass;
  if (operatorClass == OperatorClass::realElementwise || operatorClass == OperatorClass::function)
    return applyElementwiseFunction(op, arg);
  std::string name = formatApplication(getOperator(op).spelling, arg);
  if (op == max) name = std::min(name, formatApplication(getOperator(op).spelling, transposeSum(arg)));
  if (op != diag) return toSum(makeOpaqueFactor(name, {1, 1}, op != sum || isRealSum(arg)));
  if (rows == 1 && cols == 1) return arg;
  if (rows == 1) return applyFunction(diag, transposeSum(arg));
  if (cols != 1) return toSum(makeOpaqueFactor(name, {std::min(rows, cols), 1}, isRealSum(arg)));
  Factor factor = makeOpaqueFactor(name, {rows, rows}, isRealSum(arg));
  factor.symmetry = Mirror::symmetric;
  if (isSingleFactor(arg) && !arg[0].chain[0].isConjugated) factor.diagonalVector = arg[0].formatChain();
  return toSum(factor);
}

/// A column that scales a matrix becomes diag(b)·X, and a row X·diag(b).
Sum multiplyElementwise(Sum a, Sum b) {
  const auto extents = getBroadcastExtents(a, b);
  if (getSumExtents(a) != extents) std::swap(a, b);
  const auto [rows, cols] = getSumExtents(b);
  if (getSumExtents(b) == extents || (rows == 1 && cols == 1)) return multiplySums(a, b, true);
  a = broadcastSum(std::move(a), extents);
  const Sum diagonal = applyFunction(Formula::Op::diag, b);
  return cols == 1 ? multiplySums(diagonal, a) : multiplySums(a, diagonal);
}

Sum sumRows(const Sum& arg, bool isMean) {
  const Index count = getSumExtents(arg).second;
  if (count == 1) return arg;
  const Sum sums = multiplySums(arg, toSum(makeOnesVector(count)));
  return isMean ? multiplySums(toSum(1 / static_cast<double>(count)), sums) : sums;
}

/// blockscale(X, S)ᵀ and blockscale(Xᵀ, Sᵀ) get the same form.
Sum scaleBlocks(const Formula& formula, const Sum& values, const Sum& scales) {
  const Sum direct = applyOpaqueOperator(formula, {values, scales});
  const Sum transposed = applyOpaqueOperator(formula, {transposeSum(values), transposeSum(scales)});
  return transposed[0].toString() < direct[0].toString() ? transposeSum(transposed) : direct;
}

std::string formatTerms(const Sum& sum) {
  std::string text;
  for (const Term& term : sum) {
    if (term.coefficient == 0.0) continue;
    const bool isNegative = term.coefficient.imag() == 0 && term.coefficient.real() < 0;
    const Complex coefficient = isNegative ? -term.coefficient : term.coefficient;
    std::string number = formatRounded(coefficient, 7);
    if (coefficient.real() != 0 && coefficient.imag() != 0) number = fmt::format("({})", number);
    const std::string factors = term.toString();
    text += text.empty() ? (isNegative ? "−" : "") : (isNegative ? " − " : " + ");
    text += factors.empty() ? number : (coefficient == 1.0 ? factors : fmt::format("{}·{}", number, factors));
  }
  return text.empty() ? "0" : text;
}

}  // namespace

std::string Factor::toString() const {
  std::string text = isConjugated && !isTransposed ? fmt::format("conj({})", name) : name;
  if (isInverse) text += isTransposed ? "⁻" : "⁻¹";
  if (isTransposed) text += isConjugated ? "ᴴ" : "ᵀ";
  return text;
}

std::string Term::formatChain() const { return formatFactors(chain); }

std::string Term::toString() const {
  return scalars.empty() ? formatChain()
                         : fmt::format("{}{}{}", formatFactors(scalars), chain.empty() ? "" : "·", formatChain());
}

Sum toSum(Factor factor) { return {canonicalizeTerm({.chain = {canonicalizeFactor(std::move(factor))}})}; }
Sum toSum(Complex constant) { return {{constant}}; }

Sum transposeSum(Sum sum) {
  for (Term& term : sum) term.chain = transposeChain(std::move(term.chain));
  return sum;
}

Sum conjugateSum(Sum sum) {
  for (Term& term : sum) {
    term.coefficient = std::conj(term.coefficient);
    for (auto* factors : {&term.scalars, &term.chain})
      for (Factor& factor : *factors) factor.isConjugated = !factor.isReal && !factor.isConjugated;
    term = canonicalizeTerm(std::move(term));
  }
  return sum;
}

Sum computeNormalForm(const Formula& formula, std::span<const Sum> symbols) {
  using enum Formula::Op;
  const auto normalizeArgument = [&](int index) { return computeNormalForm(formula.args[index], symbols); };
  switch (formula.op) {
    case symbol: return symbols[formula.symbol];
    case number: return toSum(formula.value);
    case add: return addSums(normalizeArgument(0), normalizeArgument(1));
    case product: return multiplySums(normalizeArgument(0), normalizeArgument(1));
    case elementwise: return multiplyElementwise(normalizeArgument(0), normalizeArgument(1));
    case divide:
      return multiplyElementwise(normalizeArgument(0), applyElementwiseFunction(reciprocal, normalizeArgument(1)));
    case rowSum:
    case rowMean: return sumRows(normalizeArgument(0), formula.op == rowMean);
    case identity: return toSum(1.0);  // It occurs only as a factor of an inverse.
    case blockScale: return scaleBlocks(formula, normalizeArgument(0), normalizeArgument(1));
    case applyMask: return applyOpaqueOperator(formula, {normalizeArgument(0), normalizeArgument(1)});
    case algorithm:
      return applyAlgorithm(formula, transformToVector(formula.args, [&](const Formula& arg) {
                              return computeNormalForm(arg, symbols);
                            }));
    case softmax:
    case rowMax:
    case batchMax:
    case block:
    case reluMask: return applyOpaqueOperator(formula, {normalizeArgument(0)});
    case solveLeft: return multiplySums(invertSum(normalizeArgument(0)), normalizeArgument(1));
    case solveRight: return multiplySums(normalizeArgument(0), invertSum(normalizeArgument(1)));
    case transpose: return transposeSum(normalizeArgument(0));
    case conj: return conjugateSum(normalizeArgument(0));
    default: return applyFunction(formula.op, normalizeArgument(0));
  }
}

bool areSumsEqual(const Sum& a, const Sum& b, ElementType scalarType) {
  const ElementType component = isInteger(scalarType) ? ElementType::f64 : getTraits(scalarType).component;
  const auto collectCoefficients = [&](const Sum& sum) {
    std::map<std::string, Complex> coefficients;
    for (const Term& term : sum)
      if (term.coefficient != 0.0)
        coefficients[term.toString()] += Complex(roundToType(component, term.coefficient.real()).real(),
                                                 roundToType(component, term.coefficient.imag()).real());
    return coefficients;
  };
  return collectCoefficients(a) == collectCoefficients(b);
}

std::string formatSum(const Sum& sum) {
  const bool allTransposed =
      sum.size() == 1 && sum[0].chain.size() > 1 && std::ranges::all_of(sum[0].chain, &Factor::isTransposed);
  if (isSingleFactor(sum))
    if (const std::string text = sum[0].toString(); text.starts_with('(') && text.ends_with(')'))
      return text.substr(1, text.size() - 2);
  return allTransposed ? fmt::format("({})ᵀ", formatTerms(transposeSum(sum))) : formatTerms(sum);
}

}  // namespace blascope
