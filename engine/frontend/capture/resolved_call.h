#pragma once

#include "engine/frontend/capture/capture_file.h"
#include "engine/model/access/access_analysis.h"

namespace blascope::capture {

/// A captured call as a resolved case without a formula. Each region is the operand with the same index.
struct ResolvedCall {
  /// Throws InputError if the call has no arguments, or is of a routine that this release does not know.
  ResolvedCall(const Capture& capture, const CapturedCall& captured, const TaskContext& task);

  const Call& getCall() const { return resolved->program.steps[0].getCall(); }
  /// The value of a scalar argument, if it was recorded.
  std::optional<Complex> getScalar(const ArrayParameter& parameter) const;

  std::shared_ptr<ResolvedCase> resolved;
  std::shared_ptr<AccessAnalysis> analysis;
  bool hasUnreadPointerArrays = false;  ///< If set, placeholders replace the pointer arrays' targets.
};

/// An initialized vector of `type` that fills an allocation of `bytes`.
ResolvedOperand makeFlatOperand(std::string_view name, ElementType type, Index bytes, MemorySpace memory);

/// "m=1024 n=512 k=64"
std::string formatSizes(const CallStart& call);
/// The call with each argument named, and addresses for pointers. Attributes that have their defaults are omitted.
std::string formatCall(const CallStart& call);

}  // namespace blascope::capture
