#pragma once

#include <string>
#include <vector>

#include "engine/model/case/resolved_case.h"

namespace blascope {

/// One parameter to vary in a case, and its values.
struct Sweep {
  static constexpr Index maxPoints = 256;

  enum class Axis { none, size, ld, inc, order, trans, precision };
  Axis axis = Axis::none;
  std::string name;                  ///< As written: "m,n", "size", "A.ld".
  std::vector<std::string> targets;  ///< The sizes or the operands that change.
  std::vector<std::string> values{""};

  bool isNumeric() const { return axis == Axis::size || axis == Axis::ld || axis == Axis::inc; }
  /// "size=256,512", which parseSweep reads back.
  std::string toString() const;
};

/// Parses "n=256:8192:*2", "A.ld=4096:4104" or "precision=f32,tf32". A name alone selects default values for the case,
/// and empty text leaves the case unchanged. Throws InputError.
Sweep parseSweep(std::string_view text, const Case& source);

/// Complete sweeps that apply to the case, such as "size=32:4096:*2".
std::vector<std::string> suggestSweeps(const ResolvedCase& resolved);

/// The case without its title, lesson and benchmark result, with random data that is valid at any size. Throws
/// InputError.
Case makeSweepBase(const Case& source);

/// The same formula and storage, with regenerated code that keeps the routine and math mode.
Case regenerateCode(const Case& base);

/// Returns `base` at one `value` of `sweep`. A new size preserves the code; a new layout or precision regenerates it.
/// Strides that become too small grow: see refitLayout(). Throws InputError.
Case applySweepValue(const Case& base, const Sweep& sweep, const std::string& value);

}  // namespace blascope
