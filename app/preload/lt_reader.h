#pragma once

#include <span>

#include "app/preload/array_span.h"
#include "app/preload/hook.h"
#include "engine/model/blas/lt_attributes.h"

namespace blascope::capture {

/// Reads the descriptors of a cublasLt call through the library that the program has loaded.
class LtReader {
 public:
  /// Acquires the dynamic loader's lock.
  LtReader(const Hook& hook, const void* caller);

  /// Stores the stream, and one argument for each of `sources`, in `call`.
  void describeCall(const RawArguments& arguments, CallStart& call) const;
  /// The arrays of `call`, which `describeCall` has filled.
  std::vector<ArraySpan> listArrays(const ControlBlock& control, const CallStart& call) const;

  const std::span<const LtSource> sources;

 private:
  Index readAttribute(Index descriptor, const LtAttribute& attribute) const;

  const Hook& hook_;
  std::array<void*, 3> getters_;  ///< By LtDescriptor.
};

}  // namespace blascope::capture
