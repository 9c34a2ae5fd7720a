#include "engine/analysis/inspect/memory_map.h"

#include <algorithm>

#include "engine/analysis/check/kernel_check_result.h"

namespace blascope::inspect {

MemoryMap::MemoryMap(MemoryReplayPtr replay, ArrayArgument argument, bool showsInput)
    : replay_(std::move(replay)),
      argument_(std::move(argument)),
      region_(Region::fromView(getOperand().view)),
      step_(argument_.step) {
  if (showsInput) argument_.writes = false;
  if (argument_.writes) ++step_;
  if (const auto& kernel = replay_->getCheckResult().kernel; kernel && replay_->isLaunch(argument_.step)) {
    launchAccess_ = &kernel->operandAccesses[argument_.operand];
    const int firstWriteStep = launchAccess_->writeStep;
    const bool isWritten =
        getOperand().isAssigned ? !kernel->isRecorded || firstWriteStep <= step_ : firstWriteStep == step_;
    if (isWritten && !showsInput) ++step_;
    markLaunchHazards();
  }
  if (!argument_.reads && !argument_.writes) return;
  const Range extent = argument_.getExtent();
  if (extent.begin < 0) hazardOffsets_.push_back(extent.begin);
  if (const auto first = argument_.findElement({getOperand().allocBytes, extent.end})) {
    hazardOffsets_.push_back(std::max(getOperand().allocBytes, getAddress(*first)));
    hazardOffsets_.push_back(extent.end - 1);
  }
  for (const Hazard& hazard : replay_->getCheckResult().trace->hazards)
    if (hazard.step == argument_.step && hazard.access.parameter == argument_.parameter &&
        hazard.kind != Hazard::Kind::outOfBounds && !hazard.bytes.empty()) {
      hazardOffsets_.push_back(hazard.bytes.begin);
      hazardOffsets_.push_back(hazard.bytes.end - 1);
      if (hazard.kind == Hazard::Kind::padding) markPaddingHazards(hazard.bytes);
    }
}

void MemoryMap::markLaunchHazards() {
  for (const Hazard& hazard : replay_->getCheckResult().trace->hazards) {
    if (hazard.step != argument_.step || hazard.access.buffer != argument_.operand ||
        (hazard.kind != Hazard::Kind::outOfBounds && !hazard.readsUninitialized()))
      continue;
    hazardOffsets_.push_back(hazard.bytes.begin);
    // The distance may be on either side, so it is taken only for a hazard that starts past the end.
    if (hazard.kind == Hazard::Kind::outOfBounds && hazard.bytes.begin >= 0 && hazard.threads->maxOverrunBytes > 0)
      hazardOffsets_.push_back(getOperand().allocBytes + hazard.threads->maxOverrunBytes - 1);
  }
}

bool MemoryMap::isAccessedByLaunch(Range bytes) const {
  return launchAccess_ &&
         (launchAccess_->read.countBytes(bytes) > 0 || launchAccess_->written.countBytes(bytes) > 0 ||
          std::ranges::any_of(hazardOffsets_, [&](Index byte) { return byte >= bytes.begin && byte < bytes.end; }));
}

Index MemoryMap::getAddress(const ElementIndex& accessedIndex) const {
  return argument_.getView(accessedIndex.batchIndex).getAddress({0, accessedIndex.row, accessedIndex.col});
}

void MemoryMap::markPaddingHazards(Range bytes) {
  constexpr Index sampleCount = 400;
  const View& view = getOperand().view;
  const Index stride = std::max(getElementSize(), bytes.size() / sampleCount);
  for (Index byte = bytes.begin; byte < bytes.end; byte += stride) {
    auto elementIndex = region_.findElement({byte, byte + stride});
    if (!elementIndex) continue;
    // Padding follows the end of a row or column.
    if (view.isRowMajorLike())
      elementIndex->col = std::min(view.shape.cols - 1, elementIndex->row + view.stored.above);
    else
      elementIndex->row = std::min(view.shape.rows - 1, elementIndex->col + view.stored.below);
    const Index nextAddress = view.getAddress(*elementIndex) + getElementSize();
    if (!region_.findElement({nextAddress, nextAddress + 1}) && argument_.findElement({nextAddress, nextAddress + 1}))
      hazardOffsets_.push_back(nextAddress);
  }
}

Range MemoryMap::getElementRange() const {
  const Index size = getElementSize();
  const Index allocatedBytes = getOperand().allocBytes;
  // A larger margin would make the allocation too small to see.
  const Index margin = std::max(12 * allocatedBytes, 48 * size);
  Range accessedRange = argument_.reads || argument_.writes ? argument_.getExtent() : Range{};
  if (launchAccess_ && !hazardOffsets_.empty())
    accessedRange = {std::ranges::min(hazardOffsets_), std::ranges::max(hazardOffsets_) + 1};
  const Index end = std::max({allocatedBytes, std::min(getOperand().requiredBytes, allocatedBytes + margin),
                              std::min(accessedRange.end, allocatedBytes + margin)});
  return {floorDiv(std::clamp<Index>(accessedRange.begin, -margin, 0), size), std::max<Index>(1, ceilDiv(end, size))};
}

MemoryElement MemoryMap::getElement(Index address, ElementType type) const {
  MemoryElement element = replay_->getElement(argument_.operand, address, type, step_);
  if (element.state == ElementState::initialized && element.isWritten && getOperand().isAssigned &&
      element.getByteRange().end > getOperand().downloadBytes)
    element.state = ElementState::notCopiedBack;
  return element;
}

std::optional<MemoryElement> MemoryMap::findElement(const View& view, const ElementIndex& elementIndex) const {
  if (!view.isStored(elementIndex.row, elementIndex.col)) return {};
  return getElement(view.getAddress(elementIndex), view.type);
}

MemoryElement MemoryMap::loadValue(const MemoryElement& element, WorkBudget& budget) const {
  return replay_->loadValue(element, step_, budget);
}

bool MemoryMap::isHazardous(const MemoryElement& element) const {
  if (launchAccess_)
    return element.state != ElementState::initialized && !(element.isWritten && element.index) &&
           isAccessedByLaunch(element.getByteRange());
  if (!argument_.reads && !argument_.writes) return false;
  if (element.state == ElementState::beforeStart || element.state == ElementState::pastEnd) return true;
  if (argument_.writes && !element.index) return true;
  if (!argument_.reads) return false;
  const MemoryElement elementBefore =
      argument_.writes ? replay_->getElement(element.operand, *element.address, element.type, argument_.step) : element;
  return elementBefore.state != ElementState::initialized && !elementBefore.isWritten;
}

MemoryMap::Bucket MemoryMap::computeBucket(Range elementRange) const {
  const Index size = getElementSize();
  const View& view = getOperand().view;
  const auto getElementAtByte = [&](Index byte) { return getElement(floorDiv(byte, size) * size, view.type); };
  const Range bytes{elementRange.begin * size, elementRange.end * size};
  Bucket bucket{bytes, getElementAtByte(bytes.begin)};
  if (argument_.reads || argument_.writes) bucket.accessedIndex = argument_.findElement(bytes);
  if (elementRange.size() == 1) {
    bucket.fillFraction = bucket.element.index ? 1 : 0;
    bucket.isHazard = (bucket.accessedIndex || launchAccess_) && isHazardous(bucket.element);
    return bucket;
  }
  bucket.fillFraction = region_.computeFillFraction(bytes);
  const Index copiedBytes = isAfterStep() ? getOperand().downloadBytes : getOperand().uploadBytes;
  auto elementIndex = region_.findElement(bytes.intersect({copiedBytes, getOperand().allocBytes}));
  if (!elementIndex) elementIndex = region_.findElement(bytes);
  if (elementIndex) bucket.element = getElementAtByte(view.getAddress(*elementIndex));
  if (!bucket.accessedIndex && !launchAccess_) return bucket;
  const auto checkByte = [&](Index byte) {
    if (bucket.isHazard || byte < bytes.begin || byte >= bytes.end) return;
    const MemoryElement element = getElementAtByte(byte);
    bucket.isHazard = isHazardous(element);
    if (bucket.isHazard && element.state != ElementState::padding) bucket.element = element;
  };
  for (const Index byte : hazardOffsets_) checkByte(byte);
  if (bucket.accessedIndex) checkByte(std::max(bytes.begin, getAddress(*bucket.accessedIndex)));
  return bucket;
}

}  // namespace blascope::inspect
