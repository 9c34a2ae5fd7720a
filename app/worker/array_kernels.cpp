#include "app/worker/array_kernels.h"

#include <algorithm>
#include <utility>

#include "app/worker/cuda_check.h"

namespace blascope {
namespace {

constexpr Index threadsPerBlock = 128;

/// The number of threads that share each of `sumCount` sums, so that there are about `threadCount` in all.
Index chooseSplitCount(Index sumCount, Index termCount, Index threadCount) {
  constexpr Index minTermsPerThread = 16, maxSplitCount = 1024;
  return std::clamp<Index>(std::min(threadCount / sumCount, termCount / minTermsPerThread), 1, maxSplitCount);
}

void copyValues(void* target, const void* source, Index count, cudaMemcpyKind kind) {
  requireSuccess(cudaMemcpy(target, source, count * sizeof(double), kind), "copy a preview's values");
}

const long long* uploadIndices(std::span<const Index> indices, double* target) {
  copyValues(target, indices.data(), std::ssize(indices), cudaMemcpyHostToDevice);
  return reinterpret_cast<const long long*>(target);
}

void clearValues(double* values, Index count) {
  requireSuccess(cudaMemsetAsync(values, 0, count * sizeof(double)), "clear GPU memory");
}

}  // namespace

ArrayKernels::ArrayKernels(const std::string& image) {
  if (const CUresult error = BLASCOPE_DRIVER(cuModuleLoadData)(&module_, image.data()))
    throw DeviceError("cannot load the preview's kernels: {}", formatDriverError(error));
}

ArrayKernels::~ArrayKernels() {
  cudaFree(scratch_);
  BLASCOPE_DRIVER(cuModuleUnload)(module_);
}

template <class Arguments>
void ArrayKernels::launchKernel(const char* name, Arguments arguments) const {
  static const auto getFunction = BLASCOPE_DRIVER(cuModuleGetFunction);
  static const auto launchFunction = BLASCOPE_DRIVER(cuLaunchKernel);
  const auto blockCount = static_cast<unsigned>(ceilDiv(arguments.getThreadCount(), threadsPerBlock));
  if (blockCount == 0) return;
  CUfunction function = nullptr;
  void* parameter = &arguments;
  CUresult error = getFunction(&function, module_, name);
  if (error == CUDA_SUCCESS)
    error = launchFunction(function, blockCount, 1, 1, threadsPerBlock, 1, 1, 0, nullptr, &parameter, nullptr);
  if (error != CUDA_SUCCESS) throw DeviceError("cannot launch {}: {}", name, formatDriverError(error));
}

double* ArrayKernels::reserveScratch(Index count) {
  if (count > scratchCount_) {
    cudaFree(std::exchange(scratch_, nullptr));
    scratchCount_ = 0;
    requireSuccess(cudaMalloc(&scratch_, count * sizeof(double)), "allocate GPU memory for a preview");
    scratchCount_ = count;
  }
  return static_cast<double*>(scratch_);
}

void ArrayKernels::fillArray(const FillArguments& arguments) const { launchKernel("fillArray", arguments); }

void ArrayKernels::gatherElements(const DeviceArray& array, std::span<const Index> rows, std::span<const Index> cols,
                                  double* output) {
  const Index rowCount = std::ssize(rows), colCount = std::ssize(cols), count = rowCount * colCount;
  double* values = reserveScratch(count + rowCount + colCount);
  launchKernel("gatherElements",
               GatherArguments{array, uploadIndices(rows, values + count),
                               uploadIndices(cols, values + count + rowCount), rowCount, colCount, 0, values});
  copyValues(output, values, count, cudaMemcpyDeviceToHost);
}

void ArrayKernels::multiplySamples(const DeviceArray& left, const DeviceArray& right, std::span<const Index> rows,
                                   std::span<const Index> cols, double* output) {
  constexpr Index maxPanelElements = Index{1} << 22, threadCount = Index{1} << 16;
  const Index rowCount = std::ssize(rows), colCount = std::ssize(cols), count = rowCount * colCount;
  const Index depth = std::min<Index>(left.colCount, maxPanelElements / (rowCount + colCount));
  double* values = reserveScratch(2 * count + (rowCount + colCount) * (depth + 1));
  double* leftPanel = values + 2 * count + rowCount + colCount;
  double* rightPanel = leftPanel + rowCount * depth;
  const long long* deviceRows = uploadIndices(rows, values + 2 * count);
  const long long* deviceCols = uploadIndices(cols, values + 2 * count + rowCount);
  clearValues(values, 2 * count);
  for (Index firstTerm = 0; firstTerm < left.colCount; firstTerm += depth) {
    const Index termCount = std::min<Index>(depth, left.colCount - firstTerm);
    launchKernel("gatherElements",
                 GatherArguments{left, deviceRows, nullptr, rowCount, termCount, firstTerm, leftPanel});
    launchKernel("gatherElements", GatherArguments{right.getTransposed(), deviceCols, nullptr, colCount, termCount,
                                                   firstTerm, rightPanel});
    PanelProductArguments product{leftPanel, rightPanel, rowCount, colCount, termCount, 1, values, values + count};
    product.splitCount = chooseSplitCount(product.getTileCount(), termCount, threadCount);
    launchKernel("multiplyPanels", product);
  }
  copyValues(output, values, 2 * count, cudaMemcpyDeviceToHost);
}

void ArrayKernels::multiplyVector(const DeviceArray& array, const DeviceArray& factor, const double* vector,
                                  double* output) {
  constexpr Index threadCount = Index{1} << 18;
  double* sums = reserveScratch(array.rowCount + array.colCount);
  double* deviceVector = sums + array.rowCount;
  copyValues(deviceVector, vector, array.colCount, cudaMemcpyHostToDevice);
  clearValues(sums, array.rowCount);
  launchKernel("multiplyVector",
               VectorProductArguments{array, factor, deviceVector,
                                      chooseSplitCount(array.rowCount, array.colCount, threadCount), sums});
  copyValues(output, sums, array.rowCount, cudaMemcpyDeviceToHost);
}

}  // namespace blascope
