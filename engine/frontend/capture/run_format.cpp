#include "engine/frontend/capture/run_format.h"

#include <algorithm>

namespace blascope::capture {
namespace {

bool isIndexOf(Index index, const auto& items) { return index >= 0 && index < std::ssize(items); }
bool isOptionalIndexOf(Index index, const auto& items) { return index == -1 || isIndexOf(index, items); }

bool isValidSite(const Run& run, const RunSite& site) {
  if (!isOptionalIndexOf(site.file, run.files)) return false;
  const auto isInFile = [size = site.file < 0 ? 0 : std::ssize(run.files[site.file].text)](const TextRange& range) {
    return range.begin >= 0 && range.begin <= range.end && range.end <= size;
  };
  return isInFile(site.call) && std::ranges::all_of(site.arguments, isInFile) &&
         std::ranges::all_of(site.launchConfiguration, isInFile);
}

bool isValidBuffer(const Run& run, const RunBuffer& buffer) {
  constexpr Index maxSize = Index{1} << 40;
  return isOptionalIndexOf(buffer.site, run.sites) && buffer.address >= 0 && buffer.size >= 0 &&
         buffer.size <= maxSize && buffer.rows >= 0 && buffer.cols >= 0 &&
         buffer.rows <= buffer.size / std::max<Index>(1, buffer.cols);
}

bool isValidStep(const Run& run, const std::deque<RunStep>& steps, const RunStep& step) {
  return isOptionalIndexOf(step.site, run.sites) && step.action >= RunStep::Action::other &&
         step.action <= RunStep::Action::host &&
         (step.action != RunStep::Action::launch || step.launchConfiguration.size() == 7) &&
         std::ranges::all_of(
             step.arguments,
             [&](const StepArgument& argument) { return isOptionalIndexOf(argument.buffer, run.buffers); }) &&
         (step.origins.empty() || step.origins.size() == step.arguments.size()) &&
         std::ranges::all_of(step.origins,
                             [&](const ArgumentOrigin& origin) {
                               return isOptionalIndexOf(origin.site, run.sites) &&
                                      isOptionalIndexOf(origin.descriptorSite, run.sites);
                             }) &&
         std::ranges::all_of(step.accesses, [&](const BufferAccess& access) {
           return isIndexOf(access.buffer, run.buffers) && isOptionalIndexOf(access.previousWriter, steps);
         });
}

}  // namespace

bool isValidRun(const Run& run, const std::deque<RunStep>& steps) {
  using std::ranges::all_of;
  return all_of(run.sites, [&](const RunSite& site) { return isValidSite(run, site); }) &&
         all_of(run.buffers, [&](const RunBuffer& buffer) { return isValidBuffer(run, buffer); }) &&
         all_of(steps, [&](const RunStep& step) { return isValidStep(run, steps, step); }) &&
         all_of(run.findings,
                [&](const RunFinding& finding) {
                  return isOptionalIndexOf(finding.step, steps) && isOptionalIndexOf(finding.file, run.files);
                }) &&
         all_of(run.outputs, [&](const RunOutput& output) {
           return isOptionalIndexOf(output.buffer, run.buffers) && isOptionalIndexOf(output.step, steps);
         });
}

}  // namespace blascope::capture
