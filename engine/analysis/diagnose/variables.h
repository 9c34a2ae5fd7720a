#pragma once

#include "engine/analysis/diagnose/code_edits.h"

namespace blascope {

/// If `edit` replaces `&alpha` with a literal, applies it to alpha's declaration instead, since a C literal has no
/// address. Empty if it replaces no variable.
std::optional<CodeEdit> moveEditToDeclarations(const ResolvedCase& resolved, CodeEdit edit);

}  // namespace blascope
