#pragma once

#include "engine/frontend/builder/case_builder.h"
#include "engine/frontend/import/preprocess.h"
#include "engine/frontend/import/syntax_tree.h"

// Checks of the entire source around the selected call.
namespace blascope::frontend {

/// A note for each library routine that the source calls and that Blascope cannot run.
std::vector<ImportNote> findUnsupportedRoutines(const Source& source, const SyntaxTree& tree);

/// Reports an incorrect header, a handle that is never created, and asynchronous work that is never awaited.
void checkLibraryUse(CaseBuilder& builder, const Source& source);

/// Notes the calls that are left unchecked, and whether one of them also writes this call's output.
void reportOtherCalls(CaseBuilder& builder);

}  // namespace blascope::frontend
