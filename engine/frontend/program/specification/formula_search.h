#pragma once

#include "engine/frontend/program/specification/specification.h"

namespace blascope::program {

struct RecoveredFormula {
  Specification specification;
  bool isAmbiguous = false;  ///< A formula that differs on other data gives these values too.
};

/// The formula of the slice's inputs, and their layout, whose value for the buffer `output` is `reference`. Candidates
/// are the slice's calls with other flags, operands, sizes and strides; products, transposes and elementwise
/// operations of whole buffers; and then listLayerCandidates().
std::optional<RecoveredFormula> recoverFormula(const RecordedRun& recorded, const Slice& slice, Index output,
                                               const ConstHostBufferPtr& reference, ElementType referenceType,
                                               const TaskContext& task);

/// `pattern` is a right-hand side, with `operands[1]` to `operands[3]` as {1} to {3}. `operands[0]` is the output, {0}.
Specification makeCandidate(const std::string& pattern, std::vector<BoundOperand> operands);

/// The positive integers that the slice's steps are given, and its grids' extents in threads.
std::set<Index> listKnownSizes(const RecordedRun& recorded, const Slice& slice);

}  // namespace blascope::program
