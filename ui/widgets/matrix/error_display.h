#pragma once

#include <QString>
#include <cmath>

#include "engine/core/base/text.h"
#include "engine/math/compare/error_field.h"
#include "ui/core/element_colors.h"
#include "ui/core/text.h"

// How the heatmap, its legend and the histogram show the values of an ErrorField.
namespace blascope {

/// An error over the tolerance takes the colours of a mismatch, so that it never looks calm.
inline QRgb getErrorColor(const ElementColors& colors, ErrorMetric metric, const ErrorScale& scale, double error) {
  const bool exceedsTolerance = metric == ErrorMetric::overTolerance && error > 1 && error >= scale.low;
  const double fraction = scale.toFraction(error);
  return exceedsTolerance ? colors.getDifferenceColor(fraction) : colors.getErrorColor(fraction);
}

/// Two significant digits, which is the resolution of an ErrorField's distribution.
inline QString formatError(double error) {
  const double unit = error >= 100 ? std::pow(10, std::floor(std::log10(error)) - 1) : 0;
  return toQString(formatApproximate(unit > 0 ? std::round(error / unit) * unit : error));
}

}  // namespace blascope
