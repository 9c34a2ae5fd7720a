#pragma once

#include <map>

#include "engine/analysis/check/check_result.h"
#include "engine/analysis/diagnose/finding.h"
#include "engine/frontend/capture/run_format.h"
#include "engine/frontend/program/protocol.h"

namespace blascope::program {

struct ProgramFault {
  Verdict verdict = Verdict::undefined;
  FindingKind kind = FindingKind::routine;
  std::string message;
  std::vector<Index> sites;  ///< Where it takes effect, and then where it comes from.
  /// The address of the allocation or handle whose state causes it. If an earlier fault explains that state, this one
  /// is its consequence.
  Address subject = 0;
  bool followsFromAnyFault = false;  ///< It is a consequence of the first fault, if there is one.
};

capture::RunFinding makeRunFinding(const capture::Run& run, const ProgramFault& fault, Index step);

/// Folds the repeats and the consequences of each fault under it.
class FaultLog {
 public:
  explicit FaultLog(capture::Run& run) : run_(run) {}

  /// Returns the index of the root cause among Run::findings.
  std::size_t addFault(const ProgramFault& fault, Index step);
  /// The finding that explains the state of `subject`.
  std::optional<std::size_t> findCause(Address subject) const;
  void setCause(Address subject, std::optional<std::size_t> finding);

 private:
  capture::Run& run_;
  std::map<Address, std::size_t> causes_;
  std::map<std::pair<FindingKind, Index>, std::size_t> findings_;  ///< By kind and site, consequences included.
};

}  // namespace blascope::program
