#include "engine/analysis/diagnose/kernel_fault_findings.h"

#include "engine/analysis/diagnose/kernel_message_format.h"
#include "engine/core/base/text.h"

namespace blascope {
namespace {

std::string_view getAccessVerb(const simulator::Site& site) {
  constexpr std::array<std::string_view, 3> verbs{"reads", "writes", "updates"};
  return site.access ? verbs.at(static_cast<int>(*site.access)) : "accesses";
}

/// "the __shared__ variable `tile`"
std::string formatMemoryObject(const simulator::MemoryObject& object) {
  constexpr std::array<std::string_view, 4> nouns{"__device__ variable", "__shared__ variable", "local variable",
                                                  "constant"};
  if (object.isDynamicShared) return "dynamic shared memory";
  return fmt::format("the {} `{}`", nouns.at(static_cast<int>(object.space)), object.name);
}

class LaunchFaultFormatter {
 public:
  LaunchFaultFormatter(const ResolvedCase& resolved, const LaunchFault& fault) : resolved_(resolved), fault_(fault) {}

  Finding makeFinding() const {
    const auto [kind, predicate] = describeFault();
    const int line = fault_.site.location.line;
    return {.kind = kind,
            .message = fmt::format("{}, {} {}", formatKernelLocation(resolved_, fault_.step, line),
                                   formatSiteThread(fault_.site, "one thread"), predicate),
            .kernelLines = listKernelLines(line, getOtherLine())};
  }

 private:
  /// The finding's kind, and what the thread does.
  std::pair<FindingKind, std::string> describeFault() const {
    using enum simulator::FaultKind;
    const std::string access = fmt::format("{} {}", getAccessVerb(fault_.site), formatTarget());
    switch (fault_.kind) {
      case outOfBounds:
        return {
            FindingKind::overrun,
            fmt::format("{}, {} its {} ({}).", access, fault_.offset < 0 ? "before the start of" : "past the end of",
                        formatCount(fault_.object->size, "byte"), formatAccessCount(fault_.count))};
      case invalidAddress:
        return {FindingKind::overrun,
                fmt::format("{}, which is far from any array ({}).", access, formatAccessCount(fault_.count))};
      case misaligned:
        return {FindingKind::alignment, fmt::format("{}, which is not aligned to {} bytes.", access, fault_.byteCount)};
      case nullPointer:
      case hostMemory:
      case freedMemory:
      case constantWrite: return {FindingKind::memorySpace, fmt::format("{}, where no kernel may.", access)};
      case race: return {FindingKind::race, formatRace(access)};
      case unawaitedCopy:
        return {FindingKind::race, fmt::format("{} before the cp.async that fills it has been waited for.", access)};
      case uninitializedMemory:
        return {FindingKind::unset, fmt::format("uses a value that was read from {} on {}, before any thread wrote it.",
                                                formatTarget(), formatKernelLine(getOtherLine()))};
      case uninitializedVariable:
        return {FindingKind::unset,
                fmt::format("uses {}, which starts from whatever its register held. A sum must start from 0.",
                            fault_.detail.empty() ? "an uninitialized variable"
                                                  : fmt::format("the uninitialized variable `{}`", fault_.detail))};
      case divisionByZero:
        return {FindingKind::unset, fmt::format("uses the undefined result of an integer division by zero on {}.",
                                                formatKernelLine(getOtherLine()))};
      case inactiveLaneRead:
        return {FindingKind::barrier,
                fmt::format("uses a value that the shuffle on {} read from a lane that did not take part.",
                            formatKernelLine(getOtherLine()))};
      case divergentBarrier:
        return {FindingKind::barrier,
                fmt::format("waits at a barrier that {} does not reach: it goes another way on {}. Every thread of a "
                            "block must reach the same __syncthreads().",
                            formatOtherThread(), formatKernelLine(getOtherLine()))};
      case warpMask:
        return {FindingKind::barrier,
                fmt::format("uses the warp mask {}, which {}.", fault_.detail,
                            fault_.otherSite ? fmt::format("includes {}, but that thread is on {}", formatOtherThread(),
                                                           formatKernelLine(getOtherLine()))
                                             : "leaves out its own lane")};
      case endlessLoop: return {FindingKind::launch, "is in a loop that never ends: its block's state repeats."};
      case assertion:
        return {FindingKind::launch, fmt::format("fails the assertion `{}`, which aborts the launch.", fault_.detail)};
      case trap: break;
    }
    return {FindingKind::launch, "reaches a trap or unreachable code, which aborts the launch."};
  }

  std::string formatRace(const std::string& access) const {
    return fmt::format("{}, which {} {} on {}, with {} between them. Any matching values are coincidental.", access,
                       formatOtherThread(), getAccessVerb(*fault_.otherSite), formatKernelLine(getOtherLine()),
                       fault_.object->space == simulator::AddressSpace::shared ? "no __syncthreads()" : "no ordering");
  }

  std::string formatTarget() const {
    if (fault_.step < 0) return "shared memory";  // From compute-sanitizer, which gives no array.
    if (!fault_.object) return fmt::format("address {:#x}", static_cast<simulator::Address>(fault_.offset));
    const int operand = fault_.object->allocationIndex;
    return fmt::format("byte {} of {}", formatInteger(fault_.offset),
                       operand >= 0 ? resolved_.names[operand] : formatMemoryObject(*fault_.object));
  }

  std::string formatSiteThread(const simulator::Site& site, std::string_view unknownThread) const {
    if (fault_.step < 0) return std::string(unknownThread);
    return formatThread(toThreadAccess(site).thread, resolved_.program.steps[fault_.step].getLaunch());
  }
  std::string formatOtherThread() const { return formatSiteThread(*fault_.otherSite, "another"); }
  int getOtherLine() const { return fault_.otherSite ? fault_.otherSite->location.line : 0; }

  const ResolvedCase& resolved_;
  const LaunchFault& fault_;
};

}  // namespace

Finding makeLaunchFaultFinding(const ResolvedCase& resolved, const LaunchFault& fault) {
  return LaunchFaultFormatter(resolved, fault).makeFinding();
}

}  // namespace blascope
