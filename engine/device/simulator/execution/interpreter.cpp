#include <algorithm>
#include <climits>

#include "engine/device/simulator/execution/instructions.h"

namespace blascope::simulator {
namespace {

/// A time slice is this many backward jumps. A poll uses more, so that a spinning warp soon yields.
constexpr int sliceLength = 256, pollCost = 32;

/// Runs the lanes that are at the lowest pc together. Clang lays out unoptimised code in source order, so
/// lanes that diverge meet again after the statement that separated them.
class WarpInterpreter {
 public:
  WarpInterpreter(BlockState& block, Warp& warp) : block_(block), warp_(warp), code_(block.program.code.data()) {}

  void runSlice() {
    while (fuel_ > 0 && warp_.getRunnableLanes() != 0 && block_.result.status == LaunchStatus::completed) {
      selectLanes();
      while (warp_.pc < nextPc_ && executeInstruction(code_[warp_.pc])) ++block_.result.instructionCount;
      setPcs(std::exchange(warp_.active, 0), warp_.pc);
      if (warp_.atCollective != 0) resumeCollectives(block_, warp_, false);
    }
  }

 private:
  void selectLanes() {
    const LaneMask runnable = warp_.getRunnableLanes();
    if ((runnable & ~warp_.deferred) == 0) warp_.deferred = 0;
    warp_.pc = nextPc_ = INT_MAX;
    for (const int lane : Lanes{runnable & ~warp_.deferred}) {
      const int pc = warp_.pcs[lane];
      if (pc < warp_.pc) nextPc_ = std::exchange(warp_.pc, pc), warp_.active = 0;
      if (pc == warp_.pc)
        warp_.active |= getLaneBit(lane);
      else
        nextPc_ = std::min(nextPc_, pc);
    }
    block_.hasPolled = false;
  }

  void setPcs(LaneMask lanes, int pc) {
    for (const int lane : Lanes{lanes}) warp_.pcs[lane] = pc;
  }

  /// Returns false if the active lanes cannot go on together.
  bool executeInstruction(const Instruction& instruction) {
    switch (instruction.opcode) {
      case Opcode::move:
      case Opcode::compute: compute(instruction); break;
      case Opcode::select: select(instruction); break;
      case Opcode::requireDivisor: requireDivisor(instruction); break;
      case Opcode::undefine: undefine(instruction.outputs[0], warp_.active); break;
      case Opcode::readActiveMask: writeUniform(instruction.outputs[0], warp_.active); break;
      case Opcode::readClock:
        writeUniform(instruction.outputs[0], block_.result.instructionCount + 1);
        ++block_.memoryVersion;  // A loop that reads the clock cannot be proved endless.
        break;
      case Opcode::declare: executeDeclaration(block_, warp_, instruction); break;
      case Opcode::load: executeLoad(block_, warp_, instruction); break;
      case Opcode::store: executeStore(block_, warp_, instruction); break;
      case Opcode::atomic: executeAtomic(block_, warp_, instruction); break;
      case Opcode::checkAlignment: executeAlignmentCheck(block_, warp_, instruction); break;
      case Opcode::commitCopies: executeCommit(warp_); break;
      case Opcode::awaitCopies: executeAwait(block_, warp_, instruction); break;
      case Opcode::print: executePrint(block_, warp_, instruction); break;
      case Opcode::fence:
        for (Checker* checker : block_.checkers)
          checker->onFence(warp_.index, warp_.active, static_cast<FenceScope>(instruction.operand));
        break;
      case Opcode::jump: return jump(instruction, warp_.active);
      case Opcode::branch: return branch(instruction);
      default: suspend(instruction); return false;
    }
    ++warp_.pc;
    return true;
  }

  void suspend(const Instruction& instruction) {
    ++block_.result.instructionCount;
    switch (instruction.opcode) {
      case Opcode::exit: warp_.live &= ~warp_.active; break;
      case Opcode::barrier: warp_.atBarrier |= warp_.active; break;
      case Opcode::trap:
        block_.abortLaunch({FaultKind::trap, block_.getSite(warp_, getFirstLane(warp_.active))});
        break;
      case Opcode::failAssertion: executeAssertionFailure(block_, warp_, instruction); break;
      default: block_.requireDefined(warp_, instruction.inputs[0], warp_.active); warp_.atCollective |= warp_.active;
    }
  }

