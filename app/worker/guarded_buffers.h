#pragma once

#include <cuda_runtime_api.h>

#include "engine/device/worker/worker_server.h"

namespace blascope {

/// A request's buffers, each between two guard zones filled with the uninitialized byte. Device memory is reused by the
/// next request.
class GuardedBuffers {
 public:
  GuardedBuffers() = default;
  GuardedBuffers(const GuardedBuffers&) = delete;
  GuardedBuffers& operator=(const GuardedBuffers&) = delete;
  ~GuardedBuffers();

  /// Allocates the buffers and fills the guard zones. Throws DeviceError.
  void allocateBuffers(const RunRequest& request);
  std::span<std::byte* const> getBases() const { return bases_; }

  /// These queue copies on the default stream.
  void uploadBuffers(const RunRequest& request, std::span<const Transfer> transfers);
  void downloadBuffers(const RunRequest& request, std::span<const Transfer> transfers) const;

  /// Returns the indices of the buffers whose nearest guard bytes were modified.
  std::vector<int> findOutOfBoundsWrites(const RunRequest& request) const;

 private:
  std::byte* arena_ = nullptr;
  Index arenaSize_ = 0;
  std::vector<std::vector<std::byte>>
      hostCopies_;  ///< Pageable: pinned memory would hide an incorrect use of a host pointer.
  std::vector<std::byte*> bases_;
};

}  // namespace blascope
