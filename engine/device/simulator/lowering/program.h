#pragma once

#include "engine/device/simulator/module.h"
#include "engine/device/simulator/semantics/matrix_product.h"
#include "engine/device/simulator/semantics/operation.h"

// One kernel, decoded for the interpreter: every call is inlined, and every operand is a register.
namespace blascope::simulator {

// All address spaces share one range, so converting an address changes nothing. Objects lie far apart, so an
// address identifies the object that it was derived from. Shared addresses fit in 31 bits.
inline constexpr Address sharedBase = Address{1} << 30, sharedSpacing = Address{1} << 22;
inline constexpr Address variableBase = Address{1} << 59, localBase = Address{1} << 60;
inline constexpr Address objectSpacing = Address{1} << 36;

using Register = std::uint32_t;
/// Holds the constant 0. Unused inputs name it.
inline constexpr Register zeroRegister = 0;

enum class Opcode : std::uint8_t {
  // These only write their output, so they can be removed if it is unused.
  move,
  compute,         ///< Program::operations[operand]
  select,          ///< inputs[0] ? inputs[1] : inputs[2]
  requireDivisor,  ///< A move that is undefined where inputs[1] is 0.
  undefine,        ///< The declaration of Program::objects[operand], which was promoted to registers.
  readActiveMask,
  readClock,
  // Memory, at inputs[0] + offset. The other inputs are stored.
  declare,
  load,
  store,
  atomic,  ///< Program::operations[operand] in global memory, and [operand + 1] in shared memory.
  checkAlignment,
  commitCopies,
  awaitCopies,  ///< All but the last `operand` groups.
  fence,        ///< `operand` is a FenceScope.
  print,
  // These wait for the lanes of the mask in inputs[0].
  synchronizeWarp,
  converge,        ///< The same, without ordering memory. It and the last two here need all 32 lanes.
  shuffle,         ///< Reads inputs[1] of lane inputs[2].
  reduce,          ///< Program::operations[operand] over inputs[1] of the lanes.
  match,           ///< The lanes whose inputs[1] is equal.
  distributeRows,  ///< The second half of ldmatrix. It transposes if `operand` is 1.
  multiplyMatrices,
  // Control flow. `operand` is a label, and once the program is finished, an instruction's index.
  barrier,  ///< Any output is the number of threads whose inputs[0] is true.
  label,
  jump,
  branch,  ///< If inputs[0] is true.
  exit,
  trap,
  failAssertion,
};

enum class FenceScope { block, device };

struct Instruction {
  Opcode opcode = Opcode::exit;
  std::uint8_t outputCount = 0, inputCount = 0;
  std::uint8_t elementBytes = 0;
  bool isVolatile = false;
  bool isAtomic = false;          ///< A load or store with a memory order.
  bool isCopy = false;            ///< Part of an aggregate's copy, which may include padding.
  bool isAsync = false;           ///< The store of a cp.async.
  bool isExchange = false;        ///< An atomic whose new value does not depend on the old.
  bool widens = false;            ///< A load into a register wider than its elements.
  bool mayBypassBarrier = false;  ///< A forward jump over a barrier, to code other than the exit.
  int operand = 0;
  int location = 0;  ///< In Program::locations.
  LaneMask laneFilter = allLanes;
  Word offset = 0;
  std::array<Register, 4> outputs{};
  std::array<Register, 11> inputs{};

  std::span<Register> getOutputs() { return {outputs.data(), outputCount}; }
  std::span<Register> getInputs() { return {inputs.data(), inputCount}; }
  std::span<const Register> getOutputs() const { return {outputs.data(), outputCount}; }
  std::span<const Register> getInputs() const { return {inputs.data(), inputCount}; }
  Instruction& addOutput(Register output) { return outputs.at(outputCount++) = output, *this; }
  Instruction& addInput(Register input) { return inputs.at(inputCount++) = input, *this; }

  bool isPure() const { return opcode <= Opcode::readClock; }
  bool hasTarget() const { return opcode == Opcode::jump || opcode == Opcode::branch; }
  bool isBlockBoundary() const { return opcode >= Opcode::label; }
  /// Of a load or store.
  int getElementCount() const { return opcode == Opcode::store ? inputCount - 1 : std::max<int>(outputCount, 1); }
  int getAccessBytes() const { return elementBytes * getElementCount(); }
};

/// Where a register gets its value.
struct RegisterSource {
  enum class Kind { instruction, constant, argument, threadIndex, blockSize, blockIndex, gridSize, laneIndex };

  Kind kind = Kind::instruction;
  Word value = 0;     ///< The constant, the axis, or the offset in the arguments.
  int byteCount = 0;  ///< Of an argument.

  auto operator<=>(const RegisterSource&) const = default;
};

/// A shared or local variable, or a parameter of the kernel, whose space is constant.
struct ProgramObject {
  MemoryObject description;
  Address address = 0;
  Index storageOffset = 0;  ///< In the block's shared memory, the thread's frame, or the arguments.
  bool isPromoted = false;  ///< It lives in registers.
};

struct Program {
  KernelInfo info;
  std::vector<Instruction> code;
  std::vector<RegisterSource> registers;  ///< Once the program is finished, instructions write only the last.
  std::vector<Operation> operations;
  std::vector<MatrixProduct> matrixProducts;
  std::vector<ProgramObject> objects;
  std::vector<SourceLocation> locations;
  Index sharedStorageBytes = 0;  ///< Dynamic shared memory starts here.
  Index frameBytes = 0, argumentBytes = 0;
  bool hasSynchronizingAccesses = false;  ///< Atomic or volatile.
};

/// "calls" of "_ZZ6kernelPfE5calls", and "sum" of "sum_$_5".
std::string getSourceName(const std::string& symbol);

}  // namespace blascope::simulator
