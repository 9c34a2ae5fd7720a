#pragma once

#include "engine/core/matrix/matrix.h"
#include "engine/frontend/capture/capture_file.h"

namespace blascope::program {

/// A snapshot of a run's buffer as a vector, in which uninitialized elements are NaN.
struct BufferContents {
  Matrix vector;  ///< Integers are converted to f64 if any is uninitialized.
  Index uninitializedCount = 0;
};

/// An empty `snapshot` gives a vector of uninitialized elements, with no bytes. Empty if `snapshot` cannot be read.
std::optional<BufferContents> loadBufferContents(const capture::Capture& capture, Index buffer,
                                                 const capture::Snapshot& snapshot);

/// True if the aligned word of `bytes` that contains `offset` holds `poisonWord`.
bool isPoisoned(const HostBuffer& bytes, Index offset);

}  // namespace blascope::program
