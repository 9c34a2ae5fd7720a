#pragma once

#include "engine/model/access/hazard.h"
#include "engine/model/case/resolved_case.h"
#include "engine/model/kernel/recorder.h"

namespace blascope {

/// A launch's invalid access to an operand, as either the GPU's recorder or the simulator saw it.
struct OperandEvent {
  recorder::EventKind kind;
  int step, operand;
  Index byteOffset;
  Hazard::Threads threads;
};

/// One hazard for each kind and operand, the most severe kind first. It has the first event's threads, and the totals
/// of all.
std::vector<Hazard> makeLaunchHazards(const std::vector<OperandEvent>& events, const ResolvedCase& resolved);

}  // namespace blascope
