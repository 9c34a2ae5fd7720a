#pragma once

#include <span>
#include <string>
#include <vector>

#include "engine/core/matrix/matrix.h"
#include "engine/core/tensor/tensor_type.h"

namespace blascope {

/// One value for each axis: a shape, its strides, or the index of an element.
using Extents = std::vector<Index>;

Index computeElementCount(std::span<const Index> shape);
/// The strides of a contiguous row-major tensor, in elements.
Extents computeRowMajorStrides(std::span<const Index> shape);
/// The index of the element at `flatIndex` in row-major order.
Extents unravelIndex(Index flatIndex, std::span<const Index> shape);
/// "2×3×4", or "scalar"
std::string formatExtents(std::span<const Index> shape);

/// An immutable strided array with any number of axes. Copies share the bytes. A flat index counts elements in
/// row-major order, whatever the strides.
class Tensor {
 public:
  Tensor() = default;
  /// `strides` is in elements, and row-major if empty. `data` is element 0. If `buffer` is null, the caller keeps the
  /// bytes alive.
  Tensor(TensorType type, Extents shape, Extents strides, const std::byte* data, ConstHostBufferPtr buffer = nullptr);
  /// Shares the bytes of a plainly strided `matrix`, and copies any other. `rank` is as in getExtents().
  static Tensor fromMatrix(const Matrix& matrix, int rank);

  TensorType getType() const { return type_; }
  const Extents& getShape() const { return shape_; }
  const Extents& getStrides() const { return strides_; }
  const std::byte* getData() const { return data_; }
  const ConstHostBufferPtr& getBuffer() const { return buffer_; }
  int getRank() const { return static_cast<int>(shape_.size()); }
  Index getElementCount() const { return elementCount_; }
  bool isContiguous() const { return isContiguous_; }

  /// The same bytes under another type, shape and strides, from the same first element.
  Tensor makeView(TensorType type, Extents shape, Extents strides = {}) const;
  /// A complex tensor as a real one with a last axis of 2. A real tensor is unchanged.
  Tensor viewAsReal() const;

  const std::byte* getAddress(Index flatIndex) const {
    return data_ + (isContiguous_ ? flatIndex : computeOffset(flatIndex)) * getElementSize(type_);
  }
  /// The real part of a complex element. A 64-bit integer may be rounded.
  double getValue(Index flatIndex) const { return load_(getAddress(flatIndex)); }
  /// Returns the values from `flatIndex` on, as many as `scratch` holds: in the tensor's own bytes if they have that
  /// form, and otherwise in `scratch`. `Real` is float or double.
  template <class Real>
  std::span<const Real> readValues(Index flatIndex, std::span<Real> scratch) const;
  /// An integer in full, or a float with the digits that its type has.
  std::string formatValue(Index flatIndex) const;

 private:
  Index computeOffset(Index flatIndex) const;

  TensorType type_ = TensorType::f32;
  Extents shape_{0}, strides_{1};
  const std::byte* data_ = nullptr;
  ConstHostBufferPtr buffer_;
  Index elementCount_ = 0;
  bool isContiguous_ = true;
  double (*load_)(const std::byte*) = nullptr;
};

}  // namespace blascope
