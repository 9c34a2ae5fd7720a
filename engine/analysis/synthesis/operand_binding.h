#pragma once

#include "engine/model/blas/semantics.h"
#include "engine/model/case/resolved_case.h"

namespace blascope {

/// An integer argument's value, and its expression in the user's size names.
struct SizeExpression {
  Index value = 0;
  std::string text;
};

/// One way to pass a complete operand to cuBLAS, which reads every array as column-major.
struct OperandBinding {
  int operand = 0;
  ArrayParameter::Form form = ArrayParameter::Form::scalar;
  SizeExpression rows, cols, stride, lowerBandwidth, upperBandwidth, batch, batchStride;
  Pointer pointer;
  std::string pointerText;
  bool isTransposed = false;  ///< cuBLAS reads the operand's transpose.
  int pointerArray = -1;  ///< The pointer array that lists this operand's batch entries, or repeats it for each one.
};

/// Returns only bindings that are valid at every size: a stride or extent counts as 1 only if it is the literal 1.
std::vector<OperandBinding> enumerateOperandBindings(const ResolvedCase& resolved);

}  // namespace blascope
