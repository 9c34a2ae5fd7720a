#include <fmt/core.h>

#include "engine/analysis/diff/index_format.h"
#include "engine/analysis/diff/pattern_search.h"
#include "engine/analysis/diff/regions.h"
#include "engine/core/base/text.h"
#include "engine/core/matrix/number.h"

namespace blascope {
namespace {

bool holdsInRegion(const TensorRegion& region, const std::function<bool(Index)>& holds) {
  return region.visitSpans([&](Range span) {
    for (Index index = span.begin; index < span.end; ++index)
      if (!holds(index)) return false;
    return true;
  });
}

std::string formatRegionSentence(const TensorRegion& region, std::string_view predicate) {
  const std::string_view firstWord = std::string_view(region.subject).substr(0, region.subject.find(' '));
  const bool isPlural = firstWord != "element" && (region.subject.contains("s ") || region.subject.contains(" and ") ||
                                                   firstWord == "all" || firstWord == "the");
  return capitalizeSentence(fmt::format("{} {} {}{}{}.", region.subject, isPlural ? "are" : "is", predicate,
                                        region.remark.empty() ? "" : ": ", region.remark));
}

/// True if the mismatches are a fault of their own, and not the tail of the error of all elements.
bool areMismatchesDistinct(const PatternSearch& search) {
  constexpr double minRatio = 12;
  const DiffScan& scan = search.getScan();
  const double matchCount = static_cast<double>(std::max<Index>(1, scan.getNonzeroCount() - scan.getMismatchCount()));
  return scan.getTotals().maxExcess >= minRatio * std::sqrt(scan.getTotals().squaredExcess / matchCount);
}

struct RegionContent {
  Index nonzeroCount = 0;  ///< As in ScanTotals.
  Index informativeMatchCount = 0;
  double squaredExcess = 0;  ///< Of the matching elements.
};

RegionContent measureRegion(const PatternSearch& search, const TensorRegion& region) {
  const DiffScan& scan = search.getScan();
  RegionContent content;
  holdsInRegion(region, [&](Index index) {
    const double magnitude = computeAbs(scan.getExpected(index));
    content.nonzeroCount += magnitude > 0 && magnitude < scan.getScales().maskLimit ? 1 : 0;
    if (scan.isMismatch(index)) return true;
    content.informativeMatchCount += search.isInformativeMatch(index) ? 1 : 0;
    content.squaredExcess += std::norm(scan.getLimit(index).computeExcess(scan.computeDifference(index)));
    return true;
  });
  return content;
}

/// True if the error outside a region with `content` is only rounding.
bool isRoundingOutside(const DiffScan& scan, const RegionContent& content) {
  return scan.getModel().allowsMeanExcess(scan.getTotals().squaredExcess - content.squaredExcess,
                                          scan.getNonzeroCount() - content.nonzeroCount);
}

/// "wrong", or how, if one factor explains every mismatch.
std::string describeWrongValues(const PatternSearch& search) {
  const DiffScan& scan = search.getScan();
  const Index worst = scan.findWorstElements(1).at(0);
  const Complex factor = scan.getActual(worst) / scan.getExpected(worst);
  if (scan.getMismatchCount() >= 4 && isFinite(factor) &&
      scan.visitMismatches([&](Index index) { return search.fitsPrediction(index, {index, factor}); }))
    return fmt::format("{} × expected", formatRounded(factor, 4));
  const double maxDifference = scan.getTotals().maxDifference;
  if (!std::isfinite(maxDifference)) return "wrong";
  return fmt::format("wrong by {}{}", scan.getMismatchCount() > 1 ? "up to " : "", formatApproximate(maxDifference));
}

}  // namespace

std::optional<Pattern> findUnwrittenRegion(const PatternSearch& search) {
  constexpr Index minConstantCount = 4;
  const DiffScan& scan = search.getScan();
  if (scan.getMismatchCount() == 0) return std::nullopt;
  const Complex fill = scan.getActual(search.getProbes().front());
  const auto holdsFill = [&](Index index) { return computeDistance(scan.getActual(index), fill) == 0; };
  const bool isUsualFill = fill == 0.0 || isNan(fill);
  if ((!isUsualFill && scan.getMismatchCount() < minConstantCount) || !scan.visitMismatches(holdsFill) ||
      !scan.isRoundingElsewhere())
    return std::nullopt;
  // A constant for a constant, as from inputs of all ones, is a computed value.
  const auto isConstant = [&](Index index) { return scan.getExpected(index) == scan.getExpected(0); };
  if (!isUsualFill && scan.getMismatchCount() == search.getElementCount() && scan.visitMismatches(isConstant))
    return std::nullopt;
  for (const TensorRegion& region : listEnclosingRegions(scan))
    if ((fill == 0.0 || !region.isScattered) && holdsInRegion(region, holdsFill))
      return search.makeCoveringPattern(
          PatternKind::unwritten,
          formatRegionSentence(region, fill == 0.0   ? "zero"
                                       : isNan(fill) ? "NaN"
                                                     : "filled with " + formatRounded(fill, 6)));
  return std::nullopt;
}

std::optional<Pattern> findWrongRegion(const PatternSearch& search) {
  const DiffScan& scan = search.getScan();
  const Index mismatchCount = scan.getMismatchCount();
  if (mismatchCount == 0 || 3 * mismatchCount > 2 * search.getElementCount()) return std::nullopt;
  std::optional<TensorRegion> best;
  for (const TensorRegion& region : listEnclosingRegions(scan)) {
    search.throwIfStopped();
    // A more complex region must be clearly smaller.
    if ((best && 4 * region.elementCount > 3 * best->elementCount) || region.elementCount > 64 * mismatchCount)
      continue;
    const RegionContent content = measureRegion(search, region);
    const bool isDense = 3 * mismatchCount >= 2 * content.informativeMatchCount;
    // Zeros, masks and tiny values match under most faults, so they do not show that one is confined.
    const Index sparedCount = search.getInformativeMatchCount() - content.informativeMatchCount;
    const bool isConfined = 3 * content.nonzeroCount <= 2 * scan.getNonzeroCount() &&
                            (mismatchCount <= 4 || 4 * sparedCount >= mismatchCount);
    const bool isDistinct = areMismatchesDistinct(search) || mismatchCount >= 16;
    if (isDense && isConfined && isDistinct && isRoundingOutside(scan, content)) best = region;
  }
  if (!best) return std::nullopt;
  return search.makeCoveringPattern(PatternKind::region, formatRegionSentence(*best, describeWrongValues(search)));
}

}  // namespace blascope
