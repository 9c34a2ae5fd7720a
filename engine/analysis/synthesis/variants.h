#pragma once

#include <optional>

#include "engine/model/case/resolved_case.h"

// Variants of a case with other sizes or data, in which coincidences such as m = n cannot mask an error.
namespace blascope {

/// Returns the literal sizes that the shapes and bands depend on, in the order of [sizes].
std::vector<std::string> getShapeSizeNames(const Case& source);
/// True if an operand's shape or layout depends on the size.
bool isSizeUsedByLayout(const Case& source, const std::string& size);

/// True if the code passes a pointer array that cannot be resized, since it does not list one operand's batch entries
/// in order.
bool passesFixedPointers(const ResolvedCase& resolved);

/// Gives the formula's operands random values, well-conditioned if it contains a solve. Other operands are constants of
/// the code.
Case applyGenericData(const ResolvedCase& resolved);

/// Returns the case with `values` for getShapeSizeNames(), generic data and the same code. Empty if that is not a valid
/// case.
std::optional<ResolvedCase> resizeCase(const ResolvedCase& resolved, const std::vector<Index>& values);
/// The factor that sizes need for the case's calls to be legal: 4 for int8, 16 for FP8 and some of cublasLt's kernels.
Index getSizeMultiple(const ResolvedCase& resolved);
/// Resizes the case to distinct primes, times 16 if it needs that multiple. Empty if no size is named, or none can
/// change.
std::optional<ResolvedCase> resizeToPrimes(const ResolvedCase& resolved);

/// Returns the case with its matrices as vectors, if the formula is elementwise and they are all contiguous in one
/// order.
std::optional<ResolvedCase> flattenCase(const ResolvedCase& resolved);

}  // namespace blascope
