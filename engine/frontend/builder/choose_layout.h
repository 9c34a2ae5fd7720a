#pragma once

#include "engine/frontend/builder/case_builder.h"
#include "engine/model/blas/semantics.h"

// Chooses an operand's strides and triangle: from the user, else from the host code, else from the call.
// A value that only the call shows becomes an assumption.
namespace blascope::frontend {

/// What a call passes for one array, in elements.
struct CallLayout {
  Expr offset, stride;
  std::optional<Expr> batchStride;
  bool isStrideASize = false;  ///< `stride` equals a size argument, as an incorrect ld usually does.
};

/// Requires that the shape and order of `entry` are already chosen.
void chooseStrides(CaseBuilder& builder, OperandBuilder& entry, const ArrayParameter& parameter,
                   const CallLayout& call);
void chooseKernelLd(CaseBuilder& builder, OperandBuilder& entry);

/// `parameter` supplies the triangle that the call passes, and receives the chosen triangle.
void chooseTriangle(CaseBuilder& builder, OperandBuilder& entry, ArrayParameter& parameter);

}  // namespace blascope::frontend
