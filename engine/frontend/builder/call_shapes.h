#pragma once

#include "engine/frontend/builder/call_builder.h"

namespace blascope::frontend {

/// Adds the shapes that the allocation, the host's indexing and the call each suggest for `entry`.
void addShapeOptions(CallBuilder& call, const ArrayParameter& parameter, OperandBuilder& entry);

}  // namespace blascope::frontend
