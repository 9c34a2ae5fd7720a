#include <algorithm>

#include "engine/device/simulator/execution/instructions.h"

namespace blascope::simulator {
namespace {

bool needsWholeWarp(Opcode opcode) {
  return opcode == Opcode::converge || opcode == Opcode::distributeRows || opcode == Opcode::multiplyMatrices;
}

/// The lanes that execute one collective together. They may be at different instructions of the same kind.
class Collective {
 public:
  Collective(BlockState& block, Warp& warp, LaneMask lanes) : block_(block), warp_(warp), lanes_(lanes) {}

  void execute() {
    const Instruction& first = getInstruction(getFirstLane(lanes_));
    switch (first.opcode) {
      case Opcode::shuffle: shuffle(); break;
      case Opcode::reduce: reduce(block_.program.operations[first.operand]); break;
      case Opcode::match: match(); break;
      case Opcode::distributeRows: distributeRows(first); break;
      case Opcode::multiplyMatrices: multiplyMatrices(first); break;
      default: break;
    }
    if (first.opcode != Opcode::converge)
      for (Checker* checker : block_.checkers) checker->onWarpSync(warp_.index, lanes_, lanes_ == warp_.live);
    for (const int lane : Lanes{lanes_}) ++warp_.pcs[lane];
    warp_.atCollective &= ~lanes_;
  }

 private:
  const Instruction& getInstruction(int lane) const { return block_.program.code[warp_.pcs[lane]]; }
  Word getInput(int lane, int index) const { return warp_.values[getInstruction(lane).inputs[index]][lane]; }
  ValuePart getInputPart(int lane, int index) const { return {lane, getInstruction(lane).inputs[index]}; }

  void writeOutput(int lane, Word value, std::span<const ValuePart> parts, int outputIndex = 0) {
    const Register output = getInstruction(lane).outputs[outputIndex];
    warp_.values[output][lane] = value;
    block_.propagate(warp_, lane, output, parts);
  }

  void shuffle() {
    for (const int lane : Lanes{lanes_}) {
      const int source = static_cast<int>(getInput(lane, 2) % laneCount);
      if (hasLane(lanes_, source)) {
        writeOutput(lane, getInput(source, 1), std::array{getInputPart(source, 1), getInputPart(lane, 2)});
      } else {
        writeOutput(lane, 0, {});
        warp_.markUndefined(getInstruction(lane).outputs[0], lane, {warp_.pcs[lane], warp_.getThread(lane)});
      }
    }
  }

  /// Each lane's result depends on the inputs of all.
  void writeAll(const auto& getResult) {
    std::vector<ValuePart> parts;
    for (const int lane : Lanes{lanes_}) parts.push_back(getInputPart(lane, 1));
    for (const int lane : Lanes{lanes_}) {
      writeOutput(lane, getResult(lane), parts);
      parts = {{lane, getInstruction(lane).outputs[0]}};
    }
  }

  void reduce(const Operation& operation) {
    Word result = getInput(getFirstLane(lanes_), 1);
    for (const int lane : Lanes{lanes_ & (lanes_ - 1)}) result = operation.computeScalar(result, getInput(lane, 1), 0);
    writeAll([&](int) { return result; });
  }

  void match() {
    writeAll([&](int lane) {
      LaneMask equal = 0;
      for (const int other : Lanes{lanes_}) equal |= getInput(other, 1) == getInput(lane, 1) ? getLaneBit(other) : 0;
      return equal;
    });
  }

  /// Lane 8·m + r holds row r of the 8×8 matrix m. Each lane gets two adjacent elements of a row, or of a
  /// column.
  void distributeRows(const Instruction& instruction) {
    for (int matrix = 0; matrix < instruction.outputCount; ++matrix)
      for (const int lane : Lanes{lanes_}) {
        std::array<ValuePart, 2> parts;
        Word value = 0;
        for (int half = 0; half < 2; ++half) {
          int row = lane / 4, column = lane % 4 * 2 + half;
          if (instruction.operand == 1) std::swap(row, column);
          const ValuePart& part =
              parts[half] = {8 * matrix + row, instruction.inputs[1 + column / 2], column % 2 * 2, 2};
          value |= (warp_.values[part.source][part.lane] >> 8 * part.byteOffset & 0xffff) << 16 * half;
        }
        writeOutput(lane, value, parts, matrix);
      }
  }

