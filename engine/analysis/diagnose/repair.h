#pragma once

#include "engine/analysis/diagnose/candidate_evaluator.h"
#include "engine/analysis/diagnose/code_edits.h"
#include "engine/analysis/diagnose/storage_edits.h"

namespace blascope {

struct Repair {
  std::vector<StorageEdit> storage;
  CodeEdit code;
  Case repaired;
  std::string proof;
};

/// The smallest change that matches when run on `checker`'s device. Changes only the code if some call can compute the
/// formula.
std::optional<Repair> findRepair(const CheckResult& outcome, Checker& checker, CandidateEvaluator& evaluator);

/// The case of `resolved` with the edits of `repair` applied.
Case applyRepair(const ResolvedCase& resolved, const Repair& repair);

}  // namespace blascope
