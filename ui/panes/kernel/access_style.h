#pragma once

#include "engine/analysis/inspect/block_accesses.h"
#include "ui/core/theme.h"

namespace blascope {

/// A lane keeps its colour in every view of a request.
inline QColor getLaneColor(int lane) {
  const double fraction = lane / (inspect::warpSize - 1.0);
  return QColor::fromHsvF(0.74 - 0.42 * fraction, getTheme().isDark ? 0.58 : 0.74,
                          getTheme().isDark ? 0.98 - 0.14 * fraction : 0.86 - 0.16 * fraction);
}

inline ColorRole getCostColorRole(const inspect::AccessCost& cost) {
  return cost.getExcess() == 0        ? ColorRole::success
         : cost.getExcessFactor() > 2 ? ColorRole::error
                                      : ColorRole::warning;
}

/// "load", "store" or "atomic".
inline const char* getAccessName(simulator::AccessKind access) {
  return std::array{"load", "store", "atomic"}[static_cast<int>(access)];
}

}  // namespace blascope
