#pragma once

#include "engine/analysis/diff/tensor_diff.h"
#include "engine/core/matrix_io/named_tensor.h"
#include "tests/fuzz/fuzz_input.h"

namespace blascope {

/// Reads the tensors that `find` lists, and compares each with the previous one. Aborts unless each is refused with
/// InputError, or matches itself.
template <class Find>
void requireErrorOrReadableTensors(const Find& find) {
  constexpr Index maxTensorCount = 8, maxElementCount = 1000;
  std::vector<TensorEntry> entries;
  isAccepted([&] { entries = find(); });
  Tensor previous;
  for (const TensorEntry& entry : std::span(entries).first(std::min(std::ssize(entries), maxTensorCount))) {
    Tensor tensor;
    if (!isAccepted([&] { tensor = entry.read().tensor; }) || tensor.getElementCount() > maxElementCount) continue;
    if (diffTensors(tensor, tensor).verdict != Verdict::match) std::abort();
    diffTensors(tensor, previous);
    previous = tensor;
  }
}

}  // namespace blascope
