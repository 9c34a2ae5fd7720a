// Kernels with known access patterns. A transpose is of n×n, by blocks of 32×8.
__global__ void transposeNaive(const float* in, float* out, int n) {
  const int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 32 + threadIdx.y;
  for (int step = 0; step < 32; step += 8) out[x * n + y + step] = in[(y + step) * n + x];
}

template <int padding>
__global__ void transposeTiled(const float* in, float* out, int n) {
  __shared__ float tile[32][32 + padding];
  const int x = threadIdx.x, left = blockIdx.x * 32, top = blockIdx.y * 32;
  for (int y = threadIdx.y; y < 32; y += 8) tile[y][x] = in[(top + y) * n + left + x];
  __syncthreads();
  for (int y = threadIdx.y; y < 32; y += 8) out[(left + y) * n + top + x] = tile[x][y];
}
