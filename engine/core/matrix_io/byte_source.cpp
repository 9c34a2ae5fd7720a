#include "engine/core/matrix_io/byte_source.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <memory>
#include <system_error>

#include "engine/core/base/error.h"
#include "engine/core/base/files.h"
#include "engine/core/base/parallel.h"
#include "engine/core/base/text.h"
#include "engine/core/matrix_io/size_limits.h"

namespace blascope {
namespace {

class ReadOnlyFile {
 public:
  explicit ReadOnlyFile(const std::filesystem::path& path) : descriptor_(open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (descriptor_ < 0) throw InputError("cannot read {}: {}", path.string(), std::generic_category().message(errno));
  }
  ReadOnlyFile(const ReadOnlyFile&) = delete;
  ReadOnlyFile& operator=(const ReadOnlyFile&) = delete;
  ~ReadOnlyFile() { close(descriptor_); }

  void readAt(Index offset, std::span<std::byte> target) const {
    while (!target.empty()) {
      const Index count = pread(descriptor_, target.data(), target.size(), offset);
      if (count < 0) throw InputError("reading failed: {}", std::generic_category().message(errno));
      if (count == 0) throw InputError("it was truncated while being read");
      offset += count;
      target = target.subspan(count);
    }
  }

 private:
  int descriptor_;
};

}  // namespace

ByteSource ByteSource::fromFile(const std::filesystem::path& path) {
  std::error_code sizeError;
  const auto size = static_cast<Index>(std::filesystem::file_size(path, sizeError));
  if (sizeError) return fromBytes(readFile(path, maxTextSize));
  registerFile(path);
  return {size, [file = std::make_shared<ReadOnlyFile>(path)](Index offset, std::span<std::byte> target) {
            constexpr Index chunkSize = Index{8} << 20;
            parallelFor(ceilDiv(std::ssize(target), chunkSize), [&](Index chunkIndex) {
              const Index start = chunkIndex * chunkSize;
              file->readAt(offset + start, target.subspan(start, std::min(chunkSize, std::ssize(target) - start)));
            });
          }};
}

ByteSource ByteSource::fromBytes(std::string bytes) {
  const auto sharedBytes = std::make_shared<std::string>(std::move(bytes));
  return {std::ssize(*sharedBytes), [sharedBytes](Index offset, std::span<std::byte> target) {
            sharedBytes->copy(reinterpret_cast<char*>(target.data()), target.size(), offset);
          }};
}

void ByteSource::requireBytes(Index count, std::string_view sectionName) const {
  if (count > getRemainingSize())
    throw InputError("it is truncated: {} needs {}, and only {} remain", sectionName, formatCount(count, "byte"),
                     formatInteger(getRemainingSize()));
}

void ByteSource::readBytes(std::span<std::byte> target, std::string_view sectionName) {
  requireBytes(std::ssize(target), sectionName);
  reader_(offset_, target);
  offset_ += std::ssize(target);
}

std::string ByteSource::readBytes(Index count, std::string_view sectionName) {
  requireBytes(count, sectionName);
  std::string bytes(count, '\0');
  readBytes(std::as_writable_bytes(std::span(bytes)), sectionName);
  return bytes;
}

void ByteSource::skipBytes(Index count, std::string_view sectionName) {
  requireBytes(count, sectionName);
  offset_ += count;
}

}  // namespace blascope
