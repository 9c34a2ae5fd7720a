#pragma once

#include <array>
#include <optional>
#include <span>
#include <string_view>

#include "engine/core/matrix/element_type.h"

namespace blascope {

// X(name, ParamKind). Named as in the cuBLAS manual. Those from D on hold the attributes of cublasLt's descriptors.
// clang-format off
#define BLASCOPE_PARAMS(X) \
  X(trans, operation) X(transa, operation) X(transb, operation) X(side, side) X(uplo, triangle) X(diag, diagonal) \
  X(m, size) X(n, size) X(k, size) X(kl, size) X(ku, size) X(batchCount, size) X(alpha, scalar) X(beta, scalar) \
  X(c, scalar) X(s, scalar) X(A, array) X(B, array) X(C, array) X(x, array) X(y, array) X(result, result) \
  X(lda, leadingDimension) X(ldb, leadingDimension) X(ldc, leadingDimension) X(incx, increment) X(incy, increment) \
  X(strideA, batchStride) X(strideB, batchStride) X(strideC, batchStride) X(stridex, batchStride) \
  X(stridey, batchStride) X(Atype, dataType) X(Btype, dataType) X(Ctype, dataType) X(computeType, computeType) \
  X(algo, algorithm) \
  X(nrhs, size) X(a, result) X(b, result) X(cosine, result) X(sine, result) X(d1, result) X(d2, result) \
  X(x1, result) X(y1, array) X(param, array) \
  X(AP, array) X(Ainv, array) X(P, array) X(tau, array) X(info, array) X(devInfo, array) \
  X(lda_inv, leadingDimension) X(alphaType, dataType) X(xType, dataType) X(yType, dataType) X(resultType, dataType) \
  X(csType, dataType) X(abType, dataType) X(paramType, dataType) X(d1Type, dataType) X(d2Type, dataType) \
  X(x1Type, dataType) X(y1Type, dataType) X(executionType, dataType) \
  X(D, array) X(bias, array) X(aux, array) X(scaleA, array) X(scaleB, array) X(scaleC, array) X(scaleD, array) \
  X(scaleAux, array) X(amaxD, array) X(amaxAux, array) X(rowsA, size) X(colsA, size) X(batchA, size) X(rowsB, size) \
  X(colsB, size) X(batchB, size) X(rowsC, size) X(colsC, size) X(batchC, size) X(rowsD, size) X(colsD, size) \
  X(ldd, leadingDimension) X(ldaux, leadingDimension) X(strideD, batchStride) X(strideAlpha, batchStride) \
  X(strideBias, batchStride) X(strideAux, batchStride) X(Dtype, dataType) X(scaleType, dataType) \
  X(biasType, dataType) X(auxType, dataType) X(orderA, order) X(orderB, order) X(orderC, order) X(orderD, order) \
  X(batchModeA, batchMode) X(batchModeB, batchMode) X(batchModeC, batchMode) X(batchModeD, batchMode) \
  X(epilogue, epilogue) X(pointerMode, pointerMode) X(scaleModeA, scaleMode) X(scaleModeB, scaleMode) \
  X(fastAccum, toggle)
// clang-format on

// NOLINTBEGIN(readability-identifier-naming)
#define BLASCOPE_PARAM_NAME(name, kind) name,
enum class Param { none, BLASCOPE_PARAMS(BLASCOPE_PARAM_NAME) };
#undef BLASCOPE_PARAM_NAME
// NOLINTEND(readability-identifier-naming)

enum class ParamKind {
  none,
  operation,
  side,
  triangle,
  diagonal,
  size,
  scalar,
  array,
  result,
  leadingDimension,
  increment,
  batchStride,
  dataType,
  computeType,
  algorithm,
  order,
  batchMode,
  epilogue,
  pointerMode,
  scaleMode,
  toggle,  ///< 0 or 1. Its values have no names.
};

struct ParamTraits {
  std::string_view name;
  ParamKind kind;
};

#define BLASCOPE_PARAM_TRAITS(name, kind) {#name, ParamKind::kind},
inline constexpr auto paramTraits =
    std::to_array<ParamTraits>({{"", ParamKind::none}, BLASCOPE_PARAMS(BLASCOPE_PARAM_TRAITS)});
#undef BLASCOPE_PARAM_TRAITS

constexpr std::string_view getName(Param param) { return paramTraits[static_cast<int>(param)].name; }
constexpr ParamKind getParamKind(Param param) { return paramTraits[static_cast<int>(param)].kind; }
constexpr Param findParamByName(std::string_view text) {
  for (std::size_t i = 0; i < paramTraits.size(); ++i)
    if (paramTraits[i].name == text) return static_cast<Param>(i);
  return Param::none;
}

constexpr bool isFlag(ParamKind kind) { return kind >= ParamKind::operation && kind <= ParamKind::diagonal; }
constexpr bool isPointer(ParamKind kind) { return kind >= ParamKind::scalar && kind <= ParamKind::result; }
constexpr bool isEnumeration(ParamKind kind) { return isFlag(kind) || kind >= ParamKind::dataType; }

/// The values of cuBLAS's enumerations. The worker checks them against its headers when it compiles.
namespace cublas {
inline constexpr int opN = 0, opT = 1, opC = 2, opConjugate = 3;
inline constexpr int lower = 0, upper = 1;
inline constexpr int left = 0, right = 1;
inline constexpr int nonUnit = 0, unit = 1;
inline constexpr int compute16F = 64, compute16FPedantic = 65, compute32F = 68, compute32FPedantic = 69,
                     compute64F = 70, compute64FPedantic = 71, compute32I = 72, compute32IPedantic = 73,
                     compute32FFast16F = 74, compute32FFast16BF = 75, compute32FFastTf32 = 77, compute32FEmulated = 78,
                     compute64FEmulated = 79;
inline constexpr int defaultMath = 0, tensorOpMath = 1, pedanticMath = 2, tf32Math = 3, emulatedFp32Math = 4,
                     emulatedFp64Math = 8, disallowReducedReduction = 16;
inline constexpr int defaultAlgorithm = -1, firstTensorOpAlgorithm = 99, lastTensorOpAlgorithm = 115,
                     autotuneAlgorithm = 999;
/// The bits of a math mode that are flags. The other bits hold one of the first four modes.
inline constexpr int mathModeFlags = emulatedFp32Math | emulatedFp64Math | disallowReducedReduction;
inline constexpr int columnOrder = 0, rowOrder = 1;
inline constexpr int stridedBatch = 0, pointerArrayBatch = 1;
inline constexpr int hostScalars = 0, deviceScalars = 1, deviceVectors = 2, alphaVectorZeroBeta = 3,
                     alphaVectorHostBeta = 4;
inline constexpr int tensorScale = 0, outerVectorScale = 3, vector128Scale = 4, block128Scale = 5;
/// An epilogue is `noEpilogue` or a combination of the other bits.
inline constexpr int noEpilogue = 1, reluBit = 2, biasBit = 4, reluGradientBit = 8, biasGradientBit = 16, geluBit = 32,
                     geluGradientBit = 64, auxBit = 128, biasGradientABit = 256, biasGradientBBit = 512;
}  // namespace cublas

struct Enumerator {
  std::string_view name;
  int value;
  ParamKind kind;  ///< `none` for the modes of a handle, and for values that no routine accepts.
};

std::span<const Enumerator> getEnumerators();
std::optional<int> findEnumeratorValue(std::string_view name);
/// Empty if `value` is not legal for `kind`.
std::string_view getEnumeratorName(ParamKind kind, Index value);

/// Conversions between ElementType and cudaDataType.
int toCudaDataType(ElementType type);
std::optional<ElementType> toElementType(Index dataType);

}  // namespace blascope
