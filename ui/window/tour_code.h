#pragma once

#include <QString>

#include "engine/analysis/diagnose/diagnosis.h"

// The code that a tour's slide shows, as rich text of a few lines.
namespace blascope {

/// The lines that `diagnosis` blames, with the arguments that its fix changes highlighted. If `diagnosis` is null or
/// blames no line, the case's code.
QString formatFaultyCode(const ResolvedCase& resolved, const Diagnosis* diagnosis);
/// The lines that `fix` changes, before and after, and its changes to the storage.
QString formatFixedCode(const ResolvedCase& resolved, const Fix& fix);

}  // namespace blascope
