#pragma once

#include "engine/analysis/diagnose/diagnosis.h"

namespace blascope {

/// The findings and the fix for code that launches kernels.
void explainKernel(const CheckResult& outcome, Checker& checker, Diagnosis& diagnosis, const TaskContext& task);

}  // namespace blascope
