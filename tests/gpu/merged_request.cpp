#include "tests/gpu/merged_request.h"

#include <algorithm>

namespace blascope {
namespace {

/// Many random calls as one request with three buffers: device memory, host memory and all arrays of pointers.
class MergedRequest {
 public:
  MergedRequest(std::span<const RandomCall> calls) : calls_(calls) {
    request.buffers = {
        {.outOfBoundsBytes = 1 << 16, .readBack = true}, {.memory = MemorySpace::host, .readBack = true}, {}};
    for (const RandomCall& call : calls) appendCall(call);
    for (const int bufferIndex : {deviceBuffer, hostMemoryBuffer}) {
      const auto hostBuffer = HostBuffer::allocate(request.buffers[bufferIndex].size += gapBytes);
      std::ranges::fill(hostBuffer->getBytes(), request.uninitializedByte);
      for (std::size_t t = 0; t < calls.size(); ++t)
        for (std::size_t i = 0; i < locations_[t].size(); ++i)
          if (locations_[t][i].buffer == bufferIndex)
            std::ranges::copy(calls[t].request.buffers[i].bytes->getBytes(),
                              hostBuffer->data() + locations_[t][i].offset);
      request.buffers[bufferIndex].bytes = hostBuffer;
    }
  }

  RunResult extractResult(std::size_t callIndex, const RunResult& mergedResult) const {
    RunResult result{.status =
                         std::cmp_equal(callIndex, mergedResult.failedStep) ? mergedResult.status : Status::success};
    for (std::size_t i = 0; i < locations_[callIndex].size(); ++i) {
      const auto [bufferIndex, offset] = locations_[callIndex][i];
      const auto hostBuffer =
          bufferIndex == pointerArrayBuffer ? nullptr : HostBuffer::allocate(calls_[callIndex].request.buffers[i].size);
      if (hostBuffer)
        std::copy_n(mergedResult.outputBuffers[bufferIndex]->data() + offset, hostBuffer->size(), hostBuffer->data());
      result.outputBuffers.push_back(hostBuffer);
    }
    return result;
  }

  RunRequest request;

 private:
  static constexpr int deviceBuffer = 0, hostMemoryBuffer = 1, pointerArrayBuffer = 2;
  static constexpr Index gapBytes = 256;

  void appendCall(const RandomCall& call) {
    std::vector<Pointer>& locations = locations_.emplace_back();
    const auto relocatePointer = [&](Pointer pointer) {
      if (pointer.buffer < 0) return pointer;
      return Pointer{locations.at(pointer.buffer).buffer, locations[pointer.buffer].offset + pointer.offset};
    };
    for (const Buffer& buffer : call.request.buffers) {
      const int memory = buffer.memory == MemorySpace::host ? hostMemoryBuffer : deviceBuffer;
      const int bufferIndex = buffer.pointers.empty() ? memory : pointerArrayBuffer;
      Buffer& mergedBuffer = request.buffers[bufferIndex];
      locations.push_back({bufferIndex, mergedBuffer.size});
      mergedBuffer.size += bufferIndex == pointerArrayBuffer ? buffer.size : roundUp(buffer.size, gapBytes);
      for (const Pointer& pointer : buffer.pointers) mergedBuffer.pointers.push_back(relocatePointer(pointer));
    }
    for (Argument& argument : std::get<Call>(request.steps.emplace_back(call.getCall()).action).arguments)
      argument.pointer = relocatePointer(argument.pointer);
  }

  std::span<const RandomCall> calls_;
  std::vector<std::vector<Pointer>> locations_;  ///< Indexed by call and buffer.
};

}  // namespace

std::vector<RunResult> runMerged(Device& device, std::span<const RandomCall> calls) {
  std::vector<RunResult> results;
  std::size_t maxCallCount = 16;
  while (results.size() < calls.size()) {
    const auto chunk = calls.subspan(results.size(), std::min(maxCallCount, calls.size() - results.size()));
    const MergedRequest mergedRequest(chunk);
    const RunResult mergedResult = device.run(mergedRequest.request, {});
    if (mergedResult.status >= Status::success) {
      const std::size_t executedCount = mergedResult.failedStep < 0 ? chunk.size() : mergedResult.failedStep + 1;
      for (std::size_t i = 0; i < executedCount; ++i) results.push_back(mergedRequest.extractResult(i, mergedResult));
    } else if (chunk.size() == 1) {
      results.push_back({.status = mergedResult.status, .fault = mergedResult.fault});
    } else {
      maxCallCount = 1;  // A crash does not identify the call that caused it.
    }
  }
  return results;
}

}  // namespace blascope
