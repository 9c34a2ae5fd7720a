// cuBLAS. Blascope generates its enumerations and functions.
#pragma once

#include <stdint.h>

#include <cuComplex.h>
#include <cuda_runtime_api.h>
#ifdef __cplusplus
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#else
typedef struct { unsigned short x; } __half, __nv_bfloat16;
#endif

#define CUBLAS_API_H_
#define CUBLAS_V2_H_
#define CUBLASWINAPI
#define CUBLAS_VER_MAJOR 13
#define CUBLAS_VER_MINOR 1
#define CUBLAS_VER_PATCH 0
#define CUBLAS_VERSION 130100

typedef struct cublasContext* cublasHandle_t;
typedef cudaDataType cublasDataType_t;
typedef enum { CUBLAS_ATOMICS_NOT_ALLOWED, CUBLAS_ATOMICS_ALLOWED } cublasAtomicsMode_t;
typedef enum {
  CUBLAS_EMULATION_STRATEGY_DEFAULT, CUBLAS_EMULATION_STRATEGY_PERFORMANT, CUBLAS_EMULATION_STRATEGY_EAGER
} cublasEmulationStrategy_t;

#include <blascope/generated_cublas.h>

__BLASCOPE_API const char* cublasGetStatusName(cublasStatus_t status) {
#define __BLASCOPE_ERROR(name, text) case name: return #name;
  switch (status) { __BLASCOPE_STATUSES }
#undef __BLASCOPE_ERROR
  return "<unknown>";
}
__BLASCOPE_API const char* cublasGetStatusString(cublasStatus_t status) {
#define __BLASCOPE_ERROR(name, text) case name: return text;
  switch (status) { __BLASCOPE_STATUSES }
#undef __BLASCOPE_ERROR
  return "<unknown>";
}

#ifdef __cplusplus
// Before CUDA 11, the compute type was a cudaDataType. It is the last parameter but one.
inline cublasComputeType_t blascopeToComputeType(cudaDataType type) {
  return type == CUDA_R_16F                           ? CUBLAS_COMPUTE_16F
         : type == CUDA_R_32I                         ? CUBLAS_COMPUTE_32I
         : type == CUDA_R_64F || type == CUDA_C_64F ? CUBLAS_COMPUTE_64F
                                                      : CUBLAS_COMPUTE_32F;
}
__BLASCOPE_COMPUTE_TYPE_OVERLOADS
#endif
