#pragma once

#include "app/preload/allocation_tracker.h"
#include "engine/frontend/capture/control.h"

// nvcc links the runtime statically, where a preloaded library cannot intercept it, so allocations, copies and launches
// are observed through CUPTI.
namespace blascope::capture {

/// True while this thread is inside a hook, where driver calls come from cuBLAS or the recorder.
bool& getInsideHookFlag();

/// Call during CUDA initialization. `tracker` must never be destroyed.
ControlBlock::CopyTrackingError startCopyTracking(AllocationTracker& tracker);

/// False if CUPTI callbacks never started or have stopped: a profiler in the program may shut CUPTI down.
bool isCopyTrackingActive();

}  // namespace blascope::capture
