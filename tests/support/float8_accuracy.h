#pragma once

#include "engine/device/device.h"

// Requirements for any device on an FP8 linear layer with tensor scales and a bias, whose sums have `k` terms.
namespace blascope {

/// With fast accumulation and without, for several types and fills. D is `size` × `size`.
void expectFloat8LayersMatch(Device& device, Index size, Index k);
/// One case with fast accumulation and an f32 D.
void expectFastFloat8LayerMatches(Device& device, Index size, Index k, std::string_view fill);
/// A missing scale near 1, and a bias along the wrong axis.
void expectFloat8MistakesAreMismatches(Device& device, Index k);

}  // namespace blascope
