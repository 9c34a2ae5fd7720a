#pragma once

#include "engine/frontend/builder/case_builder.h"

namespace blascope::frontend {

/// The length of `regions`, if they are one range from the start of the buffer.
std::optional<Expr> getPrefixLength(const std::vector<ByteRegion>& regions);

/// Sets upload_bytes and download_bytes, and reports copies that omit elements of the operand.
void applyCopiedRegions(CaseBuilder& builder, OperandBuilder& entry);

/// Reports each copy that exceeds a buffer, or whose pitch is illegal or differs from the host's indexing.
void checkCopies(CaseBuilder& builder);

}  // namespace blascope::frontend
