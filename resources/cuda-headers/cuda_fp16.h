#pragma once

#define __SCALAR __half
#define __PAIR __half2
#define __NATIVE _Float16
#define __PTX "f16"
#define __NAME(prefix, suffix) prefix##half##suffix
#include <blascope/float16.h>

typedef __half half;
typedef __half2 half2;

__BLASCOPE_HOST_DEVICE __half2 __half2half2(__half a) { return {a, a}; }
