#pragma once

#include "engine/device/simulator/lowering/program_builder.h"

// These passes recover the speed of optimised code from unoptimised PTX. Unlike a compiler's, they remove no
// access that could fault or race, and keep each variable's undefined state.
namespace blascope::simulator {

/// Folds constants, forwards copies, and removes unused results, labels and jumps.
void simplifyCode(ProgramBuilder& builder);

/// Moves to registers each local object that is accessed only at constant offsets within its bounds. Returns
/// whether it changed anything.
bool promoteObjects(ProgramBuilder& builder);

/// Resolves labels, lays out the frame, and lets short-lived values share registers.
Program finishProgram(ProgramBuilder builder);

/// How many instructions write and read each register.
struct RegisterCounts {
  std::vector<int> writes, reads;

  explicit RegisterCounts(const Program& program) : writes(program.registers.size()), reads(program.registers.size()) {
    for (const Instruction& instruction : program.code) {
      for (const Register output : instruction.getOutputs()) ++writes[output];
      for (const Register input : instruction.getInputs()) ++reads[input];
    }
  }
};

}  // namespace blascope::simulator
