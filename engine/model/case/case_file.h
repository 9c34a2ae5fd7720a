#pragma once

#include <filesystem>
#include <string>

#include "engine/core/matrix_io/named_matrix.h"
#include "engine/model/case/case.h"

namespace blascope {

inline constexpr int caseFormatVersion = 1;
inline constexpr Index maxCaseFileBytes = Index{16} << 20;

/// More values than this are saved in a separate file.
inline constexpr Index maxInlineElements = 1024;

/// Printed values, with the maximum rounding error of their printing.
Values makeObservedValues(const NamedMatrix& parsed);

/// True if `file` is named like a .npy file that writeCase() creates beside a case.
bool isSidecarFile(const std::filesystem::path& file);

/// Matrix files are resolved relative to `directory`. Throws InputError with the line and the cause.
Case parseCase(std::string_view text, const std::filesystem::path& directory = {});
Case readCase(const std::filesystem::path& path);

/// The text of a case file that will be saved in `directory`.
std::string formatCase(const Case& source, const std::filesystem::path& directory = {});
/// Large values go to .npy files beside `path`. On any failure the old case and its files stay intact. Throws
/// InputError.
void writeCase(const Case& source, const std::filesystem::path& path);

}  // namespace blascope
