#pragma once

#include <string>

#include "engine/frontend/capture/format.h"

// The CUDA driver that the program has loaded. The recorder builds without a toolkit, so the few functions
// and constants that it needs are declared here.
namespace blascope::capture {

/// During its lifetime, this thread has a context, and its calls cannot invalidate another thread's graph capture.
class DriverScope {
 public:
  DriverScope();
  DriverScope(const DriverScope&) = delete;
  DriverScope& operator=(const DriverScope&) = delete;
  ~DriverScope();

 private:
  bool hasPushedContext_ = false;
  int captureMode_;
};

/// Returns a zero-size region at `address`, with its memory space and allocation.
Region queryRegion(Index address);
/// Copies `size` bytes from `address` to `target`. Returns false if the memory is not mapped.
bool readHostMemory(Index address, Index size, void* target);

bool isCapturingGraph(Index stream);
std::string getGpuName();
/// Calls the driver only to trigger its callback.
void pingDriver();

void pinForCopies(void* memory, Index size);
/// Returns CUDA's status.
int startCopy(Index address, Index size, void* target, Index stream);
inline constexpr int cudaNotReady = 600;
/// Returns CUDA's status, which is `cudaNotReady` on timeout: the stream may be waiting for the program.
int awaitStream(Index stream);
std::string getDriverErrorMessage(int status);

}  // namespace blascope::capture
