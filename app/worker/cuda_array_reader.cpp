#include "app/worker/cuda_array_reader.h"

#include "app/worker/compiler.h"
#include "app/worker/cuda_check.h"

namespace blascope {
namespace {

std::shared_ptr<HostBuffer> allocateDoubles(Index count) { return HostBuffer::allocate(count * Index{sizeof(double)}); }

DeviceType toDeviceType(ElementType type) {
  switch (type) {
    case ElementType::f16: return DeviceType::f16;
    case ElementType::bf16: return DeviceType::bf16;
    case ElementType::f32: return DeviceType::f32;
    case ElementType::f64: return DeviceType::f64;
    default: throw DeviceError("a preview cannot read {} on the GPU", getName(type));
  }
}

}  // namespace

void CudaArrayReader::startCompilation() {
  if (kernelImage_.valid()) return;
  kernelImage_ = std::async(std::launch::async, [capability = getComputeCapability()] {
    return compileArrayKernels(selectTarget(capability, getSupportedCapabilities()));
  });
}

ArrayKernels& CudaArrayReader::getKernels() {
  startCompilation();
  return kernels_ ? *kernels_ : kernels_.emplace(kernelImage_.get());
}

DeviceArray CudaArrayReader::toDeviceArray(const BufferView& array) const {
  const View& view = array.view;
  return {buffers_.getBases()[array.buffer] + view.origin,
          toDeviceType(view.type),
          view.shape.rows,
          view.shape.cols,
          view.rowStride,
          view.colStride};
}

void CudaArrayReader::fillBuffer(int buffer, const FillSpec& spec) {
  const auto [pattern, component] = findPatternFill(spec).value();
  getKernels().fillArray(
      {toDeviceArray({buffer, spec.view}), spec.view.shape.batch, spec.view.batchStride, pattern, component});
}

Matrix CudaArrayReader::gatherSamples(const BufferView& array, const SampleGrid& grid) {
  const auto samples = allocateDoubles(grid.getShape().getElementCount());
  getKernels().gatherElements(toDeviceArray(array), grid.rows, grid.cols, samples->as<double>());
  return {samples, View::makeContiguous(ElementType::f64, grid.getShape())};
}

ArrayReader::ProductSamples CudaArrayReader::multiplySamples(const BufferView& left, const BufferView& right,
                                                             const SampleGrid& grid) {
  const auto samples = allocateDoubles(2 * grid.getShape().getElementCount());
  getKernels().multiplySamples(toDeviceArray(left), toDeviceArray(right), grid.rows, grid.cols, samples->as<double>());
  const Matrix values{samples, View::makeContiguous(ElementType::f64, grid.getShape())};
  Matrix magnitudes = values;
  magnitudes.view.origin = samples->size() / 2;
  return {values, magnitudes};
}

Matrix CudaArrayReader::multiplyVector(std::span<const BufferView> arrays, const Matrix& vector) {
  const Index rowCount = arrays[0].view.shape.rows;
  const auto sums = allocateDoubles(rowCount);
  getKernels().multiplyVector(toDeviceArray(arrays[0]), arrays.size() == 2 ? toDeviceArray(arrays[1]) : DeviceArray{},
                              vector.bytes->as<double>(), sums->as<double>());
  return {sums, View::makeContiguous(ElementType::f64, {1, rowCount, 1})};
}

}  // namespace blascope
