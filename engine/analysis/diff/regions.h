#pragma once

#include <functional>
#include <string>

#include "engine/analysis/diff/scan.h"

namespace blascope {

/// A set of elements with a short description.
struct TensorRegion {
  std::string subject;  ///< "rows 96 to 99"
  std::string remark;   ///< "the last partial tile of 32", or empty.
  Index elementCount = 0;
  /// Calls its argument with ranges of flat indices, until that returns false. Returns false if it did.
  std::function<bool(const std::function<bool(Range)>&)> visitSpans;
  bool isScattered = false;  ///< It is a list of single elements.
};

/// The regions of a regular shape that contain every mismatch of `scan`, the simpler first. There is a mismatch.
std::vector<TensorRegion> listEnclosingRegions(const DiffScan& scan);

}  // namespace blascope
