// cublasLt. Blascope generates its attributes, the enumerations of their values, and most of its functions.
#pragma once

#include <stdio.h>

#include <cublas_v2.h>

typedef struct cublasLtContext* cublasLtHandle_t;
typedef struct { uint64_t data[32]; } cublasLtMatmulDescOpaque_t, *cublasLtMatmulDesc_t;
typedef struct { uint64_t data[8]; } cublasLtMatrixLayoutOpaque_t, *cublasLtMatrixLayout_t;
typedef struct { uint64_t data[8]; } cublasLtMatrixTransformDescOpaque_t, *cublasLtMatrixTransformDesc_t;
typedef struct { uint64_t data[8]; } cublasLtMatmulPreferenceOpaque_t, *cublasLtMatmulPreference_t;
typedef struct { uint64_t data[8]; } cublasLtEmulationDescOpaque_t, *cublasLtEmulationDesc_t;
typedef struct { uint64_t data[8]; } cublasLtMatmulAlgo_t;
typedef struct {
  cublasLtMatmulAlgo_t algo;
  size_t workspaceSize;
  cublasStatus_t state;
  float wavesCount;
  int reserved[4];
} cublasLtMatmulHeuristicResult_t;

// An algorithm's configuration is stored, and has no effect. Only the first tiles, stages and shapes have names.
#define __T(shape) CUBLASLT_MATMUL_TILE_##shape
typedef enum {
  __T(UNDEFINED), __T(8x8), __T(8x16), __T(16x8), __T(8x32), __T(16x16), __T(32x8), __T(8x64), __T(16x32), __T(32x16),
  __T(64x8), __T(32x32), __T(32x64), __T(64x32), __T(32x128), __T(64x64), __T(128x32), __T(64x128), __T(128x64),
  __T(64x256), __T(128x128), __T(256x64), __T(64x512), __T(128x256), __T(256x128), __T(512x64), __T(64x96), __T(96x64),
  __T(96x128), __T(128x160), __T(160x128), __T(192x128), __T(128x192), __T(128x96), __T(32x256), __T(256x32),
  __T(END) = 635
} cublasLtMatmulTile_t;
#undef __T
#define __S(shape) CUBLASLT_MATMUL_STAGES_##shape
#define __STAGES(k) __S(k##x1), __S(k##x2), __S(k##x3), __S(k##x4), __S(k##x5), __S(k##x6)
typedef enum { __S(UNDEFINED), __STAGES(16), __STAGES(32), __STAGES(64), __STAGES(128), __S(END) = 39 } cublasLtMatmulStages_t;
#undef __STAGES
#undef __S
typedef enum { CUBLASLT_CLUSTER_SHAPE_AUTO, CUBLASLT_CLUSTER_SHAPE_1x1x1 = 2, CUBLASLT_CLUSTER_SHAPE_END = 52 } cublasLtClusterShape_t;
typedef enum { CUBLASLT_MATMUL_INNER_SHAPE_UNDEFINED, CUBLASLT_MATMUL_INNER_SHAPE_END = 5 } cublasLtMatmulInnerShape_t;
typedef enum { CUBLASLT_SEARCH_BEST_FIT, CUBLASLT_SEARCH_LIMITED_BY_ALGO_ID } cublasLtMatmulSearch_t;
typedef enum {
  CUBLASLT_REDUCTION_SCHEME_NONE, CUBLASLT_REDUCTION_SCHEME_INPLACE, CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE,
  CUBLASLT_REDUCTION_SCHEME_OUTPUT_TYPE = 4, CUBLASLT_REDUCTION_SCHEME_MASK = 7
} cublasLtReductionScheme_t;
typedef uint64_t cublasLtNumericalImplFlags_t;

#include <blascope/generated_cublas_lt.h>

__BLASCOPE_API size_t cublasLtGetVersion(void) { return CUBLAS_VERSION; }
__BLASCOPE_API size_t cublasLtGetCudartVersion(void) { return CUDART_VERSION; }
__BLASCOPE_API const char* cublasLtGetStatusName(cublasStatus_t status) { return cublasGetStatusName(status); }
__BLASCOPE_API const char* cublasLtGetStatusString(cublasStatus_t status) { return cublasGetStatusString(status); }
