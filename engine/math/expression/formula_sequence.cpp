#include "engine/math/expression/formula_sequence.h"

#include "engine/core/base/error.h"

namespace blascope {
namespace {

bool mayBeComplex(const Formula& formula, const std::function<bool(int)>& isComplexSymbol) {
  if (formula.args.empty()) return formula.isNumber() ? formula.value.imag() != 0 : isComplexSymbol(formula.symbol);
  return formula.getClass() != OperatorClass::realElementwise && formula.op != Formula::Op::norm &&
         !formula.isIndexReduction() &&
         std::ranges::any_of(formula.args, [&](const Formula& arg) { return mayBeComplex(arg, isComplexSymbol); });
}

int computeSoftmaxDepth(const Formula& formula) {
  int depth = 0;
  for (const Formula& arg : formula.args) depth = std::max(depth, computeSoftmaxDepth(arg));
  return depth + (formula.op == Formula::Op::softmax ? 1 : 0);
}

}  // namespace

void validateFunctions(const Formula& formula, const std::function<bool(int)>& isComplexSymbol,
                       std::span<const std::string> names) {
  constexpr int maxSoftmaxDepth = 6;  // Each level doubles the size of the error bound's formula.
  if (computeSoftmaxDepth(formula) > maxSoftmaxDepth)
    throw InputError("mean: softmax is nested over {} deep; check the sequence in parts", maxSoftmaxDepth);
  forEachNode(formula, [&](const Formula& node) {
    if (isNonlinear(node) && node.op != Formula::Op::divide && mayBeComplex(node.args.back(), isComplexSymbol))
      throw InputError("mean: {} needs real values, but {} is complex", getOperator(node.op).spelling,
                       formatFormula(node.args.back(), names));
  });
}

bool isChain(std::span<const FormulaStatement> statements) {
  return std::ranges::any_of(statements,
                             [](const FormulaStatement& statement) { return !statement.definitions.empty(); });
}

int findLastStatement(std::span<const FormulaStatement> statements, int target) {
  int index = static_cast<int>(statements.size()) - 1;
  while (index >= 0 && statements[index].target != target) --index;
  return index;
}

std::vector<Assignment> inlineStatements(std::span<const FormulaStatement> statements,
                                         std::span<const std::string> names) {
  constexpr Index maxNodeCount = 4096;
  std::vector<Formula> values;
  std::vector<Index> nodeCounts;
  for (const FormulaStatement& statement : statements) {
    const std::map<int, int>& definitions = statement.definitions;
    Index nodeCount = 0;
    forEachNode(statement.value, [&](const Formula& node) {
      nodeCount += definitions.contains(node.symbol) ? nodeCounts[definitions.at(node.symbol)] : 1;
    });
    if (nodeCount > maxNodeCount && !definitions.empty())
      throw InputError(
          "mean: with the earlier assignments substituted, {} has over {} operands and operators; check the "
          "sequence in parts",
          names[statement.target], maxNodeCount);
    nodeCounts.push_back(nodeCount);
    values.push_back(replaceLeaves(statement.value, [&](const Formula& leaf) {
      return definitions.contains(leaf.symbol) ? values[definitions.at(leaf.symbol)] : leaf;
    }));
  }
  std::vector<Assignment> assignments;
  for (int index = 0; index < std::ssize(statements); ++index)
    if (findLastStatement(statements, statements[index].target) == index)
      assignments.push_back({statements[index].target, std::move(values[index])});
  return assignments;
}

}  // namespace blascope
