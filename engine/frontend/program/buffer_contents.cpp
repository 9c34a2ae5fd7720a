#include "engine/frontend/program/buffer_contents.h"

#include <cmath>

#include "engine/core/matrix/number.h"
#include "engine/frontend/program/protocol.h"
#include "engine/frontend/program/specification/specification.h"

namespace blascope::program {

bool isPoisoned(const HostBuffer& bytes, Index offset) {
  return offset / 4 < bytes.size() / 4 && bytes.as<std::uint32_t>()[offset / 4] == poisonWord;
}

std::optional<BufferContents> loadBufferContents(const capture::Capture& capture, Index buffer,
                                                 const capture::Snapshot& snapshot) {
  const RecordedRun recorded(capture);
  const ElementType type = recorded.getType(buffer);
  const Index count = recorded.countElements(buffer), elementSize = getElementSize(type);
  const Shape shape{1, count, 1};
  if (snapshot.empty()) return BufferContents{{nullptr, View::makeContiguous(type, shape)}, count};
  const ConstHostBufferPtr bytes = capture.loadSnapshot(snapshot, recorded.run.buffers[buffer].size);
  if (!bytes) return std::nullopt;
  if (!hasPoison(*bytes)) return BufferContents{{bytes, View::makeContiguous(type, shape)}};

  const ElementType markedType = isInteger(type) ? ElementType::f64 : type;
  const auto marked = HostBuffer::allocate(count * getElementSize(markedType));
  BufferContents contents{{marked, View::makeContiguous(markedType, shape)}};
  for (Index index = 0; index < count; ++index) {
    const bool isUninitialized = isPoisoned(*bytes, index * elementSize);
    contents.uninitializedCount += isUninitialized ? 1 : 0;
    storeElement(markedType, isUninitialized ? Complex(NAN) : loadElement(type, bytes->data() + index * elementSize),
                 marked->data() + index * getElementSize(markedType));
  }
  return contents;
}

}  // namespace blascope::program
