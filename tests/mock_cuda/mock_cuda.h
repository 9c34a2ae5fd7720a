#pragma once

#include <cstddef>
#include <cstdint>

// The part of CUDA and cuBLAS that program.cpp uses. Device memory is host memory under addresses that the
// host cannot use, and all work is done at once. NOLINTBEGIN(readability-identifier-naming)
struct MockStream {
  bool capturing = false, invalidated = false;
};
using cudaStream_t = MockStream*;
using cudaGraph_t = void*;
using cublasHandle_t = struct MockHandle*;
enum cublasOperation_t { CUBLAS_OP_N, CUBLAS_OP_T };
enum {
  cudaMemcpyHostToDevice = 1,
  cudaMemcpyDeviceToHost,
  cudaStreamCaptureModeGlobal,
  CUBLAS_POINTER_MODE_DEVICE = 1
};

using cublasLtHandle_t = struct MockDescriptor*;
using cublasLtMatmulDesc_t = MockDescriptor*;
using cublasLtMatrixTransformDesc_t = MockDescriptor*;
using cublasLtMatrixLayout_t = MockDescriptor*;
enum { CUDA_R_32F = 0, CUBLAS_COMPUTE_32F = 68, CUBLASLT_ORDER_ROW = 1 };
enum { CUBLASLT_EPILOGUE_RELU = 2, CUBLASLT_EPILOGUE_BIAS = 4, CUBLASLT_EPILOGUE_RELU_BIAS = 6 };
enum { CUBLASLT_MATMUL_DESC_TRANSA = 3, CUBLASLT_MATMUL_DESC_EPILOGUE = 7, CUBLASLT_MATMUL_DESC_BIAS_POINTER };
enum {
  CUBLASLT_MATRIX_LAYOUT_ORDER = 1,
  CUBLASLT_MATRIX_LAYOUT_ROWS,
  CUBLASLT_MATRIX_LAYOUT_COLS,
  CUBLASLT_MATRIX_LAYOUT_LD,
  CUBLASLT_MATRIX_LAYOUT_PLANE_OFFSET = 7
};

#define cublasSgemm cublasSgemm_v2
#define cublasSgemv cublasSgemv_v2
#define cublasSasum cublasSasum_v2
#define cublasSaxpy_64 cublasSaxpy_v2_64

extern "C" {
int cudaMalloc(void** address, std::size_t size);
int cudaFree(void* address);
int cudaMemcpy(void* target, const void* source, std::size_t size, int kind);
int cudaMemcpy2D(void* target, std::size_t pitch, const void* source, std::size_t sourcePitch, std::size_t width,
                 std::size_t height, int kind);
int cudaMemset(void* target, int value, std::size_t size);
int cudaDeviceSynchronize();
int cudaStreamCreate(cudaStream_t* stream);
int cudaStreamBeginCapture(cudaStream_t stream, int mode);
int cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph);

int cublasCreate(cublasHandle_t* handle);
int cublasSetStream(cublasHandle_t handle, cudaStream_t stream);
int cublasSetPointerMode(cublasHandle_t handle, int mode);
int cublasSgemm(cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, int m, int n, int k,
                const float* alpha, const float* A, int lda, const float* B, int ldb, const float* beta, float* C,
                int ldc);
int cublasSgemmBatched(cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, int m, int n, int k,
                       const float* alpha, const float* const* A, int lda, const float* const* B, int ldb,
                       const float* beta, float* const* C, int ldc, int count);
int cublasSgemv(cublasHandle_t handle, cublasOperation_t trans, int m, int n, const float* alpha, const float* A,
                int lda, const float* x, int incx, const float* beta, float* y, int incy);
int cublasSasum(cublasHandle_t handle, int n, const float* x, int incx, float* result);
int cublasSaxpy_64(cublasHandle_t handle, std::int64_t n, const float* alpha, const float* x, std::int64_t incx,
                   float* y, std::int64_t incy);
int cublasSgetrfBatched(cublasHandle_t handle, int n, float* const* A, int lda, int* pivots, int* info, int count);
int cublasSgemmGroupedBatched(cublasHandle_t handle, const cublasOperation_t* transa, const cublasOperation_t* transb,
                              const int* m, const int* n, const int* k, const float* alpha, const float* const* A,
                              const int* lda, const float* const* B, const int* ldb, const float* beta, float* const* C,
                              const int* ldc, int groupCount, const int* groupSizes);

int cublasLtCreate(cublasLtHandle_t* handle);
int cublasLtMatmulDescCreate(cublasLtMatmulDesc_t* descriptor, int computeType, int scaleType);
int cublasLtMatrixTransformDescCreate(cublasLtMatrixTransformDesc_t* descriptor, int scaleType);
int cublasLtMatrixLayoutCreate(cublasLtMatrixLayout_t* layout, int type, std::int64_t rows, std::int64_t cols,
                               std::int64_t ld);
int cublasLtMatmulDescSetAttribute(MockDescriptor* descriptor, int attribute, const void* buffer, std::size_t size);
int cublasLtMatrixLayoutSetAttribute(MockDescriptor* layout, int attribute, const void* buffer, std::size_t size);
int cublasLtMatmul(cublasLtHandle_t handle, cublasLtMatmulDesc_t operation, const float* alpha, const void* A,
                   cublasLtMatrixLayout_t layoutA, const void* B, cublasLtMatrixLayout_t layoutB, const float* beta,
                   const void* C, cublasLtMatrixLayout_t layoutC, void* D, cublasLtMatrixLayout_t layoutD,
                   const void* algorithm, void* workspace, std::size_t workspaceSize, cudaStream_t stream);
int cublasLtMatrixTransform(cublasLtHandle_t handle, cublasLtMatrixTransformDesc_t operation, const float* alpha,
                            const void* A, cublasLtMatrixLayout_t layoutA, const float* beta, const void* B,
                            cublasLtMatrixLayout_t layoutB, void* C, cublasLtMatrixLayout_t layoutC,
                            cudaStream_t stream);

/// Translates a device address to host memory. Any other address raises a GPU fault, and returns scratch memory.
void* mockTranslateAddress(const void* address);
/// Reports a kernel launch to CUPTI.
void mockLaunchKernel();
}
// NOLINTEND(readability-identifier-naming)
