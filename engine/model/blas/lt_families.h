#pragma once

#include "engine/model/blas/call.h"

namespace blascope {

Family makeLtMatmulFamily();
Family makeLtTransformFamily();

/// The epilogue of an ltMatmul call, as a set of bits. An illegal value has none.
struct Epilogue {
  explicit Epilogue(const Call& call);

  bool hasAny(int mask) const { return (bits & mask) != 0; }
  bool writesBias() const {
    return hasAny(cublas::biasGradientBit | cublas::biasGradientABit | cublas::biasGradientBBit);
  }
  bool usesBias() const { return writesBias() || hasAny(cublas::biasBit); }
  bool isGradient() const { return hasAny(cublas::reluGradientBit | cublas::geluGradientBit); }
  bool usesMask() const { return hasAny(cublas::auxBit) && hasAny(cublas::reluBit | cublas::reluGradientBit); }

  int bits;
};

/// The type that the bias has unless CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE is set.
ElementType getDefaultBiasType(const Call& call);
/// Likewise for the input of GELU.
ElementType getDefaultAuxType(const Call& call);

}  // namespace blascope
