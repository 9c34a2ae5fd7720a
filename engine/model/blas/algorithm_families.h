#pragma once

#include "engine/model/blas/semantics_builder.h"

// The semantics of the families whose formulas apply a MatrixFunction.
namespace blascope {

void describeRotationSetup(SemanticsBuilder& builder);
void describeModifiedRotation(SemanticsBuilder& builder);
void describeModifiedRotationSetup(SemanticsBuilder& builder);

void describeLuFactorization(SemanticsBuilder& builder);
void describeLuSolve(SemanticsBuilder& builder);
void describeLuInverse(SemanticsBuilder& builder);
void describeSmallInverse(SemanticsBuilder& builder);
void describeQrFactorization(SemanticsBuilder& builder);
void describeLeastSquares(SemanticsBuilder& builder);

}  // namespace blascope
