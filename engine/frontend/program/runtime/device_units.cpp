#include "engine/frontend/program/runtime/device_units.h"

#include <algorithm>
#include <ranges>

#include "engine/frontend/program/kernel_symbol.h"

namespace blascope::program {
namespace {

std::string getVariableName(const std::string& symbol) {
  const std::string name = parseKernelSymbol(symbol).name;
  return name.substr(name.find_last_of(':') + 1);
}

/// clang has no attribute for it, so the source decides.
bool isManagedVariable(const capture::Run& run, const std::string& name) {
  for (const capture::SourceFile& file : run.files)
    for (std::size_t start = 0; (start = file.text.find("__managed__", start + 1)) != std::string::npos;)
      if (containsIdentifier(std::string_view(file.text).substr(start, file.text.find_first_of(";=", start) - start),
                             name))
        return true;
  return false;
}

void forEachManagedVariable(RunContext& context, int unit, const auto& visit) {
  for (const auto& [address, symbol] : context.symbols)
    if (symbol.isManaged && symbol.unit == unit)
      if (Allocation* variable = findSymbolVariable(context, address)) visit(address, *variable);
}

}  // namespace

DeviceUnit& loadDeviceUnit(RunContext& context, int unit) {
  DeviceUnit& loaded = context.units[unit];
  if (loaded.module) return loaded;
  loaded.module.emplace(context.environment.getPtx(unit));
  for (const simulator::ModuleVariable& variable : loaded.module->getVariables()) {
    const bool isLiteral = variable.symbol.starts_with("_$") || variable.symbol.starts_with("__") ||
                           isAnyOf(variable.symbol, {"threadIdx", "blockIdx", "blockDim", "gridDim"}) ||
                           variable.bytes.size() == 0;
    Allocation* allocation = loaded.variables.emplace_back(
        isLiteral ? nullptr
                  : &context.addAllocation(Space::symbol, variable.bytes.size(), getVariableName(variable.symbol),
                                           variable.address));
    if (allocation == nullptr) continue;
    std::ranges::copy(variable.bytes.getSpan(), allocation->bytes->data());
    allocation->scanForPoison({0, allocation->size});
    allocation->snapshot = context.writer.storeSnapshot(allocation->getBytes(), true);
  }
  return loaded;
}

void registerSymbol(RunContext& context) {
  DeviceSymbol& symbol = context.symbols[context.getArgument(1)];
  symbol = {static_cast<int>(context.getInteger(0)), context.readString(context.getArgument(2)),
            context.request.function == Function::registerVariable};
  symbol.isManaged = symbol.isVariable && isManagedVariable(context.run, getVariableName(symbol.name));
  if (symbol.isManaged) storeManagedVariables(context, symbol.unit);
}

Allocation* findSymbolVariable(RunContext& context, Address address) {
  const auto symbol = context.symbols.find(address);
  if (symbol == context.symbols.end()) return nullptr;
  DeviceUnit& unit = loadDeviceUnit(context, symbol->second.unit);
  const auto variables = unit.module->getVariables();
  const auto variable = std::ranges::find(variables, symbol->second.name, &simulator::ModuleVariable::symbol);
  return variable == variables.end() ? nullptr : unit.variables[variable - variables.begin()];
}

void copyVariablesToModule(DeviceUnit& unit) {
  for (const auto& [variable, allocation] : std::views::zip(unit.module->getVariables(), unit.variables))
    if (allocation != nullptr) std::ranges::copy(allocation->getBytes(), variable.bytes.data());
}

std::vector<AllocationEffect> copyVariablesFromModule(DeviceUnit& unit) {
  std::vector<AllocationEffect> effects;
  for (const auto& [variable, allocation] : std::views::zip(unit.module->getVariables(), unit.variables)) {
    if (allocation == nullptr) continue;
    AllocationEffect& effect = effects.emplace_back(allocation, Footprint{{0, allocation->size}});
    if (std::ranges::equal(variable.bytes.getSpan(), allocation->getBytes())) continue;
    std::ranges::copy(variable.bytes.getSpan(), allocation->bytes->data());
    effect.written = effect.read;
  }
  return effects;
}

void loadManagedVariables(RunContext& context, int unit) {
  forEachManagedVariable(context, unit, [&](Address address, Allocation& variable) {
    context.environment.hostMemory.readBytes(address, variable.getBytes());
    variable.snapshot = context.writer.storeSnapshot(variable.getBytes(), true);
  });
}

void storeManagedVariables(RunContext& context, int unit) {
  forEachManagedVariable(context, unit, [&](Address address, const Allocation& variable) {
    context.environment.hostMemory.writeBytes(address, variable.getBytes());
  });
}

}  // namespace blascope::program
