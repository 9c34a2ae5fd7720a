#include "engine/device/simulator/lowering/program_builder.h"

#include <cxxabi.h>

namespace blascope::simulator {
namespace {

constexpr std::size_t maxInstructionCount = 1 << 20, maxLocationCount = 1 << 16;
constexpr std::size_t maxSharedObjectCount = sharedBase / sharedSpacing - 1;

Operation makeOperationForOpcode(std::string_view opcode) {
  Modifiers modifiers(opcode);
  const ScalarType type = modifiers.takeType();
  Operation operation;
  if (modifiers.getMnemonic() == "cvt")
    operation = makeConversion(modifiers, type, modifiers.takeType());
  else if (modifiers.getMnemonic() == "setp")
    operation = makeComparison(modifiers, type);
  else
    operation = type.format ? makeFloatOperation(modifiers, type) : makeIntegerOperation(modifiers, type);
  modifiers.requireEmpty();
  return operation;
}

}  // namespace

std::string getSourceName(const std::string& symbol) {
  if (!symbol.starts_with("_Z")) return symbol.substr(0, symbol.find("_$_"));
  const std::unique_ptr<char, void (*)(void*)> demangled(abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr),
                                                         std::free);
  const std::string name = demangled ? demangled.get() : symbol;
  const std::size_t functionScope = name.rfind(")::");
  return functionScope == std::string::npos ? name : name.substr(functionScope + 3);
}

ProgramBuilder::ProgramBuilder() {
  getConstant(0);
  setLocation({});
}

Register ProgramBuilder::addRegister() {
  program.registers.emplace_back();
  return program.registers.size() - 1;
}

Register ProgramBuilder::getRegister(const RegisterSource& source) {
  const auto [entry, isNew] = invariantRegisters_.try_emplace(source, program.registers.size());
  if (isNew) program.registers.push_back(source);
  return entry->second;
}

std::optional<Word> ProgramBuilder::findConstant(Register index) const {
  const RegisterSource& source = program.registers[index];
  return source.kind == RegisterSource::Kind::constant ? std::optional(source.value) : std::nullopt;
}

int ProgramBuilder::addOperation(Operation operation) {
  program.operations.push_back(std::move(operation));
  return static_cast<int>(program.operations.size()) - 1;
}

int ProgramBuilder::getOperation(const std::string& opcode) {
  if (!operations_.contains(opcode)) operations_[opcode] = addOperation(makeOperationForOpcode(opcode));
  return operations_[opcode];
}

int ProgramBuilder::getExtraction(const ScalarType& type, int shift) {
  const std::string key = fmt::format("extract {} {} {}", type.bitCount, type.isSigned, shift);
  if (!operations_.contains(key)) operations_[key] = addOperation(makeExtraction(type, shift));
  return operations_[key];
}

Address ProgramBuilder::addPrivateObject(std::string name, AddressSpace space, Index size) {
  ProgramObject object{{.space = space, .name = std::move(name), .size = size},
                       localBase + privateObjects_.size() * objectSpacing};
  if (space == AddressSpace::constant) {
    object.storageOffset = std::exchange(program.argumentBytes, program.argumentBytes + roundUp(size, 16));
    program.info.parameterSizes.push_back(size);
  }
  privateObjects_.push_back(static_cast<int>(program.objects.size()));
  return program.objects.emplace_back(std::move(object)).address;
}

Address ProgramBuilder::getSharedObject(const std::string& symbol, Index size, bool isDynamic) {
  const auto [entry, isNew] =
      sharedAddresses_.try_emplace(isDynamic ? "" : symbol, sharedBase + sharedAddresses_.size() * sharedSpacing);
  if (!isNew) return entry->second;
  if (sharedAddresses_.size() > maxSharedObjectCount)
    throw UnsupportedError(fmt::format("a kernel with over {} shared variables", maxSharedObjectCount), getLocation());
  KernelTraits& traits = program.info.traits;
  traits.usesSharedMemory = true;
  traits.usesDynamicSharedMemory |= isDynamic;
  traits.staticSharedBytes += size;
  program.objects.push_back(
      {{AddressSpace::shared, -1, getSourceName(symbol), size, isDynamic}, entry->second, program.sharedStorageBytes});
  program.sharedStorageBytes += roundUp(size, 16);
  return entry->second;
}

int ProgramBuilder::findPrivateObject(Address address) const {
  const Address index = (address - localBase + objectSpacing / 2) / objectSpacing;
  return index < privateObjects_.size() ? privateObjects_[index] : -1;
}

void ProgramBuilder::setLocation(const SourceLocation& location) {
  if (locations_.size() == maxLocationCount)
    throw UnsupportedError(fmt::format("a kernel of over {} lines", maxLocationCount), location);
  const auto [entry, isNew] = locations_.try_emplace(location, program.locations.size());
  if (isNew) program.locations.push_back(location);
  location_ = entry->second;
}

Instruction& ProgramBuilder::emit(Opcode opcode, int operand) {
  if (program.code.size() == maxInstructionCount)
    throw UnsupportedError(fmt::format("a kernel of over {} instructions", maxInstructionCount), getLocation());
  return program.code.emplace_back(Instruction{.opcode = opcode, .operand = operand, .location = location_});
}

Register ProgramBuilder::emitCompute(int operation, std::span<const Register> inputs) {
  requireSupported(std::ssize(inputs) == program.operations[operation].inputCount);
  const Register output = addRegister();
  Instruction& instruction = emit(Opcode::compute, operation).addOutput(output);
  for (const Register input : inputs) instruction.addInput(input);
  return output;
}

}  // namespace blascope::simulator
