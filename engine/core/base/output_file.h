#pragma once

#include <filesystem>
#include <string_view>

// Every file whose path the user chooses is written here, so that none replaces source code or an input.
namespace blascope {

enum class OutputKind {
  generic,
  caseFile,  ///< May replace a file that was read as a case. Must not have a source file's name.
  exported   ///< May replace exported source code that is unmodified since the export.
};

/// Throws InputError if `path` is source code or a file that this process has read, under any of its names.
/// Call it to fail before long work; writeOutputFile checks again.
void requireReplaceable(const std::filesystem::path& path, OutputKind kind = OutputKind::generic);

/// Checks `path` with requireReplaceable, then writes atomically. Exported source code gets a last line with
/// its digest. Throws InputError.
void writeOutputFile(const std::filesystem::path& path, std::string_view bytes, OutputKind kind = OutputKind::generic);

}  // namespace blascope
