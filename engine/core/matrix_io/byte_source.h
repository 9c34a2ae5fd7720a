#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "engine/core/base/index.h"

namespace blascope {

/// A byte stream of known size, read sequentially and directly into the destination buffer.
class ByteSource {
 public:
  /// Fills all of `target` with the bytes starting at `offset`, or throws InputError.
  using Reader = std::function<void(Index offset, std::span<std::byte> target)>;

  ByteSource(Index size, Reader reader) : size_(size), reader_(std::move(reader)) {}
  /// A regular file is read on all cores; a pipe is first read to its end.
  static ByteSource fromFile(const std::filesystem::path& path);
  static ByteSource fromBytes(std::string bytes);

  Index getRemainingSize() const { return size_ - offset_; }
  /// Throws InputError, reporting `sectionName` as truncated, if fewer than `count` bytes remain.
  void requireBytes(Index count, std::string_view sectionName) const;
  void readBytes(std::span<std::byte> target, std::string_view sectionName);
  std::string readBytes(Index count, std::string_view sectionName);
  void skipBytes(Index count, std::string_view sectionName);

 private:
  Index size_;
  Index offset_ = 0;
  Reader reader_;
};

}  // namespace blascope
