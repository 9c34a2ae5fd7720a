#pragma once

#include <unordered_map>

#include "engine/analysis/diagnose/diagnosis.h"
#include "engine/frontend/capture/capture_file.h"

namespace blascope::capture {

/// In descending severity. There is no "match": only an expected formula can reveal an incorrect layout.
enum class CallVerdict { rejected, undefined, differs, notFinite, unchecked, argumentsOnly, consistent };
std::string_view getName(CallVerdict verdict);
constexpr bool isFault(CallVerdict verdict) { return verdict <= CallVerdict::notFinite; }

struct CallValidation {
  CallVerdict verdict = CallVerdict::unchecked;
  std::vector<Finding> findings;     ///< Set if the call has a fault.
  std::vector<std::string> remarks;  ///< Warnings, and why a call is unchecked.
  std::string nonFiniteInputs;       ///< The inputs with NaN or infinity, if it reaches the output.
};
using CallValidationPtr = std::shared_ptr<const CallValidation>;

/// Validates a capture's calls on all cores, also while the capture is being written. Not thread-safe.
class CallValidator {
 public:
  /// Validates a batch of the calls that have returned, or of all calls if `isComplete`. Returns false if none
  /// remained. Throws Cancelled.
  bool validateBatch(const Capture& capture, bool isComplete, const TaskContext& task = {});
  void validateAll(const Capture& capture, const TaskContext& task = {});

  /// Indexed by call. Null if not yet validated.
  std::vector<CallValidationPtr> validations;

 private:
  std::vector<std::size_t> pendingCalls_;
  std::unordered_map<std::string, std::shared_ptr<CallValidation>> validationCache_;
};

}  // namespace blascope::capture