  void multiplyMatrices(const Instruction& instruction) {
    const MatrixProduct& product = block_.program.matrixProducts[instruction.operand];
    const auto inputs = instruction.getInputs().subspan(1);
    std::vector<const LaneValues*> values;
    for (const Register input : inputs) values.push_back(&warp_.values[input]);
    std::array<LaneValues, 4> results{};
    product.multiply(values, results);
    for (int index = 0; index < instruction.outputCount; ++index) {
      for (const int lane : Lanes{lanes_}) warp_.values[instruction.outputs[index]][lane] = results[index][lane];
      warp_.markDefined(instruction.outputs[index], lanes_);
    }
    const bool hasUndefinedInput =
        std::ranges::any_of(inputs, [&](Register input) { return warp_.undefined[input] != 0; });
    if (lanes_ == allLanes && (hasUndefinedInput || block_.tracer != nullptr)) propagateProduct(instruction, product);
  }

  /// An element of D depends only on its row of A, its column of B and its element of C.
  void propagateProduct(const Instruction& instruction, const MatrixProduct& product) {
    std::vector<ValuePart> parts;
    const auto addPart = [&](const RegisterField& field) {
      parts.push_back({field.lane, instruction.inputs[1 + field.operandIndex], field.byteOffset, field.byteCount});
    };
    for (int row = 0; row < product.getRowCount(); ++row)
      for (int column = 0; column < MatrixProduct::columnCount; ++column) {
        const RegisterField output = product.locateD(row, column);
        if (output.byteOffset == 0) parts.clear();
        addPart(product.locateC(row, column));
        for (int index = 0; index < product.getDepth(); ++index)
          addPart(product.locateA(row, index)), addPart(product.locateB(index, column));
        block_.propagate(warp_, output.lane, instruction.outputs[output.operandIndex], parts);
      }
  }

  BlockState& block_;
  Warp& warp_;
  LaneMask lanes_;
};

LaneMask getMemberMask(const BlockState& block, const Warp& warp, int lane) {
  return static_cast<LaneMask>(warp.values[block.program.code[warp.pcs[lane]].inputs[0]][lane]);
}

/// The waiting lanes whose collective has the same kind and mask as that of `lane`.
LaneMask findPeerLanes(const BlockState& block, const Warp& warp, int lane) {
  const Instruction& instruction = block.program.code[warp.pcs[lane]];
  const LaneMask mask = getMemberMask(block, warp, lane);
  LaneMask peers = 0;
  for (const int other : Lanes{warp.atCollective}) {
    const Instruction& otherInstruction = block.program.code[warp.pcs[other]];
    const bool isSameKind = needsWholeWarp(instruction.opcode) ? &otherInstruction == &instruction
                                                               : otherInstruction.opcode == instruction.opcode &&
                                                                     otherInstruction.operand == instruction.operand;
    if (isSameKind && getMemberMask(block, warp, other) == mask) peers |= getLaneBit(other);
  }
  return peers;
}

void reportWarpMask(BlockState& block, const Warp& warp, LaneMask lanes, LaneMask missingLanes) {
  const int lane = getFirstLane(lanes);
  FaultRecord fault{.kind = FaultKind::warpMask,
                    .site = block.getSite(warp, lane),
                    .count = std::popcount(lanes),
                    .detail = fmt::format("{:#010x}", getMemberMask(block, warp, lane))};
  if (missingLanes != 0) fault.otherSite = block.getSite(warp, getFirstLane(missingLanes));
  block.result.faults.add(fault);
}

}  // namespace

void resumeCollectives(BlockState& block, Warp& warp, bool isDeadlocked) {
  for (LaneMask remaining = warp.atCollective; remaining != 0;) {
    const int lane = getFirstLane(remaining);
    const LaneMask mask = getMemberMask(block, warp, lane), peers = findPeerLanes(block, warp, lane);
    const LaneMask missing = mask & warp.live & ~peers;
    remaining &= ~peers;
    if (missing != 0 && !std::exchange(isDeadlocked, false)) continue;
    if (missing != 0 || (needsWholeWarp(block.program.code[warp.pcs[lane]].opcode) && peers != allLanes))
      reportWarpMask(block, warp, peers, missing);
    else if ((peers & ~mask) != 0)
      reportWarpMask(block, warp, peers & ~mask, 0);
    Collective(block, warp, peers).execute();
  }
}

}  // namespace blascope::simulator
