#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "engine/core/base/index.h"

namespace blascope {

/// How this process has used a file, which determines the outputs that may replace it. The highest role applies.
enum class FileRole { internal, input, caseFile };

/// Applies to the file's current version, under all its names. Ignores a `path` that does not exist.
void registerFile(const std::filesystem::path& path, FileRole role = FileRole::input);
/// FileRole::internal if the file was never registered.
FileRole getFileRole(const std::filesystem::path& path);

/// Registers the file with `role`. Throws InputError if it cannot be read or holds more than `limit` bytes.
/// Pipes work too.
std::string readFile(const std::filesystem::path& path, Index limit, FileRole role = FileRole::input);

/// Returns the digest of `bytes` as 16 hexadecimal digits.
std::string computeDigest(std::string_view bytes);

/// On any failure, `path` holds either all its old bytes or all the new ones. Throws InputError. It replaces any file:
/// for a user-specified path, call writeOutputFile().
void writeFileAtomically(const std::filesystem::path& path, std::string_view bytes);

/// The directory of the running executable, which contains its sibling programs.
std::filesystem::path getProgramDirectory();

}  // namespace blascope
