#pragma once

#include <cooperative_groups.h>

namespace cooperative_groups {

#define __BLASCOPE_FUNCTOR(name, expression)                       \
  template <class T>                                               \
  struct name {                                                    \
    __device__ T operator()(T a, T b) const { return expression; } \
  };
__BLASCOPE_FUNCTOR(plus, a + b)
__BLASCOPE_FUNCTOR(less, b < a ? b : a)
__BLASCOPE_FUNCTOR(greater, a < b ? b : a)
__BLASCOPE_FUNCTOR(bit_and, a & b)
__BLASCOPE_FUNCTOR(bit_or, a | b)
__BLASCOPE_FUNCTOR(bit_xor, a ^ b)
#undef __BLASCOPE_FUNCTOR

template <unsigned tileSize, class Parent, class T, class Operation>
__device__ T reduce(const thread_block_tile<tileSize, Parent>& tile, T value, Operation operation) {
  for (int distance = tileSize / 2; distance > 0; distance /= 2) value = operation(value, tile.shfl_xor(value, distance));
  return value;
}

}  // namespace cooperative_groups
