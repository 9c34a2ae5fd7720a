#pragma once

#include "engine/frontend/builder/case_builder.h"

// Errors in when a buffer is copied or freed. The case expresses each in the operand's byte counts.
namespace blascope::frontend {

/// Reports an operand that is freed before the call.
void reportEarlyFree(CaseBuilder& builder, OperandBuilder& entry);

/// Sets download_bytes to 0 if nothing uses `output` after the call and the host then reads a stale buffer.
void reportMissingDownload(CaseBuilder& builder, OperandBuilder& output);

}  // namespace blascope::frontend
