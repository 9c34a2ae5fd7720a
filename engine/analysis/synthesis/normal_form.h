#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "engine/math/expression/formula.h"

// Expanded formulas, with transposes distributed onto the factors. Equal forms imply equal values; unequal forms do not
// imply unequal values.
namespace blascope {

struct Term;

struct Factor {
  std::string name;  ///< An operand's name, or the text of an expression that cannot be expanded, such as "abs(x)".
  Index rows = 1, cols = 1;
  bool isReal = false;
  Mirror symmetry = Mirror::none;
  Band nonzeroBand;
  bool hasUnitDiagonal = false;
  bool isTransposed = false, isConjugated = false, isInverse = false;
  std::string diagonalVector;  ///< The name of x if the factor is diag(x).
  /// For an elementwise function, such as relu: its argument, before the factor's own transpose.
  std::shared_ptr<const std::vector<Term>> argument;
  Formula::Op function = Formula::Op::symbol;

  std::string toString() const;
};

struct Term {
  Complex coefficient = 1;
  std::vector<Factor> scalars;  ///< Sorted, since they commute.
  std::vector<Factor> chain;

  std::string formatChain() const;
  /// Formats the factors, without the coefficient.
  std::string toString() const;
};

using Sum = std::vector<Term>;

Sum toSum(Factor factor);
Sum toSum(Complex constant);
Sum transposeSum(Sum sum);
Sum conjugateSum(Sum sum);

/// Keeps terms with a zero coefficient. Throws TooManyTerms.
Sum computeNormalForm(const Formula& formula, std::span<const Sum> symbols);
struct TooManyTerms {};

/// Coefficients count as equal if they round to the same `scalarType`.
bool areSumsEqual(const Sum& a, const Sum& b, ElementType scalarType = ElementType::cf64);

/// "2·B·A + C", "(A·B)ᵀ"
std::string formatSum(const Sum& sum);

}  // namespace blascope
