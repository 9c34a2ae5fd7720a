#pragma once

#include "engine/analysis/diagnose/diagnosis.h"
#include "engine/analysis/diagnose/message_format.h"

namespace blascope {

/// A change to how one operand is stored. Its shape and values are unchanged.
struct StorageEdit {
  int operand = 0;
  std::function<void(Operand&)> apply;
  Phrase description;  ///< "allocate n * sizeof(float) bytes for x"
  Finding cause;
  std::string Operand::* byteCount = nullptr;  ///< The byte count that `apply` resets, if that is the whole change.
  std::string requiredBytes;                   ///< With `byteCount`, its correct value as an expression.
  std::string symbolicCause;  ///< With `byteCount`, the cause at any size: "x is copied with n bytes and needs 4 * n".
};

/// `reason` completes "x is in host memory, ", or the same for device memory.
StorageEdit makeMemoryEdit(const ResolvedCase& resolved, int operand, MemorySpace memory, std::string_view reason);

/// Edits without which no call can match: data of the expected formula is missing or inaccessible.
std::vector<StorageEdit> listRequiredEdits(const CheckResult& outcome);

/// Returns `edits`, plus edits for byte counts that suffice at these sizes but not at others.
std::vector<StorageEdit> addEditsForOtherSizes(const ResolvedCase& resolved, std::vector<StorageEdit> edits);

/// Edits for the pointer arrays that the code passes, and that do not list their operands' batch entries in order.
std::vector<StorageEdit> listPointerArrayEdits(const CheckResult& outcome);

/// Sets of further edits that may let some call compute the formula, least invasive first.
std::vector<std::vector<StorageEdit>> listOptionalEdits(const CheckResult& outcome);

/// The further edits that change one operand each, including a change of order in either direction.
std::vector<StorageEdit> listSingleEdits(const CheckResult& outcome);

/// Sets to try after listOptionalEdits(): one precision for all operands, and changes of order in
/// either direction, alone or with one other kind of edit.
std::vector<std::vector<StorageEdit>> listFallbackEdits(const CheckResult& outcome);

/// Merges `requiredEdits` and `optionalEdits`, rechecking the byte counts of operands whose type changes.
std::vector<StorageEdit> mergeEdits(const ResolvedCase& resolved, const std::vector<StorageEdit>& requiredEdits,
                                    const std::vector<StorageEdit>& optionalEdits);

}  // namespace blascope
