#include "engine/math/reference/evaluate.h"

#include "engine/core/base/transform.h"
#include "engine/core/matrix/tiling.h"
#include "engine/math/reference/apply_function.h"
#include "engine/math/reference/node.h"

namespace blascope {
namespace {

using Op = Formula::Op;

class NodeBinder {
 public:
  NodeBinder(std::span<const Matrix> symbols, const TaskContext& task) : symbols_(symbols), task_(task) {}

  NodePtr bindFormula(const Formula& formula, bool transposed) const {
    const NodePtr node = bindOperator(formula, transposed);
    // A scalar is computed once, not for each tile that it scales.
    return node->shape == Shape{} && node->op != Op::number ? makeLeafNode(toMatrix(node)) : node;
  }

 private:
  Matrix toMatrix(const NodePtr& node) const {
    return node->op == Op::symbol ? node->matrix : evaluateNode(*node, node->shape, task_);
  }
  static NodePtr makeLeaf(const Matrix& matrix, bool transposed) {
    return makeLeafNode(transposed ? matrix.getTransposed() : matrix);
  }
  /// A factor is read once for each tile of the product, so it must not hold a product itself.
  NodePtr materializeProducts(const NodePtr& node) const {
    return node->sumLength > 0 ? makeLeafNode(toMatrix(node)) : node;
  }

  static NodePtr makeUnary(Op op, const NodePtr& arg) {
    if (!arg->complex && (op == Op::conj || op == Op::real)) return arg;
    if (op == Op::conj && arg->op == Op::symbol) {
      Matrix matrix = arg->matrix;
      matrix.view.conjugated = !matrix.view.conjugated;
      return makeLeafNode(matrix);
    }
    const OperatorClass operatorClass = getOperator(op).operatorClass;
    const bool complex = arg->complex && operatorClass == OperatorClass::elementwise;
    const bool keepsZeros = op != Op::reciprocal && operatorClass != OperatorClass::function;
    return std::make_shared<Node>(
        Node{op, arg->shape, complex, keepsZeros ? arg->nonzero : Band{}, arg->sumLength, {}, {}, arg});
  }

  static NodePtr makeBinary(Op op, const NodePtr& a, const NodePtr& b) {
    if (op == Op::elementwise && a->op == Op::number && a->value == 1.0) return b;
    const auto broadcastExtent = [](Index x, Index y) { return x == 1 ? y : x; };
    Node node{.op = op,
              .shape = {broadcastExtent(a->shape.batch, b->shape.batch), broadcastExtent(a->shape.rows, b->shape.rows),
                        broadcastExtent(a->shape.cols, b->shape.cols)},
              .complex = a->complex || b->complex,
              .sumLength = std::max(a->sumLength, b->sumLength),
              .left = a,
              .right = b};
    if (op == Op::elementwise && (a->shape.isScalar() || b->shape.isScalar()))
      node.nonzero = (a->shape.isScalar() ? b : a)->nonzero;
    if (op == Op::product) {
      node.shape = {node.shape.batch, a->shape.rows, b->shape.cols};
      const auto getBandwidth = [](const Band& band) { return band.below + band.above + 1; };
      node.sumLength =
          std::max<Index>(1, std::min({a->shape.cols, getBandwidth(a->nonzero), getBandwidth(b->nonzero)}));
    }
    return std::make_shared<Node>(std::move(node));
  }

  static Matrix getDiagonal(Matrix matrix) {
    View& view = matrix.view;
    view = {.type = view.type,
            .shape = {view.shape.batch, std::min(view.shape.rows, view.shape.cols), 1},
            .origin = view.origin,
            .rowStride = view.rowStride + view.colStride,
            .batchStride = view.batchStride,
            .conjugated = view.conjugated};
    return matrix;
  }

  static bool isDiagonal(const Node& node) {
    const View& view = node.matrix.view;
    return node.op == Op::symbol && view.stored == Band{0, 0} && view.mirror == Mirror::none &&
           view.shape.rows == view.shape.cols;
  }

