// Seeded random grouped batches, legal and illegal, on small integers. With an argument it prints every call.
#include <cublas_v2.h>
#include <cuda_runtime.h>

#include <cstdio>
#include <vector>

constexpr int entrySize = 64, entryCount = 12;
static unsigned seed = 1;
static int drawInteger(int low, int high) { return low + (seed = seed * 1664525 + 1013904223) / 65536 % (high - low + 1); }

struct Groups {
  int count = drawInteger(0, 4);
  cublasOperation_t transa[4], transb[4];
  int m[4], n[4], k[4], lda[4], ldb[4], ldc[4], size[4];

  Groups() {
    for (int g = 0; g < count; ++g) {
      transa[g] = cublasOperation_t(drawInteger(0, 2)), transb[g] = cublasOperation_t(drawInteger(0, 2));
      m[g] = drawInteger(0, 7), n[g] = drawInteger(1, 7), k[g] = drawInteger(0, 7), size[g] = drawInteger(0, 3);
      lda[g] = (transa[g] ? k[g] : m[g]) + 1, ldb[g] = (transb[g] ? n[g] : k[g]) + 1, ldc[g] = m[g] + 1;
      int* const integers[] = {m, n, k, lda, ldb, ldc, size};
      if (drawInteger(0, 9) == 0) integers[drawInteger(0, 6)][g] = drawInteger(-1, 0);
    }
  }
};

template <class T>
void runCalls(cublasHandle_t handle, cudaDataType type, cublasComputeType_t computeType, bool isEx, bool isVerbose) {
  std::vector<T> host(3 * entryCount * entrySize);
  std::vector<T*> pointers(3 * entryCount);
  T *data, **arrays;
  cudaMalloc(&data, host.size() * sizeof(T));
  cudaMalloc(&arrays, pointers.size() * sizeof(T*));
  for (size_t i = 0; i < pointers.size(); ++i) pointers[i] = data + i * entrySize;
  cudaMemcpy(arrays, pointers.data(), pointers.size() * sizeof(T*), cudaMemcpyHostToDevice);
  T **A = arrays, **B = A + entryCount, **C = B + entryCount;
  unsigned checksum = 0, rejectedCount = 0;
  for (int call = 0; call < 150; ++call) {
    for (T& value : host) value = drawInteger(-2, 2);
    cudaMemcpy(data, host.data(), host.size() * sizeof(T), cudaMemcpyHostToDevice);
    const Groups g;
    T alpha[4], beta[4];
    for (int i = 0; i < 4; ++i) alpha[i] = drawInteger(-1, 2), beta[i] = drawInteger(-1, 2);
    cublasStatus_t status;
    if (isEx)
      status = cublasGemmGroupedBatchedEx(handle, g.transa, g.transb, g.m, g.n, g.k, alpha, (void**)A, type, g.lda, (void**)B,
                                          type, g.ldb, beta, (void**)C, type, g.ldc, g.count, g.size, computeType);
    else if constexpr (sizeof(T) == 4)
      status = cublasSgemmGroupedBatched(handle, g.transa, g.transb, g.m, g.n, g.k, alpha, A, g.lda, B, g.ldb, beta, C, g.ldc,
                                         g.count, g.size);
    else
      status = cublasDgemmGroupedBatched(handle, g.transa, g.transb, g.m, g.n, g.k, alpha, A, g.lda, B, g.ldb, beta, C, g.ldc,
                                         g.count, g.size);
    cudaMemcpy(host.data(), data, host.size() * sizeof(T), cudaMemcpyDeviceToHost);
    unsigned hash = status;
    for (const T value : host) hash = hash * 31 + int(value);
    checksum = checksum * 31 + hash;
    if (status != CUBLAS_STATUS_SUCCESS) ++rejectedCount;
    if (isVerbose) printf("call %d: status %d, hash %u\n", call, status, hash);
  }
  printf("%u rejected, checksum %u %u\n", rejectedCount, checksum % 397, checksum % 389);
  cudaFree(data);
  cudaFree(arrays);
}

int main(int argumentCount, char**) {
  cublasHandle_t handle;
  cublasCreate(&handle);
  for (const bool isEx : {false, true}) {
    runCalls<float>(handle, CUDA_R_32F, CUBLAS_COMPUTE_32F, isEx, argumentCount > 1);
    runCalls<double>(handle, CUDA_R_64F, CUBLAS_COMPUTE_64F, isEx, argumentCount > 1);
  }
  cublasDestroy(handle);
}
