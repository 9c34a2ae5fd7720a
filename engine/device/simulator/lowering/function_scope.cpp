#include "engine/device/simulator/lowering/function_scope.h"

#include <ranges>

namespace blascope::simulator {

std::span<const ptx::Operand> getElements(const ptx::Operand& operand) {
  return operand.kind == ptx::Operand::Kind::list ? std::span(operand.elements) : std::span(&operand, 1);
}

void FunctionScope::beginBlock(std::span<const ptx::Statement> statements) {
  using enum ptx::Statement::Kind;
  constexpr std::size_t maxBlockDepth = 64;
  requireSupported(blocks_.size() < maxBlockDepth);
  Block& block = blocks_.emplace_back();
  int depth = 0;
  for (const ptx::Statement& statement : statements) {
    depth += (statement.kind == beginScope ? 1 : 0) - (statement.kind == endScope ? 1 : 0);
    if (depth < 0) break;
    if (depth == 0 && statement.kind == label) block.labels[statement.name] = builder.addLabel();
  }
}

void FunctionScope::declareVariable(const ptx::Variable& variable) {
  Block& block = blocks_.back();
  if (variable.space != ptx::StateSpace::reg)
    block.addresses[variable.name] = allocateVariable(variable);
  else if (variable.registerCount > 0)
    block.registerFamilies[variable.name] = variable.elementBytes;
  else
    block.registers[variable.name] = {builder.addRegister(), variable.elementBytes};
}

Address FunctionScope::allocateVariable(const ptx::Variable& variable) {
  if (variable.space == ptx::StateSpace::shared)
    return builder.getSharedObject(variable.name, variable.isExtern ? 0 : variable.size, variable.isExtern);
  requireSupported(variable.space == ptx::StateSpace::local || variable.space == ptx::StateSpace::param);
  return builder.addPrivateObject(getSourceName(variable.name), AddressSpace::local, variable.size);
}

int FunctionScope::getLabel(const std::string& name) const {
  for (const Block& block : blocks_ | std::views::reverse)
    if (const auto found = block.labels.find(name); found != block.labels.end()) return found->second;
  throw DecodeError();
}

Address FunctionScope::getAddress(const std::string& symbol) {
  for (const Block& block : blocks_ | std::views::reverse)
    if (const auto found = block.addresses.find(symbol); found != block.addresses.end()) return found->second;
  if (const auto found = module_.variableAddresses.find(symbol); found != module_.variableAddresses.end())
    return found->second;
  if (module_.syntax.functions.contains(symbol))
    throw UnsupportedError(fmt::format("a pointer to the function {}", getSourceName(symbol)), builder.getLocation());
  const auto variable = module_.syntax.variables.find(symbol);
  if (variable == module_.syntax.variables.end()) throw UnsupportedError(symbol, builder.getLocation());
  if (variable->second.isExtern && variable->second.space != ptx::StateSpace::shared)
    throw UnsupportedError(fmt::format("the external variable {}", getSourceName(symbol)), builder.getLocation());
  // A .local variable of the module belongs to the one function that names it, and each call gets its own.
  return blocks_.front().addresses[symbol] = allocateVariable(variable->second);
}

const FunctionScope::NamedRegister* FunctionScope::findRegister(const std::string& name) {
  for (Block& block : blocks_ | std::views::reverse) {
    if (const auto found = block.registers.find(name); found != block.registers.end()) return &found->second;
    const auto family = block.registerFamilies.find(name.substr(0, name.find_last_not_of("0123456789") + 1));
    if (family != block.registerFamilies.end())
      return &(block.registers[name] = {builder.addRegister(), family->second});
  }
  return nullptr;
}

Register FunctionScope::readSpecialRegister(const std::string& name) {
  using enum RegisterSource::Kind;
  static const std::map<std::string, RegisterSource::Kind> vectors{
      {"%tid.", threadIndex}, {"%ntid.", blockSize}, {"%ctaid.", blockIndex}, {"%nctaid.", gridSize}};
  if (const auto found = vectors.find(name.substr(0, name.size() - 1)); found != vectors.end()) {
    requireSupported(name.back() >= 'x' && name.back() <= 'z');
    return builder.getRegister({found->second, static_cast<Word>(name.back() - 'x')});
  }
  if (name == "%laneid") return builder.getRegister({laneIndex});
  if (name == "WARP_SZ") return builder.getConstant(laneCount);
  if (name == "%lanemask_lt") {
    const Register one = builder.getConstant(1);
    return builder.emitCompute("sub.u32",
                               {builder.emitCompute("shl.b32", {one, builder.getRegister({laneIndex})}), one});
  }
  if (name != "%clock" && name != "%clock64") return builder.getConstant(getAddress(name));
  const Register clock = builder.addRegister();
  builder.emit(Opcode::readClock).addOutput(clock);
  return clock;
}

Register FunctionScope::readOperand(const ptx::Operand& operand, const ScalarType& type) {
  using enum ptx::Operand::Kind;
  if (operand.kind == integer) return builder.getConstant(operand.value);
  if (operand.kind == float32 || operand.kind == float64) {
    const FloatFormat format = operand.kind == float32 ? f32Format : f64Format;
    const bool converts = type.format && type.format != format;
    return builder.getConstant(converts ? type.format->encode(format.decode(operand.value)) : operand.value);
  }
  requireSupported(operand.kind == name);
  const NamedRegister* named = findRegister(operand.name);
  Register value = named != nullptr ? named->index : readSpecialRegister(operand.name);
  if (operand.value != 0) value = builder.emitCompute("add.s64", {value, builder.getConstant(operand.value)});
  return operand.isNegated ? builder.emitCompute("not.pred", {value}) : value;
}

Register FunctionScope::getOutput(const ptx::Operand& operand) {
  if (operand.name == "_") return builder.addRegister();
  const NamedRegister* named = findRegister(operand.name);
  requireSupported(operand.kind == ptx::Operand::Kind::name && named != nullptr);
  return named->index;
}

int FunctionScope::getRegisterBytes(const ptx::Operand& operand) {
  const NamedRegister* named = findRegister(operand.name);
  return named != nullptr ? named->byteCount : 8;
}

MemoryOperand FunctionScope::readAddress(const ptx::Operand& operand) {
  requireSupported(operand.kind == ptx::Operand::Kind::address);
  if (operand.name.empty()) return {zeroRegister, operand.value};
  const Register base = readOperand({.name = operand.name});
  if (getRegisterBytes(operand) == 8) return {base, operand.value};
  return {builder.emitCompute(builder.getExtraction({32}, 0), {base}), operand.value};
}

}  // namespace blascope::simulator
