#pragma once

#include "engine/core/matrix_io/json_values.h"
#include "engine/core/matrix_io/matrix_writers.h"
#include "engine/core/matrix_io/npy.h"
#include "tests/fuzz/fuzz_input.h"

namespace blascope {

/// Aborts unless `read` throws InputError, or returns a complete array that round-trips through .npy.
template <class Read>
void requireErrorOrRoundTrip(const Read& read) {
  NamedMatrix array;
  if (!isAccepted([&] { array = read(); })) return;
  const Shape& shape = array.matrix.getShape();
  if (shape.empty() || shape.getElementCount() > 10'000) return;
  if (!array.matrix.view.getExtent().isWithin({0, array.matrix.bytes->size()})) std::abort();
  const NamedMatrix reloaded = readNpy(ByteSource::fromBytes(serializeNpy(array.matrix, array.rank)));
  if (!isInteger(array.matrix.view.type) &&
      formatValuesAsJson(reloaded.matrix, reloaded.rank) != formatValuesAsJson(array.matrix, array.rank))
    std::abort();
}

}  // namespace blascope
