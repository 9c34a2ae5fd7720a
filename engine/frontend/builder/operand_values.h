#pragma once

#include "engine/frontend/builder/case_builder.h"

namespace blascope::frontend {

/// A fill that suits the operand's role, for values that are not known.
std::string getRandomFill(const OperandBuilder& entry);
/// Sets the operand's fill or values, if the host code shows them.
void assignContents(CaseBuilder& builder, OperandBuilder& entry);
/// Sets the operand's values and byte counts from a capture or a run.
void applyRecording(CaseBuilder& builder, OperandBuilder& entry, const RecordedMemory& recorded);

}  // namespace blascope::frontend
