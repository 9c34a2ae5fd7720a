#include <fmt/core.h>

#include "engine/analysis/diff/index_format.h"
#include "engine/analysis/diff/pattern_search.h"
#include "engine/core/matrix/number.h"

namespace blascope {
namespace {

/// A division of the elements into groups that each have one factor or term.
struct Grouping {
  Index groupCount = 1, stride = 1;
  int axis = -1;           ///< -1 for a single group.
  bool spansAxes = false;  ///< The groups are numbered across all the axes up to `axis`.

  Index getGroup(Index index) const { return groupCount == 1 ? 0 : index / stride % groupCount; }
  Index getMember(Index group, Index member) const {
    return (member / stride * groupCount + group) * stride + member % stride;
  }
};

enum class AffineForm { factor, term, factorAndTerm };

/// The fewest groups first.
std::vector<Grouping> listGroupings(const PatternSearch& search) {
  constexpr Index minGroupSize = 3;
  const Extents& shape = search.getShape();
  const Extents strides = computeRowMajorStrides(shape);
  const Index elementCount = search.getElementCount();
  std::vector<Grouping> groupings{{}};
  for (int axis = 0; axis < search.getRank(); ++axis) {
    if (shape[axis] == 1) continue;
    if (shape[axis] * minGroupSize <= elementCount) groupings.push_back({shape[axis], strides[axis], axis});
    if (strides[axis] * shape[axis] < elementCount && strides[axis] >= minGroupSize)
      groupings.push_back({elementCount / strides[axis], strides[axis], axis, true});
  }
  std::ranges::stable_sort(groupings, {}, &Grouping::groupCount);
  return groupings;
}

/// The weighted least-squares fit to the elements `members` of `group`.
Prediction fitGroup(const PatternSearch& search, const Grouping& grouping, Index group,
                    const std::vector<Index>& members, AffineForm form) {
  const DiffScan& scan = search.getScan();
  const double unit = scan.getScales().typical > 0 ? scan.getScales().typical : 1;
  double weightSum = 0, expectedSquares = 0;
  Complex actualSum, expectedSum, products;
  for (const Index member : members) {
    const Index index = grouping.getMember(group, member);
    const Complex actual = scan.getActual(index) / unit, expected = scan.getExpected(index) / unit;
    if (!isFinite(actual) || !(computeAbs(expected) * unit < scan.getScales().maskLimit)) continue;
    const double weight = std::pow(std::max(scan.getLimit(index).getTotal() / unit, 1e-30), -2);
    weightSum += weight;
    expectedSquares += weight * std::norm(expected);
    actualSum += weight * actual;
    expectedSum += weight * expected;
    products += weight * actual * std::conj(expected);
  }
  Complex factor = 1;
  if (form == AffineForm::factor) factor = products / expectedSquares;
  if (form == AffineForm::factorAndTerm)
    factor = (products - actualSum * std::conj(expectedSum) / weightSum) /
             (expectedSquares - std::norm(expectedSum) / weightSum);
  const Complex offset = form == AffineForm::factor ? 0 : (actualSum - factor * expectedSum) / weightSum * unit;
  return isFinite(factor) && isFinite(offset) ? Prediction{0, factor, offset} : Prediction{0};
}

struct AffineFit {
  AffineForm form;
  std::vector<Prediction> groups;
  PatternFit fit;
};

/// The significant bits of a typical actual value. A few coarse values fit some line by chance.
double estimateResolutionBits(const PatternSearch& search) {
  const RoundingModel& model = search.getScan().getModel();
  double bitSum = 0;
  for (const Index index : search.getProbes()) {
    const double magnitude = computeAbs(search.getScan().getActual(index));
    const double resolution =
        model.isStatistical ? model.computeStorageError(magnitude) + model.noise * magnitude : model.noiseFloor;
    if (std::isnormal(magnitude)) bitSum += std::log2(1 + magnitude / resolution);
  }
  return bitSum / static_cast<double>(search.getProbes().size());
}

std::optional<AffineFit> fitAffineForm(const PatternSearch& search, const Grouping& grouping, AffineForm form) {
  const DiffScan& scan = search.getScan();
  const std::vector<Index> members =
      spreadIndices(search.getElementCount() / grouping.groupCount, grouping.groupCount == 1 ? 4096 : 512);
  std::vector<Prediction> groups(grouping.groupCount);
  const auto predict = [&](Index index) {
    const Prediction& group = groups[grouping.getGroup(index)];
    const bool isMask = computeAbs(scan.getExpected(index)) >= scan.getScales().maskLimit;
    return isMask && !scan.isMismatch(index) ? Prediction{index} : Prediction{index, group.factor, group.offset};
  };
  const auto fitOnce = [&](Index group) {
    if (groups[group].source == Prediction::noSource) groups[group] = fitGroup(search, grouping, group, members, form);
  };
  if (!search.fitsProbes([&](Index index) { return fitOnce(grouping.getGroup(index)), predict(index); }))
    return std::nullopt;
  for (Index group = 0; group < grouping.groupCount; ++group) fitOnce(group);
  const std::optional<PatternFit> fit = search.verifyPredictor(predict);
  if (!fit || !(fit->residualFraction < 0.6)) return std::nullopt;
  // A factor of 0 is a fill value, and a parameter explains one element whatever the fault.
  const auto isErased = [](const Prediction& group) { return computeAbs(group.factor) < 1e-30; };
  const Index parameterCount = form == AffineForm::factorAndTerm ? 2 : 1;
  const bool hasEvidence = scan.getMismatchCount() == 0 || fit->evidenceCount > parameterCount;
  const Index elementCount = scan.getNonzeroCount() > 0 ? scan.getNonzeroCount() : scan.getElementCount();
  const Index freeCount = elementCount - grouping.groupCount * parameterCount;
  constexpr double minEvidenceBits = 12;
  const bool hasFreedom = 2 * freeCount >= elementCount &&
                          static_cast<double>(freeCount) * estimateResolutionBits(search) >= minEvidenceBits;
  if (!hasEvidence || !hasFreedom || std::ranges::any_of(groups, isErased)) return std::nullopt;
  return AffineFit{form, std::move(groups), *fit};
}

/// With enough digits to tell a factor from 1.
std::string formatParameter(Complex value) {
  if (std::abs(value.imag()) < 1e-4 * std::abs(value.real())) value = value.real();
  if (std::abs(value.real()) < 1e-4 * std::abs(value.imag())) value = {0, value.imag()};
  return formatRounded(value,
                       std::clamp(2 - static_cast<int>(std::floor(std::log10(std::abs(value - 1.0) + 1e-15))), 4, 7));
}

std::string formatAddend(Complex value) {
  if (value.imag() != 0) return fmt::format("+ ({})", formatParameter(value));
  return fmt::format("{} {}", value.real() < 0 ? '-' : '+', formatRounded(std::abs(value.real()), 4));
}

std::string describeSingleGroup(const AffineFit& affine) {
  const Prediction& group = affine.groups[0];
  if (affine.form == AffineForm::term) return fmt::format("actual = expected {}.", formatAddend(group.offset));
  return fmt::format("actual = {} × expected{}.", formatParameter(group.factor),
                     affine.form == AffineForm::factor ? "" : " " + formatAddend(group.offset));
}

std::string describeGroups(const PatternSearch& search, const Grouping& grouping, const AffineFit& affine) {
  const bool isFactor = affine.form == AffineForm::factor;
  const auto getParameter = [&](Index group) {
    return isFactor ? affine.groups[group].factor : affine.groups[group].offset;
  };
  std::vector<bool> hasMismatch(grouping.groupCount);
  search.getScan().visitMismatches([&](Index index) { return hasMismatch[grouping.getGroup(index)] = true; });
  std::vector<Index> changed;
  for (Index group = 0; group < grouping.groupCount; ++group)
    if (hasMismatch[group] || search.getScan().getMismatchCount() == 0) changed.push_back(group);
  const auto [low, high] = std::ranges::minmax(changed, {}, [&](Index group) { return getParameter(group).real(); });
  const auto formatGroup = [&](Index group) {
    return isFactor ? formatParameter(getParameter(group)) : formatRounded(getParameter(group), 4);
  };
  const std::string lowText = formatGroup(low), highText = formatGroup(high);
  const std::string noun = formatSliceNoun(search.getRank(), grouping.axis, false);
  const std::string scope =
      2 * std::ssize(changed) > grouping.groupCount
          ? ""
          : fmt::format(" Only {}{} differ{}.", formatSlices(search.getRank(), grouping.axis, changed),
                        grouping.spansAxes ? ", numbered across the leading axes," : "",
                        changed.size() == 1 ? "s" : "");
  return fmt::format("{}, with one {} per {}: {}.{}",
                     isFactor ? "actual = factor × expected" : "actual = expected + term", isFactor ? "factor" : "term",
                     noun, lowText == highText ? lowText : fmt::format("from {} to {}", lowText, highText), scope);
}

std::optional<Pattern> findConjugation(const PatternSearch& search) {
  const DiffScan& scan = search.getScan();
  const auto isConjugate = [&](Index index) {
    return computeDistance(std::conj(scan.getActual(index)), scan.getExpected(index)) <=
           scan.getLimit(index).getTotal();
  };
  if (!scan.hasComplexValues() || scan.getMismatchCount() == 0 || !search.holdsEverywhere(isConjugate))
    return std::nullopt;
  return search.makePattern(PatternKind::scalar,
                            "Actual is the complex conjugate of expected: its imaginary parts have the factor -1.",
                            {scan.getMismatchCount()});
}

}  // namespace

std::optional<Pattern> findAffineError(const PatternSearch& search) {
  for (const Grouping& grouping : listGroupings(search)) {
    search.throwIfStopped();
    std::optional<AffineFit> best = fitAffineForm(search, grouping, AffineForm::factor);
    // Nearly equal values fit both forms.
    if (auto term = fitAffineForm(search, grouping, AffineForm::term);
        term && (!best || term->fit.residualFraction < best->fit.residualFraction))
      best = std::move(term);
    if (!best && grouping.groupCount == 1) best = fitAffineForm(search, grouping, AffineForm::factorAndTerm);
    if (!best) continue;
    return search.makePattern(
        best->form == AffineForm::term ? PatternKind::bias : PatternKind::scalar,
        grouping.groupCount == 1 ? describeSingleGroup(*best) : describeGroups(search, grouping, *best), best->fit);
  }
  return findConjugation(search);
}

}  // namespace blascope
