#pragma once

#include <functional>

#include "engine/device/simulator/semantics/modifiers.h"

// What instructions compute from their operands. Nothing here knows of registers, memory or threads.
namespace blascope::simulator {

struct Operation {
  int inputCount = 0;
  std::function<Word(Word, Word, Word)> computeScalar;
  /// The same for all lanes at once; empty for rare operations. The result may be one of the inputs.
  std::function<void(LaneValues&, const LaneValues&, const LaneValues&, const LaneValues&)> computeLanes;
};

/// `function` takes one to three Words.
template <class Function>
Operation makeOperation(Function function) {
  if constexpr (std::invocable<Function, Word>)
    return {1, [=](Word a, Word, Word) -> Word { return function(a); }};
  else if constexpr (std::invocable<Function, Word, Word>)
    return {2, [=](Word a, Word b, Word) -> Word { return function(a, b); }};
  else
    return {3, function};
}

template <class Function>
Operation makeVectorOperation(Function function) {
  Operation operation = makeOperation(function);
  operation.computeLanes = [=](LaneValues& result, const LaneValues& a, const LaneValues& b, const LaneValues& c) {
    runVectorized([function, out = result.data(), x = a.data(), y = b.data(), z = c.data()] {
      const Function local = function;  // The stores cannot alias a copy.
#pragma omp simd
      for (int lane = 0; lane < laneCount; ++lane) {
        if constexpr (std::invocable<Function, Word>)
          out[lane] = local(x[lane]);
        else if constexpr (std::invocable<Function, Word, Word>)
          out[lane] = local(x[lane], y[lane]);
        else
          out[lane] = local(x[lane], y[lane], z[lane]);
      }
    });
  };
  return operation;
}

template <class T>
T decodeNative(Word bits) {
  return std::bit_cast<T>(static_cast<std::conditional_t<sizeof(T) == 4, std::uint32_t, Word>>(bits));
}
/// A GPU's f32 instructions return one NaN only.
inline Word encodeNative(float value) { return value != value ? 0x7fffffff : std::bit_cast<std::uint32_t>(value); }
inline Word encodeNative(double value) { return std::bit_cast<Word>(value); }

// Each of these takes the modifiers that it implements, and throws DecodeError for another mnemonic.
Operation makeIntegerOperation(Modifiers& modifiers, const ScalarType& type);
Operation makeFloatOperation(Modifiers& modifiers, const ScalarType& type);
/// The comparison of setp.
Operation makeComparison(Modifiers& modifiers, const ScalarType& type);
Operation makeConversion(Modifiers& modifiers, const ScalarType& to, const ScalarType& from);

/// Widens the field of `type` that starts at bit `shift`.
Operation makeExtraction(const ScalarType& type, int shift);
/// A function of the math library, by its symbol: "__nv_expf".
std::optional<Operation> findLibraryFunction(std::string_view symbol);

/// fmin and fmax as a GPU computes them: NaN loses, and -0 is less than +0.
double selectExtremum(double a, double b, bool isMaximum);

}  // namespace blascope::simulator
