#pragma once

#include <cstdint>

namespace blascope {

/// Every size, stride and address: signed, because strides and out-of-bounds addresses can be negative.
using Index = std::int64_t;

constexpr Index ceilDiv(Index value, Index divisor) { return (value + divisor - 1) / divisor; }
constexpr Index roundUp(Index value, Index multiple) { return ceilDiv(value, multiple) * multiple; }

}  // namespace blascope
