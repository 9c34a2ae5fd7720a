#pragma once

#include <optional>
#include <string>

#include "engine/core/matrix/fill.h"
#include "engine/core/matrix/fill_pattern.h"

namespace blascope {

/// An allocation with a named fill, which any process can regenerate bit for bit.
struct FillSpec {
  std::string fill;
  std::uint64_t seed = 0;
  Structure structure = Structure::general;
  Band nonzero;
  View view;  ///< Its elements must not share addresses.
  Index size = 0;
  Index filledBytes = 0;  ///< Elements beyond this offset stay uninitialized.
  std::byte uninitializedByte{};
};

/// The returned pointer stores `spec`, for findFillSpec().
ConstHostBufferPtr generateBuffer(const FillSpec& spec, HostBuffer::Sharing sharing, const TaskContext& task);
/// Null if `bytes` did not come from generateBuffer.
const FillSpec* findFillSpec(const ConstHostBufferPtr& bytes);

struct PatternFill {
  FillPattern pattern;
  FillComponent realComponent;
};
/// Empty if the values of `spec` take more than a pattern: a letter, a structure or a band.
std::optional<PatternFill> findPatternFill(const FillSpec& spec);

}  // namespace blascope
