#pragma once

#include "engine/frontend/program/runtime/result_tracker.h"
#include "engine/frontend/program/specification/specification_check.h"

namespace blascope::program {

/// Finds the host arrays that are the CPU references of a run's downloads.
class ReferenceChecker {
 public:
  /// `downloads` are those of `allDownloads` that will be checked.
  ReferenceChecker(const RecordedRun& recorded, const std::deque<Download>& allDownloads,
                   const std::vector<const Download*>& downloads);

  bool hasCandidates(const Download& download) const { return !listReferences(download).empty(); }
  /// Empty if `download` has no reference. Throws Cancelled.
  std::optional<SpecificationResult> check(const Download& download, Device& device, const TaskContext& task) const;
  /// For a download that check() finds no reference for: how it differs from the host array that it resembles most, if
  /// any. That is a fault only if the program fails. Throws Cancelled.
  std::optional<SpecificationResult> compareWithSimilarArray(const Download& download, const TaskContext& task) const;

 private:
  struct Reference {
    const ReferenceCandidate* candidate;
    ConstHostBufferPtr bytes;
    ElementType type;
    std::vector<Complex> values;
  };

  /// The results that the host has read before `download`, and from which it may have computed `candidate`.
  std::vector<const Download*> listPossibleSources(const Download& download, const ReferenceCandidate& candidate) const;
  bool isCopyOf(const Reference& reference, const Download& source) const;
  std::vector<Reference> listReferences(const Download& download) const;
  std::vector<Complex> loadActualValues(const Download& download) const;
  Index getSite(const Download& download) const { return recorded_.steps[download.step].site; }
  bool isOfOtherResult(const Reference& reference, const Download& download) const;
  double getTolerance(const Download& download, const Slice& slice) const;

  const RecordedRun& recorded_;
  std::vector<const Download*> readDownloads_;
  std::set<capture::Snapshot> uploads_;
  std::map<capture::Snapshot, std::set<Index>>
      claimingSites_;  ///< By reference: where a result that equals it is copied.
};

}  // namespace blascope::program
