#pragma once

#include <map>
#include <string>
#include <vector>

#include "engine/model/case/case.h"

namespace blascope {

using SizeValues = std::map<std::string, Index, std::less<>>;

/// An operand with every expression evaluated.
struct ResolvedOperand {
  std::string name;
  int rank = 0;
  View view;  ///< Its stored elements, and what its structure implies for the others.
  Structure structure = Structure::general;
  Band nonzero;
  MemorySpace memory = MemorySpace::device;
  Index requiredBytes = 0, allocBytes = 0;
  Index uploadBytes = 0, downloadBytes = 0;  ///< At most allocBytes. Nothing is uploaded to an uninitialized operand.
  /// The length of a copy that exceeds allocBytes, or 0. Such a copy fails and transfers nothing.
  Index failedUploadBytes = 0, failedDownloadBytes = 0;
  std::vector<Pointer> pointers;
  ConstHostBufferPtr scalarBytes;  ///< The allocation of an initialized scalar: a zero changes what a call reads.
  bool isInitialized = false;
  bool isReadBySpecification = false;  ///< The expected formula reads the operand.
  bool isAssigned = false;             ///< The expected formula assigns the operand.

  bool isScratch() const { return !isInitialized && !isReadBySpecification && !isAssigned; }
  /// True if `view` alone determines every element of the matrix.
  bool isViewComplete() const;
  std::optional<Complex> getScalarValue() const;
};

SizeValues evaluateSizes(const Sizes& sizes);
/// Throws InputError, whose message starts with `subject`.
Index evaluateInteger(const std::string& text, const SizeValues& sizes, const std::string& subject);

/// Throws InputError. Allocates nothing.
ResolvedOperand resolveOperand(const Operand& operand, const SizeValues& sizes);

/// Expressions of the sizes for an operand's layout, with every default made explicit.
struct LayoutExpressions {
  std::string batch, rows, cols;
  std::string rowStride, colStride, batchStride;
  std::string ld;       ///< For the operand's storage order; empty if the strides have no such form.
  std::string pointer;  ///< The element offset, from the allocation's start, of the pointer passed to a call.
  std::string below, above;
};
LayoutExpressions makeLayoutExpressions(const Operand& operand, const ResolvedOperand& storage);

}  // namespace blascope
