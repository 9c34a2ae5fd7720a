// expect: mismatch type; c = a*b
#include <cuda_fp16.h>
int main() {
  int m = 8, n = 16, k = 24;
  half *a, *b, *c;
  cudaMallocManaged(&a, m * k * sizeof(half));
  cudaMallocManaged(&b, k * n * sizeof(half));
  cudaMallocManaged(&c, m * n * sizeof(half));
  for (int i = 0; i < m * k; ++i) a[i] = __float2half(0.25f * (i % 5));
  for (int i = 0; i < k * n; ++i) b[i] = __float2half(1.0f);
  float alpha = 1.0f, beta = 0.0f;
  cublasGemmEx(handle, CUBLAS_OP_N, CUBLAS_OP_N, m, n, k, &alpha, a, CUDA_R_16F, m, b, CUDA_R_16F, k, &beta, c,
               CUDA_R_16F, m, CUBLAS_COMPUTE_16F, CUBLAS_GEMM_DEFAULT_TENSOR_OP);
}
