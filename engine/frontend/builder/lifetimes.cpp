#include "engine/frontend/builder/lifetimes.h"

#include <algorithm>

#include "engine/core/base/error.h"

namespace blascope::frontend {

void reportEarlyFree(CaseBuilder& builder, OperandBuilder& entry) {
  const Allocation& allocation = builder.program.buffers[entry.buffer];
  if (allocation.freeLine == 0 || !allocation.bytes) return;
  builder.addFault({HostFault::Kind::lifetime, allocation.freeLine,
                    fmt::format("{} is freed here, before line {} uses it.", entry.operand.name, builder.site.line)});
}

void reportMissingDownload(CaseBuilder& builder, OperandBuilder& output) {
  const ProgramInfo& program = builder.program;
  const Site& site = builder.site;
  const Allocation& allocation = program.buffers[output.buffer];
  const auto isUsedAfter = [&](const Allocation& buffer) {
    return std::cmp_greater(buffer.lastUse, &site - program.sites.data());
  };
  const bool isUsedByNextIteration = !site.loops.empty() && std::ranges::any_of(program.sites, [&](const Site& other) {
    return &other != &site && other.initialContents.contains(output.buffer);
  });
  if (allocation.memory != MemorySpace::device || allocation.isManaged || allocation.isCopiedOut || !allocation.bytes ||
      isUsedAfter(allocation) || isUsedByNextIteration)
    return;
  const auto staleBuffer = std::ranges::find_if(program.buffers, [&](const Allocation& host) {
    return host.memory == MemorySpace::host && !host.isScalar && host.deviceCopy < 0 && isUsedAfter(host) &&
           (host.contents.kind == BufferContents::Kind::uninitialized ||
            std::ranges::any_of(
                host.copyPeers, [&](int peer) { return peer == output.buffer || site.downloads.contains(peer); }));
  });
  if (staleBuffer == program.buffers.end()) return;
  output.operand.downloadBytes = "0";
  builder.addNote(ImportNote::Kind::warning, site.line,
                  fmt::format("After this, the host reads {}, but nothing copies {} back.", staleBuffer->name,
                              output.operand.name));
}

}  // namespace blascope::frontend
