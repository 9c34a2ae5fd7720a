#pragma once

#include "engine/analysis/check/kernel_check_result.h"

namespace blascope {

/// The threads that wrote each element of one batch entry of an output.
struct ThreadMap {
  /// In order of increasing severity, so a downsampled block shows its maximum.
  enum class Kind : std::uint8_t { unmapped, evenBlock, oddBlock, ordered, unwritten, raced };
  static constexpr int kindCount = 6;

  Matrix writerCounts;             ///< The number of threads that wrote each element.
  std::vector<Kind> elementKinds;  ///< Row-major. Neighbouring blocks of the grid alternate.
  std::array<Index, kindCount> kindTotals{};

  Kind at(Index row, Index col) const { return elementKinds[row * writerCounts.getShape().cols + col]; }
};

/// Empty if the writes were not recorded, or the output is too large to map.
std::optional<ThreadMap> computeThreadMap(const CheckResult& outcome, int output, Index batchIndex);

/// "C[1,0] was written by 2 threads, in no fixed order."
std::string describeWriters(const CheckResult& outcome, int output, const ElementIndex& element);

}  // namespace blascope
