#pragma once

#include <span>

#include "app/preload/array_span.h"

namespace blascope::capture {

/// Finds the regions that a call's pointers address. They are a superset of the bytes that the routine may access.
class CallRegions {
 public:
  /// Sets the regions of `call`, and the region index of each argument.
  CallRegions(std::vector<ArraySpan> arrays, CallStart& call);

  /// By region: the array that it holds, or the first of them.
  const std::vector<ArraySpan>& getUses() const { return uses_; }

  /// Adds the regions of `pointers`, which were read from the pointer array in `region`.
  void addBatchEntries(Index region, std::span<const Index> pointers);
  /// Merges regions that overlap, or that are nearby entries of one batch. Region indices change.
  void mergeRegions();

  /// The bytes that the routine may write, before merging.
  const std::vector<Copy>& getOutputs() const { return outputs_; }
  /// True if the routine writes through a pointer array that was not read.
  bool hasUntrackedWrites() const { return hasUnreadPointerArrays_; }

 private:
  Index addRegion(Index address, const ArraySpan& array);

  std::vector<ArraySpan> arrays_;
  CallStart& call_;
  std::vector<ArraySpan> uses_;
  std::vector<Copy> outputs_;
  bool hasUnreadPointerArrays_;
};

}  // namespace blascope::capture
