#include "engine/device/simulator/lowering/lower_kernel.h"

#include <ranges>

#include "engine/device/simulator/lowering/decoders.h"
#include "engine/device/simulator/lowering/passes.h"

namespace blascope::simulator {
namespace {

constexpr int maxCallDepth = 100;
constexpr Index maxInlinedStatementCount = 1 << 22, maxArgumentBytes = 32 * 1024;

bool isLibraryFile(std::string_view path) {
  return path.starts_with(cudaHeaderDirectory) || path.contains("/include/c++/") || path.contains("/lib/clang/");
}

/// Emits the body of one call.
class CallInliner {
 public:
  CallInliner(ProgramBuilder& builder, const ModuleScope& module, const ptx::Function& function, CallInliner* caller)
      : builder_(builder), module_(module), function_(function), caller_(caller), scope_(builder, module) {
    scope_.beginBlock(function.body);
  }

  void bindVariables(std::span<const ptx::Variable> variables, std::span<const Address> addresses) {
    requireSupported(variables.size() == addresses.size());
    for (const auto& [variable, address] : std::views::zip(variables, addresses))
      scope_.bindParameter(variable.name, address);
  }

  void emitBody() {
    if (!function_.unrecognizedDirective.empty())
      throw UnsupportedError(fmt::format("the PTX directive {}", function_.unrecognizedDirective),
                             builder_.getLocation());
    for (std::size_t index = 0; index < function_.body.size(); ++index) {
      const ptx::Statement& statement = function_.body[index];
      updateLocation(statement);
      try {
        emitStatement(statement, index);
      } catch (const DecodeError&) {
        throw UnsupportedError(fmt::format("the PTX instruction '{}'", statement.name), builder_.getLocation());
      }
    }
    builder_.emit(Opcode::label, endLabel_);
  }

 private:
  void updateLocation(const ptx::Statement& statement) {
    if (statement.line == 0 || std::pair(statement.fileIndex, statement.line) == position_) return;
    position_ = {statement.fileIndex, statement.line};
    const auto file = module_.syntax.files.find(statement.fileIndex);
    if (file != module_.syntax.files.end() && !isLibraryFile(file->second))
      builder_.setLocation({file->second, statement.line});
  }

  void emitStatement(const ptx::Statement& statement, std::size_t index) {
    using enum ptx::Statement::Kind;
    switch (statement.kind) {
      case instruction: return emitGuarded(statement);
      case label: builder_.emit(Opcode::label, scope_.getLabel(statement.name)); return;
      case branchTargets: branchTables_[statement.name] = &statement; return;
      case beginScope: return scope_.beginBlock(std::span(function_.body).subspan(index + 1));
      case endScope: return scope_.endBlock();
      case declaration:
        for (const ptx::Variable& variable : statement.variables) scope_.declareVariable(variable);
        return;
      case unrecognized: throw DecodeError();
    }
  }

  void emitGuarded(const ptx::Statement& statement) {
    DecodeContext context{scope_, builder_, statement, Modifiers(statement.name)};
    if (!statement.guard) return emitInstruction(context);
    ptx::Operand guard = *statement.guard;
    if (statement.name == "bra" || statement.name == "bra.uni")
      return emitBranch(scope_.readOperand(guard), scope_.getLabel(context.getOperand(0).name));
    guard.isNegated = !guard.isNegated;
    const int skipLabel = builder_.addLabel();
    emitBranch(scope_.readOperand(guard), skipLabel);
    emitInstruction(context);
    builder_.emit(Opcode::label, skipLabel);
  }

  void emitBranch(Register condition, int label) { builder_.emit(Opcode::branch, label).addInput(condition); }

  void emitInstruction(DecodeContext& context) {
    const std::string_view mnemonic = context.modifiers.getMnemonic();
    if (mnemonic == "bra" || mnemonic == "brx" || mnemonic == "call" || mnemonic == "ret")
      context.modifiers.take("uni");
    if (mnemonic == "bra")
      builder_.emit(Opcode::jump, scope_.getLabel(context.getOperand(0).name));
    else if (mnemonic == "ret")
      builder_.emit(Opcode::jump, endLabel_);
    else if (mnemonic == "exit" || mnemonic == "trap")
      builder_.emit(mnemonic == "exit" ? Opcode::exit : Opcode::trap);
    else if (mnemonic == "brx")
      emitBranchTable(context);
    else if (mnemonic == "call")
      emitCall(context);
    else if (const Decoder memoryDecoder = findMemoryDecoder(mnemonic))
      memoryDecoder(context);
    else if (const Decoder warpDecoder = findWarpDecoder(mnemonic))
      warpDecoder(context);
    else
      findArithmeticDecoder(mnemonic)(context);
    context.modifiers.requireEmpty();
  }

