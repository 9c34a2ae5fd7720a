#pragma once

#include <string_view>

#include "engine/device/device.h"
#include "engine/device/preview_request.h"
#include "engine/device/worker/channel.h"

// The messages between the client and the worker. A worker first sends a line with `handshakePrefix` and its protocol
// version, then a Handshake. Each Request and Reply is followed by the bytes of its inline buffers.
namespace blascope::protocol {

inline constexpr std::string_view handshakePrefix = "blascope-worker protocol ";
inline constexpr int version = 7;

struct Handshake {
  DeviceInfo info;
  std::string error;  ///< Why no GPU is available.
};

/// The source or target location of a buffer's bytes.
struct BufferLocation {
  enum class Kind { none, inlined, cached, shared, generated };
  Kind kind = Kind::none;
  Index id = 0;  ///< The offset in shared memory, or else the serial that later requests may refer back to.
  Index capacity = 0;
};

struct Request {
  RunRequest run;  ///< Excludes the buffers' bytes and the preview.
  std::vector<BufferLocation> sources, targets;
  std::vector<Index> sharedInUse;
  std::vector<Index> cachedInUse;   ///< The serials that the client may still refer to, in order.
  std::vector<FillSpec> fillSpecs;  ///< One for each source that the worker generates.
  BufferLocation previewTarget;     ///< Unless it is `none`, it receives the samples of `preview`, after all `targets`.
  PreviewRequest preview;
};

struct Reply {
  RunResult result;        ///< Excludes `outputBuffers`.
  std::string error;       ///< Why the device cannot run the request.
  bool isExiting = false;  ///< The worker's CUDA context is unusable, and it is about to exit.
};

template <class Message>
void sendMessage(const Channel& channel, const Message& message);
/// Throws DeviceError on a malformed message.
template <class Message>
Message receiveMessage(const Channel& channel);

}  // namespace blascope::protocol
