#pragma once

#include "engine/frontend/builder/questions.h"
#include "engine/frontend/program/runtime/result_tracker.h"

namespace blascope {
class Device;
}

namespace blascope::program {

/// Compares each of `downloads` with the formula in `answers` or with the program's CPU reference, and adds the
/// outputs, findings and fix to the run of `capture`. Returns false if neither may say what a result should be. Throws
/// InputError if the answers do not fit the program, and Cancelled.
bool checkOutputs(capture::Capture& capture, const std::deque<Download>& downloads, const Answers& answers,
                  Device& device, const TaskContext& task);

}  // namespace blascope::program
