#pragma once

#include <memory>
#include <span>

#include "engine/core/base/index.h"

namespace blascope::simulator {

/// Throws std::bad_alloc.
void* allocateZeroedBytes(Index byteCount);
void freeZeroedBytes(void* bytes, Index byteCount);

/// A zero-filled array. The pages of a large one use no memory until they are written.
template <class T>
class ZeroedArray {
 public:
  ZeroedArray() = default;
  explicit ZeroedArray(Index size)
      : elements_(static_cast<T*>(allocateZeroedBytes(getByteCount(size))), Deleter{getByteCount(size)}), size_(size) {}

  T* data() const { return elements_.get(); }
  Index size() const { return size_; }
  T& operator[](Index index) const { return data()[index]; }
  std::span<T> getSpan() const { return {data(), static_cast<std::size_t>(size_)}; }

 private:
  static Index getByteCount(Index size) { return (size + 1) * Index{sizeof(T)}; }
  struct Deleter {
    Index byteCount;
    void operator()(T* elements) const { freeZeroedBytes(elements, byteCount); }
  };
  std::unique_ptr<T, Deleter> elements_;
  Index size_ = 0;
};

}  // namespace blascope::simulator
