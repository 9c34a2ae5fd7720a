#pragma once

#include <memory>

#include "engine/core/base/task_context.h"
#include "engine/core/matrix/matrix.h"
#include "engine/math/compare/sampled_formula.h"

namespace blascope {

/// The elements at each of `rows` in each of `cols`.
struct SampleGrid {
  std::vector<Index> rows, cols;

  Shape getShape() const { return {1, std::ssize(rows), std::ssize(cols)}; }
};

/// Reduces large arrays to small matrices, in the memory where they are. Views have one batch entry. Results are
/// contiguous, column-major, and of f64 or cf64.
class ArrayReader {
 public:
  virtual ~ArrayReader() = default;

  virtual Matrix gatherSamples(const BufferView& array, const SampleGrid& grid) = 0;

  struct ProductSamples {
    Matrix values, magnitudes;  ///< Of left·right and |left|·|right|.
  };
  virtual ProductSamples multiplySamples(const BufferView& left, const BufferView& right, const SampleGrid& grid) = 0;

  /// The elementwise product of one or two `arrays`, times the column `vector`, which has the layout of a result.
  virtual Matrix multiplyVector(std::span<const BufferView> arrays, const Matrix& vector) = 0;
};

/// Reads any view of host memory. `task` must outlive the reader.
std::unique_ptr<ArrayReader> makeHostArrayReader(std::vector<ConstHostBufferPtr> buffers, const TaskContext& task);

}  // namespace blascope
