#pragma once

#include <functional>

#include "app/preload/hook.h"

namespace blascope::capture {

/// Forwards the program's call to cuBLAS, records it, and returns its status.
int interceptCall(const Hook& hook, const void* caller, const RawArguments& arguments);

/// Counts a call of the legacy interface. `forward` calls the function that it is given, which is cuBLAS's.
void interceptLegacyCall(const Hook& hook, const void* caller, const std::function<void(void*)>& forward);

void handleCudaInit();

}  // namespace blascope::capture
