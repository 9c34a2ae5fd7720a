#include "engine/core/matrix/fill_spec.h"

namespace blascope {
namespace {

/// The buffer's deleter, which holds the FillSpec: the only way to attach data to a shared pointer.
struct FillSpecDeleter {
  FillSpec spec;
  ConstHostBufferPtr owner;

  void operator()(const HostBuffer*) { owner.reset(); }
};

}  // namespace

ConstHostBufferPtr generateBuffer(const FillSpec& spec, HostBuffer::Sharing sharing, const TaskContext& task) {
  const auto buffer = HostBuffer::allocate(spec.size, sharing);
  const View& view = spec.view;
  if (spec.filledBytes < view.getExtent().end || view.countStoredElements() * getElementSize(view.type) != spec.size)
    setBytes(buffer->getBytes(), spec.uninitializedByte);
  applyFill({.kind = spec.fill, .seed = spec.seed, .structure = spec.structure, .nonzero = spec.nonzero}, view,
            buffer->getBytes().first(std::min(spec.filledBytes, spec.size)), task);
  return {buffer.get(), FillSpecDeleter{spec, buffer}};
}

const FillSpec* findFillSpec(const ConstHostBufferPtr& bytes) {
  const auto* deleter = std::get_deleter<FillSpecDeleter>(bytes);
  return deleter != nullptr ? &deleter->spec : nullptr;
}

}  // namespace blascope
