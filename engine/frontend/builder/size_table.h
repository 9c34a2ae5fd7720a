#pragma once

#include <map>
#include <set>

#include "engine/math/expression/algebra.h"
#include "engine/math/expression/c_value.h"

namespace blascope::frontend {

/// The program's integer variables. A variable that is assigned a second value becomes a second size, such as n_2.
class SizeTable {
 public:
  struct Entry {
    std::string name;
    Expr value;
    int line = 0;
    bool isUnknown = false;  ///< The code gives no value, so `value` is an answer or a guess.
    bool isAnswered = false;
  };

  /// defineSize() and defineUnknown() return the size's name as an expression.
  Expr defineSize(const std::string& name, const Expr& value, int line);
  Expr defineUnknown(const std::string& name, int line);
  /// Replaces the guess for an unknown `size`, unless it has an answer. Ignores other expressions.
  void suggestValue(const Expr& size, const Expr& value);

  /// Null if there is none.
  const Entry* find(const std::string& name) const;
  const Entry* find(const Expr& expr) const { return expr.kind == Expr::Kind::name ? find(expr.text) : nullptr; }
  /// `useGenericSizes` substitutes distinct primes for literal sizes, so that shapes cannot match by coincidence.
  std::optional<CValue> evaluateValue(const Expr& expr, bool useGenericSizes = false) const;
  std::optional<Index> evaluateAsInteger(const Expr& expr, bool useGenericSizes = false) const;
  /// Follows names that are aliases of other names: lda resolves to m.
  Expr resolveAlias(const Expr& expr) const;
  /// The factors of a count of bytes or elements, without any sizeof.
  std::vector<Expr> getFactors(const Expr& expr) const;
  /// True if `bytes` is an element count times a sizeof.
  bool hasSizeofFactor(const Expr& bytes) const {
    return evaluateAsInteger(makeProduct(getFactors(bytes))) != evaluateAsInteger(bytes);
  }
  /// The sizes that `names` depend on, themselves included, in program order.
  std::vector<Entry> collectDependencies(const std::vector<std::string>& names) const;
  bool dependsOnGuess(const Expr& expr) const;

  std::map<std::string, Expr> answers;

 private:
  Expr addEntry(Entry entry);

  std::vector<Entry> entries_;
  std::map<std::string, std::size_t> indices_;
  mutable std::map<std::pair<std::string, bool>, std::optional<CValue>> valueCache_;
};

}  // namespace blascope::frontend
