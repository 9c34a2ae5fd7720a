#pragma once

#include "engine/frontend/program/protocol.h"

#define BLASCOPE_EXPORT extern "C" [[gnu::visibility("default")]]

/// The site of the last call that the program's own code made on this thread.
BLASCOPE_EXPORT thread_local constinit std::uint32_t blascopeSite [[gnu::tls_model("initial-exec")]];

namespace blascope::runtime {

/// Maps the control block. Ends the program if Blascope did not start it.
void connectToChecker();
inline program::ControlBlock& getControlBlock() {
  return *reinterpret_cast<program::ControlBlock*>(program::controlAddress);  // NOLINT(performance-no-int-to-ptr)
}

/// Thread-safe. Returns Reply::result.
std::int64_t sendRequest(const program::Request& request);

}  // namespace blascope::runtime
