#pragma once

#include "engine/analysis/inspect/array_argument.h"
#include "engine/model/access/launch_access.h"

namespace blascope::inspect {

/// One operand's allocation and the memory around it, as one argument accesses it: before the step if it is only read,
/// and after the step if it is written. The cost depends on the query, not on the allocation size.
class MemoryMap {
 public:
  /// `showsInput` selects the memory before the step, even if the step writes it.
  MemoryMap(MemoryReplayPtr replay, ArrayArgument argument, bool showsInput = false);

  const MemoryReplay& getReplay() const { return *replay_; }
  const ArrayArgument& getArgument() const { return argument_; }
  const ResolvedOperand& getOperand() const { return replay_->getResolvedCase().operands[argument_.operand]; }
  Index getElementSize() const { return blascope::getElementSize(getOperand().view.type); }
  /// Returns the elements to display: the allocation, and a bounded part of the out-of-bounds accesses.
  Range getElementRange() const;

  /// Null unless the step is a launch. It covers every launch.
  const KernelOperandAccess* getLaunchAccess() const { return launchAccess_; }
  /// True if the map shows the memory after the step.
  bool isAfterStep() const { return step_ > argument_.step; }
  /// For a launch: true if a thread is known to read or write one of `bytes`.
  bool isAccessedByLaunch(Range bytes) const;

  /// Returns the element at `address`, without its value.
  MemoryElement getElement(Index address, ElementType type) const;
  /// Returns the memory element for `elementIndex` of `view`. Empty if it is not stored.
  std::optional<MemoryElement> findElement(const View& view, const ElementIndex& elementIndex) const;
  MemoryElement loadValue(const MemoryElement& element, WorkBudget& budget) const;

  /// One element, or a summary of many at a low zoom level.
  struct Bucket {
    Range bytes;
    MemoryElement element;    ///< The most severe accessed element, or else any operand element, or else the first.
    double fillFraction = 0;  ///< The fraction that holds operand elements. The rest is padding.
    std::optional<ElementIndex> accessedIndex;  ///< An element of the call's view that is read or written in `bytes`.
    bool isHazard = false;                      ///< The call reads uninitialized memory, or writes outside the operand.
  };
  Bucket computeBucket(Range elementRange) const;
  /// True if the argument's access to `element` is invalid.
  bool isHazardous(const MemoryElement& element) const;
  /// Returns byte offsets of invalid accesses that must stay visible at any zoom level: the first, the last and a
  /// sample.
  const std::vector<Index>& getHazardOffsets() const { return hazardOffsets_; }

 private:
  Index getAddress(const ElementIndex& accessedIndex) const;
  void markPaddingHazards(Range bytes);
  void markLaunchHazards();

  MemoryReplayPtr replay_;
  ArrayArgument argument_;
  Region region_;
  int step_;
  const KernelOperandAccess* launchAccess_ = nullptr;
  std::vector<Index> hazardOffsets_;
};

}  // namespace blascope::inspect
