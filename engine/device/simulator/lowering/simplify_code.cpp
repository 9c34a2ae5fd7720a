#include <algorithm>
#include <ranges>

#include "engine/device/simulator/lowering/passes.h"

namespace blascope::simulator {
namespace {

void removeRedundantJumps(ProgramBuilder& builder) {
  std::vector<Instruction>& code = builder.program.code;
  std::vector<Instruction> retained;
  retained.reserve(code.size());
  for (const Instruction& instruction : code) {
    if (instruction.opcode == Opcode::label) {
      const auto previous =
          std::ranges::find_last_if(retained, [](const Instruction& other) { return other.opcode != Opcode::label; });
      if (!previous.empty() && previous[0].opcode == Opcode::jump && previous[0].operand == instruction.operand)
        retained.erase(previous.begin());
    }
    retained.push_back(instruction);
  }
  std::vector<bool> isTarget(builder.getLabelCount());
  for (const Instruction& instruction : retained)
    if (instruction.hasTarget()) isTarget[instruction.operand] = true;
  std::erase_if(retained, [&](const Instruction& instruction) {
    return instruction.opcode == Opcode::label && !isTarget[instruction.operand];
  });
  code = std::move(retained);
}

/// Replaces a computation on constants with a move.
void foldConstants(ProgramBuilder& builder, Instruction& instruction) {
  if (instruction.opcode == Opcode::requireDivisor && builder.findConstant(instruction.inputs[1]).value_or(0) != 0) {
    instruction.inputs[1] = zeroRegister;
  } else if (instruction.opcode == Opcode::compute) {
    std::array<Word, 3> values{};
    for (auto [value, input] : std::views::zip(values, instruction.inputs)) {
      const auto constant = builder.findConstant(input);
      if (!constant) return;
      value = *constant;
    }
    instruction.inputs = {
        builder.getConstant(std::apply(builder.program.operations[instruction.operand].computeScalar, values))};
  } else {
    return;
  }
  instruction.opcode = Opcode::move;
  instruction.inputCount = 1;
}

/// Makes the readers of a move's output read its input.
void forwardCopies(ProgramBuilder& builder) {
  struct Copy {
    Register source = zeroRegister;
    int sourceVersion = -1;  ///< -1 if the register holds no copy.
    int blockIndex = 0;      ///< -1 if it holds in all later blocks, since both registers are written once.
  };
  const RegisterCounts counts(builder.program);
  std::vector<Copy> copies(counts.writes.size());
  std::vector<int> versions(counts.writes.size());
  const auto getVersion = [&](Register index) { return index < versions.size() ? versions[index] : 0; };
  int blockIndex = 0;
  for (Instruction& instruction : builder.program.code) {
    blockIndex += instruction.opcode == Opcode::label ? 1 : 0;
    for (Register& input : instruction.getInputs())
      if (const Copy& copy = copies[input];
          copy.sourceVersion == getVersion(copy.source) && (copy.blockIndex < 0 || copy.blockIndex == blockIndex))
        input = copy.source;
    foldConstants(builder, instruction);
    const Register source = instruction.inputs[0];
    const int sourceVersion = getVersion(source);
    for (const Register output : instruction.getOutputs()) ++versions[output], copies[output] = {};
    if (instruction.opcode != Opcode::move) continue;
    const bool isPermanent = counts.writes[instruction.outputs[0]] == 1 &&
                             (source >= counts.writes.size() || counts.writes[source] == std::min(sourceVersion, 1));
    copies[instruction.outputs[0]] = {source, sourceVersion, isPermanent ? -1 : blockIndex};
  }
}

/// Removes results that are never read, or are overwritten first in the same block.
void removeDeadCode(Program& program) {
  RegisterCounts counts(program);
  std::vector<int> overwritingBlock(program.registers.size(), -1);
  std::vector<Instruction> retained;
  int blockIndex = 0;
  for (const Instruction& instruction : program.code | std::views::reverse) {
    blockIndex += instruction.isBlockBoundary() ? 1 : 0;
    const Register result = instruction.outputs[0];
    if (instruction.isPure() && (counts.reads[result] == 0 || overwritingBlock[result] == blockIndex)) {
      for (const Register input : instruction.getInputs()) --counts.reads[input];
      continue;
    }
    for (const Register output : instruction.getOutputs()) overwritingBlock[output] = blockIndex;
    for (const Register input : instruction.getInputs()) overwritingBlock[input] = -1;
    retained.push_back(instruction);
  }
  program.code.assign(retained.rbegin(), retained.rend());
}

/// Turns `t = f(…); v = t` into `v = f(…)`.
void coalesceMoves(Program& program) {
  const RegisterCounts counts(program);
  std::vector<Instruction> retained;
  for (const Instruction& instruction : program.code) {
    const Register source = instruction.inputs[0];
    if (instruction.opcode == Opcode::move && counts.reads[source] == 1 && !retained.empty() &&
        retained.back().opcode == Opcode::compute && retained.back().outputs[0] == source)
      retained.back().outputs[0] = instruction.outputs[0];
    else
      retained.push_back(instruction);
  }
  program.code = std::move(retained);
}

}  // namespace

void simplifyCode(ProgramBuilder& builder) {
  constexpr int maxRoundCount = 8;
  std::size_t previousSize = 0;
  for (int round = 0; round < maxRoundCount && builder.program.code.size() != previousSize; ++round) {
    previousSize = builder.program.code.size();
    removeRedundantJumps(builder);
    forwardCopies(builder);
    removeDeadCode(builder.program);
    coalesceMoves(builder.program);
  }
}

}  // namespace blascope::simulator
