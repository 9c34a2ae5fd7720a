#pragma once

#include "engine/device/simulator/lowering/function_scope.h"

// Each decoder emits the instructions for one family of PTX opcodes, and throws DecodeError for a form that
// is not simulated.
namespace blascope::simulator {

struct DecodeContext {
  FunctionScope& scope;
  ProgramBuilder& builder;
  const ptx::Statement& statement;
  Modifiers modifiers;

  const ptx::Operand& getOperand(std::size_t index) const {
    requireSupported(index < statement.operands.size());
    return statement.operands[index];
  }
  void requireOperandCount(std::size_t count) const { requireSupported(statement.operands.size() == count); }
  Register readOperand(std::size_t index, const ScalarType& type = {}) const {
    return scope.readOperand(getOperand(index), type);
  }
  Word readLiteral(std::size_t index) const {
    requireSupported(getOperand(index).kind == ptx::Operand::Kind::integer);
    return getOperand(index).value;
  }
  /// Moves `value` to the first operand.
  void writeResult(Register value) const { builder.emitMove(scope.getOutput(getOperand(0)), value); }
};

using Decoder = void (*)(DecodeContext&);
/// Null if the mnemonic belongs to another family.
Decoder findMemoryDecoder(std::string_view mnemonic);
Decoder findWarpDecoder(std::string_view mnemonic);
/// Never null: it takes all other mnemonics.
Decoder findArithmeticDecoder(std::string_view mnemonic);

/// Loads `count` elements into new registers.
Instruction& emitLoad(ProgramBuilder& builder, const MemoryOperand& address, int elementBytes, int count = 1);
Instruction& emitStore(ProgramBuilder& builder, const MemoryOperand& address, int elementBytes,
                       std::span<const Register> values);
/// Records in the kernel's traits that it rounds to `type`.
void recordRounding(KernelTraits& traits, const ScalarType& type, bool isSum);

}  // namespace blascope::simulator
