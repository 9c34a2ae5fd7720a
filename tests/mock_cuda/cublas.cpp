#include <cmath>
#include <mutex>

#include "tests/mock_cuda/mock_cuda.h"

struct MockHandle {
  cudaStream_t stream = nullptr;
  int pointerMode = 0;
};

namespace {

template <class T>
T* translateAddress(T* address) {
  return static_cast<T*>(mockTranslateAddress(address));
}

template <class T>
T& getScalar(cublasHandle_t handle, T* address) {
  return handle->pointerMode == 0 ? *address : *translateAddress(address);
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int cublasCreate(cublasHandle_t* handle) { return *handle = new MockHandle, 0; }
int cublasSetStream(cublasHandle_t handle, cudaStream_t stream) { return handle->stream = stream, 0; }
int cublasSetPointerMode(cublasHandle_t handle, int mode) { return handle->pointerMode = mode, 0; }
int cublasGetStream_v2(cublasHandle_t handle, cudaStream_t* stream) { return *stream = handle->stream, 0; }
int cublasGetPointerMode_v2(cublasHandle_t handle, int* mode) { return *mode = handle->pointerMode, 0; }

/// If alpha is 3, it corrupts one element.
int cublasSgemm(cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, int m, int n, int k,
                const float* alpha, const float* A, int lda, const float* B, int ldb, const float* beta, float* C,
                int ldc) {
  if (lda < (transa == CUBLAS_OP_N ? m : k)) return 7;
  static std::mutex streamMutex;  // Work on one stream never overlaps.
  const std::lock_guard lock(streamMutex);
  mockLaunchKernel();
  A = translateAddress(A), B = translateAddress(B), C = translateAddress(C);
  for (int j = 0; j < n; ++j)
    for (int i = 0; i < m; ++i) {
      float sum = 0;
      for (int p = 0; p < k; ++p)
        sum +=
            A[transa == CUBLAS_OP_N ? i + p * lda : p + i * lda] * B[transb == CUBLAS_OP_N ? p + j * ldb : j + p * ldb];
      float& element = C[i + j * ldc];
      element = getScalar(handle, alpha) * sum + (getScalar(handle, beta) == 0 ? 0 : getScalar(handle, beta) * element);
    }
  if (getScalar(handle, alpha) == 3) C[1] += 0.01F;
  return 0;
}

int cublasSgemmBatched(cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, int m, int n, int k,
                       const float* alpha, const float* const* A, int lda, const float* const* B, int ldb,
                       const float* beta, float* const* C, int ldc, int count) {
  for (int i = 0; i < count; ++i)
    cublasSgemm(handle, transa, transb, m, n, k, alpha, translateAddress(A)[i], lda, translateAddress(B)[i], ldb, beta,
                translateAddress(C)[i], ldc);
  return 0;
}

/// As cuBLAS does for some sizes, it calls cublasLt.
int cublasSgemv(cublasHandle_t handle, cublasOperation_t trans, int m, int n, const float* alpha, const float* A,
                int lda, const float* x, int /*incx*/, const float* beta, float* y, int /*incy*/) {
  const int rows = trans == CUBLAS_OP_N ? m : n, depth = m + n - rows;
  MockDescriptor *operation = nullptr, *layoutA = nullptr, *layoutX = nullptr, *layoutY = nullptr;
  cublasLtMatmulDescCreate(&operation, CUBLAS_COMPUTE_32F, CUDA_R_32F);
  cublasLtMatmulDescSetAttribute(operation, CUBLASLT_MATMUL_DESC_TRANSA, &trans, sizeof trans);
  cublasLtMatrixLayoutCreate(&layoutA, CUDA_R_32F, m, n, lda);
  cublasLtMatrixLayoutCreate(&layoutX, CUDA_R_32F, depth, 1, depth);
  cublasLtMatrixLayoutCreate(&layoutY, CUDA_R_32F, rows, 1, rows);
  return cublasLtMatmul(nullptr, operation, alpha, A, layoutA, x, layoutX, beta, y, layoutY, y, layoutY, nullptr,
                        nullptr, 0, handle->stream);
}

int cublasSasum(cublasHandle_t handle, int n, const float* x, int incx, float* result) {
  float sum = 0;
  for (int i = 0; i < n; ++i) sum += std::abs(translateAddress(x)[i * incx]);
  return getScalar(handle, result) = sum, 0;
}

int cublasSaxpy_64(cublasHandle_t handle, std::int64_t n, const float* alpha, const float* x, std::int64_t incx,
                   float* y, std::int64_t incy) {
  for (std::int64_t i = 0; i < n; ++i)
    translateAddress(y)[i * incy] += getScalar(handle, alpha) * translateAddress(x)[i * incx];
  return 0;
}

int cublasSgemmGroupedBatched(cublasHandle_t handle, const cublasOperation_t* transa, const cublasOperation_t* transb,
                              const int* m, const int* n, const int* k, const float* alpha, const float* const* A,
                              const int* lda, const float* const* B, const int* ldb, const float* beta, float* const* C,
                              const int* ldc, int groupCount, const int* groupSizes) {
  for (int g = 0, first = 0; g < groupCount; first += groupSizes[g++])
    cublasSgemmBatched(handle, transa[g], transb[g], m[g], n[g], k[g], alpha + g, A + first, lda[g], B + first, ldb[g],
                       beta + g, C + first, ldc[g], groupSizes[g]);
  return 0;
}

/// Of equal candidates it pivots on the last, unlike the CPU model. With a padded lda, it corrupts one element.
int cublasSgetrfBatched(cublasHandle_t, int n, float* const* A, int lda, int* pivots, int* info, int count) {
  for (int entry = 0; entry < count; ++entry) {
    float* a = translateAddress(translateAddress(A)[entry]);
    for (int k = 0; k < n; ++k) {
      int pivot = k;
      for (int i = k; i < n; ++i)
        if (std::abs(a[i + k * lda]) >= std::abs(a[pivot + k * lda])) pivot = i;
      translateAddress(pivots)[entry * n + k] = pivot + 1;
      for (int j = 0; j < n; ++j) std::swap(a[k + j * lda], a[pivot + j * lda]);
      for (int i = k + 1; i < n; ++i) {
        a[i + k * lda] /= a[k + k * lda];
        for (int j = k + 1; j < n; ++j) a[i + j * lda] -= a[i + k * lda] * a[k + j * lda];
      }
    }
    if (lda > n) a[lda] += 0.01F;
    translateAddress(info)[entry] = 0;
  }
  return 0;
}

// The legacy interface.
int cublasInit() { return 0; }
void cublasSscal(int n, float alpha, float* x, int incx) {
  for (int i = 0; i < n; ++i) translateAddress(x)[i * incx] *= alpha;
}
float cublasSnrm2(int n, const float* x, int incx) {
  float norm = 0;
  for (int i = 0; i < n; ++i) norm = std::hypot(norm, translateAddress(x)[i * incx]);
  return norm;
}
}
// NOLINTEND(readability-identifier-naming)
