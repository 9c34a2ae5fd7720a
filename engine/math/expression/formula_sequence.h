#pragma once

#include <algorithm>
#include <map>
#include <utility>

#include "engine/math/expression/formula.h"

namespace blascope {

/// An assignment as written, in a formula whose assignments may read each other's values.
struct FormulaStatement : Assignment {
  /// By symbol: the index of the earlier statement that it reads. Other symbols read their initial values.
  std::map<int, int> definitions;
};

/// What a formula's text does not determine.
struct FormulaContext {
  std::function<bool(int symbol)> hasInitialValue = [](int) { return true; };
  std::map<std::string, Index, std::less<>> sizes;  ///< Names that stand for numbers.
  bool usesErfGelu = false;                         ///< `gelu` means `gelu_erf`, not `gelu_tanh`. Likewise `dgelu`.
};

/// Parses `H = X*W then Y = H*V`. Across `;` a symbol keeps its previous value, unless it had none.
/// Throws InputError.
std::vector<FormulaStatement> parseStatements(std::string_view text, const std::vector<std::string>& names,
                                              const FormulaContext& context);

/// True if a statement reads the value of another.
bool isChain(std::span<const FormulaStatement> statements);

/// The index of the last statement that assigns `target`, or -1.
int findLastStatement(std::span<const FormulaStatement> statements, int target);

/// The final value of each target, in terms of initial values only. Throws InputError if one is too large.
std::vector<Assignment> inlineStatements(std::span<const FormulaStatement> statements,
                                         std::span<const std::string> names);

/// Throws InputError if a real function has a complex argument, or `formula` nests too deeply to be evaluated.
void validateFunctions(const Formula& formula, const std::function<bool(int symbol)>& isComplexSymbol,
                       std::span<const std::string> names);

/// The value of each statement. `evaluate(index, symbols)` gets the symbols as that statement reads them.
template <class Value, class Evaluate>
std::vector<Value> evaluateStatements(std::span<const FormulaStatement> statements, std::vector<Value> symbols,
                                      Evaluate evaluate) {
  std::vector<Value> values;
  for (const FormulaStatement& statement : statements) {
    const auto swapDefinitions = [&] {
      for (const auto& [symbol, index] : statement.definitions) std::swap(symbols[symbol], values[index]);
    };
    swapDefinitions();
    Value value = evaluate(values.size(), std::as_const(symbols));
    swapDefinitions();
    values.push_back(std::move(value));
  }
  return values;
}

}  // namespace blascope
