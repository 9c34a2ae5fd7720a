#pragma once

#include <span>
#include <string>

#include "app/worker/array_kernel_arguments.h"
#include "app/worker/driver.h"
#include "engine/core/base/index.h"

namespace blascope {

/// Launches the kernels of array_kernels.cu on the default stream. Spans and outputs are host memory, and outputs are
/// column-major. Throws DeviceError.
class ArrayKernels {
 public:
  /// `image` is the compiled source.
  explicit ArrayKernels(const std::string& image);
  ArrayKernels(const ArrayKernels&) = delete;
  ArrayKernels& operator=(const ArrayKernels&) = delete;
  ~ArrayKernels();

  void fillArray(const FillArguments& arguments) const;
  void gatherElements(const DeviceArray& array, std::span<const Index> rows, std::span<const Index> cols,
                      double* output);
  /// Writes left·right at `rows` × `cols`, followed by |left|·|right| there.
  void multiplySamples(const DeviceArray& left, const DeviceArray& right, std::span<const Index> rows,
                       std::span<const Index> cols, double* output);
  /// Writes (`array` .* `factor`)·`vector`. `factor.data` may be null.
  void multiplyVector(const DeviceArray& array, const DeviceArray& factor, const double* vector, double* output);

 private:
  template <class Arguments>
  void launchKernel(const char* name, Arguments arguments) const;
  /// Device memory for `count` values of 8 bytes, valid until the next call.
  double* reserveScratch(Index count);

  CUmodule module_ = nullptr;
  void* scratch_ = nullptr;
  Index scratchCount_ = 0;
};

}  // namespace blascope
