#pragma once

#include <string>

#include "engine/device/device.h"

namespace blascope {

/// One random call with its memory. Its data are small integers, so every device should give the same bits.
/// It may be illegal, but it never faults or races.
struct RandomCall {
  RunRequest request;
  std::vector<Param> params;       ///< By buffer: the argument that points into it.
  std::vector<ElementType> types;  ///< Indexed by buffer.
  /// A NaN or an infinity may be multiplied by zero; some of the library's kernels skip that product.
  bool mayMultiplyNanByZero = false;
  /// A wrong leading dimension makes a factorization read padding, so its values depend on the library's kernel.
  bool hasArbitraryValues = false;
  std::string notes;  ///< Describes special values in the data.

  const Call& getCall() const { return request.steps.front().getCall(); }
};

/// Like findLibraryDefect(), with the values of the scalars that are in memory too.
bool hasLibraryDefect(const RandomCall& randomCall);

/// Changing the generated calls invalidates tests/engine/device/cublas_record.txt: docs/judging.md says how to
/// regenerate it.
RandomCall makeRandomCall(const Routine& routine, int iteration);

}  // namespace blascope
