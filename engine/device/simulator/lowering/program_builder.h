#pragma once

#include "engine/device/simulator/lowering/program.h"

namespace blascope::simulator {

/// A program under construction, with tables that give each constant, operation and location one index.
class ProgramBuilder {
 public:
  ProgramBuilder();

  Register addRegister();
  Register getRegister(const RegisterSource& source);
  Register getConstant(Word value) { return getRegister({RegisterSource::Kind::constant, value}); }
  std::optional<Word> findConstant(Register index) const;
  int addLabel() { return labelCount_++; }
  int getLabelCount() const { return labelCount_; }

  int addOperation(Operation operation);
  /// The operation of an arithmetic opcode, such as "add.s64". Throws DecodeError.
  int getOperation(const std::string& opcode);
  int getExtraction(const ScalarType& type, int shift);

  /// A local variable, or with AddressSpace::constant, the next parameter of the kernel.
  Address addPrivateObject(std::string name, AddressSpace space, Index size);
  /// All dynamic shared arrays are one object.
  Address getSharedObject(const std::string& symbol, Index size, bool isDynamic);
  /// The index in Program::objects of the private object that `address` was derived from, or -1.
  int findPrivateObject(Address address) const;

  /// For the instructions that are emitted next.
  void setLocation(const SourceLocation& location);
  const SourceLocation& getLocation() const { return program.locations[location_]; }
  /// The reference is valid until the next call.
  Instruction& emit(Opcode opcode, int operand = 0);
  void emitMove(Register output, Register input) { emit(Opcode::move).addOutput(output).addInput(input); }
  /// Returns a new register that holds the result.
  Register emitCompute(int operation, std::span<const Register> inputs);
  Register emitCompute(int operation, std::initializer_list<Register> inputs) {
    return emitCompute(operation, std::span(inputs));
  }
  Register emitCompute(const std::string& opcode, std::initializer_list<Register> inputs) {
    return emitCompute(getOperation(opcode), inputs);
  }

  Program program;

 private:
  std::map<RegisterSource, Register> invariantRegisters_;
  std::map<std::string, int> operations_;
  std::map<SourceLocation, int> locations_;
  std::map<std::string, Address> sharedAddresses_;
  std::vector<int> privateObjects_;
  int labelCount_ = 0, location_ = 0;
};

}  // namespace blascope::simulator
