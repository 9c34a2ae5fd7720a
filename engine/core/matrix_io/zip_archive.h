#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "engine/core/matrix_io/byte_source.h"

struct zip;

namespace blascope {

/// A zip file. Copies share one handle, which only one thread may use at a time. Every error is an InputError.
class ZipArchive {
 public:
  explicit ZipArchive(const std::filesystem::path& path);

  /// In the order of the archive's directory.
  std::vector<std::string> listEntryNames() const;
  /// Calls `read` with the entry's bytes. If it reads them all, their checksum is verified.
  void readEntry(const std::string& name, const std::function<void(ByteSource)>& read) const;

 private:
  std::shared_ptr<zip> handle_;
};

}  // namespace blascope
