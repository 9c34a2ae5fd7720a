#pragma once

#include <QColor>
#include <QRectF>
#include <array>
#include <cmath>

#include "engine/analysis/check/check_result.h"
#include "ui/core/theme.h"

class QPainter;

namespace blascope {

/// States that an element shows instead of a magnitude. Each has a distinct colour and glyph.
enum class DisplayState { nan, infinite, uninitialized, outOfBoundsRead, invalidRead, unwritten, notCopied, unstored };
inline constexpr std::array displayStates{
    DisplayState::nan,         DisplayState::infinite,  DisplayState::uninitialized, DisplayState::outOfBoundsRead,
    DisplayState::invalidRead, DisplayState::unwritten, DisplayState::notCopied,     DisplayState::unstored};

/// Empty for a matching element, and for one with a finite error.
std::optional<DisplayState> toDisplayState(ElementStatus mark);
/// For example, "never written".
QString getStateName(DisplayState state);
/// Fills `rect` with the colour of `state` and draws its glyph, or its name if `showName` is set and it fits.
void paintState(QPainter& painter, const QRectF& rect, DisplayState state, bool showName = false);

/// The colours of a heatmap in one theme. A value type, so another thread can paint with it.
class ElementColors {
 public:
  explicit ElementColors(const Theme& colors = getTheme());

  /// `fraction` runs from -1 to 1: violet below zero, blue above.
  QRgb getValueColor(float fraction) const {
    return values_[static_cast<int>(fraction * stepCount + (stepCount + 0.5F))];
  }
  /// For a mismatched element. `fraction` of the maximum difference is in [0, 1], and even 0 is visible.
  QRgb getDifferenceColor(double fraction) const { return differences_[std::lrint(fraction * stepCount)]; }
  /// For the error of any element, matching or not. `fraction` is in [0, 1].
  QRgb getErrorColor(double fraction) const { return errors_[std::lrint(fraction * stepCount)]; }
  QRgb getMatchColor() const { return matchColor_; }
  QRgb getColor(DisplayState state) const { return states_[static_cast<int>(state)]; }

  /// Black or white, whichever has more contrast with `background`.
  static QColor getTextColor(QRgb background);

 private:
  static constexpr int stepCount = 127;
  std::array<QRgb, 2 * stepCount + 1> values_;
  std::array<QRgb, stepCount + 1> differences_, errors_;
  std::array<QRgb, displayStates.size()> states_;
  QRgb matchColor_;
};

/// The colours of the current theme, computed once. For the GUI thread.
const ElementColors& getElementColors();

}  // namespace blascope
