#pragma once

#include "engine/analysis/check/checker.h"

namespace blascope {

/// Evaluates modified cases on the CPU model, within a work budget that bounds the time of a diagnosis.
class CandidateEvaluator {
 public:
  explicit CandidateEvaluator(const TaskContext& task);

  /// Empty if `source` is invalid. Its code is bound unchanged, never derived.
  static std::optional<ResolvedCase> tryResolve(const Case& source);
  static std::optional<ResolvedCase> tryBindCode(ResolvedCase resolved, const std::string& code);

  enum class Result { correct, incorrect, tooCostly };
  /// Uses access analysis and symbolic proof if they are conclusive, and otherwise runs the case.
  Result evaluate(const ResolvedCase& resolved);
  static bool isTooCostly(const ResolvedCase& resolved);
  /// False once only the work that is reserved for candidates other than heuristic edits remains.
  bool hasHeuristicBudget() const;
  bool isCorrect(const std::optional<ResolvedCase>& resolved) {
    return resolved && evaluate(*resolved) == Result::correct;
  }

  /// The case on generic data at small sizes, tall and wide. Empty if its sizes cannot change.
  static std::vector<ResolvedCase> makeSizeVariants(const ResolvedCase& resolved);
  std::optional<ResolvedCase> findGenericDataFailure(const ResolvedCase& resolved);
  /// False if `resolved` mismatches on generic data or at other sizes.
  bool isCorrectInGeneral(const ResolvedCase& resolved);

  Checker& getChecker() { return checker_; }
  const TaskContext& getTask() const { return task_; }

 private:
  const TaskContext& task_;
  std::unique_ptr<Device> device_;
  Checker checker_;
  double remainingWork_;
};

}  // namespace blascope
