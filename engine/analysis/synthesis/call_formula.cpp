#include "engine/analysis/synthesis/call_formula.h"

#include "engine/core/base/transform.h"

namespace blascope {
namespace {

/// Returns `formula`, transposed if `transposed`, with every transpose moved onto a symbol.
Formula distributeTransposes(const Formula& formula, bool transposed, const RoutineSemantics& semantics) {
  using Op = Formula::Op;
  const auto distributeOverArgument = [&](int index, bool transposeArgument) {
    return distributeTransposes(formula.args[index], transposeArgument, semantics);
  };
  const auto isScalar = [&](const Formula& factor) {
    return !anyNode(factor, [&](const Formula& node) {
      return node.symbol >= 0 && semantics.arrays[node.symbol].form != ArrayParameter::Form::scalar;
    });
  };
  transposed = transposed && !isScalar(formula);
  const int left = transposed && !(formula.op == Op::product && isScalar(formula.args[0])) ? 1 : 0, right = 1 - left;
  switch (formula.op) {
    case Op::symbol:
      return transposed && semantics.arrays[formula.symbol].mirror != Mirror::symmetric
                 ? Formula::makeNode(Op::transpose, formula)
                 : formula;
    case Op::transpose: return distributeOverArgument(0, !transposed);
    case Op::conj: return Formula::makeNode(Op::conj, distributeOverArgument(0, transposed));
    case Op::add: return distributeOverArgument(0, transposed) + distributeOverArgument(1, transposed);
    case Op::product: return distributeOverArgument(left, transposed) * distributeOverArgument(right, transposed);
    case Op::solveLeft:
    case Op::solveRight:
      return Formula::makeNode((formula.op == Op::solveLeft) != transposed ? Op::solveLeft : Op::solveRight,
                               distributeOverArgument(left, transposed), distributeOverArgument(right, transposed));
    default: break;
  }
  if (formula.isNumber()) return formula;
  const bool transposesArguments = transposed && formula.commutesWithTranspose();
  Formula value = formula.withArguments(transformToVector(
      formula.args, [&](const Formula& arg) { return distributeTransposes(arg, transposesArguments, semantics); }));
  if (!transposed || transposesArguments || formula.isReduction() || formula.op == Op::diag) return value;
  return Formula::makeNode(Op::transpose, std::move(value));
}

}  // namespace

std::vector<Assignment> bindCallFormula(const RoutineSemantics& semantics, std::span<const ArgumentBinding> bindings) {
  const auto bindLeaf = [&](const Formula& leaf) {
    if (leaf.isNumber()) return leaf;
    const ArgumentBinding& binding = bindings[leaf.symbol];
    if (binding.value) return Formula::fromNumber(*binding.value);
    return binding.isTransposed ? Formula::makeNode(Formula::Op::transpose, leaf) : leaf;
  };
  return transformToVector(semantics.formula, [&](const Assignment& assignment) {
    const Formula value = removeZeroTerms(assignment.value, [&](int symbol) { return bindings[symbol].value == 0.0; });
    return Assignment{assignment.target, distributeTransposes(replaceLeaves(value, bindLeaf),
                                                              bindings[assignment.target].isTransposed, semantics)};
  });
}

std::string formatCallFormula(const RoutineSemantics& semantics, std::span<const ArgumentBinding> bindings) {
  return formatAssignments(bindCallFormula(semantics, bindings),
                           transformToVector(bindings, &ArgumentBinding::operandName));
}

}  // namespace blascope
