#include "engine/frontend/capture/capture_summary.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <numeric>
#include <set>

#include "engine/core/base/text.h"
#include "engine/frontend/capture/resolved_call.h"
#include "engine/frontend/capture/source_locations.h"

namespace blascope::capture {
namespace {

std::string explainMissingCalls(const End& end) {
  if (end.processCount == 0)
    return "The recorder could not be loaded into the program. It may be linked statically, or be setuid.";
  if (end.cublasLoadCount > 0)
    return "The program loaded cuBLAS. Either it called no routine, or it did so in a way that capture "
           "cannot see: through dlsym, as Julia, JAX and ctypes do.";
  if (end.cudaInitCount > 0)
    return "The program used CUDA, but did not load libcublas.so. A cuBLAS that is linked statically cannot "
           "be seen: link with -lcublas.";
  return "The program did not load libcublas.so. If a launcher such as srun, ssh or docker starts it, put "
         "`blascope capture` after the launcher; if it links cuBLAS statically, link with -lcublas.";
}

void addEndNotes(const End& end, CaptureSummary& summary) {
  std::vector<std::string>& notes = summary.notes;
  const auto formatCallsWere = [](Index count) { return formatCount(count, "call") + (count == 1 ? " was" : " were"); };
  Index unanalysedCount = 0;
  std::vector<std::string> names;
  for (const NamedCount& counter : end.unanalysed) {
    unanalysedCount += std::clamp<Index>(counter.count, 0, Index{1} << 40);
    names.push_back(fmt::format("{} of {}", formatInteger(counter.count), counter.name));
  }
  if (unanalysedCount > 0)
    notes.push_back(
        fmt::format("{} counted but not analysed: {}.", formatCallsWere(unanalysedCount), formatList(names)));
  if (end.libraryCallCount > 0)
    notes.push_back(formatCallsWere(end.libraryCallCount) + " made inside NVIDIA's other libraries, and not analysed.");
  if (end.filteredCount > 0) notes.push_back(formatCallsWere(end.filteredCount) + " left out by --only.");
  if (end.droppedCount > 0)
    notes.push_back(formatCallsWere(end.droppedCount) + " not recorded, since the capture was full.");
  if (!end.writeError.empty())
    notes.push_back(fmt::format("The capture could not all be written: {}.", end.writeError));
  if (summary.callCount == 0 && notes.empty()) notes.push_back(explainMissingCalls(end));
  if (summary.callCount > 0 && !end.copyTrackingError.empty())
    notes.push_back(fmt::format("Short copies were not looked for: {}.", end.copyTrackingError));
  if (const char* signal = sigdescr_np(static_cast<int>(end.signal)); end.signal > 0 && signal != nullptr)
    notes.push_back(fmt::format("The program ended with a signal: {}.", signal));
}

std::string formatHeadline(const CaptureSummary& summary, const std::map<CallVerdict, Index>& counts) {
  const std::string calls = formatCount(summary.callCount, "cuBLAS call");
  if (summary.callCount == 0) return "No cuBLAS call was checked.";
  if (summary.faultyCallCount > 0)
    return fmt::format("{} of {} {} a fault.", formatInteger(summary.faultyCallCount), calls,
                       summary.faultyCallCount == 1 ? "has" : "have");
  if (summary.checkedCallCount == 0) return fmt::format("{} could not be checked.", calls);
  const auto consistent = counts.find(CallVerdict::consistent);
  const std::string compared = consistent == counts.end() ? "no result was compared"
                               : consistent->second == summary.callCount
                                   ? (summary.callCount == 1 ? "it is consistent" : "all are consistent")
                                   : formatInteger(consistent->second) + " had results compared, and are consistent";
  return fmt::format("No fault was found in {}: {}. Only an expected formula can reveal an incorrect layout.", calls,
                     compared);
}

}  // namespace

Index CallSiteSummary::getCallCount() const {
  return std::accumulate(counts.begin(), counts.end(), Index{0},
                         [](Index sum, const auto& entry) { return sum + entry.second; });
}

std::string CallSiteSummary::formatVerdicts() const {
  if (counts.size() == 1) return std::string(getName(getVerdict()));
  std::vector<std::string> parts;
  for (const auto& [verdict, count] : counts)
    parts.push_back(fmt::format("{} in {}", getName(verdict), formatInteger(count)));
  return joinStrings(parts, ", ");
}

std::string_view describeDataStatus(DataStatus data) {
  switch (data) {
    case DataStatus::notRequested: return "--arguments-only was given";
    case DataStatus::skipped: return "--skip was given";
    case DataStatus::siteLimit: return "the site had reached --per-site calls of those sizes";
    case DataStatus::graph: return "the stream was being captured into a graph";
    case DataStatus::tooLarge: return "the arrays are larger than --max-call";
    case DataStatus::diskLimit: return "the capture had reached --max-disk";
    case DataStatus::streamBlocked: return "a stream stayed busy for 10 s, and may have been waiting for the program";
    case DataStatus::gpuFaulted: return "the GPU had faulted";
    default: return "the arrays could not be copied";
  }
}

CaptureSummary summarizeCapture(const Capture& capture, const std::vector<CallValidationPtr>& validations) {
  std::vector<std::size_t> order;
  for (std::size_t i = 0; i < validations.size(); ++i)
    if (validations[i]) order.push_back(i);
  std::ranges::stable_sort(order, {}, [&](std::size_t i) { return capture.calls[i].start.number; });

  CaptureSummary summary;
  std::map<Id, std::string> siteTexts;
  std::map<std::pair<std::string, std::string>, std::size_t> siteIndices;
  std::map<CallVerdict, Index> counts;
  std::map<DataStatus, Index> countsByDataStatus;
  bool hasSeenNonFinite = false;
  for (const std::size_t i : order) {
    const CallStart& call = capture.calls[i].start;
    const CallValidation& validation = *validations[i];
    std::string& location = siteTexts[call.site];
    if (location.empty()) location = formatSite(capture, call.site);
    const auto [position, isNew] = siteIndices.try_emplace({location, call.routine}, summary.sites.size());
    if (isNew) summary.sites.push_back({location, call.routine});
    CallSiteSummary& site = summary.sites[position->second];
    if (isNew || validation.verdict < site.getVerdict()) site.firstWorstIndex = i;
    const Index count = 1 + capture.calls[i].repeatCount;
    site.callIndices.push_back(i);
    site.counts[validation.verdict] += count;
    counts[validation.verdict] += count;
    summary.callCount += count;
    summary.faultyCallCount += isFault(validation.verdict) ? count : 0;
    summary.checkedCallCount += validation.verdict != CallVerdict::unchecked ? count : 0;
    if (validation.verdict == CallVerdict::argumentsOnly) countsByDataStatus[call.dataStatus] += count;
    if (hasSeenNonFinite || (validation.verdict != CallVerdict::notFinite && validation.nonFiniteInputs.empty()))
      continue;
    hasSeenNonFinite = true;
    summary.notes.push_back(
        validation.nonFiniteInputs.empty()
            ? fmt::format("NaN or infinity is first seen in the result of call {}, at {}.", call.number, location)
            : fmt::format("NaN or infinity is first seen in call {}, at {}, which was given it in {}.", call.number,
                          location, validation.nonFiniteInputs));
  }
  for (CallSiteSummary& site : summary.sites) {
    const std::string sizes = formatSizes(capture.calls[site.firstWorstIndex].start);
    const bool sizesVary = std::ranges::any_of(
        site.callIndices, [&](std::size_t i) { return formatSizes(capture.calls[i].start) != sizes; });
    site.sizes = sizes + (sizesVary ? " …" : "");
  }
  for (const auto& [status, count] : countsByDataStatus)
    summary.notes.push_back(fmt::format("Only the arguments of {} were checked: {}.", formatCount(count, "call"),
                                        describeDataStatus(status)));
  std::set<std::string> overrides;
  for (const auto& [id, process] : capture.processes)
    overrides.insert(process.overrides.begin(), process.overrides.end());
  if (!overrides.empty())
    summary.notes.push_back(fmt::format("The environment changes cuBLAS's precision: {}.",
                                        formatList({overrides.begin(), overrides.end()})));
  if (capture.end)
    addEndNotes(*capture.end, summary);
  else
    summary.notes.emplace_back("The capture is truncated, so later calls, and the counts of repeats, are missing.");
  summary.headline = formatHeadline(summary, counts);
  return summary;
}

}  // namespace blascope::capture
