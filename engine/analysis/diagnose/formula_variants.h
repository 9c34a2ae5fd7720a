#pragma once

#include <functional>

#include "engine/analysis/diagnose/diagnosis.h"
#include "engine/analysis/diagnose/message_format.h"

// Formulas that code computes in place of the expected one.
namespace blascope {

using VariantVisitor = std::function<void(Formula variant, FindingKind kind, const Phrase& label)>;

/// Visits each formula of the same shape that differs from `formula` by one likely mistake.
void forEachFormulaVariant(const Formula& formula, const ResolvedCase& resolved, const VariantVisitor& visit);

/// For a kernel that mismatches a nonlinear or broadcasting formula: the variant that its result matches.
std::optional<Finding> findComputedVariant(const CheckResult& outcome, const TaskContext& task);

/// `mean` with each GELU and derivative of GELU in `form`, which is "erf" or "tanh".
std::string replaceGeluForm(const std::string& mean, std::string_view form, bool keepsStatedForms);

/// Adds a finding and returns true if the code matches once GELU's erf and tanh forms are exchanged.
bool explainGeluForm(const CheckResult& outcome, Checker& checker, Diagnosis& diagnosis, const TaskContext& task);

}  // namespace blascope
