#pragma once

#include <functional>

#include "engine/model/case/resolved_case.h"

// Edits that replace the values of a case's operands.
namespace blascope {

/// Gives new values to every random fill. If there is none, the other fills become random. Entered values are kept.
/// Throws InputError if that would change nothing, or the case has observed values.
void regenerateData(Case& source);

/// The functions below make matrices this large if they are less than half of it, so that a shear is recognisable.
inline constexpr Index letterExtent = 72;

/// Fills each matrix that the formula reads with a different letter. Throws InputError if there is no such matrix.
void applyLetterFills(Case& source);

/// Fills one matrix with a letter and the other factors with the identity, so that the result shows the letter too.
/// Returns the index of that matrix. Throws InputError if the formula reads no matrix.
int applyLetterTimesIdentity(Case& source, Index extent = letterExtent);

/// Stretches `picture`, whose pixels are from 0 to 1, over each batch entry of `storage`, as integers from 0 to 100.
/// The values have the operand's type and structure.
Matrix samplePicture(const Matrix& picture, const ResolvedOperand& storage);

/// Replaces the fill and the element edits of `operand` with `values`.
void setValues(Operand& operand, Matrix values);

}  // namespace blascope
