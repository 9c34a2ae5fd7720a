#pragma once

#include "engine/analysis/inspect/scalar_expression.h"

namespace blascope::inspect {

inline std::string formatScalarExpression(const ScalarExpression& expression, const ResolvedCase* resolved = nullptr) {
  std::string text;
  for (const TextSegment& segment : formatSegments(expression, resolved)) text += segment.text;
  return text;
}

}  // namespace blascope::inspect
