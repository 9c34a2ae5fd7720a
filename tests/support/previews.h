#pragma once

#include "engine/analysis/check/checker.h"

// Requirements for the previews of any device.
namespace blascope {

struct PreviewedCheck {
  std::vector<CheckResultPtr> previews;
  CheckResultPtr outcome;
};
/// An empty `visible` stands for the whole output.
PreviewedCheck checkWithPreviews(Device& device, const Case& source, const VisibleRegion& visible = {});

/// The blocks of `preview` that mismatch, each as the elements that it covers.
std::vector<Rect> listMismatchedBlocks(const CheckResult& preview);

/// Checks `source` with `rect` of an output of `shape` on screen, which must be small enough to be sampled whole.
void expectPreviewEqualsOutcome(Device& device, const Case& source, const Shape& shape, const Rect& rect);

/// The first preview of a product of `size`² by `k` shows one negated element, and no other.
void expectOneWrongElementIsPreviewed(Device& device, Index size, Index k);

}  // namespace blascope
