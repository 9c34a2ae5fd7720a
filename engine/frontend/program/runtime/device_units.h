#pragma once

#include "engine/frontend/program/runtime/run_context.h"

// The device code of each source file, and its variables. An Allocation holds each variable between launches.
namespace blascope::program {

/// Throws DeviceError and InputError.
DeviceUnit& loadDeviceUnit(RunContext& context, int unit);
/// Serves Function::registerKernel and Function::registerVariable.
void registerSymbol(RunContext& context);
/// The variable that the program registered at `address`; null if there is none.
Allocation* findSymbolVariable(RunContext& context, Address address);

void copyVariablesToModule(DeviceUnit& unit);
/// Returns the effects of the launch: it may have read any variable.
std::vector<AllocationEffect> copyVariablesFromModule(DeviceUnit& unit);
/// The host has its own copy of each `__managed__` variable. These bring it to the device and back.
void loadManagedVariables(RunContext& context, int unit);
void storeManagedVariables(RunContext& context, int unit);

}  // namespace blascope::program