  NodePtr makeProduct(const NodePtr& a, const NodePtr& b) const {
    if (a->shape.isScalar() || b->shape.isScalar())
      return b->shape.isScalar() ? makeBinary(Op::elementwise, b, a) : makeBinary(Op::elementwise, a, b);
    if (a->op == Op::elementwise && a->left->op == Op::number)
      return makeBinary(Op::elementwise, a->left, makeProduct(a->right, b));
    if (b->op == Op::elementwise && b->left->op == Op::number)
      return makeBinary(Op::elementwise, b->left, makeProduct(a, b->right));
    if (isDiagonal(*a)) return makeBinary(Op::elementwise, makeLeafNode(getDiagonal(a->matrix)), b);
    if (isDiagonal(*b)) return makeBinary(Op::elementwise, a, makeLeafNode(getDiagonal(b->matrix).getTransposed()));
    return makeBinary(Op::product, materializeProducts(a), materializeProducts(b));
  }

  Matrix toDenseMatrix(const NodePtr& node) const {
    const bool isDenseLeaf =
        node->op == Op::symbol && node->matrix.view.isFullyStored() && node->matrix.view.packing == Packing::none;
    return isDenseLeaf ? node->matrix : evaluateNode(*node, node->shape, task_);
  }

  Matrix computeBlock(const Formula& block, const NodePtr& arg) const {
    Matrix matrix = toDenseMatrix(arg);
    View& view = matrix.view;
    view.origin = view.getAddress({0, block.rows.begin, block.cols.begin});
    view.shape.rows = block.rows.intersect({0, view.shape.rows}).size();
    view.shape.cols = block.cols.intersect({0, view.shape.cols}).size();
    view.stored = {};
    view.mirror = Mirror::none;
    return matrix;
  }

  Matrix computeSoftmax(const NodePtr& arg) const {
    const NodePtr logits = materializeProducts(arg);
    const NodePtr negatedMaxima = makeBinary(Op::elementwise, makeLeafNode(Matrix::fromNumber(-1)),
                                             makeLeafNode(reduceRows(Op::rowMax, *logits, task_)));
    const NodePtr weights = makeLeafNode(toMatrix(makeUnary(Op::exp, makeBinary(Op::add, logits, negatedMaxima))));
    return toMatrix(makeBinary(Op::divide, weights, makeLeafNode(reduceRows(Op::rowSum, *weights, task_))));
  }

  Matrix computeBatchMaxima(const Node& arg) const {
    Matrix entries = evaluateNode(arg, arg.shape, task_);
    const View entryView = entries.view;
    // Each batch entry is contiguous, so it can be one column.
    entries.view = View::makeContiguous(entryView.type, {1, arg.shape.rows * arg.shape.cols, arg.shape.batch});
    Matrix maxima = reduceRows(Op::rowMax, *makeLeafNode(entries), task_);
    maxima.view = entryView;
    maxima.view.shape.batch = 1;
    return maxima;
  }

  static Matrix makeIdentity(const Shape& shape) {
    Matrix matrix = Matrix::fromNumber(1);
    matrix.view = {.shape = shape, .rowStride = 0, .colStride = 0, .stored = {0, 0}};
    return matrix;
  }

  /// For the operators that need all of their argument at once.
  Matrix computeWholeMatrix(const Formula& formula) const {
    if (isAlgorithm(formula))
      return applyMatrixFunction(
          *formula.function,
          transformToVector(formula.args, [&](const Formula& arg) { return toMatrix(bindFormula(arg, false)); }),
          task_);
    if (formula.op == Op::identity)
      return makeIdentity(computeShape(formula, transformToVector(symbols_, &Matrix::getShape), {}));
    const NodePtr arg = bindFormula(formula.args[0], false);
    switch (formula.op) {
      case Op::block: return computeBlock(formula, arg);
      case Op::softmax: return computeSoftmax(arg);
      case Op::reluMask: return packNonNegativeBits(*arg, task_);
      case Op::max: return reduceRows(Op::rowMax, *makeLeaf(reduceRows(Op::rowMax, *arg, task_), true), task_);
      case Op::batchMax: return computeBatchMaxima(*arg);
      case Op::columnMax: {
        Matrix maxima = computeColumnMaxima(*arg, task_);
        maxima.view.shape = arg->shape;
        maxima.view.rowStride = 0;
        return maxima;
      }
      default: return formula.isReduction() ? reduceNode(formula.op, *arg, task_) : reduceRows(formula.op, *arg, task_);
    }
  }

  /// For blockscale() and applymask().
  NodePtr bindCompactArgument(const Formula& formula, bool transposed) const {
    const NodePtr values = bindFormula(formula.args[0], transposed);
    const NodePtr compact = bindFormula(formula.args[1], false);
    const Shape shape = transposed ? values->shape.getTransposed() : values->shape;
    return formula.op == Op::blockScale
               ? makeBinary(Op::elementwise, values, makeLeaf(expandBlockScales(*compact, shape, task_), transposed))
               : makeBinary(Op::applyMask, values, makeLeaf(unpackBits(*compact, shape, task_), transposed));
  }

