#include "engine/model/blas/parameter.h"

namespace blascope {
namespace {

// The first name of a value is the one that derived code writes.
constexpr auto enumeratorTable = [] {
  using enum ParamKind;
  using namespace cublas;
  return std::to_array<Enumerator>({
      {"CUBLAS_OP_N", opN, operation},
      {"CUBLAS_OP_T", opT, operation},
      {"CUBLAS_OP_C", opC, operation},
      {"CUBLAS_OP_HERMITAN", opC, none},
      {"CUBLAS_OP_CONJG", opConjugate, none},
      {"CUBLAS_FILL_MODE_LOWER", lower, triangle},
      {"CUBLAS_FILL_MODE_UPPER", upper, triangle},
      {"CUBLAS_FILL_MODE_FULL", 2, none},
      {"CUBLAS_SIDE_LEFT", left, side},
      {"CUBLAS_SIDE_RIGHT", right, side},
      {"CUBLAS_DIAG_NON_UNIT", nonUnit, diagonal},
      {"CUBLAS_DIAG_UNIT", unit, diagonal},
      {"CUDA_R_32F", 0, dataType},
      {"CUDA_R_64F", 1, dataType},
      {"CUDA_R_16F", 2, dataType},
      {"CUDA_R_8I", 3, dataType},
      {"CUDA_C_32F", 4, dataType},
      {"CUDA_C_64F", 5, dataType},
      {"CUDA_R_32I", 10, dataType},
      {"CUDA_R_16BF", 14, dataType},
      {"CUDA_R_8F_E4M3", 28, dataType},
      {"CUDA_R_8F_E5M2", 29, dataType},
      {"CUBLAS_COMPUTE_32F", compute32F, computeType},
      {"CUBLAS_COMPUTE_64F", compute64F, computeType},
      {"CUBLAS_COMPUTE_32I", compute32I, computeType},
      {"CUBLAS_COMPUTE_16F", compute16F, computeType},
      {"CUBLAS_COMPUTE_32F_FAST_TF32", compute32FFastTf32, computeType},
      {"CUBLAS_COMPUTE_32F_FAST_16F", compute32FFast16F, computeType},
      {"CUBLAS_COMPUTE_32F_FAST_16BF", compute32FFast16BF, computeType},
      {"CUBLAS_COMPUTE_16F_PEDANTIC", compute16FPedantic, computeType},
      {"CUBLAS_COMPUTE_32F_PEDANTIC", compute32FPedantic, computeType},
      {"CUBLAS_COMPUTE_64F_PEDANTIC", compute64FPedantic, computeType},
      {"CUBLAS_COMPUTE_32I_PEDANTIC", compute32IPedantic, computeType},
      {"CUBLAS_COMPUTE_32F_EMULATED_16BFX9", compute32FEmulated, computeType},
      {"CUBLAS_COMPUTE_64F_EMULATED_FIXEDPOINT", compute64FEmulated, computeType},
      {"CUBLAS_GEMM_DEFAULT", defaultAlgorithm, algorithm},
      {"CUBLAS_GEMM_DEFAULT_TENSOR_OP", firstTensorOpAlgorithm, algorithm},
      {"CUBLAS_GEMM_AUTOTUNE", autotuneAlgorithm, algorithm},
      {"CUBLAS_GEMM_DFALT", defaultAlgorithm, none},
      {"CUBLAS_GEMM_DFALT_TENSOR_OP", firstTensorOpAlgorithm, none},
      {"CUBLAS_POINTER_MODE_HOST", 0, none},
      {"CUBLAS_POINTER_MODE_DEVICE", 1, none},
      {"CUBLAS_DEFAULT_MATH", defaultMath, none},
      {"CUBLAS_TENSOR_OP_MATH", tensorOpMath, none},
      {"CUBLAS_PEDANTIC_MATH", pedanticMath, none},
      {"CUBLAS_TF32_TENSOR_OP_MATH", tf32Math, none},
      {"CUBLAS_FP32_EMULATED_BF16X9_MATH", emulatedFp32Math, none},
      {"CUBLAS_FP64_EMULATED_FIXEDPOINT_MATH", emulatedFp64Math, none},
      {"CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION", disallowReducedReduction, none},
      {"CUBLASLT_EPILOGUE_DEFAULT", noEpilogue, epilogue},
      {"CUBLASLT_EPILOGUE_BIAS", biasBit, epilogue},
      {"CUBLASLT_EPILOGUE_RELU", reluBit, epilogue},
      {"CUBLASLT_EPILOGUE_RELU_BIAS", reluBit | biasBit, epilogue},
      {"CUBLASLT_EPILOGUE_RELU_AUX", reluBit | auxBit, epilogue},
      {"CUBLASLT_EPILOGUE_RELU_AUX_BIAS", reluBit | auxBit | biasBit, epilogue},
      {"CUBLASLT_EPILOGUE_GELU", geluBit, epilogue},
      {"CUBLASLT_EPILOGUE_GELU_BIAS", geluBit | biasBit, epilogue},
      {"CUBLASLT_EPILOGUE_GELU_AUX", geluBit | auxBit, epilogue},
      {"CUBLASLT_EPILOGUE_GELU_AUX_BIAS", geluBit | auxBit | biasBit, epilogue},
      {"CUBLASLT_EPILOGUE_DRELU", reluGradientBit | auxBit, epilogue},
      {"CUBLASLT_EPILOGUE_DRELU_BGRAD", reluGradientBit | auxBit | biasGradientBit, epilogue},
      {"CUBLASLT_EPILOGUE_DGELU", geluGradientBit | auxBit, epilogue},
      {"CUBLASLT_EPILOGUE_DGELU_BGRAD", geluGradientBit | auxBit | biasGradientBit, epilogue},
      {"CUBLASLT_EPILOGUE_BGRADA", biasGradientABit, epilogue},
      {"CUBLASLT_EPILOGUE_BGRADB", biasGradientBBit, epilogue},
      {"CUBLASLT_ORDER_COL", columnOrder, order},
      {"CUBLASLT_ORDER_ROW", rowOrder, order},
      {"CUBLASLT_BATCH_MODE_STRIDED", stridedBatch, batchMode},
      {"CUBLASLT_BATCH_MODE_POINTER_ARRAY", pointerArrayBatch, batchMode},
      {"CUBLASLT_POINTER_MODE_HOST", hostScalars, pointerMode},
      {"CUBLASLT_POINTER_MODE_DEVICE", deviceScalars, pointerMode},
      {"CUBLASLT_POINTER_MODE_DEVICE_VECTOR", deviceVectors, pointerMode},
      {"CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_ZERO", alphaVectorZeroBeta, pointerMode},
      {"CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST", alphaVectorHostBeta, pointerMode},
      {"CUBLASLT_MATMUL_MATRIX_SCALE_SCALAR_32F", tensorScale, scaleMode},
      {"CUBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F", outerVectorScale, scaleMode},
      {"CUBLASLT_MATMUL_MATRIX_SCALE_VEC128_32F", vector128Scale, scaleMode},
      {"CUBLASLT_MATMUL_MATRIX_SCALE_BLK128x128_32F", block128Scale, scaleMode},
  });
}();

/// Indexed by ElementType. cuBLAS has no code for i64.
constexpr std::array dataTypeCodes{2, 14, 0, 1, 4, 5, 3, 10, -1, 28, 29};

}  // namespace

std::span<const Enumerator> getEnumerators() { return enumeratorTable; }

std::optional<int> findEnumeratorValue(std::string_view name) {
  for (const Enumerator& enumerator : enumeratorTable)
    if (enumerator.name == name) return enumerator.value;
  for (int algorithm = 0; algorithm < 24 && name.starts_with("CUBLAS_GEMM_ALGO"); ++algorithm) {
    const std::string baseName = "CUBLAS_GEMM_ALGO" + std::to_string(algorithm);
    if (name == baseName) return algorithm;
    if (name == baseName + "_TENSOR_OP" && algorithm < 16) return 100 + algorithm;
  }
  return std::nullopt;
}

std::string_view getEnumeratorName(ParamKind kind, Index value) {
  for (const Enumerator& enumerator : enumeratorTable)
    if (enumerator.kind == kind && enumerator.value == value) return enumerator.name;
  return "";
}

int toCudaDataType(ElementType type) { return dataTypeCodes.at(static_cast<int>(type)); }

std::optional<ElementType> toElementType(Index dataType) {
  for (std::size_t type = 0; type < dataTypeCodes.size(); ++type)
    if (dataTypeCodes[type] == dataType && dataType >= 0) return static_cast<ElementType>(type);
  return std::nullopt;
}

}  // namespace blascope
