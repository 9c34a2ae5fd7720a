#pragma once

#include <filesystem>

#include "engine/frontend/builder/questions.h"

// Turns pasted C, C++ or CUDA into a case.
namespace blascope {

inline constexpr Index maxSourceBytes = Index{1} << 20;

/// Throws InputError if `source` contains no cuBLAS call or kernel, or exceeds a limit.
Import importSource(std::string_view source, const Answers& answers = {});

/// Formats `note` as "Line 12: …".
std::string formatNote(const ImportNote& note);
/// True if `path` has a source file extension, such as .cu, .c or .cpp.
bool isSourceFile(const std::filesystem::path& path);

}  // namespace blascope
