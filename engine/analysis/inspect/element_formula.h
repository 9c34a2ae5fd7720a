#pragma once

#include <functional>
#include <memory>

#include "engine/analysis/inspect/region.h"
#include "engine/analysis/inspect/scalar_expression.h"

namespace blascope::inspect {

/// One element of a formula, as a sum whose terms are evaluated lazily.
class ElementFormula {
 public:
  struct Symbol {
    int operand = -1;
    std::string name;  ///< The operand's name.
    View view;
    Band nonzeroBand;
  };
  /// Returns a symbol's element at an index, with its value.
  using Reader = std::function<MemoryElement(const Symbol&, const ElementIndex&, WorkBudget&)>;

  ElementFormula(const Formula& formula, std::vector<Symbol> symbols, const ElementIndex& elementIndex, Reader reader);

  /// Sums are truncated, and count their omitted terms, once `maxFactorCount` elements have been read.
  ScalarExpression expandFormula(Index maxFactorCount, WorkBudget& budget) const;
  /// Returns every region that the element depends on.
  std::vector<Region> getSources() const;

  /// Implicit zeros of a triangle, band or diag produce no terms. A solve or a norm is one term.
  Index getTermCount() const { return countTerms(*root_, elementIndex_); }
  struct Term {
    ScalarExpression expression;
    std::vector<Region> sources;
  };
  Term getTerm(Index index, WorkBudget& budget) const;
  /// Sums the first `count` terms. Empty if one is unknown, or they exceed `budget`.
  std::optional<Complex> computePartialSum(Index count, WorkBudget& budget) const;

 private:
  struct Node;
  struct TraversalState;

  Node bindFormula(const Formula& formula) const;
  ScalarExpression expandNode(const Node& node, ElementIndex elementIndex, TraversalState& traversal) const;
  ScalarExpression makeFactor(const Symbol& symbol, const ElementIndex& elementIndex, TraversalState& traversal) const;
  ScalarExpression makeSummand(const Node& node, const ElementIndex& elementIndex, Index index,
                               TraversalState& traversal) const;
  ScalarExpression expandReduction(const Node& node, const ElementIndex& elementIndex, TraversalState& traversal) const;
  ScalarExpression expandBinary(const Node& node, const ElementIndex& elementIndex, TraversalState& traversal) const;
  ScalarExpression makeSolveExpression(const Node& node, const ElementIndex& elementIndex) const;
  Index countTerms(const Node& node, ElementIndex elementIndex) const;
  ScalarExpression expandTerm(const Node& node, ElementIndex elementIndex, Index index,
                              TraversalState& traversal) const;
  void collectSources(const Node& node, Rect rect, std::vector<Region>& regions) const;

  std::vector<Symbol> symbols_;
  ElementIndex elementIndex_;
  Reader reader_;
  std::shared_ptr<const Node> root_;
};

}  // namespace blascope::inspect
