#pragma once

#include <optional>
#include <string>

#include "engine/model/blas/call.h"

namespace blascope {

struct Rejection {
  Status status = Status::invalidValue;
  Param param = Param::none;
  std::string reason;  ///< "lda is 5, parameter 6; it must be at least m = 10."
  bool misaligned = false;
};

/// Why the library returns an error for this call, if it does.
std::optional<Rejection> findRejection(const Call& call);

/// The violation, if the library accepts `call` but its manual or reference BLAS forbids it.
std::optional<Rejection> findManualViolation(const Call& call);

/// Why the library may return NOT_SUPPORTED for a legal call: it depends on the kernels it has for the GPU.
std::optional<Rejection> findPossibleRejection(const Call& call);

}  // namespace blascope
