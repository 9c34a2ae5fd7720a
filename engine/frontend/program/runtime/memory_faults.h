#pragma once

#include "engine/frontend/program/runtime/run_context.h"

// The faults that copies, calls, launches and host code have in common.
namespace blascope::program {

/// The fault of the current step's use of `allocation`, which is freed.
ProgramFault makeUseAfterFreeFault(const RunContext& context, const Allocation& allocation);
/// The race of `access` with `earlier`, which are accesses to `allocation`.
ProgramFault makeRaceFault(const RunContext& context, const Allocation& allocation,
                           const StreamOrder::PendingAccess& access, const StreamOrder::PendingAccess& earlier);
/// The fault of the current step's read of the uninitialized byte at `offset`. `readerText` is "gemm reads".
ProgramFault makeUninitializedReadFault(RunContext& context, const Allocation& allocation, Index offset,
                                        const std::string& readerText);
/// Reports a read of `allocation` past a copy whose length is an element count.
void checkForShortCopy(RunContext& context, const Allocation& allocation, const Footprint& read);
/// "copies 20 bytes, which is the element count, of the 80 in dA"
std::string describeShortCopy(const CopyRecord& copy, Index targetSize, std::string_view targetName, Index elementSize);
/// 4 if the type is unknown.
Index getElementSize(const capture::RunBuffer& buffer);

}  // namespace blascope::program
