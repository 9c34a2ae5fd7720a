#pragma once

#include <deque>
#include <functional>
#include <vector>

#include "engine/math/reference/evaluate.h"

namespace blascope {

/// Lets formulas share a matrix product. Two products are the same only if their factors are the same bytes under
/// equivalent views, so sharing never changes a value. Not thread-safe.
class ProductCache {
 public:
  /// A shorter sum costs less to recompute than to store.
  static constexpr Index minTermCount = 32;

  /// Only products of `sources` are cached. Their bytes must not change.
  explicit ProductCache(std::vector<ConstHostBufferPtr> sources) : sources_(std::move(sources)) {}

  /// Computes the elements of a product that lie in a band.
  using Evaluator = std::function<Matrix(const Expression&, const Shape&, Band)>;
  /// Replaces products in `formula` with their values, which it appends to `symbols`. The result is valid only for the
  /// elements that `target` stores. `evaluate` defaults to Expression::toMatrix().
  Formula substituteProducts(const Formula& formula, std::vector<Matrix>& symbols, const View& target,
                             const TaskContext& task, const Evaluator& evaluate = {});

  /// The number of products that were not found in the cache.
  Index getComputedCount() const { return computedCount_; }

 private:
  struct Entry {
    Matrix left, right, value;
  };
  std::optional<Matrix> findProduct(const Matrix& left, const Matrix& right, const Shape& shape, Band band) const;

  std::vector<ConstHostBufferPtr> sources_;
  std::deque<Entry> entries_;
  Index computedCount_ = 0;
};

}  // namespace blascope
