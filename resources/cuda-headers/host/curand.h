// cuRAND's host API. The numbers have cuRAND's distributions and depend only on the seed and offset, but they are
// SplitMix64's, not cuRAND's.
#pragma once

#include <math.h>
#include <stdlib.h>

#include <cuda_runtime_api.h>

#define CURAND_H_

typedef enum curandStatus {
  CURAND_STATUS_SUCCESS, CURAND_STATUS_VERSION_MISMATCH = 100, CURAND_STATUS_NOT_INITIALIZED,
  CURAND_STATUS_ALLOCATION_FAILED, CURAND_STATUS_TYPE_ERROR, CURAND_STATUS_OUT_OF_RANGE,
  CURAND_STATUS_LENGTH_NOT_MULTIPLE, CURAND_STATUS_DOUBLE_PRECISION_REQUIRED, CURAND_STATUS_LAUNCH_FAILURE = 201,
  CURAND_STATUS_PREEXISTING_FAILURE, CURAND_STATUS_INITIALIZATION_FAILED, CURAND_STATUS_ARCH_MISMATCH,
  CURAND_STATUS_INTERNAL_ERROR = 999
} curandStatus_t;
typedef enum curandRngType {
  CURAND_RNG_PSEUDO_DEFAULT = 100, CURAND_RNG_PSEUDO_XORWOW, CURAND_RNG_PSEUDO_MRG32K3A = 121,
  CURAND_RNG_PSEUDO_MTGP32 = 141, CURAND_RNG_PSEUDO_MT19937, CURAND_RNG_PSEUDO_PHILOX4_32_10 = 161
} curandRngType_t;
typedef struct curandGenerator_st {
  unsigned long long seed, offset;
  cudaStream_t stream;
  int isOnHost;
}* curandGenerator_t;

__BLASCOPE_API curandStatus_t curandCreateGenerator(curandGenerator_t* generator, curandRngType_t type) {
  *generator = (curandGenerator_t)calloc(1, sizeof **generator);
  return CURAND_STATUS_SUCCESS;
}
__BLASCOPE_API curandStatus_t curandCreateGeneratorHost(curandGenerator_t* generator, curandRngType_t type) {
  curandCreateGenerator(generator, type);
  (*generator)->isOnHost = 1;
  return CURAND_STATUS_SUCCESS;
}
#define __BLASCOPE_SETTER(signature, statement)            \
  __BLASCOPE_API curandStatus_t signature {                \
    if (!generator) return CURAND_STATUS_NOT_INITIALIZED;  \
    statement;                                             \
    return CURAND_STATUS_SUCCESS;                          \
  }
__BLASCOPE_SETTER(curandDestroyGenerator(curandGenerator_t generator), free(generator))
__BLASCOPE_SETTER(curandSetStream(curandGenerator_t generator, cudaStream_t stream), generator->stream = stream)
__BLASCOPE_SETTER(curandSetGeneratorOffset(curandGenerator_t generator, unsigned long long offset),
                  generator->offset = offset)
__BLASCOPE_SETTER(curandSetPseudoRandomGeneratorSeed(curandGenerator_t generator, unsigned long long seed),
                  (generator->seed = seed, generator->offset = 0))
#undef __BLASCOPE_SETTER

// In (0, 1], and not 0 as a float either.
__BLASCOPE_API double blascopeDrawUniform(curandGenerator_t generator) {
  unsigned long long bits = generator->seed + ++generator->offset * 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return (((bits ^ bits >> 31) >> 11) + 1) * 0x1p-53;
}
// The Box-Muller transform.
__BLASCOPE_API double blascopeDrawNormal(curandGenerator_t generator) {
  const double radius = sqrt(-2 * log(blascopeDrawUniform(generator)));
  return radius * cos(6.283185307179586 * blascopeDrawUniform(generator));
}

// The count must be a multiple of `multiple`. The variable arguments are the distribution's parameters.
#define __BLASCOPE_GENERATE(name, Type, multiple, value, ...)                                                     \
  __BLASCOPE_API curandStatus_t name(curandGenerator_t generator, Type* output, size_t count, ##__VA_ARGS__) {    \
    if (!generator) return CURAND_STATUS_NOT_INITIALIZED;                                                         \
    if (count % multiple != 0) return CURAND_STATUS_LENGTH_NOT_MULTIPLE;                                          \
    Type* const values = (Type*)malloc(count * sizeof(Type));                                                     \
    for (size_t index = 0; index < count; ++index) values[index] = value;                                         \
    const cudaError_t error = blascopeStoreRandomNumbers(#name, output, count * sizeof(Type), generator->isOnHost, \
                                                         generator->stream, values);                              \
    free(values);                                                                                                 \
    return error ? CURAND_STATUS_LAUNCH_FAILURE : CURAND_STATUS_SUCCESS;                                          \
  }
__BLASCOPE_GENERATE(curandGenerate, unsigned, 1, (long long)(blascopeDrawUniform(generator) * 0x1p32))
__BLASCOPE_GENERATE(curandGenerateUniform, float, 1, blascopeDrawUniform(generator))
__BLASCOPE_GENERATE(curandGenerateUniformDouble, double, 1, blascopeDrawUniform(generator))
__BLASCOPE_GENERATE(curandGenerateNormal, float, 2, mean + deviation * blascopeDrawNormal(generator), float mean,
                    float deviation)
__BLASCOPE_GENERATE(curandGenerateNormalDouble, double, 2, mean + deviation * blascopeDrawNormal(generator),
                    double mean, double deviation)
#undef __BLASCOPE_GENERATE
