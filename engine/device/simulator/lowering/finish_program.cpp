#include <algorithm>
#include <ranges>

#include "engine/device/simulator/lowering/passes.h"

namespace blascope::simulator {
namespace {

constexpr Index maxFrameBytes = 512 * 1024;
constexpr std::size_t maxRegisterCount = 1 << 16;

/// Renumbers the registers: first the invariant ones that are read, then those that instructions write.
/// Values that live within one basic block share registers, which keeps a warp's state in the cache.
class RegisterAllocator {
 public:
  explicit RegisterAllocator(Program& program) : program_(program), lifetimes_(program.registers.size()) {}

  void allocate() {
    findLifetimes();
    for (const auto& [index, source] : std::views::enumerate(program_.registers))
      if (source.kind != RegisterSource::Kind::instruction &&
          (index == zeroRegister || lifetimes_[index].lastRead >= 0))
        lifetimes_[index].assigned = addRegister(source);
    for (const auto& [index, instruction] : std::views::enumerate(program_.code)) renameOperands(instruction, index);
    program_.registers = std::move(registers_);
  }

 private:
  struct Lifetime {
    int blockIndex = -1;
    Index lastRead = -1;
    bool isTemporary = false;
    std::optional<Register> assigned;
  };

  void findLifetimes() {
    int blockIndex = 0;
    const auto visit = [&](Register index, bool isWrite) {
      Lifetime& lifetime = lifetimes_[index];
      lifetime.isTemporary =
          lifetime.blockIndex < 0 ? isWrite : lifetime.isTemporary && !isWrite && lifetime.blockIndex == blockIndex;
      lifetime.blockIndex = blockIndex;
    };
    for (const auto& [index, instruction] : std::views::enumerate(program_.code)) {
      for (const Register input : instruction.getInputs()) visit(input, false), lifetimes_[input].lastRead = index;
      for (const Register output : instruction.getOutputs()) visit(output, true);
      blockIndex += instruction.isBlockBoundary() ? 1 : 0;
    }
  }

  Register addRegister(const RegisterSource& source = {}) {
    registers_.push_back(source);
    return registers_.size() - 1;
  }

  /// An instruction's outputs never take the registers of its inputs, unless they are the same variable.
  void renameOperands(Instruction& instruction, Index index) {
    std::vector<Register> released;
    for (const auto operands : {instruction.getInputs(), instruction.getOutputs()})
      for (Register& operand : operands) {
        Lifetime& lifetime = lifetimes_[operand];
        if (!lifetime.assigned && lifetime.isTemporary && !freeRegisters_.empty()) {
          lifetime.assigned = freeRegisters_.back();
          freeRegisters_.pop_back();
        }
        if (!lifetime.assigned) lifetime.assigned = addRegister();
        operand = *lifetime.assigned;
        if (lifetime.lastRead <= index && std::exchange(lifetime.isTemporary, false)) released.push_back(operand);
      }
    freeRegisters_.append_range(released);
  }

  Program& program_;
  std::vector<Lifetime> lifetimes_;
  std::vector<RegisterSource> registers_;
  std::vector<Register> freeRegisters_;
};

void resolveLabels(std::vector<Instruction>& code, int labelCount) {
  std::vector<int> targets(labelCount);
  int index = 0;
  for (const Instruction& instruction : code) {
    if (instruction.opcode == Opcode::label)
      targets[instruction.operand] = index;
    else
      ++index;
  }
  std::erase_if(code, [](const Instruction& instruction) { return instruction.opcode == Opcode::label; });
  for (Instruction& instruction : code)
    if (instruction.hasTarget()) instruction.operand = targets[instruction.operand];
}

/// A thread that returns does not bypass a barrier: CUDA counts it as having arrived.
void markBarrierBypasses(std::vector<Instruction>& code) {
  Index nextBarrier = std::ssize(code);
  for (Index index = std::ssize(code) - 1; index >= 0; --index) {
    Instruction& instruction = code[index];
    if (instruction.opcode == Opcode::barrier) nextBarrier = index;
    if (!instruction.hasTarget()) continue;
    const bool exits = code[instruction.operand].opcode == Opcode::exit;
    instruction.mayBypassBarrier = !exits && instruction.operand > nextBarrier;
    if (exits && instruction.opcode == Opcode::jump) instruction.opcode = Opcode::exit;
  }
}

void layOutObjects(Program& program) {
  for (ProgramObject& object : program.objects) {
    if (object.description.isDynamicShared) object.storageOffset = program.sharedStorageBytes;
    if (object.description.space == AddressSpace::local && !object.isPromoted)
      object.storageOffset =
          std::exchange(program.frameBytes, program.frameBytes + roundUp(object.description.size, 16));
  }
}

}  // namespace

Program finishProgram(ProgramBuilder builder) {
  Program& program = builder.program;
  RegisterAllocator(program).allocate();
  resolveLabels(program.code, builder.getLabelCount());
  markBarrierBypasses(program.code);
  layOutObjects(program);
  if (program.frameBytes > maxFrameBytes || program.registers.size() > maxRegisterCount)
    throw UnsupportedError(fmt::format("a kernel with over {} bytes of local variables", maxFrameBytes), {});
  return std::move(program);
}

}  // namespace blascope::simulator
