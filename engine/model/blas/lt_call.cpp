#include "engine/model/blas/lt_call.h"

#include <fmt/core.h>

namespace blascope {
namespace {

constexpr std::string_view needsBlackwell = "needs a Blackwell GPU or a newer one, and is not modelled";
constexpr std::string_view isTiledOrder = "is a tiled order, which is not modelled";
constexpr std::string_view isUnmodelledType = "is a type that is not modelled";

constexpr auto unsupportedEnumerators = std::to_array<UnsupportedEnumerator>({
    {"CUDA_R_8F_UE8M0", 30, ParamKind::dataType, needsBlackwell},
    {"CUDA_R_6F_E2M3", 31, ParamKind::dataType, needsBlackwell},
    {"CUDA_R_6F_E3M2", 32, ParamKind::dataType, needsBlackwell},
    {"CUDA_R_4F_E2M1", 33, ParamKind::dataType, needsBlackwell},
    {"CUDA_C_16F", 6, ParamKind::dataType, isUnmodelledType},
    {"CUDA_C_8I", 7, ParamKind::dataType, isUnmodelledType},
    {"CUDA_C_16BF", 15, ParamKind::dataType, isUnmodelledType},
    {"CUBLASLT_MATMUL_MATRIX_SCALE_VEC16_UE4M3", 1, ParamKind::scaleMode, needsBlackwell},
    {"CUBLASLT_MATMUL_MATRIX_SCALE_VEC32_UE8M0", 2, ParamKind::scaleMode, needsBlackwell},
    {"CUBLASLT_MATMUL_MATRIX_SCALE_PER_BATCH_SCALAR_32F", 6, ParamKind::scaleMode,
     "is not in cuBLAS 13.1, and is not modelled"},
    {"CUBLASLT_ORDER_COL32", 2, ParamKind::order, isTiledOrder},
    {"CUBLASLT_ORDER_COL4_4R2_8C", 3, ParamKind::order, isTiledOrder},
    {"CUBLASLT_ORDER_COL32_2R_4R4", 4, ParamKind::order, isTiledOrder},
});

}  // namespace

const Routine& getLtMatmul() { return getRoutines().rbegin()[1]; }
const Routine& getLtTransform() { return getRoutines().back(); }

std::span<const LtSource> getLtSources(const Family& family) {
  return family.isMatrixSum ? std::span<const LtSource>(ltTransformSources) : ltMatmulSources;
}

std::span<const LtLayout> getLtLayouts(const Family& family) {
  static constexpr std::array matmulLayouts{ltLayoutA, ltLayoutB, ltLayoutC, ltLayoutD};
  static constexpr std::array transformLayouts{ltLayoutA, ltLayoutB, ltTransformLayoutC};
  return family.isMatrixSum ? std::span<const LtLayout>(transformLayouts) : matmulLayouts;
}

Call makeDefaultLtCall(const Routine& routine) {
  Call call{&routine};
  for (const LtSource& source : getLtSources(*routine.family))
    call.arguments.push_back({source.getAttribute() != nullptr ? source.getAttribute()->defaultValue : 0});
  return call;
}

ProductSizes getProductSizes(const Call& call) {
  using enum Param;
  if (!call.getFamily().usesDescriptors) return {call.getInteger(m), call.getInteger(n), call.getInteger(k)};
  if (call.getFamily().isMatrixSum) return {call[rowsC].integer, call[colsC].integer, 1};
  return {call[rowsD].integer, call[colsD].integer, call[isTransposing(call[transa].integer) ? rowsA : colsA].integer};
}

std::span<const UnsupportedEnumerator> getUnsupportedEnumerators() { return unsupportedEnumerators; }

std::optional<std::string> findUnsupportedFeature(const Call& call) {
  constexpr Index complexInt8 = 7;  // The one such type that other routines accept.
  if (!call.getFamily().usesDescriptors && call.getInteger(Param::Atype, 0) != complexInt8) return std::nullopt;
  for (const Param param : call.getFamily().params)
    for (const UnsupportedEnumerator& enumerator : unsupportedEnumerators)
      if (enumerator.kind == getParamKind(param) && enumerator.value == call[param].integer)
        return fmt::format("{} {}", enumerator.name, enumerator.reason);
  return std::nullopt;
}

}  // namespace blascope
