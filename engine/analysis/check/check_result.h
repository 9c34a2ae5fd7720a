#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/device/device.h"
#include "engine/math/compare/comparison.h"
#include "engine/model/access/access_analysis.h"
#include "engine/model/case/buffer_init.h"

namespace blascope {

/// The first enumerator that applies. `consistent`: no fault was found, but an assumption or check is unresolved.
enum class Verdict { rejected, undefined, mismatch, inaccurate, consistent, match };
std::string_view getName(Verdict verdict);
constexpr bool isFault(Verdict verdict) { return verdict < Verdict::consistent; }

/// Durations in milliseconds.
struct PhaseTimes {
  double fill = 0, reference = 0, model = 0, compare = 0;
  DeviceTimes device;
  bool isReferenceCached = false;  ///< `reference` is the duration of the cached computation.
};

/// One element for each block of `region`, an even grid over part of an output.
struct SampledComparison {
  Rect region;
  Comparison comparison;
};

struct KernelCheckResult;
struct OpenAssumptions;

/// The results of one run. Immutable, and safe to read from any thread.
struct CheckResult {
  ResolvedCasePtr resolved;
  DeviceInfo device;
  /// For drawing only: the statuses are approximate, and there is no verdict and no counts.
  bool isProvisional = false;
  /// Set in a preview: a provisional result whose one output has no values, and whose inputs may still be empty.
  std::shared_ptr<const SampledComparison> samples;
  Verdict verdict = Verdict::undefined;
  Status status = Status::success;
  std::string fault;      ///< How the worker terminated, after a crash or timeout.
  std::string summary;    ///< One sentence: "Mismatch in 8 of 8 elements."
  bool hasRun = false;    ///< False if the code could not be run safely.
  bool isProved = false;  ///< The code is symbolically equal to the expected formula, so it matches for all values.
  bool comparesObserved = false;  ///< Observed values are the result: there is no code, or only they mismatch.

  /// Null unless the case has `assumed` entries or host faults.
  std::shared_ptr<const OpenAssumptions> assumptions;
  std::shared_ptr<const AccessAnalysis> trace;
  std::shared_ptr<const KernelCheckResult> kernel;  ///< Null unless the code launches kernels.
  std::vector<Comparison> outputs;                  ///< Empty if the case was too large to allocate.
  std::vector<ConstHostBufferPtr>
      initialBuffers;          ///< By operand: its allocation before the run, or null if uninitialized.
  std::vector<Matrix> inputs;  ///< By operand: the values that the expected formula reads.
  UninitializedFill uninitializedFill = UninitializedFill::poison;
  std::map<int, Index> paddingWritten;  ///< Keyed by operand: the elements written outside its matrix.
  PhaseTimes times;

  /// The maximum rounding error of `element` in `outputs[output]`.
  double getTolerance(int output, const ElementIndex& element) const;

  /// "GPU result",  "CPU model" or "Observed".
  std::string_view getResultLabel() const;
};

using CheckResultPtr = std::shared_ptr<const CheckResult>;

}  // namespace blascope
