#pragma once

#include <cooperative_groups/reduce.h>

namespace cooperative_groups {

template <unsigned tileSize, class Parent, class T, class Operation = plus<T>>
__device__ T inclusive_scan(const thread_block_tile<tileSize, Parent>& tile, T value, Operation operation = {}) {
  for (unsigned distance = 1; distance < tileSize; distance *= 2) {
    const T earlier = tile.shfl_up(value, distance);
    if (tile.thread_rank() >= distance) value = operation(earlier, value);
  }
  return value;
}

template <unsigned tileSize, class Parent, class T, class Operation = plus<T>>
__device__ T exclusive_scan(const thread_block_tile<tileSize, Parent>& tile, T value, Operation operation = {}) {
  const T earlier = tile.shfl_up(inclusive_scan(tile, value, operation), 1);
  return tile.thread_rank() == 0 ? T{} : earlier;
}

}  // namespace cooperative_groups
