#pragma once

#include <future>
#include <optional>

#include "app/worker/array_kernels.h"
#include "app/worker/guarded_buffers.h"
#include "engine/device/preview_request.h"

namespace blascope {

/// Fills and reduces `buffers` on the GPU. Throws DeviceError.
class CudaArrayReader final : public ArrayReader {
 public:
  explicit CudaArrayReader(const GuardedBuffers& buffers) : buffers_(buffers) {}

  /// Compiles the kernels on another thread, once. Their first use waits for it.
  void startCompilation();

  /// Queues the fill of the elements of `spec`, and leaves the buffer's other bytes unchanged.
  void fillBuffer(int buffer, const FillSpec& spec);

  Matrix gatherSamples(const BufferView& array, const SampleGrid& grid) override;
  ProductSamples multiplySamples(const BufferView& left, const BufferView& right, const SampleGrid& grid) override;
  Matrix multiplyVector(std::span<const BufferView> arrays, const Matrix& vector) override;

 private:
  ArrayKernels& getKernels();
  DeviceArray toDeviceArray(const BufferView& array) const;

  const GuardedBuffers& buffers_;
  std::shared_future<std::string> kernelImage_;
  std::optional<ArrayKernels> kernels_;
};

}  // namespace blascope
