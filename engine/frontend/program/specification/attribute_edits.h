#pragma once

#include "engine/frontend/program/specification/recorded_run.h"
#include "engine/math/expression/lexer.h"

namespace blascope::program {

/// Replacements of spans, by index in Run::files.
using SourceEdits = std::map<Index, std::vector<std::pair<Span, std::string>>>;

/// Adds the edits that give the cublasLt call `step` new arguments. `texts` is by index in RunStep::arguments, in the
/// program's names. Returns false if an edit would change another argument or call too, or would use a name that is not
/// in scope.
bool addAttributeEdits(const RecordedRun& recorded, const capture::RunStep& step,
                       const std::map<std::size_t, std::string>& texts, SourceEdits& edits);

}  // namespace blascope::program
