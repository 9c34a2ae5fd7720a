#pragma once

#include "engine/frontend/program/kernel_extraction.h"
#include "engine/frontend/program/specification/specification.h"

namespace blascope::program {

/// A slice as a case, with the run's data and the program's names.
struct SliceCase {
  Case source;
  std::vector<Index> callSteps, launchSteps;  ///< The first step of each of the code's call and launch sites.
  std::vector<Index> lineSteps;               ///< The first step of each line of the code.
  std::vector<ExtractedKernels::Origin> kernelOrigins;
};

/// The specification's operands come first. Throws InputError if a case cannot express the slice.
SliceCase makeSliceCase(const RecordedRun& recorded, const Slice& slice, const Specification& specification);

}  // namespace blascope::program
