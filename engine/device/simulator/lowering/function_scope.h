#pragma once

#include <unordered_map>

#include "engine/device/simulator/lowering/program_builder.h"
#include "engine/device/simulator/ptx/syntax.h"

namespace blascope::simulator {

/// What all the functions of a kernel share while they are inlined.
struct ModuleScope {
  const ptx::Module& syntax;
  const std::map<std::string, Address>& variableAddresses;
};

struct MemoryOperand {
  Register base = zeroRegister;
  Word offset = 0;
};

/// Resolves the names in one inlined call of a function. Every method throws DecodeError for an operand of
/// the wrong form.
class FunctionScope {
 public:
  FunctionScope(ProgramBuilder& programBuilder, const ModuleScope& module) : builder(programBuilder), module_(module) {}

  /// `statements` starts inside the block, whose labels it declares.
  void beginBlock(std::span<const ptx::Statement> statements);
  void endBlock() { blocks_.pop_back(); }
  void declareVariable(const ptx::Variable& variable);
  void bindParameter(const std::string& name, Address address) { blocks_.back().addresses[name] = address; }

  int getLabel(const std::string& name) const;
  Address getAddress(const std::string& symbol);
  /// `type` converts a floating-point literal.
  Register readOperand(const ptx::Operand& operand, const ScalarType& type = {});
  Register getOutput(const ptx::Operand& operand);
  int getRegisterBytes(const ptx::Operand& operand);
  MemoryOperand readAddress(const ptx::Operand& operand);

  ProgramBuilder& builder;

 private:
  struct NamedRegister {
    Register index;
    int byteCount;
  };
  struct Block {
    std::unordered_map<std::string, NamedRegister> registers;
    std::unordered_map<std::string, int> registerFamilies;  ///< The bytes of each `%r<N>`, by its prefix.
    std::unordered_map<std::string, Address> addresses;
    std::unordered_map<std::string, int> labels;
  };

  const NamedRegister* findRegister(const std::string& name);
  Register readSpecialRegister(const std::string& name);
  Address allocateVariable(const ptx::Variable& variable);

  const ModuleScope& module_;
  std::vector<Block> blocks_;
};

/// The elements of a {list}, or else the operand itself.
std::span<const ptx::Operand> getElements(const ptx::Operand& operand);

}  // namespace blascope::simulator
