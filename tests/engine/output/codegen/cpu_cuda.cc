// The CUDA and cuBLAS functions that the programs of tests/engine/output/codegen/cases/cpu call, on host memory.
#include <cublas_v2.h>
#include <cuda_runtime_api.h>

#include <cstdlib>
#include <cstring>

cudaError_t cudaMalloc(void** address, size_t size) { return *address = std::malloc(size), cudaSuccess; }
cudaError_t cudaMemcpy(void* target, const void* source, size_t size, cudaMemcpyKind) {
  return std::memcpy(target, source, size), cudaSuccess;
}
cudaError_t cudaGetLastError() { return cudaSuccess; }
cudaError_t cudaDeviceSynchronize() { return cudaSuccess; }
cudaError_t cudaDeviceReset() { return cudaSuccess; }
const char* cudaGetErrorName(cudaError_t) { return "cudaErrorUnknown"; }
const char* cublasGetStatusName(cublasStatus_t) { return "CUBLAS_STATUS_INTERNAL_ERROR"; }
cublasStatus_t cublasCreate(cublasHandle_t*) { return CUBLAS_STATUS_SUCCESS; }

cublasStatus_t cublasSgemm(cublasHandle_t, cublasOperation_t transa, cublasOperation_t transb, int m, int n,
                           int k, const float* alpha, const float* a, int lda, const float* b, int ldb,
                           const float* beta, float* c, int ldc) {
  for (int j = 0; j < n; ++j)
    for (int i = 0; i < m; ++i) {
      double sum = 0;
      for (int p = 0; p < k; ++p)
        sum += a[transa == CUBLAS_OP_N ? i + p * lda : p + i * lda] *
               b[transb == CUBLAS_OP_N ? p + j * ldb : j + p * ldb];
      c[i + j * ldc] = *alpha * sum + (*beta == 0 ? 0 : *beta * c[i + j * ldc]);
    }
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSdot(cublasHandle_t handle, int n, const float* x, int incx, const float* y, int incy,
                          float* result) {
  const float one = 1, zero = 0;
  return cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_T, 1, 1, n, &one, x, incx, y, incy, &zero, result, 1);
}
