#pragma once

#include "engine/frontend/builder/call_builder.h"

namespace blascope::frontend {

/// Sets the case's code to the call in its loops, and adds its arrays of pointers as operands.
void writeCode(CallBuilder& call);

}  // namespace blascope::frontend
