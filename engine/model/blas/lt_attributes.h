#pragma once

#include "engine/model/blas/parameter.h"

// How cublasLt's descriptors map to the flat parameters of a Call. Everything is constexpr, for the preloaded library.
// The worker checks the codes against cublasLt.h when it compiles.
namespace blascope {

enum class LtDescriptor { matmul, transform, layout };

struct LtAttribute {
  enum class Role {
    modelled,
    ignored,      ///< It does not change the result.
    unsupported,  ///< A call is refused unless the attribute has its default value.
  };
  std::string_view name;
  LtDescriptor descriptor;
  int code;
  int size;  ///< In bytes.
  Index defaultValue;
  Role role;

  /// The value of the attribute whose bytes are the low ones of `bits`.
  constexpr Index extendSign(Index bits) const { return bits << (64 - 8 * size) >> (64 - 8 * size); }
};

/// The default of a type attribute. A null layout descriptor is encoded as all defaults, so it has this type.
inline constexpr int unsetDataType = -1;

/// Unlike most routines, those of cublasLt accept CUBLAS_OP_CONJG, which does not transpose.
constexpr bool isTransposing(Index operation) { return operation != cublas::opN && operation != cublas::opConjugate; }

// X(name after "CUBLASLT_", descriptor, code, size, default value, role)
// clang-format off
#define BLASCOPE_LT_ATTRIBUTES(X) \
  X(MATRIX_LAYOUT_TYPE, layout, 0, 4, unsetDataType, modelled) \
  X(MATRIX_LAYOUT_ORDER, layout, 1, 4, cublas::columnOrder, modelled) \
  X(MATRIX_LAYOUT_ROWS, layout, 2, 8, 0, modelled) \
  X(MATRIX_LAYOUT_COLS, layout, 3, 8, 0, modelled) \
  X(MATRIX_LAYOUT_LD, layout, 4, 8, 0, modelled) \
  X(MATRIX_LAYOUT_BATCH_COUNT, layout, 5, 4, 1, modelled) \
  X(MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, layout, 6, 8, 0, modelled) \
  X(MATRIX_LAYOUT_PLANE_OFFSET, layout, 7, 8, 0, unsupported) \
  X(MATRIX_LAYOUT_BATCH_MODE, layout, 8, 4, cublas::stridedBatch, modelled) \
  X(MATMUL_DESC_COMPUTE_TYPE, matmul, 0, 4, cublas::compute32F, modelled) \
  X(MATMUL_DESC_SCALE_TYPE, matmul, 1, 4, 0, modelled) \
  X(MATMUL_DESC_POINTER_MODE, matmul, 2, 4, cublas::hostScalars, modelled) \
  X(MATMUL_DESC_TRANSA, matmul, 3, 4, cublas::opN, modelled) \
  X(MATMUL_DESC_TRANSB, matmul, 4, 4, cublas::opN, modelled) \
  X(MATMUL_DESC_TRANSC, matmul, 5, 4, cublas::opN, unsupported) \
  X(MATMUL_DESC_FILL_MODE, matmul, 6, 4, 2, unsupported) \
  X(MATMUL_DESC_EPILOGUE, matmul, 7, 4, cublas::noEpilogue, modelled) \
  X(MATMUL_DESC_BIAS_POINTER, matmul, 8, 8, 0, modelled) \
  X(MATMUL_DESC_BIAS_BATCH_STRIDE, matmul, 10, 8, 0, modelled) \
  X(MATMUL_DESC_EPILOGUE_AUX_POINTER, matmul, 11, 8, 0, modelled) \
  X(MATMUL_DESC_EPILOGUE_AUX_LD, matmul, 12, 8, 0, modelled) \
  X(MATMUL_DESC_EPILOGUE_AUX_BATCH_STRIDE, matmul, 13, 8, 0, modelled) \
  X(MATMUL_DESC_ALPHA_VECTOR_BATCH_STRIDE, matmul, 14, 8, 0, modelled) \
  X(MATMUL_DESC_SM_COUNT_TARGET, matmul, 15, 4, 0, ignored) \
  X(MATMUL_DESC_A_SCALE_POINTER, matmul, 17, 8, 0, modelled) \
  X(MATMUL_DESC_B_SCALE_POINTER, matmul, 18, 8, 0, modelled) \
  X(MATMUL_DESC_C_SCALE_POINTER, matmul, 19, 8, 0, modelled) \
  X(MATMUL_DESC_D_SCALE_POINTER, matmul, 20, 8, 0, modelled) \
  X(MATMUL_DESC_AMAX_D_POINTER, matmul, 21, 8, 0, modelled) \
  X(MATMUL_DESC_EPILOGUE_AUX_DATA_TYPE, matmul, 22, 4, unsetDataType, modelled) \
  X(MATMUL_DESC_EPILOGUE_AUX_SCALE_POINTER, matmul, 23, 8, 0, modelled) \
  X(MATMUL_DESC_EPILOGUE_AUX_AMAX_POINTER, matmul, 24, 8, 0, modelled) \
  X(MATMUL_DESC_FAST_ACCUM, matmul, 25, 1, 0, modelled) \
  X(MATMUL_DESC_BIAS_DATA_TYPE, matmul, 26, 4, unsetDataType, modelled) \
  X(MATMUL_DESC_A_SCALE_MODE, matmul, 31, 4, cublas::tensorScale, modelled) \
  X(MATMUL_DESC_B_SCALE_MODE, matmul, 32, 4, cublas::tensorScale, modelled) \
  X(MATMUL_DESC_C_SCALE_MODE, matmul, 33, 4, cublas::tensorScale, unsupported) \
  X(MATMUL_DESC_D_SCALE_MODE, matmul, 34, 4, cublas::tensorScale, unsupported) \
  X(MATMUL_DESC_EPILOGUE_AUX_SCALE_MODE, matmul, 35, 4, cublas::tensorScale, unsupported) \
  X(MATMUL_DESC_D_OUT_SCALE_POINTER, matmul, 36, 8, 0, unsupported) \
  X(MATMUL_DESC_D_OUT_SCALE_MODE, matmul, 37, 4, cublas::tensorScale, unsupported) \
  X(MATMUL_DESC_EMULATION_DESCRIPTOR, matmul, 38, 8, 0, ignored) \
  X(MATRIX_TRANSFORM_DESC_SCALE_TYPE, transform, 0, 4, 0, modelled) \
  X(MATRIX_TRANSFORM_DESC_POINTER_MODE, transform, 1, 4, cublas::hostScalars, modelled) \
  X(MATRIX_TRANSFORM_DESC_TRANSA, transform, 2, 4, cublas::opN, modelled) \
  X(MATRIX_TRANSFORM_DESC_TRANSB, transform, 3, 4, cublas::opN, modelled)
// clang-format on

#define BLASCOPE_LT_ATTRIBUTE(name, descriptor, code, size, defaultValue, role) \
  {"CUBLASLT_" #name, LtDescriptor::descriptor, code, size, defaultValue, LtAttribute::Role::role},
inline constexpr auto ltAttributes = std::to_array<LtAttribute>({BLASCOPE_LT_ATTRIBUTES(BLASCOPE_LT_ATTRIBUTE)});
#undef BLASCOPE_LT_ATTRIBUTE

/// Null if `descriptor` has no attribute `code`.
constexpr const LtAttribute* findLtAttribute(LtDescriptor descriptor, Index code) {
  for (const LtAttribute& attribute : ltAttributes)
    if (attribute.descriptor == descriptor && attribute.code == code) return &attribute;
  return nullptr;
}

/// The parameters of one matrix and its layout descriptor.
struct LtLayout {
  Param pointer, type, order, rows, cols, ld, batch, stride, batchMode;
};
// clang-format off
inline constexpr LtLayout
  ltLayoutA{Param::A, Param::Atype, Param::orderA, Param::rowsA, Param::colsA, Param::lda, Param::batchA, Param::strideA, Param::batchModeA},
  ltLayoutB{Param::B, Param::Btype, Param::orderB, Param::rowsB, Param::colsB, Param::ldb, Param::batchB, Param::strideB, Param::batchModeB},
  ltLayoutC{Param::C, Param::Ctype, Param::orderC, Param::rowsC, Param::colsC, Param::ldc, Param::batchC, Param::strideC, Param::batchModeC},
  // The batch count of an output is the call's.
  ltLayoutD{Param::D, Param::Dtype, Param::orderD, Param::rowsD, Param::colsD, Param::ldd, Param::batchCount, Param::strideD, Param::batchModeD},
  ltTransformLayoutC{Param::C, Param::Ctype, Param::orderC, Param::rowsC, Param::colsC, Param::ldc, Param::batchCount, Param::strideC, Param::batchModeC};
// clang-format on

/// Where a parameter's value is in the C call.
struct LtSource {
  Param param = Param::none;
  int argument = 0;        ///< The index in the C signature, where the handle is 0.
  int attributeCode = -1;  ///< An attribute of the descriptor at `argument`, or -1 for that argument itself.
  LtDescriptor descriptor = LtDescriptor::layout;

  /// Null if the parameter is the argument itself.
  constexpr const LtAttribute* getAttribute() const { return findLtAttribute(descriptor, attributeCode); }
};

// The codes are those of BLASCOPE_LT_ATTRIBUTES.
// clang-format off
#define BLASCOPE_LT_MATRIX(layout, index) \
  {(layout).pointer, (index)}, {(layout).type, (index) + 1, 0}, {(layout).order, (index) + 1, 1}, \
  {(layout).rows, (index) + 1, 2}, {(layout).cols, (index) + 1, 3}, {(layout).ld, (index) + 1, 4}, \
  {(layout).batch, (index) + 1, 5}, {(layout).stride, (index) + 1, 6}, {(layout).batchMode, (index) + 1, 8}

/// In the order of Family::params.
inline constexpr auto ltMatmulSources = [] {
  using enum Param;
  constexpr LtDescriptor operation = LtDescriptor::matmul;
  return std::to_array<LtSource>({
      {computeType, 1, 0, operation}, {scaleType, 1, 1, operation}, {pointerMode, 1, 2, operation},
      {transa, 1, 3, operation}, {transb, 1, 4, operation}, {epilogue, 1, 7, operation}, {fastAccum, 1, 25, operation},
      {alpha, 2}, {strideAlpha, 1, 14, operation},
      BLASCOPE_LT_MATRIX(ltLayoutA, 3), BLASCOPE_LT_MATRIX(ltLayoutB, 5),
      {beta, 7},
      BLASCOPE_LT_MATRIX(ltLayoutC, 8), BLASCOPE_LT_MATRIX(ltLayoutD, 10),
      {bias, 1, 8, operation}, {biasType, 1, 26, operation}, {strideBias, 1, 10, operation},
      {aux, 1, 11, operation}, {auxType, 1, 22, operation}, {ldaux, 1, 12, operation}, {strideAux, 1, 13, operation},
      {scaleA, 1, 17, operation}, {scaleModeA, 1, 31, operation}, {scaleB, 1, 18, operation},
      {scaleModeB, 1, 32, operation}, {scaleC, 1, 19, operation}, {scaleD, 1, 20, operation},
      {scaleAux, 1, 23, operation}, {amaxD, 1, 21, operation}, {amaxAux, 1, 24, operation}});
}();

inline constexpr auto ltTransformSources = [] {
  using enum Param;
  constexpr LtDescriptor operation = LtDescriptor::transform;
  return std::to_array<LtSource>({
      {scaleType, 1, 0, operation}, {pointerMode, 1, 1, operation}, {transa, 1, 2, operation}, {transb, 1, 3, operation},
      {alpha, 2}, BLASCOPE_LT_MATRIX(ltLayoutA, 3),
      {beta, 5}, BLASCOPE_LT_MATRIX(ltLayoutB, 6),
      BLASCOPE_LT_MATRIX(ltTransformLayoutC, 8)});
}();
#undef BLASCOPE_LT_MATRIX
// clang-format on

inline constexpr int ltMatmulArgumentCount = 16, ltTransformArgumentCount = 11;

}  // namespace blascope
