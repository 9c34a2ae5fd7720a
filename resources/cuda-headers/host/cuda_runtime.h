// For whole programs: the device declarations, the runtime, and the standard headers that nvcc includes implicitly.
#pragma once

#ifdef __cplusplus
#include_next <cuda_runtime.h>

#include <assert.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define __NVCC__ 1
#define __CUDACC_VER_MAJOR__ 13
#define __CUDACC_VER_MINOR__ 0

// The host can call these too.
inline float rsqrtf(float x) { return 1 / sqrtf(x); }
inline double rsqrt(double x) { return 1 / sqrt(x); }
#endif

#include <cuda_runtime_api.h>
