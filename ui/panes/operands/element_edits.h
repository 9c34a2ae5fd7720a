#pragma once

#include <string>

#include "engine/model/case/resolved_operand.h"

namespace blascope {

/// The maximum element counts of one copy and of one manual edit.
inline constexpr Index maxCopiedElements = 4'000'000, maxEditedElements = 65'536;

/// Throws InputError if `elementCount` exceeds `maxCopiedElements`.
void requireCopyable(Index elementCount);

/// Formats `block` as tab-separated text, for spreadsheets. Throws InputError.
std::string formatBlock(const Matrix& matrix, const Rect& block);

/// Writes `pasted` at the origin of `target`; a scalar fills all of `target`. Throws InputError if it does not fit.
void pasteMatrix(Operand& operand, const ResolvedOperand& storage, const Rect& target, Matrix pasted);

/// Removes the edits in `block`, so that its elements revert to the operand's fill.
void clearEdits(Operand& operand, const Rect& block);

}  // namespace blascope
