#pragma once

#include <optional>
#include <string>

#include "engine/math/compare/element_status.h"
#include "engine/model/case/resolved_case.h"

namespace blascope::inspect {

/// The state of the memory at an address.
enum class ElementState {
  initialized,
  padding,  ///< Inside the allocation, but not part of any element.
  neverCopied,
  uninitialized,
  notCopiedBack,  ///< Holds a result beyond the downloaded bytes.
  beforeStart,
  pastEnd,
};

/// One element-sized location inside or outside an allocation, at some step of the code.
struct MemoryElement {
  int operand = -1;
  std::optional<Index> address;  ///< In bytes. Empty for an element that the formula reads but that is not stored.
  ElementType type = ElementType::f32;  ///< The type that it is read as.
  std::optional<ElementIndex> index;    ///< The operand's element at `address`.
  ElementState state = ElementState::initialized;
  bool isWritten = false;        ///< Written by an earlier step.
  std::optional<Complex> value;  ///< Empty if uninitialized, not requested, or too costly to compute.
  /// Set in place of `value` for a result that an invalid read made NaN.
  std::optional<ElementStatus> invalidReadStatus;

  Range getByteRange() const { return address ? Range{*address, *address + getElementSize(type)} : Range{}; }
};

/// Why `element` has no value, such as "out of bounds". Empty if it is initialized.
std::string_view getMissingValueCause(const MemoryElement& element);
/// Returns "A[1,2]", or "A + 7" for an address that holds no element.
std::string formatElementLocation(const ResolvedCase& resolved, const MemoryElement& element);
/// "A[1,2] = 6, at element 5 (byte 20)"
std::string formatMemoryElement(const ResolvedCase& resolved, const MemoryElement& element);

/// Bounds the work of replaying earlier steps. Values beyond the budget stay unknown.
struct WorkBudget {
  Index remaining = 30'000;
  int depth = 0;
};

}  // namespace blascope::inspect
