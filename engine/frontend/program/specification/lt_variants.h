#pragma once

#include "engine/frontend/program/specification/slice.h"

// The calls that the author of a cublasLt call may have intended.
namespace blascope::program {

/// `original`, and it with other orders, shapes and batches.
std::vector<Call> listLtLayoutVariants(const RecordedRun& recorded, const Slice& slice, const Call& original);
/// With other epilogues, summands and scales, which may use buffers that are uploaded but unused.
std::vector<Call> listLtTermVariants(const RecordedRun& recorded, const Slice& slice, const Call& original);

}  // namespace blascope::program
