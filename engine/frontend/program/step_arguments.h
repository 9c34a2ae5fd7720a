#pragma once

#include <optional>

#include "engine/core/matrix/element_type.h"
#include "engine/frontend/capture/run_format.h"

// The types and values of RunStep::arguments.
namespace blascope::program {

/// True for a size, stride or other integer, but not for one of cuBLAS's enumerations.
bool isIntegerArgument(const capture::RunStep& step, std::size_t index);
/// The value of a kernel's argument, if it is a number.
std::optional<Complex> findNumber(const capture::RunStep& launch, std::size_t index);
/// Empty unless `bytes` has the size of `type`.
std::optional<Complex> loadNumber(ElementType type, const std::string& bytes);

}  // namespace blascope::program
