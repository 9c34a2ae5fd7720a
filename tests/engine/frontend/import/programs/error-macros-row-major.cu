// expect: mismatch order; dC = dA*dB
#include <cublas_v2.h>
#include <cstdio>

#define CUDA_TRY(call)                                                        \
  do {                                                                        \
    cudaError_t e_ = (call);                                                  \
    if (e_ != cudaSuccess) {                                                  \
      fprintf(stderr, "%s:%d %s\n", __FILE__, __LINE__, cudaGetErrorString(e_)); \
      exit(1);                                                                \
    }                                                                         \
  } while (0)
#define BLAS_TRY(call) { if ((call) != CUBLAS_STATUS_SUCCESS) throw std::runtime_error(#call); }
#define ROWS 3
#define INNER 4
#define COLS 5

int main() {
  float a[ROWS][INNER], b[INNER][COLS], c[ROWS][COLS];
  for (int i = 0; i < ROWS; i++)
    for (int j = 0; j < INNER; j++) a[i][j] = i + 2 * j;
  for (int i = 0; i < INNER; i++)
    for (int j = 0; j < COLS; j++) b[i][j] = (float)rand() / RAND_MAX;
  float *dA, *dB, *dC;
  CUDA_TRY(cudaMalloc(&dA, sizeof(a)));
  CUDA_TRY(cudaMalloc(&dB, sizeof b));
  CUDA_TRY(cudaMalloc(&dC, sizeof(c)));
  CUDA_TRY(cudaMemcpy(dA, a, sizeof(a), cudaMemcpyHostToDevice));
  CUDA_TRY(cudaMemcpy(dB, b, sizeof(b), cudaMemcpyHostToDevice));
  cublasHandle_t blas;
  BLAS_TRY(cublasCreate(&blas));
  const float one = 1.f, zero = 0.f;
  BLAS_TRY(cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, ROWS, COLS, INNER, &one, dA, ROWS, dB, INNER, &zero, dC, ROWS));
  CUDA_TRY(cudaMemcpy(c, dC, sizeof(c), cudaMemcpyDeviceToHost));
}
