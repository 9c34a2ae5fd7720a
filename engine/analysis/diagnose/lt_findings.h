#pragma once

#include <optional>

#include "engine/analysis/diagnose/finding.h"
#include "engine/model/case/resolved_case.h"

// Findings about the descriptors of cublasLt calls.
namespace blascope {

/// True if a call of `program` goes to cublasLt.
bool usesLt(const Program& program);

/// Set if the call at `site` adds its bias along the other axis than the formula does.
std::optional<Finding> findMisplacedBias(const ResolvedCase& resolved, int site);

/// The cause, if the call at `site` in `repaired` has another epilogue, scale or pointer mode in `param`, or another
/// order. Empty for the parameters that classic routines have too.
std::optional<Finding> explainAttributeChange(const ResolvedCase& resolved, const ResolvedCase& repaired, int site,
                                              Param param);

}  // namespace blascope
