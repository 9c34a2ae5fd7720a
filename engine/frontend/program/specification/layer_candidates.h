#pragma once

#include "engine/frontend/program/specification/specification.h"

namespace blascope::program {

/// Formulas of whole buffers that neural networks use: a product or an input with a bias and an activation, softmax,
/// attention, and reductions of rows. Each group is simpler than the next, and its formulas differ only in layout.
std::vector<std::vector<Specification>> listLayerCandidates(const RecordedRun& recorded, const Slice& slice,
                                                            Index output);

}  // namespace blascope::program
