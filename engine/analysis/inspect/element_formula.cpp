#include "engine/analysis/inspect/element_formula.h"

#include <fmt/core.h>

#include "engine/core/base/text.h"
#include "engine/core/base/transform.h"

namespace blascope::inspect {
namespace {

using Op = Formula::Op;
using ExpressionKind = ScalarExpression::Kind;

constexpr Index maxFactorsPerTerm = 16;

/// Rewrites the root of `formula` in operators that have a scalar form.
Formula lowerOperator(const Formula& formula, std::span<const Shape> shapes) {
  const Formula& arg = formula.args[0];
  if (formula.op == Op::rowMean) {
    const auto count = static_cast<double>(computeShape(arg, shapes, {}).cols);
    return Formula::makeNode(Op::divide, Formula::makeNode(Op::rowSum, arg), Formula::fromNumber(count));
  }
  const Formula weights = Formula::makeNode(Op::exp, arg);
  return Formula::makeNode(Op::divide, weights, Formula::makeNode(Op::rowSum, weights));
}

ElementIndex transposeIndex(const ElementIndex& elementIndex) {
  return {elementIndex.batchIndex, elementIndex.col, elementIndex.row};
}
ElementIndex getRectOrigin(const Rect& rect) { return {rect.batchIndex, rect.row, rect.col}; }
Rect makeElementRect(const ElementIndex& elementIndex) {
  return {elementIndex.batchIndex, elementIndex.row, elementIndex.col, 1, 1};
}

}  // namespace

/// A formula with its shapes. Scaling is `elementwise` here, so `product` is always a matrix product.
struct ElementFormula::Node {
  Op op;
  int symbol;
  Complex number;
  Shape shape;
  Band nonzeroBand;
  bool hasComplexType = false;
  std::vector<Node> args;
  ElementIndex blockOrigin;

