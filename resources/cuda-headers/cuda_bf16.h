#pragma once

#include <cuda_fp16.h>

#define __SCALAR __nv_bfloat16
#define __PAIR __nv_bfloat162
#define __NATIVE __bf16
#define __PTX "bf16"
#define __NAME(prefix, suffix) prefix##bfloat16##suffix
#include <blascope/float16.h>

typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;

__BLASCOPE_HOST_DEVICE __nv_bfloat162 __bfloat162bfloat162(__nv_bfloat16 a) { return {a, a}; }
