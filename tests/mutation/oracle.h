#pragma once

#include "engine/model/case/case.h"

namespace blascope {

/// Runs the code on the CPU model, and compares its output with a naive evaluation of the expected formula. It uses
/// none of the engine's access analysis, proof, comparison or verdict. Throws InputError.
bool matchesFormula(const Case& source);

}  // namespace blascope
