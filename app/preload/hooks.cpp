// The functions that interpose on cuBLAS's. Every argument is an integer or a pointer, which Linux passes to a variadic
// function as to any other, so one body serves every signature.
#include <algorithm>
#include <cstdarg>

#include "app/preload/recorder.h"
#include "engine/model/blas/grouped_batch.h"
#include "engine/model/blas/lt_attributes.h"

namespace blascope::capture {
namespace {

consteval int findUnanalysedIndex(std::string_view name) {
  return static_cast<int>(std::ranges::find(unanalysedNames, name) - unanalysedNames.begin());
}

[[gnu::noinline]] int enterHook(const Hook& hook, const void* caller, Index handle, va_list rest) {
  RawArguments arguments{handle};
  for (int i = 1; i <= hook.argumentCount + (hook.isGrouped ? 1 : 0); ++i) arguments[i] = va_arg(rest, Index);
  return interceptCall(hook, caller, arguments);
}

}  // namespace
}  // namespace blascope::capture

using namespace blascope;
using namespace blascope::capture;

#define BLASCOPE_HOOK(symbol, ...)                                                 \
  extern "C" [[gnu::visibility("default")]] int symbol(Index handle, ...) {        \
    static constexpr Hook hook{#symbol, __VA_ARGS__};                              \
    va_list rest;                                                                  \
    va_start(rest, handle);                                                        \
    const int status = enterHook(hook, __builtin_return_address(0), handle, rest); \
    va_end(rest);                                                                  \
    return status;                                                                 \
  }

#define BLASCOPE_SPELLING(name, suffix, family, uses64BitIndices)                                                 \
  BLASCOPE_HOOK(cublas##name##suffix, countArguments(signature::family), RoutineId::cublas##name, "cublas" #name, \
                signature::family, uses64BitIndices)
#define BLASCOPE_RECORDED(name, family, type) \
  BLASCOPE_SPELLING(name, _v2, family, false) \
  BLASCOPE_SPELLING(name, _64, family, true)  \
  BLASCOPE_SPELLING(name, _v2_64, family, true)
BLASCOPE_ROUTINES(BLASCOPE_RECORDED)

#define BLASCOPE_GROUPED_SPELLING(name, suffix, batched, family, uses64BitIndices)                                   \
  BLASCOPE_HOOK(cublas##name##suffix, countArguments(signature::family), RoutineId::cublas##batched, "cublas" #name, \
                signature::family, uses64BitIndices, -1, true)
#define BLASCOPE_GROUPED(name, batched, family) \
  BLASCOPE_GROUPED_SPELLING(name, , batched, family, false) BLASCOPE_GROUPED_SPELLING(name, _64, batched, family, true)
BLASCOPE_GROUPED_ROUTINES(BLASCOPE_GROUPED)

BLASCOPE_HOOK(cublasLtMatmul, ltMatmulArgumentCount - 1, RoutineId::cublasLtMatmul, "cublasLtMatmul", "", false)
BLASCOPE_HOOK(cublasLtMatrixTransform, ltTransformArgumentCount - 1, RoutineId::cublasLtMatrixTransform,
              "cublasLtMatrixTransform", "", false)

// Count-only hooks have unknown signatures. Words past the last argument are the caller's stack, and are ignored.
#define BLASCOPE_COUNTING(name, suffix)                                                     \
  BLASCOPE_HOOK(cublas##name##suffix, maxRawArguments - 1, RoutineId::count, "", "", false, \
                findUnanalysedIndex("cublas" #name))
#define BLASCOPE_COUNTED(name) BLASCOPE_COUNTING(name, ) BLASCOPE_COUNTING(name, _64)
BLASCOPE_UNANALYSED(BLASCOPE_COUNTED)

/// The driver calls this as it starts, since CUDA_INJECTION64_PATH names this library.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::visibility("default")]] int InitializeInjection() {
  handleCudaInit();
  return 1;
}
