#pragma once

#include "engine/analysis/diagnose/diagnosis.h"

namespace blascope {

/// The precision and portability notes, which any verdict can have.
std::vector<Finding> collectWarnings(const CheckResult& outcome);

/// Describes how far a matching result is from the reference, and that rounding explains it.
std::string formatRoundingNote(const CheckResult& outcome);

/// Why correct code gave an `inaccurate` result.
Finding makeInaccuracyFinding(const CheckResult& outcome);

/// "about 1.05 times the expected values". Empty unless the error is one factor or one offset.
std::string formatSystematicError(const Comparison& output);

}  // namespace blascope
