// Lets a host compiler take portable_prelude.cu, with one lane at a time.
#include <bit>
#include <cstdio>

#define __device__
#define __constant__
#define __noinline__
#define __uint_as_float(bits) std::bit_cast<float>(unsigned(bits))
#define __longlong_as_double(bits) std::bit_cast<double>(bits)
#define __float_as_uint std::bit_cast<unsigned>
#define __double_as_longlong std::bit_cast<long long>
struct { unsigned x; } threadIdx;
