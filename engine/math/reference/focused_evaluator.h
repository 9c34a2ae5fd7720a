#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <vector>

#include "engine/math/reference/evaluate.h"

namespace blascope {

/// Evaluates a large product tile by tile, nearest to a moving region first.
class FocusedEvaluator {
 public:
  /// `getFocus` is called before each tile, from any thread.
  explicit FocusedEvaluator(std::function<Rect()> getFocus) : getFocus_(std::move(getFocus)) {}

  /// Gives the same values as Expression::toMatrix(), which it calls if `expression` is no large, dense product.
  Matrix evaluateMatrix(const Expression& expression, const Shape& shape, Band band, const TaskContext& task);

  /// The matrix that is being evaluated, if its elements in `region` are final. No others may be read. Thread-safe.
  std::optional<Matrix> findPartialMatrix(const Rect& region) const;

 private:
  /// Marks the pending tile that is nearest to the focus as started.
  Rect startNearestTile();

  std::function<Rect()> getFocus_;
  mutable std::mutex mutex_;  ///< Guards the members below.
  Matrix matrix_;
  std::vector<Rect> pendingTiles_, unfinishedTiles_;
};

}  // namespace blascope
