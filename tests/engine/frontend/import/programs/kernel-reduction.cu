// expect: kernel; total = x^T*y
const int threadsPerBlock = 128;
__global__ void inner(float* a, float* b, float* out, int n) {
  extern __shared__ float partial[];
  int i = threadIdx.x + blockIdx.x * blockDim.x;
  partial[threadIdx.x] = i < n ? a[i] * b[i] : 0.f;
  __syncthreads();
  for (int s = blockDim.x / 2; s > 0; s >>= 1) {
    if (threadIdx.x < s) partial[threadIdx.x] += partial[threadIdx.x + s];
    __syncthreads();
  }
  if (threadIdx.x == 0) atomicAdd(out, partial[0]);
}
int main() {
  int n = 1000;
  float *x, *y, *total;
  cudaMalloc(&x, n * sizeof(float));
  cudaMalloc(&y, n * sizeof(float));
  cudaMalloc(&total, sizeof(float));
  cudaMemset(total, 0, sizeof(float));
  inner<<<(n + threadsPerBlock - 1) / threadsPerBlock, threadsPerBlock, threadsPerBlock * sizeof(float)>>>(x, y, total, n);
}
