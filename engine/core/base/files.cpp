#include "engine/core/base/files.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <system_error>

#include "engine/core/base/error.h"
#include "engine/core/base/text.h"

namespace blascope {
namespace {

using FilePtr = std::unique_ptr<std::FILE, decltype([](std::FILE* file) { std::fclose(file); })>;

InputError makeFileError(std::string_view verb, const std::filesystem::path& path, int errorCode = errno) {
  return InputError("cannot {} {}: {}", verb, path.string(), std::generic_category().message(errorCode));
}

bool writeAllBytes(std::FILE* file, std::string_view bytes) {
  return std::fwrite(bytes.data(), 1, bytes.size(), file) == bytes.size() && std::fflush(file) == 0;
}

/// Device, inode and modification time. The time distinguishes a new file from a deleted one with the same inode.
using FileVersion = std::tuple<dev_t, ino_t, time_t, long>;

std::optional<FileVersion> findFileVersion(const std::filesystem::path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  return FileVersion{status.st_dev, status.st_ino, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
}

struct FileRegistry {
  std::mutex mutex;
  std::map<FileVersion, FileRole> roles;
};

FileRegistry& getFileRegistry() {
  static FileRegistry registry;
  return registry;
}

}  // namespace

void registerFile(const std::filesystem::path& path, FileRole role) {
  const auto version = findFileVersion(path);
  if (!version || role == FileRole::internal) return;
  FileRegistry& registry = getFileRegistry();
  const std::lock_guard guard(registry.mutex);
  FileRole& stored = registry.roles[*version];
  stored = std::max(stored, role);
}

FileRole getFileRole(const std::filesystem::path& path) {
  const auto version = findFileVersion(path);
  FileRegistry& registry = getFileRegistry();
  const std::lock_guard guard(registry.mutex);
  return version && registry.roles.contains(*version) ? registry.roles.at(*version) : FileRole::internal;
}

std::string computeDigest(std::string_view bytes) {
  return fmt::format("{:016x}", std::hash<std::string_view>()(bytes));
}

std::string readFile(const std::filesystem::path& path, Index limit, FileRole role) {
  registerFile(path, role);
  const FilePtr file(std::fopen(path.c_str(), "rbe"));
  if (!file) throw makeFileError("read", path);
  const auto requireWithinLimit = [&](Index size) {
    if (size > limit)
      throw InputError("{} is larger than the limit of {}", path.string(), formatByteSize(static_cast<double>(limit)));
  };
  std::string bytes;
  if (struct stat status{}; fstat(fileno(file.get()), &status) == 0 && S_ISREG(status.st_mode)) {
    requireWithinLimit(status.st_size);
    bytes.reserve(status.st_size);
  }
  std::array<char, 1 << 16> chunk;
  while (const std::size_t count = std::fread(chunk.data(), 1, chunk.size(), file.get())) {
    bytes.append(chunk.data(), count);
    requireWithinLimit(std::ssize(bytes));
  }
  if (std::ferror(file.get()) != 0) throw makeFileError("read", path);
  return bytes;
}

void writeFileAtomically(const std::filesystem::path& path, std::string_view bytes) {
  struct stat oldStatus{};
  const bool exists = stat(path.c_str(), &oldStatus) == 0;
  if (exists && !S_ISREG(oldStatus.st_mode)) {  // Renaming would replace a pipe or device, not write to it.
    const FilePtr file(std::fopen(path.c_str(), "wbe"));
    if (!file || !writeAllBytes(file.get(), bytes)) throw makeFileError("write", path);
    return;
  }
  if (exists && access(path.c_str(), W_OK) != 0) throw makeFileError("write", path);
  const std::filesystem::path target = exists ? std::filesystem::canonical(path) : path;  // Preserves a symlink.
  const std::string temporaryPath = fmt::format("{}.{}.part", target.string(), gettid());
  const FilePtr file(std::fopen(temporaryPath.c_str(), "wbxe"));
  if (!file) throw makeFileError("write", path);
  if (exists) fchmod(fileno(file.get()), oldStatus.st_mode);
  if (!writeAllBytes(file.get(), bytes) || fsync(fileno(file.get())) != 0 ||
      std::rename(temporaryPath.c_str(), target.c_str()) != 0) {
    const int errorCode = errno;
    unlink(temporaryPath.c_str());
    throw makeFileError("write", path, errorCode);
  }
}

std::filesystem::path getProgramDirectory() { return std::filesystem::read_symlink("/proc/self/exe").parent_path(); }

}  // namespace blascope
