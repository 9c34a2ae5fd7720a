#pragma once

// The arguments of the kernels in array_kernels.cu. NVRTC compiles this file too, after fill_pattern.h.
#ifndef __CUDACC_RTC__
#include "engine/core/matrix/fill_pattern.h"
#endif

namespace blascope {

enum class DeviceType { f16, bf16, f32, f64 };

/// A strided matrix in device memory. Strides are in elements.
struct DeviceArray {
  void* data;
  DeviceType type;
  long long rowCount, colCount;
  long long rowStride, colStride;

  DeviceArray getTransposed() const { return {data, type, colCount, rowCount, colStride, rowStride}; }
  /// True if consecutive threads should take consecutive elements of a row.
  bool isRowMajor() const { return rowCount == 1 || (colCount > 1 && colStride < rowStride); }
};

struct FillArguments {
  DeviceArray array;
  long long batchCount, batchStride;
  FillPattern pattern;
  FillComponent component;

  long long getThreadCount() const { return batchCount * array.rowCount * array.colCount; }
};

/// Copies the elements at `rows` × `cols` to `output`, column-major. Null `cols` are consecutive, from `firstCol`.
struct GatherArguments {
  DeviceArray array;
  const long long *rows, *cols;
  long long rowCount, colCount, firstCol;
  double* output;

  long long getThreadCount() const { return rowCount * colCount; }
};

/// Adds left·rightᵀ to `values` and |left|·|right|ᵀ to `magnitudes`. All are column-major. A thread computes one tile,
/// over every `splitCount`-th term.
struct PanelProductArguments {
  static constexpr int tileSize = 4;
  const double *left, *right;
  long long rowCount, colCount, termCount, splitCount;
  double *values, *magnitudes;

  long long getRowTileCount() const { return (rowCount + tileSize - 1) / tileSize; }
  long long getTileCount() const { return getRowTileCount() * ((colCount + tileSize - 1) / tileSize); }
  long long getThreadCount() const { return getTileCount() * splitCount; }
};

/// Adds (`array` .* `factor`)·`vector` to `output`. `factor.data` may be null. A thread sums every `splitCount`-th term
/// of one row.
struct VectorProductArguments {
  DeviceArray array, factor;
  const double* vector;
  long long splitCount;
  double* output;

  long long getThreadCount() const { return array.rowCount * splitCount; }
};

}  // namespace blascope
