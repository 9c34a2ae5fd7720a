#pragma once

#include <map>

#include "engine/core/matrix/fill_spec.h"
#include "engine/math/compare/sampler.h"

namespace blascope {

/// Makes a run return samples of its buffers, so that no large array is copied to or from the device. An empty
/// request returns none, and lets the device prepare for later ones.
struct PreviewRequest {
  /// Its views index RunRequest::buffers after the last step. Each is in device memory, and passes isDeviceReadable().
  SampleRequest samples;
  /// Keyed by buffer: what the device generates in place of Buffer::bytes. Each passes isDeviceGenerable().
  std::map<int, FillSpec> fills;
};

/// True if a GPU's preview can read `view` of a buffer of `bufferSize` bytes.
inline bool isDeviceReadable(const View& view, Index bufferSize) {
  using enum ElementType;
  return (view.type == f16 || view.type == bf16 || view.type == f32 || view.type == f64) &&
         BufferView{.view = view}.isDense() && view.origin % getElementSize(view.type) == 0 &&
         view.getExtent().isWithin({0, bufferSize});
}

inline bool isDeviceGenerable(const FillSpec& spec) {
  return findPatternFill(spec) && isDeviceReadable(spec.view, std::min(spec.size, spec.filledBytes));
}

}  // namespace blascope
