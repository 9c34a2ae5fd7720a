#include "engine/model/kernel/regions.h"

namespace blascope {

void describeRegions(const KernelRequest& request, const KernelTraits& traits, std::span<const AllocatedBuffer> buffers,
                     recorder::Recorder& output) {
  using namespace recorder;
  const auto assignAddress = [&]<class T>(int buffer, T*& pointer) {
    pointer = buffer < 0 ? nullptr : reinterpret_cast<T*>(buffers[buffer].base);
  };
  assignAddress(request.log, output.log);
  output.readSink = reinterpret_cast<U64>(output.log) - sinkBytes;
  output.writeSink = reinterpret_cast<U64>(output.log) + buffers[request.log].size - sinkBytes;
  output.warpOrdersReads = traits.warpOrdersReads;
  output.warpOrdersWrites = traits.warpOrdersWrites;
  output.exitsAtDeadline = !traits.usesSharedMemory && !traits.hasCustomBarriers && !traits.hasFences;
  output.regionCount = request.shadowConfigs.size();
  for (std::size_t i = 0; i < request.shadowConfigs.size(); ++i) {
    const ShadowConfig& config = request.shadowConfigs[i];
    Region& region = output.regions[i];
    region = {.base = reinterpret_cast<U64>(buffers[i].base),
              .size = static_cast<U64>(buffers[i].size),
              .initializedBytes = static_cast<U64>(config.initializedBytes),
              .planeWords = getPlaneBytes(buffers[i].size, config.shift) / sizeof(U32),
              .mappedGranules = config.writers < 0 ? 0 : buffers[config.writers].size / sizeof(Writers),
              .shift = static_cast<U32>(config.shift),
              .host = buffers[i].host};
    assignAddress(config.initializedBits, region.initializedBits);
    assignAddress(config.bits, region.bits);
    assignAddress(config.shadowCells, region.shadowCells);
    assignAddress(config.writers, region.writers);
  }
}

}  // namespace blascope