  NodePtr makeDiag(const NodePtr& arg, bool transposed) const {
    Matrix matrix = toDenseMatrix(arg);
    if (arg->shape.rows != 1 && arg->shape.cols != 1) return makeLeaf(getDiagonal(matrix), transposed);
    if (arg->shape.cols != 1) matrix = matrix.getTransposed();
    matrix.view.shape.cols = matrix.view.shape.rows;
    matrix.view.colStride = 0;
    matrix.view.stored = {0, 0};
    return makeLeafNode(matrix);
  }

  NodePtr bindSolve(const Formula& formula, bool transposed) const {
    const bool isRightSolve = formula.op == Op::solveRight;  // B / A is the transpose of Aᵀ \ Bᵀ.
    const NodePtr a = bindFormula(formula.args[isRightSolve ? 1 : 0], isRightSolve);
    const Formula& rightHandSide = formula.args[isRightSolve ? 0 : 1];
    if (a->shape.isScalar())
      return makeBinary(Op::elementwise, makeUnary(Op::reciprocal, a), bindFormula(rightHandSide, transposed));
    return makeLeaf(
        solveSystem(*materializeProducts(a), *materializeProducts(bindFormula(rightHandSide, isRightSolve)), task_),
        isRightSolve != transposed);
  }

  NodePtr bindOperator(const Formula& formula, bool transposed) const {
    const auto bindArgument = [&](int index) { return bindFormula(formula.args[index], transposed); };
    if (formula.isSolve()) return bindSolve(formula, transposed);
    switch (formula.op) {
      case Op::symbol: return makeLeaf(symbols_[formula.symbol], transposed);
      case Op::number: return makeLeafNode(Matrix::fromNumber(formula.value));
      case Op::product: return makeProduct(bindArgument(transposed ? 1 : 0), bindArgument(transposed ? 0 : 1));
      case Op::transpose: return bindFormula(formula.args[0], !transposed);
      case Op::diag: return makeDiag(bindFormula(formula.args[0], false), transposed);
      case Op::blockScale:
      case Op::applyMask: return bindCompactArgument(formula, transposed);
      default: break;
    }
    if (!formula.commutesWithTranspose()) return makeLeaf(computeWholeMatrix(formula), transposed);
    return formula.args.size() == 1 ? makeUnary(formula.op, bindArgument(0))
                                    : makeBinary(formula.op, bindArgument(0), bindArgument(1));
  }

  std::span<const Matrix> symbols_;
  const TaskContext& task_;
};

}  // namespace

Expression::Expression(const Formula& formula, std::span<const Matrix> symbols, const TaskContext& task)
    : root_(NodeBinder(symbols, task).bindFormula(formula, false)) {}

const Shape& Expression::getShape() const { return root_->shape; }
bool Expression::isComplex() const { return root_->complex; }
Index Expression::getSumLength() const { return root_->sumLength; }

template <class T>
void Expression::evaluateTile(const Rect& rect, T* out, const TaskContext& task, Index maxTermCount) const {
  if (std::is_same_v<T, double> && root_->complex)
    return computeTile(Node{.op = Op::real, .shape = root_->shape, .left = root_}, rect, out, {task, maxTermCount});
  computeTile(*root_, rect, out, {task, maxTermCount});
}

template void Expression::evaluateTile(const Rect&, double*, const TaskContext&, Index) const;
template void Expression::evaluateTile(const Rect&, Complex*, const TaskContext&, Index) const;

Complex Expression::evaluateElement(const ElementIndex& element, const TaskContext& task) const {
  return dispatchTileType(root_->complex, [&](auto value) {
    computeTile(*root_, {element.batchIndex, element.row, element.col, 1, 1}, &value, {task});
    return Complex(value);
  });
}

void Expression::writeTo(const View& target, std::span<std::byte> memory, const TaskContext& task) const {
  writeNode(*root_, target, memory, task);
}

Matrix Expression::toMatrix(const Shape& shape, const TaskContext& task, Band requestedBand) const {
  return evaluateNode(*root_, shape, task, requestedBand);
}

Matrix evaluateFormula(const Formula& formula, std::span<const Matrix> symbols, const TaskContext& task) {
  const Expression expression(formula, symbols, task);
  return expression.toMatrix(expression.getShape(), task);
}

}  // namespace blascope
