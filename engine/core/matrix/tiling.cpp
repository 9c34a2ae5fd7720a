#include "engine/core/matrix/tiling.h"

#include <cstdlib>
#include <memory>
#include <vector>

#include "engine/core/base/parallel.h"

namespace blascope {
namespace {

constexpr Index workPerTask = Index{1} << 14;
constexpr Index overheadPerTile = 32;
constexpr Index cacheLineBytes = 64;

struct ScratchSlot {
  std::unique_ptr<void, decltype([](void* memory) { std::free(memory); })> data;
  Index size = 0;
};

thread_local std::vector<ScratchSlot> scratchSlots;
thread_local std::size_t scratchDepth = 0;

}  // namespace

Tiling::Tiling(Shape shape, Band band, Index tileSize, Index cost) : shape_(shape), band_(band.intersect(shape)) {
  if (shape.empty()) return;
  // A narrow tile is lengthened only while its task stays short.
  const Index area = std::max(tileSize * std::min({tileSize, shape.rows, shape.cols}), tileSize * tileSize / cost);
  tileCols_ = std::min(shape.cols, std::max(tileSize, area / shape.rows));
  tileRows_ = std::min(shape.rows, std::max(tileSize, area / tileCols_));
  colTileCount_ = ceilDiv(shape.cols, tileCols_);
  rowTileCount_ = std::min(ceilDiv(shape.rows, tileRows_),
                           ceilDiv(std::max<Index>(0, band_.below + band_.above) + tileCols_, tileRows_) + 1);
  tileCount_ = shape.batch * colTileCount_ * rowTileCount_;
  tilesPerTask_ = std::max<Index>(1, workPerTask / (tileRows_ * tileCols_ * cost + overheadPerTile));
}

void Tiling::forEachTile(const TaskContext& task, const std::function<void(const Rect&, Index)>& visit) const {
  const Index taskCount = getTaskCount();
  parallelFor(taskCount, [&](Index taskIndex) {
    task.reportProgress(static_cast<double>(taskIndex) / static_cast<double>(taskCount));
    for (Index tile = taskIndex * tilesPerTask_; tile < std::min(tileCount_, (taskIndex + 1) * tilesPerTask_); ++tile) {
      const Index col = tile / rowTileCount_ % colTileCount_ * tileCols_;
      const Index row = (std::max<Index>(0, col - band_.above) / tileRows_ + tile % rowTileCount_) * tileRows_;
      const Rect rect{tile / rowTileCount_ / colTileCount_, row, col, std::min(tileRows_, shape_.rows - row),
                      std::min(tileCols_, shape_.cols - col)};
      if (rect.rows > 0 && !band_.excludesRect(rect)) visit(rect, taskIndex);
    }
  });
}

ScratchBytes::ScratchBytes(Index size) {
  if (scratchDepth == scratchSlots.size()) scratchSlots.emplace_back();
  ScratchSlot& slot = scratchSlots[scratchDepth];
  if (slot.size < size) {
    slot.data.reset(std::aligned_alloc(cacheLineBytes, roundUp(size, cacheLineBytes)));
    slot.size = slot.data ? size : 0;
    if (!slot.data) throw std::bad_alloc();
  }
  data_ = slot.data.get();
  ++scratchDepth;
}

ScratchBytes::~ScratchBytes() { --scratchDepth; }

}  // namespace blascope
