#pragma once

#include <algorithm>

#include "engine/analysis/diagnose/finding.h"

namespace blascope {

/// Findings ordered root cause first, with limits on the number of kinds and of findings per kind.
class FindingList {
 public:
  /// Adds `newFindings`, except those of a kind that an earlier add() has added.
  void add(const std::vector<Finding>& newFindings) {
    constexpr Index maxKindCount = 4, maxCountPerKind = 3;
    const Index previousCount = std::ssize(findings);
    for (const Finding& finding : newFindings) {
      const Index count = std::ranges::count(findings, finding.kind, &Finding::kind);
      if (std::ranges::contains(std::span(findings).first(previousCount), finding.kind, &Finding::kind) ||
          (count == 0 && kindCount_ >= maxKindCount) || count >= maxCountPerKind || containsFault(findings, finding))
        continue;
      findings.push_back(finding);
      kindCount_ += count == 0 ? 1 : 0;
    }
  }

  /// Adds only the first of `symptoms` whose kind is not listed yet; one is enough to show the effect.
  void addConsequence(std::vector<Finding> symptoms) {
    for (Finding& symptom : symptoms) {
      symptom.role = Finding::Role::consequence;
      if (!std::ranges::contains(findings, symptom.kind, &Finding::kind)) return add({symptom});
    }
  }

  std::vector<Finding> findings;

 private:
  Index kindCount_ = 0;
};

}  // namespace blascope
