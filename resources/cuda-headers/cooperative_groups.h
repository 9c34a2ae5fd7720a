// Groups of a block, and tiles of up to a warp.
#pragma once

namespace cooperative_groups {

// A block, or consecutive lanes of a warp.
class thread_group {
 public:
  __device__ explicit thread_group(unsigned tileSize = 0) : tileSize_(tileSize) {}

  __device__ unsigned size() const { return tileSize_ != 0 ? tileSize_ : __get_block_size(); }
  __device__ unsigned num_threads() const { return size(); }
  __device__ unsigned thread_rank() const { return __get_block_rank() % size(); }
  __device__ void sync() const { tileSize_ != 0 ? __syncwarp(__get_mask(tileSize_)) : __syncthreads(); }

  static __device__ unsigned __get_block_size() { return blockDim.x * blockDim.y * blockDim.z; }
  static __device__ unsigned __get_block_rank() {
    return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  }
  static __device__ unsigned __get_first_lane(unsigned tileSize) { return __get_block_rank() & 31 & -tileSize; }
  static __device__ unsigned __get_mask(unsigned tileSize) {
    return ~0U >> (32 - tileSize) << __get_first_lane(tileSize);
  }

 private:
  unsigned tileSize_;
};

class thread_block : public thread_group {
 public:
  static __device__ void sync() { __syncthreads(); }
  static __device__ unsigned size() { return __get_block_size(); }
  static __device__ unsigned num_threads() { return size(); }
  static __device__ unsigned thread_rank() { return __get_block_rank(); }
  static __device__ dim3 group_index() { return blockIdx; }
  static __device__ dim3 thread_index() { return threadIdx; }
  static __device__ dim3 dim_threads() { return blockDim; }
  static __device__ dim3 group_dim() { return blockDim; }
};

template <unsigned tileSize>
__device__ void __tile_of_more_than_32_threads() __BLASCOPE_UNSUPPORTED;

template <unsigned tileSize, class Parent = void>
class thread_block_tile : public thread_group {
  static_assert(tileSize > 0 && (tileSize & (tileSize - 1)) == 0, "the size of a tile must be a power of 2");

 public:
  __device__ explicit thread_block_tile(unsigned parentSize) : thread_group(tileSize), parentSize_(parentSize) {
    if constexpr (tileSize > 32) __tile_of_more_than_32_threads<tileSize>();
  }
  template <class Other>
  __device__ thread_block_tile(const thread_block_tile<tileSize, Other>& other)
      : thread_block_tile(other.meta_group_size() * tileSize) {}

  static __host__ __device__ constexpr unsigned size() { return tileSize; }
  static __host__ __device__ constexpr unsigned num_threads() { return tileSize; }
  static __device__ unsigned thread_rank() { return __get_block_rank() % tileSize; }
  __device__ unsigned meta_group_size() const { return (parentSize_ + tileSize - 1) / tileSize; }
  __device__ unsigned meta_group_rank() const { return __get_block_rank() % parentSize_ / tileSize; }
  static __device__ void sync() { __syncwarp(__get_lanes()); }

  template <class T>
  __device__ T shfl(T value, int rank) const { return __shfl_sync(__get_lanes(), value, rank, tileSize); }
  template <class T>
  __device__ T shfl_up(T value, int delta) const { return __shfl_up_sync(__get_lanes(), value, delta, tileSize); }
  template <class T>
  __device__ T shfl_down(T value, int delta) const { return __shfl_down_sync(__get_lanes(), value, delta, tileSize); }
  template <class T>
  __device__ T shfl_xor(T value, int bits) const { return __shfl_xor_sync(__get_lanes(), value, bits, tileSize); }
  template <class T>
  __device__ unsigned match_any(T value) const {
    return __match_any_sync(__get_lanes(), value) >> __get_first_lane(tileSize);
  }
  __device__ unsigned ballot(int vote) const { return __ballot_sync(__get_lanes(), vote) >> __get_first_lane(tileSize); }
  __device__ int any(int vote) const { return __any_sync(__get_lanes(), vote); }
  __device__ int all(int vote) const { return __all_sync(__get_lanes(), vote); }

 private:
  static __device__ unsigned __get_lanes() { return tileSize == 32 ? ~0U : __get_mask(tileSize); }

  unsigned parentSize_;
};

class grid_group {
 public:
  static __device__ unsigned long long num_blocks() { return 1ULL * gridDim.x * gridDim.y * gridDim.z; }
  static __device__ unsigned long long block_rank() {
    return (1ULL * blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  }
  static __device__ unsigned long long size() { return num_blocks() * thread_block::size(); }
  static __device__ unsigned long long num_threads() { return size(); }
  static __device__ unsigned long long thread_rank() {
    return block_rank() * thread_block::size() + thread_block::thread_rank();
  }
  static __device__ dim3 dim_blocks() { return gridDim; }
  static __device__ dim3 block_index() { return blockIdx; }
  // It has no definition, so a kernel that calls it is refused.
  static __device__ void sync();
};

__BLASCOPE_DEVICE thread_block this_thread_block() { return thread_block(); }
__BLASCOPE_DEVICE grid_group this_grid() { return {}; }
__BLASCOPE_DEVICE thread_group tiled_partition(const thread_group&, unsigned tileSize) {
  if (tileSize == 0 || tileSize > 32 || (tileSize & (tileSize - 1)) != 0) __trap();
  return thread_group(tileSize);
}
template <unsigned tileSize, class Parent>
__device__ thread_block_tile<tileSize, Parent> tiled_partition(const Parent& parent) {
  return thread_block_tile<tileSize, Parent>(parent.size());
}
template <class Group>
__device__ void sync(const Group& group) { group.sync(); }

}  // namespace cooperative_groups