  void emitBranchTable(DecodeContext& context) {
    const auto table = branchTables_.find(context.getOperand(1).name);
    requireSupported(context.modifiers.take("idx") && table != branchTables_.end());
    for (const auto& [index, target] : std::views::enumerate(table->second->operands))
      emitBranch(builder_.emitCompute("setp.eq.b32", {context.readOperand(0), builder_.getConstant(index)}),
                 scope_.getLabel(target.name));
    builder_.emit(Opcode::trap);
  }

  /// `call (results), name, (arguments)`, where each list is optional and names .param variables.
  void emitCall(DecodeContext& context) {
    const std::size_t nameIndex = context.getOperand(0).kind == ptx::Operand::Kind::list ? 1 : 0;
    const std::string& name = context.getOperand(nameIndex).name;
    if (name.starts_with('%')) throw UnsupportedError("a call through a function pointer", builder_.getLocation());
    const auto getAddresses = [&](std::size_t index) {
      std::vector<Address> addresses;
      if (index < context.statement.operands.size())
        for (const ptx::Operand& element : context.getOperand(index).elements)
          addresses.push_back(scope_.getAddress(element.name));
      return addresses;
    };
    const auto results = getAddresses(0), arguments = getAddresses(nameIndex + 1);
    const auto callee = module_.syntax.functions.find(name);
    if (callee == module_.syntax.functions.end()) return emitLibraryCall(name, results, arguments);

    requireInlinable(name, callee->second);
    const SourceLocation location = builder_.getLocation();
    CallInliner inliner(builder_, module_, callee->second, this);
    inliner.bindVariables(callee->second.results, results);
    inliner.bindVariables(callee->second.parameters, arguments);
    inliner.emitBody();
    builder_.setLocation(location);
  }

  void requireInlinable(const std::string& name, const ptx::Function& callee) {
    int depth = 0;
    for (CallInliner* frame = this; frame != nullptr; frame = frame->caller_) {
      if (&frame->function_ == &callee)
        throw UnsupportedError(fmt::format("the recursive call of {}", getSourceName(name)), builder_.getLocation());
      frame->inlinedStatementCount_ += std::ssize(callee.body);
      if (++depth > maxCallDepth || frame->inlinedStatementCount_ > maxInlinedStatementCount)
        throw UnsupportedError("a kernel with so many nested calls", builder_.getLocation());
    }
  }

  int getParameterBytes(Address address) const {
    const int index = builder_.findPrivateObject(address);
    const Index size = index < 0 ? 0 : builder_.program.objects[index].description.size;
    requireSupported(size == 4 || size == 8);
    return static_cast<int>(size);
  }

  void emitLibraryCall(const std::string& name, std::span<const Address> results, std::span<const Address> arguments) {
    auto operation = findLibraryFunction(name);
    if (!operation && name != "vprintf" && name != "__assertfail")
      throw UnsupportedError(fmt::format("the function {}", getSourceName(name)), builder_.getLocation());
    std::vector<Register> inputs;
    for (const Address address : arguments)
      inputs.push_back(emitLoad(builder_, {builder_.getConstant(address)}, getParameterBytes(address)).outputs[0]);
    requireSupported(operation || inputs.size() >= 2);
    Register result = zeroRegister;
    if (operation)
      result = builder_.emitCompute(builder_.addOperation(std::move(*operation)), inputs);
    else if (name == "vprintf")
      builder_.emit(Opcode::print).addOutput(result = builder_.addRegister()).addInput(inputs[0]).addInput(inputs[1]);
    else
      builder_.emit(Opcode::failAssertion).addInput(inputs[0]);
    for (const Address address : results)
      emitStore(builder_, {builder_.getConstant(address)}, getParameterBytes(address), std::span(&result, 1));
  }

  ProgramBuilder& builder_;
  const ModuleScope& module_;
  const ptx::Function& function_;
  CallInliner* caller_;
  FunctionScope scope_;
  int endLabel_ = builder_.addLabel();
  std::pair<int, int> position_;
  std::map<std::string, const ptx::Statement*> branchTables_;
  Index inlinedStatementCount_ = 0;
};

}  // namespace

Program lowerKernel(const ModuleScope& module, const ptx::Function& kernel) {
  ProgramBuilder builder;
  std::vector<Address> parameters;
  for (const auto& [index, parameter] : std::views::enumerate(kernel.parameters))
    parameters.push_back(
        builder.addPrivateObject(fmt::format("parameter {}", index + 1), AddressSpace::constant, parameter.size));
  if (builder.program.argumentBytes > maxArgumentBytes)
    throw UnsupportedError(fmt::format("a kernel with over {} bytes of parameters", maxArgumentBytes), {});
  builder.program.info.maxThreadsPerBlock = kernel.maxThreadCount.value_or(1024);

  CallInliner inliner(builder, module, kernel, nullptr);
  inliner.bindVariables(kernel.parameters, parameters);
  inliner.emitBody();
  builder.emit(Opcode::exit);

  do simplifyCode(builder);
  while (promoteObjects(builder));
  return finishProgram(std::move(builder));
}

}  // namespace blascope::simulator
