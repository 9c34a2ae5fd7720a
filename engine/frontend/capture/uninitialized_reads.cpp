#include "engine/frontend/capture/uninitialized_reads.h"

#include <fmt/core.h>

#include <set>

#include "engine/analysis/diagnose/message_format.h"
#include "engine/core/base/text.h"

namespace blascope::capture {
namespace {

ByteSet computeInitializedBytes(const Region& region, Index granule) {
  ByteSet initialized(region.size, granule);
  for (const Copy& copy : region.copies) {
    const Index first = copy.address - region.address;
    if (copy.height == 1 || copy.pitch <= copy.width) {
      initialized.add({first, first + (copy.height - 1) * copy.pitch + copy.width});
      continue;
    }
    for (Index row = std::max<Index>(0, -first / copy.pitch);
         row < copy.height && first + row * copy.pitch < region.size; ++row)
      initialized.add({first + row * copy.pitch, first + row * copy.pitch + copy.width});
  }
  return initialized;
}

/// True for a copy whose size in bytes is the array's size in elements.
bool isSizedInElements(const Copy& copy, const Access& access) {
  const Index elementSize = getElementSize(access.view.type);
  return elementSize > 1 && copy.origin != Copy::Origin::cublas &&
         (copy.width * copy.height * elementSize == access.view.getExtent().size() ||
          copy.width * copy.height == access.view.countStoredElements());
}

std::string formatCause(const Region& region, const Access& access) {
  if (region.copies.size() > 1) return fmt::format("{} writes filled parts of it", region.copies.size());
  const Copy& copy = region.copies[0];
  if (copy.origin == Copy::Origin::cublas)
    return fmt::format("an earlier call wrote {}", formatCount(copy.width, "byte"));
  return fmt::format("the {} that filled it is {}{}", copy.origin == Copy::Origin::memset ? "memset" : "copy",
                     formatCount(copy.width * copy.height, "byte"),
                     isSizedInElements(copy, access) ? ", which is its count of elements" : "");
}

}  // namespace

UninitializedReads findUninitializedReads(const CallStart& call, const ResolvedCall& resolvedCall) {
  UninitializedReads result;
  if (resolvedCall.analysis->effects.empty() || resolvedCall.analysis->exceedsGuardLimit) return result;
  // An unrecorded scalar may be zero, in which case an array is not read.
  for (const ArrayParameter& parameter : getRoutineSemantics(resolvedCall.getCall()).arrays)
    if (getParamKind(parameter.pointer) == ParamKind::scalar && parameter.isUsed && !resolvedCall.getScalar(parameter))
      return result;
  std::set<Param> reported;
  std::map<int, ByteSet> initialized;
  for (const Effect& effect : resolvedCall.analysis->effects[0])
    for (const Access& access : effect.accesses) {
      const Param param = access.parameter->pointer;
      if (access.parameter->isPartlyUsed) continue;
      if (!access.reads || access.buffer >= std::ssize(call.regions) || reported.contains(param)) continue;
      const Region& region = call.regions[access.buffer];
      const bool isCertain = region.writeTracking == Region::WriteTracking::complete;
      const bool isSuspicious = region.copies.size() == 1 && region.copies[0].address == region.base &&
                                region.size == region.allocatedBytes && isSizedInElements(region.copies[0], access);
      if (!isCertain && !isSuspicious) continue;
      const Index elementSize = getElementSize(access.view.type);
      if (!initialized.contains(access.buffer)) initialized.emplace(access.buffer, computeInitializedBytes(region, 1));
      const ByteSet::Coverage coverage = initialized.at(access.buffer).computeCoverage(access.view);
      if (coverage.outsideBytes == 0) continue;
      reported.insert(param);
      const std::string elements = formatCount((coverage.insideBytes + coverage.outsideBytes) / elementSize, "element");
      const std::string routine = formatCallName(*resolvedCall.resolved, 0);
      if (region.copies.empty()) {
        const bool isScaledOutput = access.writes && resolvedCall.getCall().getFamily().hasParam(Param::beta);
        const std::string message =
            fmt::format("{} reads {} of {}, and nothing was ever copied or written there{}.", routine, elements,
                        getName(param), isScaledOutput ? ": only beta = 0 leaves it unread" : "");
        result.certain.push_back({FindingKind::unset, message, {{0, param}}, access.buffer});
        continue;
      }
      const std::string message =
          fmt::format("{} reads {} of {}, but only {} of them were initialized: {}.", routine, elements, getName(param),
                      formatInteger(coverage.insideBytes / elementSize), formatCause(region, access));
      if (isCertain)
        result.certain.push_back({FindingKind::shortCopy, message, {{0, param}}, access.buffer, coverage.outsideSpan});
      else
        result.suspected.push_back(message + " That is a mistake, unless a kernel filled the rest.");
    }
  return result;
}

}  // namespace blascope::capture
