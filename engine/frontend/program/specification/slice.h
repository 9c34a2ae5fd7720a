#pragma once

#include <set>

#include "engine/frontend/program/specification/recorded_run.h"

namespace blascope::program {

/// The calls and launches that some results depend on.
struct Slice {
  std::vector<Index> steps;  ///< In order.
  Index endStep = 0;         ///< The results are the contents of buffers before this step.
  std::set<Index> readBuffers, writtenBuffers;
  std::map<Index, capture::Snapshot> initialContents;  ///< By buffer: before the first of `steps` that accesses it.
  /// True if `steps` alone lead from `initialContents` to the results: no copy intervenes.
  bool isReplayable = true;

  /// What the buffer holds as an input of a formula.
  capture::Snapshot getInput(const RecordedRun& recorded, Index buffer) const;
  /// The largest unit roundoff of the FP8 buffers that the steps read, or 0.
  double getFloat8Roundoff(const RecordedRun& recorded) const;
  bool hasLaunches(const RecordedRun& recorded) const;
};

/// The steps behind the contents of `buffers` before `endStep`.
Slice findSlice(const RecordedRun& recorded, std::set<Index> buffers, Index endStep);
Slice makeSlice(const RecordedRun& recorded, std::vector<Index> steps, Index endStep);

}  // namespace blascope::program