  /// Broadcasts each axis of length 1.
  Rect broadcastRect(const Rect& rect) const {
    return {shape.batch == 1 ? 0 : rect.batchIndex, shape.rows == 1 ? 0 : rect.row, shape.cols == 1 ? 0 : rect.col,
            shape.rows == 1 ? 1 : rect.rows, shape.cols == 1 ? 1 : rect.cols};
  }
  ElementIndex broadcastIndex(const ElementIndex& elementIndex) const {
    return getRectOrigin(broadcastRect(makeElementRect(elementIndex)));
  }
  /// The elements of argument `index` that `rect` reads. Not for a product, solve, transpose or diag.
  Rect getArgumentRect(std::size_t index, const Rect& rect) const {
    const Shape& source = args[index].shape;
    const auto divideRect = [&](Index rowDivisor, Index colDivisor) {
      const Index row = rect.row / rowDivisor, col = rect.col / colDivisor;
      return Rect{rect.batchIndex, row, col, ceilDiv(rect.row + rect.rows, rowDivisor) - row,
                  ceilDiv(rect.col + rect.cols, colDivisor) - col};
    };
    if (isReduction(getOperator(op).operatorClass) || op == Op::algorithm)
      return {rect.batchIndex, 0, 0, source.rows, source.cols};
    if (op == Op::rowSum || op == Op::rowMax) return {rect.batchIndex, rect.row, 0, rect.rows, source.cols};
    if (op == Op::block)
      return {rect.batchIndex, rect.row + blockOrigin.row, rect.col + blockOrigin.col, rect.rows, rect.cols};
    if (op == Op::reluMask) {
      const Index row = rect.row * maskRowsPerByte;
      return {rect.batchIndex, row, rect.col, std::min(rect.rows * maskRowsPerByte, source.rows - row), rect.cols};
    }
    if (op == Op::applyMask && index == 1) return divideRect(maskRowsPerByte, 1);
    if (op == Op::blockScale && index == 1)
      return divideRect(source.rows == shape.rows ? 1 : scaleBlockSize, source.cols == shape.cols ? 1 : scaleBlockSize);
    return rect;
  }
  ElementIndex getArgumentIndex(std::size_t index, const ElementIndex& elementIndex) const {
    return getRectOrigin(getArgumentRect(index, makeElementRect(elementIndex)));
  }
  bool isSum() const { return op == Op::product || op == Op::sum || op == Op::rowSum; }
  bool isVector() const { return shape.rows == 1 || shape.cols == 1; }
  bool isScaling() const { return op == Op::elementwise && args[0].shape.isScalar(); }
  bool isDivision() const {
    return op == Op::divide || (op == Op::solveLeft && args[0].shape.isScalar()) ||
           (op == Op::solveRight && args[1].shape.isScalar());
  }
  /// Returns the summation index range of a product or reduction, for the elements in `rect`.
  Range getInnerRange(const Rect& rect) const {
    if (op == Op::batchMax) return {0, args[0].shape.batch};
    if (op != Op::product) return {0, getArgumentRect(0, rect).getElementCount()};
    const Band left = args[0].nonzeroBand, right = args[1].nonzeroBand;
    return Range{0, args[0].shape.cols}
        .intersect({rect.row - left.below, rect.row + rect.rows + left.above})
        .intersect({rect.col - right.above, rect.col + rect.cols + right.below});
  }
};

struct ElementFormula::TraversalState {
  Index remainingFactorCount;
  WorkBudget& budget;
  std::vector<Region>* sources = nullptr;
};

ElementFormula::ElementFormula(const Formula& formula, std::vector<Symbol> symbols, const ElementIndex& elementIndex,
                               Reader reader)
    : symbols_(std::move(symbols)),
      elementIndex_(elementIndex),
      reader_(std::move(reader)),
      root_(std::make_shared<Node>(bindFormula(formula))) {}

ElementFormula::Node ElementFormula::bindFormula(const Formula& formula) const {
  const auto shapes = transformToVector(symbols_, [](const Symbol& symbol) { return symbol.view.shape; });
  const auto names = transformToVector(symbols_, &Symbol::name);
  if (formula.op == Op::softmax || formula.op == Op::rowMean) return bindFormula(lowerOperator(formula, shapes));
  Node node{formula.op, formula.symbol, formula.value, computeShape(formula, shapes, names)};
  node.blockOrigin = {0, formula.rows.begin, formula.cols.begin};
  node.hasComplexType = formula.value.imag() != 0;
  std::vector<Node>& args = node.args;
  for (const Formula& arg : formula.args) node.hasComplexType |= args.emplace_back(bindFormula(arg)).hasComplexType;
  if (node.op == Op::symbol) {
    node.nonzeroBand = symbols_[node.symbol].nonzeroBand;
    node.hasComplexType = isComplex(symbols_[node.symbol].view.type);
  }
  if ((node.op == Op::conj || node.op == Op::real) && !node.hasComplexType) return std::move(args[0]);
  if (node.op == Op::conj) node.nonzeroBand = args[0].nonzeroBand;
  if (node.op == Op::transpose) node.nonzeroBand = args[0].nonzeroBand.getTransposed();
  if (node.op == Op::diag && args[0].isVector()) node.nonzeroBand = {0, 0};
  if (node.op != Op::product) return node;

  if (args[0].shape.isScalar() || args[1].shape.isScalar()) {
    node.op = Op::elementwise;
    if (!args[0].shape.isScalar()) std::swap(args[0], args[1]);
    if (!args[1].shape.isScalar()) node.nonzeroBand = args[1].nonzeroBand;
  } else if (args[0].isScaling()) {  // (alpha·A)·B is rewritten as alpha·(A·B).
    Node scaling = std::move(args[0]);
    args[0] = std::move(scaling.args[1]);
    scaling.shape = node.shape;
    scaling.nonzeroBand = {};
    scaling.hasComplexType = node.hasComplexType;
    scaling.args[1] = std::move(node);
    return scaling;
  }
  return node;
}

ScalarExpression ElementFormula::makeFactor(const Symbol& symbol, const ElementIndex& elementIndex,
                                            TraversalState& traversal) const {
  const View& view = symbol.view;
  const bool isDiagonal = elementIndex.row == elementIndex.col;
  const bool isStored = view.isStored(elementIndex.row, elementIndex.col);
  const bool isMirrored = !isStored && view.mirror != Mirror::none && view.isStored(elementIndex.col, elementIndex.row);
  if (!isStored && isDiagonal && view.unitDiagonal) return {.number = 1};
  if (!isStored && !isMirrored && !symbol.nonzeroBand.contains(elementIndex.row, elementIndex.col)) return {};
  --traversal.remainingFactorCount;
  ScalarExpression expression{
      .kind = ExpressionKind::element,
      .element = reader_(symbol, isMirrored ? transposeIndex(elementIndex) : elementIndex, traversal.budget)};
  if (view.mirror != Mirror::hermitian || !isComplex(view.type)) return expression;
  if (isDiagonal && expression.element.value.value_or(0).imag() != 0)
    return ScalarExpression::make(Op::real, std::move(expression));
  return isMirrored ? ScalarExpression::make(Op::conj, std::move(expression)) : expression;
}

ScalarExpression ElementFormula::makeSummand(const Node& node, const ElementIndex& elementIndex, Index index,
                                             TraversalState& traversal) const {
  const auto expandArgument = [&](const Node& arg, const ElementIndex& argumentIndex) {
    if (traversal.sources) collectSources(arg, makeElementRect(argumentIndex), *traversal.sources);
    return expandNode(arg, argumentIndex, traversal);
  };
  const Node& first = node.args[0];
  if (node.op == Op::batchMax) return expandArgument(first, {index, elementIndex.row, elementIndex.col});
  if (node.op != Op::product) {
    const Rect terms = node.getArgumentRect(0, makeElementRect(elementIndex));
    return expandArgument(first, {terms.batchIndex, terms.row + index / terms.cols, terms.col + index % terms.cols});
  }
  ScalarExpression left = expandArgument(first, {elementIndex.batchIndex, elementIndex.row, index});
  return ScalarExpression::make(ExpressionKind::product, std::move(left),
                                expandArgument(node.args[1], {elementIndex.batchIndex, index, elementIndex.col}));
}

ScalarExpression ElementFormula::makeSolveExpression(const Node& node, const ElementIndex& elementIndex) const {
  std::vector<Region> regions;
  collectSources(node, makeElementRect(elementIndex), regions);
  std::vector<std::string> blocks;
  for (const Region& region : regions)
    if (!region.isMirrored)
      blocks.push_back(
          (region.view.shape.isScalar() ? "" : fmt::format("{}×{} of ", region.rect.rows, region.rect.cols)) +
          symbols_[region.symbol].name);
  return {.kind = ExpressionKind::solve, .note = "solved from " + formatList(blocks)};
}

ScalarExpression ElementFormula::expandNode(const Node& node, ElementIndex elementIndex,
                                            TraversalState& traversal) const {
  elementIndex = node.broadcastIndex(elementIndex);
  const std::vector<Node>& args = node.args;
  if (node.op == Op::number) return {.number = node.number};
  if (node.op == Op::symbol) return makeFactor(symbols_[node.symbol], elementIndex, traversal);
  if (node.op == Op::transpose) return expandNode(args[0], transposeIndex(elementIndex), traversal);
  if (node.op == Op::diag) {
    if (!args[0].isVector())
      return expandNode(args[0], {elementIndex.batchIndex, elementIndex.row, elementIndex.row}, traversal);
    if (elementIndex.row != elementIndex.col) return {};
    const ElementIndex vectorIndex{elementIndex.batchIndex, elementIndex.row, 0};
    return expandNode(args[0], args[0].shape.cols == 1 ? vectorIndex : transposeIndex(vectorIndex), traversal);
  }
  if (node.op == Op::algorithm) return makeSolveExpression(node, elementIndex);
  if (node.op == Op::identity) return {.number = elementIndex.row == elementIndex.col ? 1 : 0};
  if (node.op == Op::block) return expandNode(args[0], node.getArgumentIndex(0, elementIndex), traversal);
  if (node.isSum() || node.op == Op::rowMax || node.op == Op::batchMax || node.op == Op::reluMask ||
      isReduction(getOperator(node.op).operatorClass))
    return expandReduction(node, elementIndex, traversal);
  return args.size() == 1 ? ScalarExpression::make(node.op, expandNode(args[0], elementIndex, traversal))
                          : expandBinary(node, elementIndex, traversal);
}

ScalarExpression ElementFormula::expandReduction(const Node& node, const ElementIndex& elementIndex,
                                                 TraversalState& traversal) const {
  ScalarExpression reduction{node.isSum() ? ExpressionKind::sum : ExpressionKind::operation,
                             node.op == Op::rowMax || node.op == Op::batchMax ? Op::max : node.op};
  Range remaining = node.getInnerRange(makeElementRect(elementIndex));
  // Each term counts as at least one factor, even if it reads no element, like the zeros of a diag.
  for (Index factorLimit = std::max<Index>(traversal.remainingFactorCount, 1); !remaining.empty() && factorLimit > 0;
       ++remaining.begin) {
    TraversalState nestedTraversal{traversal.remainingFactorCount, traversal.budget};
    reduction.children.push_back(makeSummand(node, elementIndex, remaining.begin, nestedTraversal));
    factorLimit = traversal.remainingFactorCount =
        std::min(nestedTraversal.remainingFactorCount, traversal.remainingFactorCount - 1);
  }
  reduction.omittedCount = remaining.size();
  const bool isSingleTerm = node.isSum() && reduction.children.size() == 1 && reduction.omittedCount == 0;
  return isSingleTerm ? std::move(reduction.children[0]) : std::move(reduction);
}

ScalarExpression ElementFormula::expandBinary(const Node& node, const ElementIndex& elementIndex,
                                              TraversalState& traversal) const {
  if (getOperator(node.op).operatorClass == OperatorClass::solve && !node.isDivision())
    return makeSolveExpression(node, elementIndex);
  ScalarExpression left = expandNode(node.args[0], elementIndex, traversal);
  ScalarExpression right = expandNode(node.args[1], node.getArgumentIndex(1, elementIndex), traversal);
  if (node.op == Op::solveLeft) std::swap(left, right);
  if (node.op == Op::applyMask)
    right = {.kind = ExpressionKind::bit,
             .number = static_cast<double>(elementIndex.row % maskRowsPerByte),
             .children = {right}};
  const ExpressionKind kind = node.op == Op::add ? ExpressionKind::sum : ExpressionKind::product;
  return ScalarExpression::make(node.isDivision() ? ExpressionKind::quotient : kind, std::move(left), std::move(right));
}

Index ElementFormula::countTerms(const Node& node, ElementIndex elementIndex) const {
  elementIndex = node.broadcastIndex(elementIndex);
  if (node.op == Op::add) return countTerms(node.args[0], elementIndex) + countTerms(node.args[1], elementIndex);
  if (node.isSum()) return node.getInnerRange(makeElementRect(elementIndex)).size();
  if (node.op == Op::transpose) return countTerms(node.args[0], transposeIndex(elementIndex));
  if (node.op == Op::conj || node.isScaling()) return countTerms(node.args.back(), elementIndex);
  return 1;
}

ScalarExpression ElementFormula::expandTerm(const Node& node, ElementIndex elementIndex, Index index,
                                            TraversalState& traversal) const {
  elementIndex = node.broadcastIndex(elementIndex);
  const std::vector<Node>& args = node.args;
  if (node.op == Op::add) {
    const Index leftTermCount = countTerms(args[0], elementIndex);
    return index < leftTermCount ? expandTerm(args[0], elementIndex, index, traversal)
                                 : expandTerm(args[1], elementIndex, index - leftTermCount, traversal);
  }
  if (node.isSum())
    return makeSummand(node, elementIndex, node.getInnerRange(makeElementRect(elementIndex)).begin + index, traversal);
  if (node.op == Op::transpose) return expandTerm(args[0], transposeIndex(elementIndex), index, traversal);
  if (node.op == Op::conj) return ScalarExpression::make(Op::conj, expandTerm(args[0], elementIndex, index, traversal));
  const Node& leadingNode = node.isScaling() ? args[0] : node;
  if (traversal.sources) collectSources(leadingNode, makeElementRect(elementIndex), *traversal.sources);
  TraversalState nestedTraversal{traversal.remainingFactorCount, traversal.budget};
  ScalarExpression expression = expandNode(leadingNode, elementIndex, nestedTraversal);
  return node.isScaling() ? ScalarExpression::make(ExpressionKind::product, std::move(expression),
                                                   expandTerm(args[1], elementIndex, index, traversal))
                          : expression;
}

void ElementFormula::collectSources(const Node& node, Rect rect, std::vector<Region>& regions) const {
  if (rect.rows <= 0 || rect.cols <= 0 || node.op == Op::identity) return;
  rect = node.broadcastRect(rect);
  const std::vector<Node>& args = node.args;
  const Index batchIndex = rect.batchIndex;
  if (node.op == Op::symbol) {
    const Symbol& symbol = symbols_[node.symbol];
    regions.push_back({symbol.view, rect, 1, symbol.operand, node.symbol});
    if (symbol.view.mirror != Mirror::none && !symbol.view.stored.coversRect(rect))
      regions.push_back({symbol.view, rect.getTransposed(), 1, symbol.operand, node.symbol, true});
  } else if (node.op == Op::transpose) {
    collectSources(args[0], rect.getTransposed(), regions);
  } else if (node.op == Op::batchMax) {
    for (; rect.batchIndex < args[0].shape.batch; ++rect.batchIndex) collectSources(args[0], rect, regions);
  } else if (node.op == Op::product) {
    const Range innerRange = node.getInnerRange(rect);
    collectSources(args[0], {batchIndex, rect.row, innerRange.begin, rect.rows, innerRange.size()}, regions);
    collectSources(args[1], {batchIndex, innerRange.begin, rect.col, innerRange.size(), rect.cols}, regions);
  } else if (node.op == Op::diag) {
    Range diagonalRange{rect.row, rect.row + rect.rows};
    if (args[0].isVector()) diagonalRange = diagonalRange.intersect({rect.col, rect.col + rect.cols});
    const bool spansRows = args[0].shape.rows > 1, spansCols = args[0].shape.cols > 1;
    collectSources(args[0],
                   {batchIndex, spansRows ? diagonalRange.begin : 0, spansCols ? diagonalRange.begin : 0,
                    spansRows || !spansCols ? diagonalRange.size() : 1, spansCols ? diagonalRange.size() : 1},
                   regions);
  } else if (getOperator(node.op).operatorClass == OperatorClass::solve && !node.isDivision()) {
    // B / A is handled as its transpose. Substitution depends on the rows from one end of the triangle to the requested
    // row.
    const bool isLeftSolve = node.op == Op::solveLeft;
    const Node& matrix = args[isLeftSolve ? 0 : 1];
    const Band band = isLeftSolve ? matrix.nonzeroBand : matrix.nonzeroBand.getTransposed();
    const Rect solutionRect = isLeftSolve ? rect : rect.getTransposed();
    const Range rows{band.below <= 0 ? solutionRect.row : 0,
                     band.above <= 0 ? solutionRect.row + solutionRect.rows : matrix.shape.rows};
    const Rect rhsRect{batchIndex, rows.begin, solutionRect.col, rows.size(), solutionRect.cols};
    collectSources(matrix, {batchIndex, rows.begin, rows.begin, rows.size(), rows.size()}, regions);
    collectSources(args[isLeftSolve ? 1 : 0], isLeftSolve ? rhsRect : rhsRect.getTransposed(), regions);
  } else {
    for (std::size_t i = 0; i < args.size(); ++i) collectSources(args[i], node.getArgumentRect(i, rect), regions);
  }
}

ScalarExpression ElementFormula::expandFormula(Index maxFactorCount, WorkBudget& budget) const {
  TraversalState traversal{maxFactorCount, budget};
  return expandNode(*root_, elementIndex_, traversal);
}

std::vector<Region> ElementFormula::getSources() const {
  std::vector<Region> regions;
  collectSources(*root_, makeElementRect(elementIndex_), regions);
  return regions;
}

ElementFormula::Term ElementFormula::getTerm(Index index, WorkBudget& budget) const {
  Term term;
  TraversalState traversal{maxFactorsPerTerm, budget, &term.sources};
  term.expression = expandTerm(*root_, elementIndex_, index, traversal);
  return term;
}

std::optional<Complex> ElementFormula::computePartialSum(Index count, WorkBudget& budget) const {
  if (2 * count > budget.remaining) return {};
  Complex sum;
  for (Index index = 0; index < count; ++index) {
    TraversalState traversal{budget.remaining, budget};
    const auto value = expandTerm(*root_, elementIndex_, index, traversal).evaluate();
    if (!value) return {};
    sum += *value;
  }
  return sum;
}

}  // namespace blascope::inspect
