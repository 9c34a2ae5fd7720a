#include "engine/core/matrix_io/zip_archive.h"

#include <zip.h>

#include "engine/core/base/error.h"
#include "engine/core/matrix_io/named_matrix.h"

namespace blascope {

ZipArchive::ZipArchive(const std::filesystem::path& path) {
  zip_t* const handle = zip_open(path.c_str(), ZIP_RDONLY, nullptr);
  if (handle == nullptr) throw InputError("it is not a complete zip archive: it is truncated or corrupt");
  handle_.reset(handle, zip_discard);
}

std::vector<std::string> ZipArchive::listEntryNames() const {
  std::vector<std::string> names;
  for (Index index = 0; index < zip_get_num_entries(handle_.get(), 0); ++index)
    if (const char* const name = zip_get_name(handle_.get(), index, 0)) names.emplace_back(name);
  return names;
}

void ZipArchive::readEntry(const std::string& name, const std::function<void(ByteSource)>& read) const {
  zip_stat_t status;
  const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(zip_fopen(handle_.get(), name.c_str(), 0), zip_fclose);
  if (!file || zip_stat(handle_.get(), name.c_str(), 0, &status) != 0)
    throw InputError("cannot unpack {}: {}", quoteExcerpt(name), zip_strerror(handle_.get()));
  if (static_cast<Index>(status.size) < 0) throw InputError("{} is corrupt: its size is invalid", quoteExcerpt(name));
  const auto decompressBytes = [&](std::span<std::byte> target) {
    const Index count = zip_fread(file.get(), target.data(), target.size());
    if (count < 0) throw InputError("{} is corrupt: {}", quoteExcerpt(name), zip_file_strerror(file.get()));
    return count;
  };
  read({static_cast<Index>(status.size), [&](Index, std::span<std::byte> target) {
          if (decompressBytes(target) < std::ssize(target)) throw InputError("{} is truncated", quoteExcerpt(name));
        }});
  // Only a read that reaches the end verifies the checksum. PyTorch can be set to write 0 in its place.
  std::byte extraByte{};
  if (status.crc != 0) decompressBytes({&extraByte, 1});
}

}  // namespace blascope
