#pragma once

#include <memory>
#include <span>

#include "engine/core/base/task_context.h"
#include "engine/core/matrix/matrix.h"
#include "engine/math/expression/formula.h"

namespace blascope {

struct Node;

/// A formula bound to matrices, from which any tile can be computed in double precision.
class Expression {
 public:
  /// Solves, reductions and the inner products of a chain are computed here.
  Expression(const Formula& formula, std::span<const Matrix> symbols, const TaskContext& task);

  const Shape& getShape() const;
  bool isComplex() const;
  /// The number of terms in the longest sum that a tile computes.
  Index getSumLength() const;

  /// Thread-safe. Sums only the first `maxTermCount` terms of each product. A 1×1 value is broadcast to any `rect`.
  template <class T>
  void evaluateTile(const Rect& rect, T* out, const TaskContext& task, Index maxTermCount = Band::unbounded) const;
  Complex evaluateElement(const ElementIndex& element, const TaskContext& task) const;

  /// Writes the elements that `target` stores, on all cores.
  void writeTo(const View& target, std::span<std::byte> memory, const TaskContext& task) const;
  /// Evaluates into a contiguous column-major matrix of f64 or cf64.
  Matrix toMatrix(const Shape& shape, const TaskContext& task, Band requestedBand = {}) const;

 private:
  std::shared_ptr<const Node> root_;
};

Matrix evaluateFormula(const Formula& formula, std::span<const Matrix> symbols, const TaskContext& task = {});

}  // namespace blascope
