#pragma once

#include <functional>
#include <memory>

#include "engine/analysis/check/check_result.h"

namespace blascope {

/// The part of an output of `shape` that is on screen.
struct VisibleRegion {
  Shape shape;
  Rect rect;
};

struct CheckOptions {
  UninitializedFill uninitializedFill = UninitializedFill::poison;
  /// Called with a provisional result when the verdict will take much longer than the result values.
  std::function<void(CheckResultPtr)> onProvisionalResult;
  /// Only match or mismatch matters, so a kernel skips the slow checks after its first failure.
  bool matchOnly = false;
  /// If set, `onProvisionalResult` also receives previews of a large case. Both are then called from several threads.
  std::function<VisibleRegion()> getVisibleRegion;
};

/// Runs cases on one device, and caches the last case's data and references for the next. Not thread-safe.
class Checker {
 public:
  explicit Checker(Device& device);
  ~Checker();

  /// Throws InputError, DeviceError and Cancelled.
  CheckResultPtr check(const Case& source, const TaskContext& task = {}, const CheckOptions& options = {});
  CheckResultPtr check(ResolvedCasePtr resolved, const TaskContext& task = {}, const CheckOptions& options = {});

  /// A checker for auxiliary runs, with a copy of this one's cache. It ignores observed values, which belong to the
  /// unmodified case.
  Checker cloneWithCache() const;

  Device& getDevice() const { return *device_; }

  Checker(Checker&&) noexcept;

 private:
  class Cache;
  class Run;
  Device* device_;
  std::unique_ptr<Cache> cache_;
  bool ignoresObserved_ = false;
};

}  // namespace blascope
