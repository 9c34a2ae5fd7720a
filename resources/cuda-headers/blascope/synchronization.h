// Barriers, fences and the operations of a warp. __syncthreads is built into clang.
#pragma once

__BLASCOPE_DEVICE void __threadfence_block() { asm volatile("membar.cta;" ::: "memory"); }
__BLASCOPE_DEVICE void __threadfence() { asm volatile("membar.gl;" ::: "memory"); }
__BLASCOPE_DEVICE void __threadfence_system() { asm volatile("membar.sys;" ::: "memory"); }
__BLASCOPE_DEVICE void __syncwarp(unsigned mask = ~0U) { __nvvm_bar_warp_sync(mask); }

__BLASCOPE_DEVICE int __syncthreads_count(int predicate) {
  asm volatile("{ .reg .pred p; setp.ne.s32 p, %0, 0; bar.red.popc.u32 %0, 0, p; }" : "+r"(predicate) : : "memory");
  return predicate;
}
__BLASCOPE_DEVICE int __syncthreads_or(int predicate) { return __syncthreads_count(predicate) != 0; }
__BLASCOPE_DEVICE int __syncthreads_and(int predicate) { return __syncthreads_count(!predicate) == 0; }

__BLASCOPE_DEVICE unsigned __activemask() { return __nvvm_activemask(); }
__BLASCOPE_DEVICE unsigned __ballot_sync(unsigned mask, int vote) { return __nvvm_vote_ballot_sync(mask, vote); }
__BLASCOPE_DEVICE int __all_sync(unsigned mask, int vote) { return __nvvm_vote_all_sync(mask, vote); }
__BLASCOPE_DEVICE int __any_sync(unsigned mask, int vote) { return __nvvm_vote_any_sync(mask, vote); }
__BLASCOPE_DEVICE int __uni_sync(unsigned mask, int vote) { return __nvvm_vote_uni_sync(mask, vote); }

namespace __blascope {

// Applies a 32-bit shuffle to each word of `value`.
template <class T, class Shuffle>
__device__ T shuffleWords(T value, Shuffle shuffle) {
  if constexpr (sizeof(T) == 1) {
    return __builtin_bit_cast(T, (char)shuffle(__builtin_bit_cast(char, value)));
  } else if constexpr (sizeof(T) == 2) {
    return __builtin_bit_cast(T, (short)shuffle(__builtin_bit_cast(short, value)));
  } else if constexpr (sizeof(T) == 4) {
    return __builtin_bit_cast(T, shuffle(__builtin_bit_cast(int, value)));
  } else {
    struct Words { int words[sizeof(T) / 4]; } copy = __builtin_bit_cast(Words, value);
    for (int& word : copy.words) word = shuffle(word);
    return __builtin_bit_cast(T, copy);
  }
}

}  // namespace __blascope

#define __BLASCOPE_SHUFFLE(name, mode, clamp)                                                        \
  template <class T>                                                                                 \
  __device__ auto name(unsigned mask, T value, int lane, int width = 32) {                           \
    const auto shuffle = [=](int word) {                                                             \
      return __nvvm_shfl_sync_##mode##_i32(mask, word, lane, (32 - width) << 8 | clamp);             \
    };                                                                                               \
    if constexpr (__is_arithmetic(T)) return __blascope::shuffleWords(+value, shuffle);              \
    else return __blascope::shuffleWords(value, shuffle);                                            \
  }
__BLASCOPE_SHUFFLE(__shfl_sync, idx, 31)
__BLASCOPE_SHUFFLE(__shfl_up_sync, up, 0)
__BLASCOPE_SHUFFLE(__shfl_down_sync, down, 31)
__BLASCOPE_SHUFFLE(__shfl_xor_sync, bfly, 31)
#undef __BLASCOPE_SHUFFLE

template <class T, __blascope::EnableIfArithmetic<T> = 0>
__device__ unsigned __match_any_sync(unsigned mask, T value) {
  if constexpr (sizeof(T) == 8) return __nvvm_match_any_sync_i64(mask, __builtin_bit_cast(long long, value));
  else return __nvvm_match_any_sync_i32(mask, __builtin_bit_cast(int, +value));
}
template <class T, __blascope::EnableIfArithmetic<T> = 0>
__device__ unsigned __match_all_sync(unsigned mask, T value, int* areAllEqual) {
  const unsigned equalLanes = __match_any_sync(mask, value);
  *areAllEqual = equalLanes == __ballot_sync(mask, 1);
  return *areAllEqual ? equalLanes : 0;
}

#define __BLASCOPE_REDUCE(operation, T, type)                                                        \
  __BLASCOPE_DEVICE T __reduce_##operation##_sync(unsigned mask, T value) {                          \
    asm volatile("redux.sync." #operation "." #type " %0, %0, %1;" : "+r"(value) : "r"(mask));       \
    return value;                                                                                    \
  }
__BLASCOPE_REDUCE(add, int, s32) __BLASCOPE_REDUCE(add, unsigned, u32)
__BLASCOPE_REDUCE(min, int, s32) __BLASCOPE_REDUCE(min, unsigned, u32)
__BLASCOPE_REDUCE(max, int, s32) __BLASCOPE_REDUCE(max, unsigned, u32)
__BLASCOPE_REDUCE(and, unsigned, b32) __BLASCOPE_REDUCE(or, unsigned, b32) __BLASCOPE_REDUCE(xor, unsigned, b32)
#undef __BLASCOPE_REDUCE
