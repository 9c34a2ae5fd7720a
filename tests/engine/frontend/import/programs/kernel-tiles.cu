// expect: kernel; dP = dM*dN
#define TILE 8
typedef float real;
__device__ inline int at(int row, int col, int width) { return row * width + col; }

__global__ void tiled(real* M, real* N, real* P, int height, int inner, int width) {
  __shared__ real ms[TILE][TILE];
  __shared__ real ns[TILE][TILE];
  int tx = threadIdx.x, ty = threadIdx.y;
  int row = blockIdx.y * TILE + ty, col = blockIdx.x * TILE + tx;
  real total = 0;
  for (int t = 0; t < (inner + TILE - 1) / TILE; ++t) {
    ms[ty][tx] = row < height && t * TILE + tx < inner ? M[at(row, t * TILE + tx, inner)] : 0;
    if (col < width && t * TILE + ty < inner)
      ns[ty][tx] = N[at(t * TILE + ty, col, width)];
    else
      ns[ty][tx] = 0.0f;
    __syncthreads();
#pragma unroll
    for (int p = 0; p < TILE; ++p) total += ms[ty][p] * ns[p][tx];
  }
  if (row < height && col < width) P[at(row, col, width)] = total;
}

int main() {
  const int height = 20, inner = 30, width = 40;
  real *dM, *dN, *dP;
  cudaMalloc(&dM, height * inner * sizeof(real));
  cudaMalloc(&dN, inner * width * sizeof(real));
  cudaMalloc(&dP, height * width * sizeof(real));
  dim3 block(TILE, TILE), grid;
  grid.x = (width + block.x - 1) / block.x;
  grid.y = (height + block.y - 1) / block.y;
  tiled<<<grid, block>>>(dM, dN, dP, height, inner, width);
}
