#include "app/worker/dispatch.h"

#include <cublas_v2.h>

#include "app/worker/lt_dispatch.h"
#include "engine/core/matrix/number.h"
#include "engine/model/blas/semantics.h"
#include "engine/model/blas/signatures.h"

namespace blascope {
namespace {

static_assert(cublas::opN == CUBLAS_OP_N && cublas::opT == CUBLAS_OP_T && cublas::opC == CUBLAS_OP_C);
static_assert(cublas::lower == CUBLAS_FILL_MODE_LOWER && cublas::upper == CUBLAS_FILL_MODE_UPPER);
static_assert(cublas::left == CUBLAS_SIDE_LEFT && cublas::right == CUBLAS_SIDE_RIGHT);
static_assert(cublas::nonUnit == CUBLAS_DIAG_NON_UNIT && cublas::unit == CUBLAS_DIAG_UNIT);
static_assert(cublas::compute16F == CUBLAS_COMPUTE_16F && cublas::compute16FPedantic == CUBLAS_COMPUTE_16F_PEDANTIC &&
              cublas::compute32F == CUBLAS_COMPUTE_32F && cublas::compute32FPedantic == CUBLAS_COMPUTE_32F_PEDANTIC &&
              cublas::compute64F == CUBLAS_COMPUTE_64F && cublas::compute64FPedantic == CUBLAS_COMPUTE_64F_PEDANTIC &&
              cublas::compute32I == CUBLAS_COMPUTE_32I && cublas::compute32IPedantic == CUBLAS_COMPUTE_32I_PEDANTIC &&
              cublas::compute32FFast16F == CUBLAS_COMPUTE_32F_FAST_16F &&
              cublas::compute32FFast16BF == CUBLAS_COMPUTE_32F_FAST_16BF &&
              cublas::compute32FFastTf32 == CUBLAS_COMPUTE_32F_FAST_TF32);
static_assert(cublas::defaultMath == CUBLAS_DEFAULT_MATH && cublas::tensorOpMath == CUBLAS_TENSOR_OP_MATH &&
              cublas::pedanticMath == CUBLAS_PEDANTIC_MATH && cublas::tf32Math == CUBLAS_TF32_TENSOR_OP_MATH &&
              cublas::disallowReducedReduction == CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION);
static_assert(cublas::defaultAlgorithm == CUBLAS_GEMM_DEFAULT &&
              cublas::firstTensorOpAlgorithm == CUBLAS_GEMM_DEFAULT_TENSOR_OP &&
              cublas::lastTensorOpAlgorithm == CUBLAS_GEMM_ALGO15_TENSOR_OP);
#if CUBLAS_VERSION >= 130100
static_assert(cublas::compute32FEmulated == CUBLAS_COMPUTE_32F_EMULATED_16BFX9 &&
              cublas::compute64FEmulated == CUBLAS_COMPUTE_64F_EMULATED_FIXEDPOINT &&
              cublas::emulatedFp32Math == CUBLAS_FP32_EMULATED_BF16X9_MATH &&
              cublas::emulatedFp64Math == CUBLAS_FP64_EMULATED_FIXEDPOINT_MATH &&
              cublas::autotuneAlgorithm == CUBLAS_GEMM_AUTOTUNE);
#endif
static_assert(static_cast<int>(Status::invalidValue) == CUBLAS_STATUS_INVALID_VALUE &&
              static_cast<int>(Status::notSupported) == CUBLAS_STATUS_NOT_SUPPORTED);

template <class Arg>
constexpr bool matchesKind(ParamKind kind) {
  switch (kind) {
    case ParamKind::operation: return std::is_same_v<Arg, cublasOperation_t>;
    case ParamKind::side: return std::is_same_v<Arg, cublasSideMode_t>;
    case ParamKind::triangle: return std::is_same_v<Arg, cublasFillMode_t>;
    case ParamKind::diagonal: return std::is_same_v<Arg, cublasDiagType_t>;
    case ParamKind::dataType: return std::is_same_v<Arg, cudaDataType>;
    case ParamKind::computeType: return std::is_same_v<Arg, cublasComputeType_t>;
    case ParamKind::algorithm: return std::is_same_v<Arg, cublasGemmAlgo_t>;
    case ParamKind::batchStride: return std::is_same_v<Arg, long long>;
    case ParamKind::none: return false;
    default: return isPointer(kind) ? std::is_pointer_v<Arg> : std::is_integral_v<Arg>;
  }
}

/// True if each parameter in `signature` has the same kind as the header's parameter at that index.
template <class... Args>
constexpr bool matchesSignature(std::string_view signature) {
  const auto takeNextKind = [&] {
    const std::size_t end = std::min(signature.find(' '), signature.size());
    const ParamKind kind = getParamKind(findParamByName(signature.substr(0, end)));
    signature.remove_prefix(std::min(end + 1, signature.size()));
    return kind;
  };
  return (matchesKind<Args>(takeNextKind()) && ...) && signature.empty();
}

/// An enumeration is passed as an int, since illegal values must reach the library unchanged.
template <class Arg>
using AbiType = std::conditional_t<std::is_enum_v<Arg>, int, Arg>;

template <class Arg>
AbiType<Arg> toAbiValue(const BoundCall::RawArgument& rawArgument) {
  if constexpr (std::is_pointer_v<Arg>)
    return static_cast<Arg>(rawArgument.pointer);
  else
    return static_cast<AbiType<Arg>>(rawArgument.integer);
}

template <const std::string_view& Signature, class... Args>
int invokeRoutine(cublasStatus_t (*routine)(cublasHandle_t, Args...), cublasHandle_t handle,
                  const BoundCall::RawArgument* rawArguments) {
  static_assert(matchesSignature<Args...>(Signature));
  const auto function =
      reinterpret_cast<cublasStatus_t (*)(cublasHandle_t, AbiType<Args>...)>(reinterpret_cast<void*>(routine));
  return [&]<std::size_t... Indices>(std::index_sequence<Indices...>) {
    return function(handle, toAbiValue<Args>(rawArguments[Indices])...);
  }(std::index_sequence_for<Args...>());
}

/// The header overloads some Ex routines for an older type of computeType. Narrowing the 64-bit variant's function type
/// selects the overload that the library exports.
template <class... Args>
auto deduce32BitType(cublasStatus_t (*)(cublasHandle_t, Args...))
    -> cublasStatus_t (*)(cublasHandle_t,
                          std::conditional_t<std::is_same_v<Args, std::int64_t>, int,
                                             std::conditional_t<std::is_same_v<Args, std::int64_t*>, int*, Args>>...);

using Invoker = int (*)(cublasHandle_t, const BoundCall::RawArgument*);

// The invokers of a routine's 32-bit variant, then of its 64-bit variant.
#define BLASCOPE_INVOKERS(name, family, type)                                                                        \
  [](cublasHandle_t handle, const BoundCall::RawArgument* rawArguments) {                                            \
    return invokeRoutine<signature::family>(static_cast<decltype(deduce32BitType(cublas##name##_64))>(cublas##name), \
                                            handle, rawArguments);                                                   \
  },                                                                                                                 \
      [](cublasHandle_t handle, const BoundCall::RawArgument* rawArguments) {                                        \
        return invokeRoutine<signature::family>(cublas##name##_64, handle, rawArguments);                            \
      },
#define BLASCOPE_32_BIT_INVOKER(name, family, type)                              \
  [](cublasHandle_t handle, const BoundCall::RawArgument* rawArguments) {        \
    return invokeRoutine<signature::family>(cublas##name, handle, rawArguments); \
  },                                                                             \
      nullptr,
constexpr auto invokers = std::to_array<Invoker>(
    {BLASCOPE_ROUTINES_WITH_64(BLASCOPE_INVOKERS) BLASCOPE_ROUTINES_WITHOUT_64(BLASCOPE_32_BIT_INVOKER)});

}  // namespace

BoundCall::BoundCall(const Call& call, std::span<std::byte* const> bases)
    : scalarMemory_(call.scalarMemory), mathMode_(call.mathMode) {
  const RoutineSemantics& semantics = getRoutineSemantics(call);
  literals_.resize(semantics.arrays.size());
  for (std::size_t i = 0; i < call.arguments.size(); ++i) {
    const Argument& argument = call.arguments[i];
    RawArgument& rawArgument = rawArguments_.emplace_back(RawArgument{argument.integer});
    if (argument.pointer.buffer >= 0) rawArgument.pointer = bases[argument.pointer.buffer] + argument.pointer.offset;
    if (!argument.literal) continue;
    const int arrayIndex = semantics.findArrayIndex(call.getFamily().params[i]);
    storeElement(semantics.arrays.at(arrayIndex).type, *argument.literal, literals_[arrayIndex].bytes.data());
    rawArgument.pointer = literals_[arrayIndex].bytes.data();
  }
  if (call.getFamily().usesDescriptors)
    ltCall_ = std::make_shared<const BoundLtCall>(call, rawArguments_);
  else
    invoke_ = invokers.at(2 * call.routine->id + (call.uses64BitIndices ? 1 : 0));
}

Status BoundCall::operator()(cublasContext* handle) const {
  if (ltCall_) return (*ltCall_)();
  cublasSetPointerMode(handle,
                       scalarMemory_ == MemorySpace::host ? CUBLAS_POINTER_MODE_HOST : CUBLAS_POINTER_MODE_DEVICE);
  // An older cuBLAS rejects the emulated modes, and would keep the previous call's mode.
  if (const cublasStatus_t status = cublasSetMathMode(handle, static_cast<cublasMath_t>(mathMode_)))
    return static_cast<Status>(status);
  return static_cast<Status>(invoke_(handle, rawArguments_.data()));
}

}  // namespace blascope
