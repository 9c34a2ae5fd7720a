#pragma once

#include "engine/device/simulator/execution/block_state.h"

// The instructions that do more than compute. Each executes for the active lanes of `warp`, at its `pc`.
namespace blascope::simulator {

// memory_instructions.cpp
void executeLoad(BlockState& block, Warp& warp, const Instruction& instruction);
void executeStore(BlockState& block, Warp& warp, const Instruction& instruction);
void executeAtomic(BlockState& block, Warp& warp, const Instruction& instruction);
void executeDeclaration(BlockState& block, Warp& warp, const Instruction& instruction);
void executeAlignmentCheck(BlockState& block, Warp& warp, const Instruction& instruction);
/// One thread's load on behalf of printf or assert. Empty, and reported, if it is invalid.
std::optional<Word> loadScalar(BlockState& block, Warp& warp, int lane, Address address, int byteCount);

// async_copies.cpp
void beginCopy(BlockState& block, Warp& warp, const MemoryAccess& access);
void checkPendingCopies(BlockState& block, const Warp& warp, const MemoryAccess& access);
void executeCommit(Warp& warp);
void executeAwait(BlockState& block, Warp& warp, const Instruction& instruction);

// printing.cpp
void executePrint(BlockState& block, Warp& warp, const Instruction& instruction);
void executeAssertionFailure(BlockState& block, Warp& warp, const Instruction& instruction);

// collectives.cpp
/// Executes each collective for which all lanes of its mask have arrived. If `isDeadlocked`, it reports and
/// executes one for which they never will.
void resumeCollectives(BlockState& block, Warp& warp, bool isDeadlocked);

// barriers.cpp
void recordBarrierBypass(Warp& warp, LaneMask lanes);
/// Every thread has exited or waits at a barrier.
void releaseBarrier(BlockState& block);

// interpreter.cpp
/// Runs until all lanes wait or have exited, or the warp has had its time slice.
void runWarp(BlockState& block, Warp& warp);

}  // namespace blascope::simulator
