// Blascope's declarations of what CUDA gives every source file. They are written for clang.
#pragma once

#include <blascope/keywords.h>

#include <blascope/vector_types.h>

#include <blascope/built_in_variables.h>
#include <blascope/libc.h>
#include <blascope/math.h>

#include <blascope/atomics.h>
#include <blascope/intrinsics.h>
#include <blascope/synchronization.h>

// Its mangled name gives the parameter types of a kernel.
template <class>
__device__ char blascopeSignature;
