#pragma once

#include "engine/frontend/builder/call_builder.h"

namespace blascope::frontend {

/// Sets the call's semantics from its flags and types, and asks for those that the code does not give.
void readFlags(CallBuilder& call);
/// Suggests legal values for the sizes and strides that the code does not give.
void guessUnknowns(CallBuilder& call);

}  // namespace blascope::frontend
