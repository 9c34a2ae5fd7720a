#include "engine/device/simulator/module.h"

#include <cstring>
#include <ranges>

#include "engine/device/simulator/lowering/lower_kernel.h"
#include "engine/device/simulator/ptx/parser.h"

namespace blascope::simulator {

Module::Module(std::string_view ptxText) : syntax_(std::make_shared<ptx::Module>(ptx::parseModule(ptxText))) {
  constexpr Index maxTotalBytes = Index{1} << 30;
  Index totalBytes = 0;
  for (const auto& [symbol, variable] : syntax_->variables) {
    const bool isConstant = variable.space == ptx::StateSpace::constant;
    if (variable.isExtern || (!isConstant && variable.space != ptx::StateSpace::global)) continue;
    if ((totalBytes += variable.size) > maxTotalBytes)
      throw UnsupportedError("a module with over 1 GiB of __device__ variables", {});
    addresses_[symbol] = variableBase + variables_.size() * objectSpacing;
    variables_.push_back({symbol, isConstant ? AddressSpace::constant : AddressSpace::global, addresses_[symbol]});
  }
  resetVariables();
}

void Module::resetVariables() {
  for (ModuleVariable& variable : variables_) {
    const ptx::Variable& syntax = syntax_->variables.at(variable.symbol);
    variable.bytes = ZeroedArray<std::byte>(syntax.size);
    for (const auto& [index, element] : std::views::enumerate(syntax.initializer)) {
      Word bits = element.value;
      if (element.kind == ptx::Operand::Kind::float64 && syntax.elementBytes == 4)
        bits = f32Format.encode(f64Format.decode(bits));
      // A function has no address: a call through a pointer is refused.
      if (const auto target = addresses_.find(element.name); target != addresses_.end()) bits += target->second;
      std::memcpy(&variable.bytes[index * syntax.elementBytes], &bits, std::min(syntax.elementBytes, 8));
    }
  }
}

std::vector<std::string> Module::getKernelSymbols() const {
  std::vector<std::string> symbols;
  for (const auto& [symbol, function] : syntax_->functions)
    if (function.isKernel) symbols.push_back(symbol);
  return symbols;
}

const KernelInfo& Module::getKernelInfo(const std::string& symbol) { return getProgram(symbol).info; }

const Program& Module::getProgram(const std::string& symbol) {
  const auto function = syntax_->functions.find(symbol);
  if (function == syntax_->functions.end() || !function->second.isKernel)
    throw InputError("the module has no kernel {}", symbol);
  std::shared_ptr<const Program>& program = programs_[symbol];
  if (!program) program = std::make_shared<Program>(lowerKernel({*syntax_, addresses_}, function->second));
  return *program;
}

}  // namespace blascope::simulator
