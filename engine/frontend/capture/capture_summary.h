#pragma once

#include "engine/frontend/capture/call_validator.h"

namespace blascope::capture {

/// The calls of one routine from one source location.
struct CallSiteSummary {
  std::string site, routine;
  std::string sizes;                     ///< Of the first most severe call, with "…" for sizes that vary.
  std::vector<std::size_t> callIndices;  ///< Indices into the capture's calls, in call order.
  std::map<CallVerdict, Index> counts;   ///< Includes repeated calls.
  std::size_t firstWorstIndex = 0;

  CallVerdict getVerdict() const { return counts.begin()->first; }
  Index getCallCount() const;
  /// "consistent", or "undefined in 2, consistent in 98"
  std::string formatVerdicts() const;
};

/// The summary of an entire capture.
struct CaptureSummary {
  std::string headline;
  std::vector<CallSiteSummary> sites;  ///< In the order of their first calls.
  std::vector<std::string> notes;      ///< What was not checked, and why.
  Index callCount = 0, faultyCallCount = 0, checkedCallCount = 0;

  /// Also false if no call was checked.
  bool isPassing() const { return faultyCallCount == 0 && checkedCallCount > 0; }
};

/// Calls that are not validated are omitted.
CaptureSummary summarizeCapture(const Capture& capture, const std::vector<CallValidationPtr>& validations);

/// "the stream was being captured into a graph"
std::string_view describeDataStatus(DataStatus data);

std::string formatSummaryText(const Capture& capture, const std::vector<CallValidationPtr>& validations,
                              const CaptureSummary& summary);
std::string formatSummaryJson(const Capture& capture, const std::vector<CallValidationPtr>& validations,
                              const CaptureSummary& summary);

}  // namespace blascope::capture
