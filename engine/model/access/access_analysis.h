#pragma once

#include <optional>
#include <vector>

#include "engine/core/base/task_context.h"
#include "engine/core/matrix/byte_set.h"
#include "engine/model/access/hazard.h"
#include "engine/model/blas/legality.h"
#include "engine/model/case/resolved_case.h"

namespace blascope {

struct BufferUsage {
  ByteSet initialized;  ///< After the last step: uploaded elements and written bytes.
  ByteSet read, written;
  Index rewrittenBytes = 0;    ///< Bytes that a later step writes again.
  Index outOfBoundsBytes = 0;  ///< The farthest access beyond either end of the allocation.
};

/// The bytes that each step reads and writes, from static analysis. It stops where the program would.
struct AccessAnalysis {
  Status status = Status::success;
  int failedStep = -1;  ///< The step that is rejected or crashes.
  std::optional<Rejection> rejection;
  std::vector<std::vector<Effect>> effects;  ///< By step. Empty for a launch, whose accesses only a run shows.
  std::vector<Hazard> hazards;               ///< The calls' first. A run of the kernels appends the launches'.
  std::vector<BufferUsage> buffers;
  bool exceedsGuardLimit = false;  ///< An access is so far out of bounds that the program is neither run nor modelled.
};

AccessAnalysis analyzeAccesses(const ResolvedCase& resolved, const TaskContext& task);

/// Adds the bytes of `operand` that are initialized before the first step.
void addUploadedBytes(const ResolvedOperand& operand, ByteSet& emptySet);

/// Answers queries from `operands` as they are before any call runs.
MemoryQueries makeMemoryQueries(const std::vector<ResolvedOperand>& operands);

}  // namespace blascope
