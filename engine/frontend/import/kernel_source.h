#pragma once

#include "engine/frontend/builder/case_builder.h"
#include "engine/frontend/import/preprocess.h"
#include "engine/frontend/import/syntax_tree.h"

namespace blascope::frontend {

/// The kernel, and the device functions, macros, types and constants that it needs.
std::string extractKernelSource(CaseBuilder& builder, const Source& source, const SyntaxTree& tree);

}  // namespace blascope::frontend
