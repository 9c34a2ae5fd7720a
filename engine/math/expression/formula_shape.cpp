#include <algorithm>

#include "engine/core/base/error.h"
#include "engine/core/base/transform.h"
#include "engine/core/matrix/matrix.h"
#include "engine/math/expression/formula.h"
#include "engine/math/expression/matrix_function.h"

namespace blascope {
namespace {

/// The rules of one operator, given the shapes of its arguments.
class ShapeRules {
 public:
  ShapeRules(const Formula& formula, std::span<const Shape> shapes, std::span<const std::string> names)
      : formula_(formula),
        names_(names),
        a_(computeShape(formula.args[0], shapes, names)),
        b_(formula.args.size() == 2 ? computeShape(formula.args[1], shapes, names) : a_) {}

  Shape computeUnaryShape() const {
    if (formula_.isReduction()) return {a_.batch, 1, 1};
    if (formula_.getClass() == OperatorClass::rowReduction) return {a_.batch, a_.rows, 1};
    switch (formula_.op) {
      case Op::transpose: return a_.getTransposed();
      case Op::diag:
        return a_.rows == 1 || a_.cols == 1 ? Shape{a_.batch, a_.rows * a_.cols, a_.rows * a_.cols}
                                            : Shape{a_.batch, std::min(a_.rows, a_.cols), 1};
      case Op::block:
        return {a_.batch, computeBlockExtent(formula_.rows, a_.rows), computeBlockExtent(formula_.cols, a_.cols)};
      case Op::batchMax: return {1, a_.rows, a_.cols};
      case Op::reluMask: return {a_.batch, ceilDiv(a_.rows, maskRowsPerByte), a_.cols};
      default: return a_;
    }
  }

  Shape computeBinaryShape() const {
    requireRule(a_.batch == b_.batch || a_.batch == 1 || b_.batch == 1, "the batches differ in length");
    const Index batch = a_.batch == 1 ? b_.batch : a_.batch;
    const Shape first{batch, a_.rows, a_.cols}, second{batch, b_.rows, b_.cols};
    if (formula_.getClass() == OperatorClass::structural) return validateCompactArgument(), first;
    if (a_.isScalar() && formula_.op != Op::solveRight) return second;
    if (b_.isScalar() && formula_.op != Op::solveLeft) return first;
    switch (formula_.op) {
      case Op::product:
        requireRule(a_.cols == b_.rows, "the first needs as many columns as the second has rows");
        return {batch, a_.rows, b_.cols};
      case Op::solveLeft:
        requireRule(
            a_.rows == a_.cols && a_.rows == b_.rows,
            formula_.isInverse() ? "it must be square" : "the first must be square, with as many rows as the second");
        return second;
      case Op::solveRight:
        requireRule(b_.rows == b_.cols && a_.cols == b_.rows,
                    "the second must be square, with as many columns as the first; ./ divides element by element");
        return first;
      default: return {batch, broadcastExtent(a_.rows, b_.rows), broadcastExtent(a_.cols, b_.cols)};
    }
  }

 private:
  using Op = Formula::Op;

  void requireRule(bool condition, std::string_view rule) const {
    if (condition) return;
    const auto describeArgument = [&](int index, const Shape& shape) {
      return fmt::format("{} is {}", formatFormula(formula_.args[index], names_), formatShape(shape));
    };
    const bool isBinary = formula_.args.size() == 2 && !formula_.isInverse();
    throw InputError("in {}, {}{}: {}", formatFormula(formula_, names_), describeArgument(0, a_),
                     isBinary ? " and " + describeArgument(1, b_) : "", rule);
  }

  Index broadcastExtent(Index first, Index second) const {
    const bool needsTranspose = (b_.cols == 1 && b_.rows == a_.cols) || (a_.cols == 1 && a_.rows == b_.cols);
    requireRule(first == second || first == 1 || second == 1,
                needsTranspose ? "a vector b has one value for each row; b^T has one for each column"
                               : "they need the same shape, or one must be a column or row of that length");
    return first == 1 ? second : first;
  }

  Index computeBlockExtent(Range bounds, Index extent) const {
    if (bounds.end == Band::unbounded) bounds.end = extent;
    requireRule(bounds.begin <= bounds.end && bounds.end <= extent,
                "a block's bounds must be in order and inside the matrix");
    return bounds.size();
  }

  /// Checks the scales of blockscale(), or the mask of applymask().
  void validateCompactArgument() const {
    const auto isScaleCount = [](Index count, Index extent) {
      return count == extent || count == ceilDiv(extent, scaleBlockSize);
    };
    if (formula_.op == Op::blockScale)
      requireRule(isScaleCount(b_.rows, a_.rows) && isScaleCount(b_.cols, a_.cols),
                  "along each axis, the second needs one scale for each element or for each 128");
    else
      requireRule(b_.rows == ceilDiv(a_.rows, maskRowsPerByte) && b_.cols == a_.cols,
                  "the mask needs one row for each 8 rows of the first, and as many columns");
  }

  const Formula& formula_;
  std::span<const std::string> names_;
  Shape a_, b_;
};

}  // namespace

Shape computeShape(const Formula& formula, std::span<const Shape> shapes, std::span<const std::string> names) {
  if (formula.args.empty()) return formula.isNumber() ? Shape{} : shapes[formula.symbol];
  if (isAlgorithm(formula))
    return formula.function->computeShape(
        transformToVector(formula.args, [&](const Formula& arg) { return computeShape(arg, shapes, names); }));
  const ShapeRules rules(formula, shapes, names);
  return formula.args.size() == 1 ? rules.computeUnaryShape() : rules.computeBinaryShape();
}

}  // namespace blascope
