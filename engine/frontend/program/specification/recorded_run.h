#pragma once

#include <map>

#include "engine/frontend/capture/capture_file.h"
#include "engine/frontend/program/step_arguments.h"
#include "engine/model/blas/semantics.h"

namespace blascope::program {

/// Queries of a capture that holds a run.
class RecordedRun {
 public:
  explicit RecordedRun(const capture::Capture& source) : run(*source.run), steps(source.steps), capture_(source) {}

  /// Null if `snapshot` is empty, or does not have `size` bytes. The latest are cached.
  ConstHostBufferPtr loadBytes(const capture::Snapshot& snapshot, Index size) const;
  ElementType getType(Index buffer) const;
  Index countElements(Index buffer) const { return run.buffers[buffer].size / getElementSize(getType(buffer)); }
  /// The buffer's contents just before the step `endStep`.
  capture::Snapshot findContents(Index buffer, Index endStep) const;
  /// The call of a step, whose pointers' `buffer` index Run::buffers. A scalar that is read is a literal.
  std::optional<Call> makeCall(const capture::RunStep& step) const;
  /// The text of one of RunStep::arguments; empty if it is unknown.
  std::string getArgumentText(const capture::RunStep& step, std::size_t index) const;

  const capture::Run& run;
  const std::deque<capture::RunStep>& steps;

 private:
  const capture::Capture& capture_;
  mutable std::map<capture::Snapshot, ConstHostBufferPtr> cache_;
  mutable Index cachedBytes_ = 0;
};

/// True if a call takes a matrix that is stored in `order` for its transpose.
inline bool isReadTransposed(const ArrayParameter& array, Order order) {
  return array.form > ArrayParameter::Form::vector && array.order != order;
}

/// What a call computes: "row-major: C = B*A; column-major: C = A*B".
std::string describeCall(const RecordedRun& recorded, const capture::RunStep& step);

}  // namespace blascope::program
