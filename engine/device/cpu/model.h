#pragma once

#include <expected>

#include "engine/core/matrix/matrix.h"
#include "engine/device/device.h"
#include "engine/model/access/access.h"

namespace blascope {

/// Runs calls on the CPU from their routine descriptors. It never accesses memory outside its buffers.
class Model {
 public:
  enum class Precision {
    exact,     ///< Outputs are stored in double precision.
    asDevice,  ///< Inputs and outputs are rounded as the call specifies.
  };

  Model(const RunRequest& request, Precision precision);

  /// Runs every step, which must be a call. Leaves `outputBuffers` empty.
  RunResult run(const TaskContext& task);
  /// Returns the call's effects, or the status of its failure.
  std::expected<std::vector<Effect>, Status> runCall(const Call& call, const TaskContext& task);

  /// Makes the calls read and write `bytes` in place. The buffer must have no guard zones.
  void useInPlace(int buffer, const std::shared_ptr<HostBuffer>& bytes) {
    states_[buffer].bytes = states_[buffer].writable = bytes;
  }

  Matrix readMatrix(int buffer, View view, const TaskContext& task);
  ConstHostBufferPtr getContents(int buffer, const TaskContext& task);
  /// The buffer without its guard zones, for a launch to read and write in place.
  std::span<std::byte> getWritableBytes(int buffer, const TaskContext& task);

 private:
  struct BufferState {
    Index guardBytes = 0;                    ///< Padding on each side, for out-of-bounds accesses.
    ConstHostBufferPtr bytes;                ///< Includes the guard zones.
    std::shared_ptr<HostBuffer> writable;    ///< The same buffer as `bytes`, once it is writable.
    std::shared_ptr<HostBuffer> doubleCopy;  ///< If not null, replaces `bytes`: one double per `component`.
    ElementType component = ElementType::f64;
  };

  Index getPaddedSize(int buffer) const;
  void makeWritable(int buffer, const TaskContext& task);
  void convertToDouble(int buffer, ElementType component, const TaskContext& task);
  View toInternalView(int buffer, View view) const;
  void applyEffect(const Call& call, const Effect& effect, const TaskContext& task);

  const RunRequest& request_;
  Precision precision_;
  std::vector<BufferState> states_;
};

/// The size of the guard zone on each side of `buffer`, on both the GPU and the model.
Index getGuardBytes(const Buffer& buffer);

}  // namespace blascope
