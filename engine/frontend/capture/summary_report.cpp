#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "engine/core/base/text.h"
#include "engine/core/base/transform.h"
#include "engine/frontend/capture/capture_summary.h"
#include "engine/frontend/capture/resolved_call.h"

namespace blascope::capture {
namespace {

using Json = nlohmann::ordered_json;

/// The first call of each verdict that has findings or remarks.
std::vector<std::size_t> selectCallsToExplain(const CallSiteSummary& site,
                                              const std::vector<CallValidationPtr>& validations) {
  std::map<CallVerdict, std::size_t> firstCalls;
  for (const std::size_t i : site.callIndices)
    if (!validations[i]->findings.empty() || !validations[i]->remarks.empty())
      firstCalls.try_emplace(validations[i]->verdict, i);
  return transformToVector(firstCalls, [](const auto& entry) { return entry.second; });
}

Json makeCallJson(const CapturedCall& call, const CallValidation& validation) {
  Json findings = Json::array();
  for (const Finding& finding : validation.findings)
    findings.push_back({{"kind", getName(finding.kind)}, {"message", formatMessage(finding)}});
  return {{"number", call.start.number},
          {"repeats", call.repeatCount},
          {"call", formatCall(call.start)},
          {"status", call.end ? Json(getName(static_cast<Status>(call.end->status))) : Json()},
          {"verdict", getName(validation.verdict)},
          {"findings", findings},
          {"remarks", validation.remarks}};
}

}  // namespace

std::string formatSummaryText(const Capture& capture, const std::vector<CallValidationPtr>& validations,
                              const CaptureSummary& summary) {
  std::size_t siteWidth = 4, routineWidth = 7, sizesWidth = 5, callsWidth = 5;
  for (const CallSiteSummary& site : summary.sites) {
    siteWidth = std::max(siteWidth, site.site.size());
    routineWidth = std::max(routineWidth, site.routine.size());
    sizesWidth = std::max(sizesWidth, site.sizes.size());
    callsWidth = std::max(callsWidth, formatInteger(site.getCallCount()).size());
  }
  std::vector<std::string> lines;
  const auto addRow = [&](std::string_view site, std::string_view routine, std::string_view sizes,
                          std::string_view calls, std::string_view verdict) {
    lines.push_back(fmt::format("{:{}}  {:{}}  {:{}}  {:>{}}  {}", site, siteWidth, routine, routineWidth, sizes,
                                sizesWidth, calls, callsWidth, verdict));
  };
  if (!summary.sites.empty()) addRow("Site", "Routine", "Sizes", "Calls", "Verdict");
  for (const CallSiteSummary& site : summary.sites) {
    addRow(site.site, site.routine, site.sizes, formatInteger(site.getCallCount()), site.formatVerdicts());
    for (const std::size_t i : selectCallsToExplain(site, validations)) {
      const Index number = capture.calls[i].start.number;
      for (const Finding& finding : validations[i]->findings)
        lines.push_back(fmt::format("    call {}: {}", number, formatMessage(finding)));
      for (const std::string& remark : validations[i]->remarks)
        lines.push_back(fmt::format("    call {}: {}", number, remark));
    }
  }
  if (!lines.empty()) lines.emplace_back();
  lines.push_back(summary.headline);
  lines.append_range(summary.notes);
  for (std::string& line : lines) line = replaceControlCharacters(line, "");
  return joinStrings(lines, "\n") + "\n";
}

std::string formatSummaryJson(const Capture& capture, const std::vector<CallValidationPtr>& validations,
                              const CaptureSummary& summary) {
  Json sites = Json::array(), unanalysed = Json::object();
  for (const CallSiteSummary& site : summary.sites) {
    Json counts = Json::object(), calls = Json::array();
    for (const auto& [verdict, count] : site.counts) counts[std::string(getName(verdict))] = count;
    for (const std::size_t i : site.callIndices) calls.push_back(makeCallJson(capture.calls[i], *validations[i]));
    sites.push_back({{"site", site.site},
                     {"routine", site.routine},
                     {"verdict", getName(site.getVerdict())},
                     {"counts", counts},
                     {"calls", calls}});
  }
  if (capture.end)
    for (const NamedCount& counter : capture.end->unanalysed) unanalysed[counter.name] = counter.count;
  const Json report{{"format", 1},
                    {"command", capture.start.command},
                    {"gpu", capture.processes.empty() ? "" : capture.processes.begin()->second.gpu},
                    {"passes", summary.isPassing()},
                    {"headline", summary.headline},
                    {"calls", summary.callCount},
                    {"faulty_calls", summary.faultyCallCount},
                    {"unanalysed", unanalysed},
                    {"notes", summary.notes},
                    {"sites", sites}};
  return report.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace blascope::capture