  bool branch(const Instruction& instruction) {
    const Register condition = instruction.inputs[0];
    if ((warp_.undefined[condition] & warp_.active) != 0) block_.requireDefined(warp_, condition, warp_.active);
    const LaneMask taken = warp_.active & findTrueLanes(warp_.values[condition]);
    if (taken != 0) return jump(instruction, taken);
    ++warp_.pc;
    return true;
  }

  bool jump(const Instruction& instruction, LaneMask lanes) {
    if (instruction.mayBypassBarrier) recordBarrierBypass(warp_, lanes);
    if (instruction.operand <= warp_.pc) fuel_ -= block_.hasPolled ? pollCost : 1;
    if (fuel_ <= 0 && block_.hasPolled) warp_.deferred |= lanes;
    if (lanes == warp_.active && fuel_ > 0) {
      warp_.pc = instruction.operand;
      return true;
    }
    ++block_.result.instructionCount;
    setPcs(lanes, instruction.operand);
    warp_.active &= ~lanes;
    ++warp_.pc;
    return false;
  }

  void compute(const Instruction& instruction) {
    const auto [a, b, c] = std::tie(instruction.inputs[0], instruction.inputs[1], instruction.inputs[2]);
    const Register output = instruction.outputs[0];
    LaneValues* const values = warp_.values.data();
    if (instruction.opcode == Opcode::move) {
      writeActiveLanes(values[output], values[a]);
    } else if (const Operation& operation = block_.program.operations[instruction.operand]; !operation.computeLanes) {
      for (const int lane : Lanes{warp_.active})
        values[output][lane] = operation.computeScalar(values[a][lane], values[b][lane], values[c][lane]);
    } else if (warp_.active == warp_.live) {
      operation.computeLanes(values[output], values[a], values[b], values[c]);
    } else {
      LaneValues result;
      operation.computeLanes(result, values[a], values[b], values[c]);
      writeActiveLanes(values[output], result);
    }
    const LaneMask* const undefined = warp_.undefined.data();
    if (((undefined[a] | undefined[b] | undefined[c]) & warp_.active) == 0 && block_.tracer == nullptr)
      return warp_.markDefined(output, warp_.active);
    for (const int lane : Lanes{warp_.active})
      block_.propagate(warp_, lane, output, std::array<ValuePart, 3>{{{lane, a}, {lane, b}, {lane, c}}});
  }

  void writeActiveLanes(LaneValues& output, const LaneValues& values) const {
    runVectorized([&, active = Word{warp_.active}] {
#pragma omp simd
      for (Word lane = 0; lane < laneCount; ++lane) {
        const Word keptBits = (active >> lane & 1) - 1;
        output[lane] = (output[lane] & keptBits) | (values[lane] & ~keptBits);
      }
    });
  }

  void select(const Instruction& instruction) {
    const Register condition = instruction.inputs[0], output = instruction.outputs[0];
    for (const int lane : Lanes{warp_.active}) {
      const Register chosen = instruction.inputs[(warp_.values[condition][lane] & 1) != 0 ? 1 : 2];
      warp_.values[output][lane] = warp_.values[chosen][lane];
      block_.propagate(warp_, lane, output, std::array<ValuePart, 2>{{{lane, condition}, {lane, chosen}}});
    }
  }

  void requireDivisor(const Instruction& instruction) {
    Instruction move = instruction;
    move.opcode = Opcode::move;
    compute(move);
    const LaneValues& divisors = warp_.values[instruction.inputs[1]];
    undefine(instruction.outputs[0], warp_.active & ~warp_.undefined[instruction.outputs[0]] &
                                         findLanes([&](Word lane) { return divisors[lane] == 0; }));
  }

  void undefine(Register output, LaneMask lanes) {
    for (const int lane : Lanes{lanes}) {
      warp_.values[output][lane] = 0;
      block_.propagate(warp_, lane, output, {});
      warp_.markUndefined(output, lane, {warp_.pc, warp_.getThread(lane)});
    }
  }

  void writeUniform(Register output, Word value) {
    for (const int lane : Lanes{warp_.active}) {
      warp_.values[output][lane] = value;
      block_.propagate(warp_, lane, output, {});
    }
  }

  BlockState& block_;
  Warp& warp_;
  const Instruction* code_;
  int nextPc_ = INT_MAX;  ///< The lowest pc of the other runnable lanes.
  int fuel_ = sliceLength;
};

}  // namespace

void runWarp(BlockState& block, Warp& warp) { WarpInterpreter(block, warp).runSlice(); }

}  // namespace blascope::simulator
