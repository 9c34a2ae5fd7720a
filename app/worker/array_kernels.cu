// The kernels of a preview. NVRTC compiles this file after array_kernel_arguments.h.
namespace blascope {

__device__ long long getThreadIndex() { return static_cast<long long>(blockIdx.x) * blockDim.x + threadIdx.x; }

__device__ double loadElement(const DeviceArray& array, long long row, long long col) {
  const long long offset = row * array.rowStride + col * array.colStride;
  if (array.type == DeviceType::f32) return static_cast<const float*>(array.data)[offset];
  if (array.type == DeviceType::f64) return static_cast<const double*>(array.data)[offset];
  const unsigned short bits = static_cast<const unsigned short*>(array.data)[offset];
  if (array.type == DeviceType::bf16) return __uint_as_float(static_cast<unsigned>(bits) << 16);
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
  return value;
}

/// Rounds once, to nearest even, as the host does.
__device__ unsigned short encode16Bits(DeviceType type, double value) {
  if (isnan(value)) return 0x7fff;
  const float truncated = __double2float_rz(value);
  const unsigned odd = __float_as_uint(truncated) | (truncated != value);
  unsigned short bits = (odd + 0x7fff + (odd >> 16 & 1)) >> 16;
  if (type == DeviceType::f16) asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(__uint_as_float(odd)));
  return bits;
}

extern "C" __global__ void fillArray(FillArguments arguments) {
  const long long index = getThreadIndex();
  if (index >= arguments.getThreadCount()) return;
  const DeviceArray& array = arguments.array;
  const bool isRowMajor = array.isRowMajor();
  const long long innerCount = isRowMajor ? array.colCount : array.rowCount;
  const long long outerCount = isRowMajor ? array.rowCount : array.colCount;
  const long long line = index / innerCount, inner = index % innerCount;
  const long long batchIndex = line / outerCount, outer = line % outerCount;
  const long long row = isRowMajor ? outer : inner, col = isRowMajor ? inner : outer;
  const double value = arguments.component.generateValue(arguments.pattern, batchIndex, row, col);
  const long long offset = batchIndex * arguments.batchStride + row * array.rowStride + col * array.colStride;
  if (array.type == DeviceType::f32)
    static_cast<float*>(array.data)[offset] = isnan(value) ? __uint_as_float(0x7fc00000) : static_cast<float>(value);
  else if (array.type == DeviceType::f64)
    static_cast<double*>(array.data)[offset] = value;
  else
    static_cast<unsigned short*>(array.data)[offset] = encode16Bits(array.type, value);
}

extern "C" __global__ void gatherElements(GatherArguments arguments) {
  const long long index = getThreadIndex();
  if (index >= arguments.getThreadCount()) return;
  const long long i = index % arguments.rowCount, j = index / arguments.rowCount;
  arguments.output[index] =
      loadElement(arguments.array, arguments.rows[i], arguments.cols ? arguments.cols[j] : arguments.firstCol + j);
}

extern "C" __global__ void multiplyPanels(PanelProductArguments arguments) {
  constexpr int tileSize = PanelProductArguments::tileSize;
  const long long index = getThreadIndex();
  if (index >= arguments.getThreadCount()) return;
  // A tile's rows are `rowStep` apart, so that consecutive threads load consecutive elements.
  const long long rowStep = arguments.getRowTileCount(), tile = index % arguments.getTileCount();
  const long long firstRow = tile % rowStep, firstCol = tile / rowStep * tileSize;
  double values[tileSize][tileSize] = {}, magnitudes[tileSize][tileSize] = {};
  for (long long term = index / arguments.getTileCount(); term < arguments.termCount; term += arguments.splitCount) {
    double left[tileSize], right[tileSize];
#pragma unroll
    for (int i = 0; i < tileSize; ++i) {
      left[i] = arguments.left[term * arguments.rowCount + min(firstRow + i * rowStep, arguments.rowCount - 1)];
      right[i] = arguments.right[term * arguments.colCount + min(firstCol + i, arguments.colCount - 1)];
    }
#pragma unroll
    for (int i = 0; i < tileSize; ++i) {
#pragma unroll
      for (int j = 0; j < tileSize; ++j) {
        values[i][j] += left[i] * right[j];
        magnitudes[i][j] += fabs(left[i]) * fabs(right[j]);
      }
    }
  }
#pragma unroll
  for (int i = 0; i < tileSize; ++i) {
#pragma unroll
    for (int j = 0; j < tileSize; ++j) {
      const long long row = firstRow + i * rowStep, col = firstCol + j;
      if (row >= arguments.rowCount || col >= arguments.colCount) continue;
      atomicAdd(arguments.values + col * arguments.rowCount + row, values[i][j]);
      atomicAdd(arguments.magnitudes + col * arguments.rowCount + row, magnitudes[i][j]);
    }
  }
}

extern "C" __global__ void multiplyVector(VectorProductArguments arguments) {
  const long long index = getThreadIndex();
  if (index >= arguments.getThreadCount()) return;
  const DeviceArray& array = arguments.array;
  const long long row = array.isRowMajor() ? index / arguments.splitCount : index % array.rowCount;
  const long long firstCol = array.isRowMajor() ? index % arguments.splitCount : index / array.rowCount;
  double sum = 0;
#pragma unroll 4
  for (long long col = firstCol; col < array.colCount; col += arguments.splitCount) {
    const double factor = arguments.factor.data ? loadElement(arguments.factor, row, col) : 1;
    sum += loadElement(array, row, col) * factor * arguments.vector[col];
  }
  atomicAdd(arguments.output + row, sum);
}

}  // namespace blascope
