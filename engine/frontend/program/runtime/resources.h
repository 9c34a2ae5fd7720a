#pragma once

#include <array>

#include "engine/frontend/program/runtime/stream_order.h"
#include "engine/model/blas/call.h"

namespace blascope::program {

/// What a stream, an event, a handle or a descriptor points to.
struct Resource {
  enum class Kind { stream, event, blasHandle, ltHandle, ltDescriptor };
  Kind kind = Kind::stream;
  Index creationSite = -1;
  std::optional<Index> destructionSite;

  Index stream = 0;  ///< A stream's index in StreamOrder.

  std::optional<StreamOrder::Clock> recordedClock;  ///< Of an event.
  double recordedMilliseconds = 0;
  bool hasTiming = true;

  std::uint64_t blasStream = 0;  ///< As the program passed it.
  int pointerMode = 0, mathMode = 0, atomicsMode = 0;
  std::array<int, 5> emulationSettings{0, 0xffff};  ///< They are stored, and have no effect.

  Index state = -1;  ///< A descriptor's index in DescriptorTable.
};

}  // namespace blascope::program
