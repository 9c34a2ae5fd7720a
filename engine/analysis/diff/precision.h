#pragma once

#include "engine/analysis/diff/pattern_search.h"

// Tests for the error of coarser arithmetic than the stored types have.
namespace blascope {

/// Actual is expected, rounded to a coarser type than it is stored in.
PatternFinder findCoarserRounding;

/// True if the error behaves as rounding does: it is in most elements, and is no function of their values.
bool isNoiseLike(const DiffScan& scan);

/// True if the error has the size that FP8 operands cause, and has full rank, which a few missing terms do not.
bool resemblesFloat8Operands(const DiffScan& scan);

/// Names the arithmetic whose error is `relativeError`.
Pattern makePrecisionPattern(const DiffScan& scan, double relativeError);

}  // namespace blascope
