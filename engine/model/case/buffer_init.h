#pragma once

#include "engine/core/matrix/fill_spec.h"
#include "engine/model/case/resolved_case.h"

namespace blascope {

/// The byte value of uninitialized memory. All ones is NaN in every floating-point type.
enum class UninitializedFill { poison = 0xff, zeros = 0 };

/// Empty unless a named fill alone defines the operand's allocation.
std::optional<FillSpec> makeFillSpec(const ResolvedCase& resolved, int operand, UninitializedFill uninitializedFill);
/// An operand's allocation just before the code runs. Null if all of it is uninitialized.
ConstHostBufferPtr makeInitialBuffer(const ResolvedCase& resolved, int operand, UninitializedFill uninitializedFill,
                                     HostBuffer::Sharing sharing, const TaskContext& task);

/// True if the initial buffer holds the full matrix that the formula reads.
bool isFullyUploaded(const ResolvedOperand& storage);
/// The operand's values, rounded to its type, regardless of what was allocated, copied or stored.
Matrix makeFullMatrix(const ResolvedCase& resolved, int operand, const TaskContext& task);

/// A cache key for the operand's values: equal keys imply equal values, in any layout.
std::string makeValuesKey(const ResolvedCase& resolved, int operand);
/// A cache key for the operand's allocation: equal keys imply equal initial buffers.
std::string makeBufferKey(const ResolvedCase& resolved, int operand, UninitializedFill uninitializedFill);

/// Throws InputError if the operand's fill or values are incompatible with its type, shape or structure.
void validateData(const ResolvedCase& resolved, int operand);
/// The value of one element, without generating the others.
Complex computeElementValue(const ResolvedCase& resolved, int operand, const ElementIndex& element);

}  // namespace blascope
