#include "app/worker/lt_dispatch.h"

#include <bit>
#include <ranges>

#include "app/worker/cuda_check.h"
#include "engine/model/blas/lt_call.h"

namespace blascope {
namespace {

#if CUBLAS_VERSION >= 130100
#define BLASCOPE_CHECK_CODE(name, descriptor, code, ...) static_assert(CUBLASLT_##name == (code));
BLASCOPE_LT_ATTRIBUTES(BLASCOPE_CHECK_CODE)
static_assert(cublas::outerVectorScale == CUBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F &&
              cublas::vector128Scale == CUBLASLT_MATMUL_MATRIX_SCALE_VEC128_32F &&
              cublas::block128Scale == CUBLASLT_MATMUL_MATRIX_SCALE_BLK128x128_32F &&
              cublas::pointerArrayBatch == CUBLASLT_BATCH_MODE_POINTER_ARRAY);
#endif
static_assert(cublas::columnOrder == CUBLASLT_ORDER_COL && cublas::rowOrder == CUBLASLT_ORDER_ROW);
static_assert(cublas::deviceScalars == CUBLASLT_POINTER_MODE_DEVICE &&
              cublas::deviceVectors == CUBLASLT_POINTER_MODE_DEVICE_VECTOR &&
              cublas::alphaVectorZeroBeta == CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_ZERO &&
              cublas::alphaVectorHostBeta == CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST);
static_assert(cublas::noEpilogue == CUBLASLT_EPILOGUE_DEFAULT && cublas::biasBit == CUBLASLT_EPILOGUE_BIAS &&
              cublas::reluBit == CUBLASLT_EPILOGUE_RELU && cublas::geluBit == CUBLASLT_EPILOGUE_GELU &&
              (cublas::reluBit | cublas::auxBit) == CUBLASLT_EPILOGUE_RELU_AUX &&
              (cublas::reluGradientBit | cublas::auxBit) == CUBLASLT_EPILOGUE_DRELU &&
              (cublas::geluGradientBit | cublas::auxBit | cublas::biasGradientBit) == CUBLASLT_EPILOGUE_DGELU_BGRAD &&
              cublas::biasGradientABit == CUBLASLT_EPILOGUE_BGRADA &&
              cublas::biasGradientBBit == CUBLASLT_EPILOGUE_BGRADB);

/// NVIDIA's recommendation for Hopper.
constexpr std::uint64_t workspaceBytes = 32 << 20;

struct LtContext {
  cublasLtHandle_t handle = nullptr;
  void* workspace = nullptr;
};

/// Created on first use, for the lifetime of the worker.
const LtContext& getLtContext() {
  static const LtContext context = [] {
    LtContext created;
    if (const cublasStatus_t status = cublasLtCreate(&created.handle))
      throw DeviceError("cannot start cublasLt: {}", cublasLtGetStatusString(status));
    requireSuccess(cudaMalloc(&created.workspace, workspaceBytes), "allocate cublasLt's workspace");
    return created;
  }();
  return context;
}

/// Its attributes are set afterwards.
std::shared_ptr<void> createDescriptor(LtDescriptor kind) {
  cublasLtMatmulDesc_t matmul = nullptr;
  cublasLtMatrixTransformDesc_t transform = nullptr;
  cublasLtMatrixLayout_t layout = nullptr;
  switch (kind) {
    case LtDescriptor::matmul:
      cublasLtMatmulDescCreate(&matmul, CUBLAS_COMPUTE_32F, CUDA_R_32F);
      return {matmul, cublasLtMatmulDescDestroy};
    case LtDescriptor::transform:
      cublasLtMatrixTransformDescCreate(&transform, CUDA_R_32F);
      return {transform, cublasLtMatrixTransformDescDestroy};
    default: cublasLtMatrixLayoutCreate(&layout, CUDA_R_32F, 0, 0, 0); return {layout, cublasLtMatrixLayoutDestroy};
  }
}

/// The attribute takes the low bytes of `value`.
cublasStatus_t setAttribute(void* descriptor, const LtAttribute& attribute, Index value) {
  switch (attribute.descriptor) {
    case LtDescriptor::matmul:
      return cublasLtMatmulDescSetAttribute(static_cast<cublasLtMatmulDesc_t>(descriptor),
                                            static_cast<cublasLtMatmulDescAttributes_t>(attribute.code), &value,
                                            attribute.size);
    case LtDescriptor::transform:
      return cublasLtMatrixTransformDescSetAttribute(
          static_cast<cublasLtMatrixTransformDesc_t>(descriptor),
          static_cast<cublasLtMatrixTransformDescAttributes_t>(attribute.code), &value, attribute.size);
    default:
      return cublasLtMatrixLayoutSetAttribute(static_cast<cublasLtMatrixLayout_t>(descriptor),
                                              static_cast<cublasLtMatrixLayoutAttribute_t>(attribute.code), &value,
                                              attribute.size);
  }
}

}  // namespace

BoundLtCall::BoundLtCall(const Call& call, std::span<const BoundCall::RawArgument> arguments)
    : isTransform_(call.getFamily().isMatrixSum) {
  getLtContext();
  createDescriptors(call, arguments);
  if (!isTransform_ && setupStatus_ == CUBLAS_STATUS_SUCCESS) chooseAlgorithm(call);
}

void BoundLtCall::createDescriptors(const Call& call, std::span<const BoundCall::RawArgument> arguments) {
  const std::span<const LtSource> sources = getLtSources(call.getFamily());
  for (std::size_t i = 0; i < sources.size(); ++i) {
    const LtAttribute* attribute = sources[i].getAttribute();
    void*& pointer = pointers_.at(sources[i].argument);
    const bool isAddress = isPointer(getParamKind(sources[i].param));
    const Index value = isAddress ? reinterpret_cast<Index>(arguments[i].pointer) : arguments[i].integer;
    if (attribute == nullptr) pointer = arguments[i].pointer;
    // A layout with only default values stays null, and an older library never sees the attributes that it lacks.
    if (attribute == nullptr || (value == attribute->defaultValue && (pointer != nullptr || sources[i].argument > 1)))
      continue;
    if (pointer == nullptr) pointer = descriptors_.emplace_back(createDescriptor(attribute->descriptor)).get();
    if (const cublasStatus_t status = setAttribute(pointer, *attribute, value)) setupStatus_ = status;
  }
}

void BoundLtCall::chooseAlgorithm(const Call& call) {
  cublasLtMatmulPreferenceOpaque_t preference;
  cublasLtMatmulPreferenceInit(&preference);
  cublasLtMatmulPreferenceSetAttribute(&preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, &workspaceBytes,
                                       sizeof workspaceBytes);
  constexpr std::array alignments{
      CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES,
      CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES};
  for (const auto& [attribute, layout] : std::views::zip(alignments, getLtLayouts(call.getFamily()))) {
    const void* address = pointers_.at(ltMatmulSources.at(call.getFamily().getParamIndex(layout.pointer)).argument);
    const bool isPointerArray = call[layout.batchMode].integer == cublas::pointerArrayBatch;
    const std::uint32_t alignment =
        1U << std::countr_zero((isPointerArray ? 0 : reinterpret_cast<std::uintptr_t>(address)) | 256);
    cublasLtMatmulPreferenceSetAttribute(&preference, attribute, &alignment, sizeof alignment);
  }
  using Layout = cublasLtMatrixLayout_t;
  int count = 0;
  hasAlgorithm_ = cublasLtMatmulAlgoGetHeuristic(getLtContext().handle, get<cublasLtMatmulDesc_t>(1), get<Layout>(4),
                                                 get<Layout>(6), get<Layout>(9), get<Layout>(11), &preference, 1,
                                                 &heuristic_, &count) == CUBLAS_STATUS_SUCCESS &&
                  count > 0;
}

Status BoundLtCall::operator()() const {
  using Layout = cublasLtMatrixLayout_t;
  if (setupStatus_ != CUBLAS_STATUS_SUCCESS) return static_cast<Status>(setupStatus_);
  auto [handle, workspace] = getLtContext();
  if (isTransform_)
    return static_cast<Status>(cublasLtMatrixTransform(handle, get<cublasLtMatrixTransformDesc_t>(1), pointers_[2],
                                                       pointers_[3], get<Layout>(4), pointers_[5], pointers_[6],
                                                       get<Layout>(7), pointers_[8], get<Layout>(9), nullptr));
  // Without an algorithm, the call itself gives the status.
  return static_cast<Status>(
      cublasLtMatmul(handle, get<cublasLtMatmulDesc_t>(1), pointers_[2], pointers_[3], get<Layout>(4), pointers_[5],
                     get<Layout>(6), pointers_[7], pointers_[8], get<Layout>(9), pointers_[10], get<Layout>(11),
                     hasAlgorithm_ ? &heuristic_.algo : nullptr, workspace, workspaceBytes, nullptr));
}

}  // namespace blascope
