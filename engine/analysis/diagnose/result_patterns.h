#pragma once

#include <functional>

#include "engine/analysis/diagnose/diagnosis.h"
#include "engine/analysis/diff/rounding_model.h"

namespace blascope {

struct ResultPatternOptions {
  ExtraRounding extraRounding;
  /// The elements that no pattern has to explain. May be null.
  std::function<bool(const ElementIndex&)> isIgnored;
};

/// The verified pattern, if any, in which the result of `output` differs from its reference by more than rounding.
std::optional<Finding> findResultPattern(const CheckResult& outcome, const Comparison& output,
                                         const ResultPatternOptions& options, const TaskContext& task);

}  // namespace blascope
