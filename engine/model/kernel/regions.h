#pragma once

#include "engine/model/kernel/kernel_request.h"
#include "engine/model/kernel/recorder.h"

namespace blascope {

/// The log, its events, and the two sinks of suppressed accesses.
inline constexpr Index sinkBytes = 256;
constexpr Index getLogBytes(Index regionCount) {
  return roundUp(sizeof(recorder::Log) + regionCount * recorder::eventKindCount * sizeof(recorder::Event), sinkBytes) +
         sinkBytes;
}

/// The size of one bit plane: a multiple of 64-bit words, as in ByteSet.
constexpr Index getPlaneBytes(Index bufferBytes, int shift) { return ((bufferBytes >> shift) / 64 + 1) * 8; }

struct AllocatedBuffer {
  std::byte* base;
  Index size;
  bool host;
};

/// Fills `output` from `request.shadowConfigs`. The bytes just before each buffer must hold the uninitialized fill.
void describeRegions(const KernelRequest& request, const KernelTraits& traits, std::span<const AllocatedBuffer> buffers,
                     recorder::Recorder& output);

}  // namespace blascope
