#pragma once

#include <span>

#include "engine/math/expression/formula.h"

// How each operator rounds, and how it amplifies the errors of its arguments.
namespace blascope {

/// The roundings that this node alone applies to one element: the terms of its sum, or a function's error in ulps.
Index countNodeTerms(const Formula& formula, std::span<const Shape> shapes);

/// A formula M ≥ |formula|, such that n roundings of relative size u move the value by at most n·u·M.
/// `valueFormula` denotes the value of `formula`, so that it need not be recomputed.
Formula makeMagnitudeFormula(const Formula& formula, std::span<const Shape> shapes, const Formula& valueFormula);

}  // namespace blascope
