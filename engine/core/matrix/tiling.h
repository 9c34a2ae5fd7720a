#pragma once

#include <functional>

#include "engine/core/base/task_context.h"
#include "engine/core/matrix/view.h"

namespace blascope {

/// Splits a shape into tiles of about `tileSize` × `tileSize` elements, longer where the shape is narrow.
class Tiling {
 public:
  static constexpr Index cacheTileSize = 128;

  /// Tiles outside `band` are skipped. `cost` is the work per element, which determines the task granularity.
  explicit Tiling(Shape shape, Band band = {}, Index tileSize = cacheTileSize, Index cost = 1);

  Index getTaskCount() const { return ceilDiv(tileCount_, tilesPerTask_); }
  /// Visits every tile on all cores. Tiles with the same `taskIndex` are visited in order, on one thread.
  void forEachTile(const TaskContext& task, const std::function<void(const Rect& tile, Index taskIndex)>& visit) const;

 private:
  Shape shape_;
  Band band_;
  Index tileRows_ = 1, tileCols_ = 1;
  Index rowTileCount_ = 0, colTileCount_ = 0;
  Index tileCount_ = 0;
  Index tilesPerTask_ = 1;
};

/// Uninitialized storage for a tile, from a thread-local stack, so that no tile needs an allocation.
class ScratchBytes {
 public:
  explicit ScratchBytes(Index size);
  ScratchBytes(const ScratchBytes&) = delete;
  ScratchBytes& operator=(const ScratchBytes&) = delete;
  ~ScratchBytes();

 protected:
  void* data_;
};

template <class T>
class ScratchBuffer : ScratchBytes {
 public:
  explicit ScratchBuffer(Index elementCount) : ScratchBytes(elementCount * Index{sizeof(T)}) {}
  T* data() const { return static_cast<T*>(data_); }
  T& operator[](Index index) const { return data()[index]; }
};

/// Calls `body` with a double or a Complex, to select the tile type of a generic lambda.
template <class Body>
decltype(auto) dispatchTileType(bool complex, Body&& body) {
  return complex ? body(Complex{}) : body(double{});
}

}  // namespace blascope
