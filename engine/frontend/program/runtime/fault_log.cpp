#include "engine/frontend/program/runtime/fault_log.h"

#include <algorithm>

#include "engine/frontend/program/runtime/site_table.h"

namespace blascope::program {

capture::RunFinding makeRunFinding(const capture::Run& run, const ProgramFault& fault, Index step) {
  constexpr std::size_t maxLineCount = 4;
  capture::RunFinding finding{std::string(getName(fault.kind)),
                              isNote(fault.kind) ? "" : std::string(getName(fault.verdict)), fault.message, step};
  for (const Index site : fault.sites) {
    if (site < 0) continue;
    const capture::RunSite& location = run.sites[site];
    if (finding.file < 0) finding.file = location.file;
    if (location.file == finding.file && finding.lines.size() < maxLineCount &&
        !std::ranges::contains(finding.lines, location.line))
      finding.lines.push_back(location.line);
  }
  return finding;
}

std::size_t FaultLog::addFault(const ProgramFault& fault, Index step) {
  constexpr std::size_t maxConsequenceCount = 8;
  const Index site = fault.sites.empty() ? -1 : fault.sites[0];
  std::optional<std::size_t> cause = findCause(fault.subject);
  if (!cause && fault.followsFromAnyFault && !run_.findings.empty()) cause = 0;
  // One mistake in a kernel often has the same effect on several lines.
  if (!cause && !run_.findings.empty() && step >= 0 && run_.findings.back().step == step &&
      run_.findings.back().kind == getName(fault.kind))
    cause = run_.findings.size() - 1;
  const auto [entry, isNew] = findings_.try_emplace({fault.kind, site}, cause.value_or(run_.findings.size()));
  capture::RunFinding finding = makeRunFinding(run_, fault, step);
  if (isNew && !cause) {
    run_.findings.push_back(std::move(finding));
  } else if (capture::RunFinding& root = run_.findings[entry->second]; !isNew) {
    const bool isRootSite =
        site >= 0 && root.kind == finding.kind && !root.lines.empty() && root.lines[0] == run_.sites[site].line;
    if (isRootSite && root.step != step) ++root.repeatCount;
  } else if (root.consequences.size() < maxConsequenceCount) {
    root.consequences.push_back(fmt::format("{}: {}", formatSite(run_, site, site), fault.message));
  }
  if (fault.subject != 0) causes_.try_emplace(fault.subject, entry->second);
  return entry->second;
}

std::optional<std::size_t> FaultLog::findCause(Address subject) const {
  const auto entry = causes_.find(subject);
  return entry == causes_.end() ? std::nullopt : std::optional(entry->second);
}

void FaultLog::setCause(Address subject, std::optional<std::size_t> finding) {
  finding ? void(causes_[subject] = *finding) : void(causes_.erase(subject));
}

}  // namespace blascope::program
