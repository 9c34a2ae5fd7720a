#pragma once

#include "engine/frontend/program/runtime/run_context.h"

namespace blascope::program {

/// As cudaMemcpyKind.
enum class CopyKind : Index { hostToHost, hostToDevice, deviceToHost, deviceToDevice, inferred };

struct CopyEnd {
  int argumentIndex = 0;
  Address address = 0;
  Index pitch = 0;
  Allocation* symbol = nullptr;  ///< If set, `address` is an offset in it.
};

/// `height` rows of `width` bytes.
struct CopyRequest {
  CopyEnd target, source;
  Index width = 0, height = 1;
  CopyKind kind = CopyKind::inferred;
  int streamIndex = -1;  ///< The argument that holds the stream of an asynchronous copy.
  int widthIndex = -1;   ///< The argument that holds `width`.
};

/// Both check the request, and perform it as the current step. They throw CallFailure.
void copyMemory(RunContext& context, const CopyRequest& request);
void fillMemory(RunContext& context, const CopyRequest& request, std::byte value);

}  // namespace blascope::program
