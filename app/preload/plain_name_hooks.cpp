// The functions that interpose on names without `_v2` or `_64`. Where cuBLAS has a routine's `_v2` name, the plain one
// is the legacy routine, which has no handle and passes scalars by value. So these also forward the floating-point
// registers, which Linux assigns apart from the integer ones.
#include <tuple>

#include "app/preload/recorder.h"

namespace blascope::capture {

/// The registers that return any real or complex number.
struct FloatResult {  // NOLINT(misc-use-internal-linkage): exported functions return it.
  double first, second;
};

namespace {

using FloatRegisters = std::array<double, 8>;

consteval bool containsAnyOf(std::string_view name, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return name.contains(part); });
}
consteval bool isLegacyName(std::string_view name) {
  return !containsAnyOf(name, {"Batched", "Ex", "geam", "dgmm", "gemm3m", "rkx", "Hgemm", "tpttr", "trttp"});
}
consteval bool returnsFloat(std::string_view name) {
  return isLegacyName(name) && containsAnyOf(name, {"dot", "asum", "nrm2"});
}

consteval Hook makeHook(const char* symbol, RoutineId routine, std::string_view signature) {
  return isLegacyName(symbol) ? Hook{symbol, 0, routine, "", "", false}
                              : Hook{symbol, countArguments(signature), routine, symbol, signature, false};
}

template <class Result>
[[gnu::noinline]] Result enterPlainHook(const Hook& hook, const void* caller, const RawArguments& integers,
                                        const FloatRegisters& floats) {
  if constexpr (std::is_same_v<Result, int>)
    if (!hook.signature.empty()) return interceptCall(hook, caller, integers);
  Result result{};
  interceptLegacyCall(hook, caller, [&](void* function) {
    result = std::apply(
        [&](auto... argument) { return reinterpret_cast<Result (*)(decltype(argument)...)>(function)(argument...); },
        std::tuple_cat(integers, floats));
  });
  return result;
}

}  // namespace
}  // namespace blascope::capture

using namespace blascope;
using namespace blascope::capture;

// Words past the last argument are the caller's stack, and are ignored.
#define BLASCOPE_EIGHT(type, name) \
  type name##0, type name##1, type name##2, type name##3, type name##4, type name##5, type name##6, type name##7
#define BLASCOPE_INTEGERS(type) BLASCOPE_EIGHT(type, a), BLASCOPE_EIGHT(type, b), BLASCOPE_EIGHT(type, c)
#define BLASCOPE_RESULT(name) std::conditional_t<returnsFloat(#name), FloatResult, int>
#define BLASCOPE_PLAIN(name, family, type)                                                                 \
  extern "C" [[gnu::visibility("default")]] BLASCOPE_RESULT(name)                                          \
      cublas##name(BLASCOPE_INTEGERS(Index), BLASCOPE_EIGHT(double, f)) {                                  \
    static constexpr Hook hook = makeHook("cublas" #name, RoutineId::cublas##name, signature::family);     \
    return enterPlainHook<BLASCOPE_RESULT(name)>(hook, __builtin_return_address(0), {BLASCOPE_INTEGERS()}, \
                                                 {BLASCOPE_EIGHT(, f)});                                   \
  }
BLASCOPE_ROUTINES(BLASCOPE_PLAIN)
