#pragma once

#include "engine/frontend/program/run_program.h"

namespace blascope {

/// The pipeline of every interface for a whole program, whose host code it executes: see program::runProgram().
inline capture::Capture checkProgram(const program::RunOptions& options, const DeviceChoice& device,
                                     const TaskContext& task = {}) {
  return program::runProgram(options, *openDevice(device, task), task);
}

}  // namespace blascope
