#pragma once

#include <map>

#include "engine/analysis/check/check_result.h"
#include "engine/analysis/inspect/element_formula.h"

namespace blascope::inspect {

/// The contents of memory before each step of a run. A check result keeps only the initial and final contents, so
/// intermediate values are replayed per element, unless a launch wrote them. It caches, so it is not thread-safe.
class MemoryReplay {
 public:
  explicit MemoryReplay(CheckResultPtr outcome);
  MemoryReplay(const MemoryReplay&) = delete;
  MemoryReplay& operator=(const MemoryReplay&) = delete;

  const CheckResult& getCheckResult() const { return *outcome_; }
  const ResolvedCase& getResolvedCase() const { return *outcome_->resolved; }
  int getStepCount() const { return static_cast<int>(getResolvedCase().program.steps.size()); }
  bool isLaunch(int step) const { return step < getStepCount() && !getResolvedCase().program.steps[step].isCall(); }
  /// False for a step that is rejected or crashes, and for those after it.
  bool isStepExecuted(int step) const;
  /// Returns the effects of `step`, or those that it would have if it ran.
  const std::vector<Effect>& getEffects(int step) const;

  /// Returns the element before `step`, without its value.
  MemoryElement getElement(int operand, Index address, ElementType type, int step) const;
  MemoryElement loadValue(MemoryElement element, int step, WorkBudget& budget) const;

  /// One assignment of a step that writes an address.
  struct Write {
    int step;
    const Effect* effect;
    const Assignment* assignment;
    ElementIndex elementIndex;  ///< The index in the call's view.

    const Access& getTarget() const { return effect->accesses[assignment->target]; }
  };
  /// Returns the writes in order, including those that the step that stops the program would have made.
  std::vector<Write> findWrites(int operand, Range bytes) const;
  /// The returned formula references this object, which must outlive it.
  ElementFormula makeFormula(const Write& write) const;

 private:
  struct WriteRecord {
    Write write;
    Range extent;
  };
  struct OperandHistory {
    Region region;
    std::optional<std::vector<WriteRecord>> records;
    ByteSet writtenBytes;  ///< The bytes written before `writtenBytesStep`, cached if there are too many records.
    int writtenBytesStep = -1;
    std::map<std::pair<const WriteRecord*, ElementIndex>, Complex> values;
  };

  /// Returns the writes to `operand` that run before `step`.
  std::span<const WriteRecord> getWriteRecords(int operand, int step) const;
  bool isWrittenByLaunch(int operand, Index byte, int step) const;
  bool isWritten(int operand, Index byte, int step) const;
  const Comparison* findFinalOutput(const MemoryElement& element, int step) const;
  /// Copies the bytes from `address` to the end of the element last written there. Returns the byte count, or 0.
  Index replayElement(int operand, Index address, int step, std::span<std::byte> bytes, WorkBudget& budget) const;

  CheckResultPtr outcome_;
  mutable std::vector<OperandHistory> histories_;  ///< Indexed by operand.
  mutable std::map<int, std::vector<Effect>> hypotheticalEffects_;
};

using MemoryReplayPtr = std::shared_ptr<const MemoryReplay>;

}  // namespace blascope::inspect
