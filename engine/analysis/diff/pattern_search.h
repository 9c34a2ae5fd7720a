#pragma once

#include <optional>

#include "engine/analysis/diff/pattern.h"
#include "engine/analysis/diff/scan.h"

namespace blascope {

/// What a pattern predicts for an element of actual: factor·expected[source] + offset.
struct Prediction {
  static constexpr Index noSource = -1;  ///< For an element that comes from outside the tensor.

  Index source = noSource;
  Complex factor = 1, offset = 0;
};
using Predictor = std::function<Prediction(Index)>;

/// The result of testing a Predictor that holds on every element.
struct PatternFit {
  Index explainedCount = 0;  ///< Mismatches with a prediction.
  Index evidenceCount = 0;   ///< Those of them that are finite and nonzero.
  Index unpredictedCount = 0;
  /// The squared error that is left, as a fraction of the squared error before, over the predicted elements.
  double residualFraction = 0;
};

/// The tests that every search for a pattern shares. Indices are flat.
class PatternSearch {
 public:
  PatternSearch(const DiffScan& scan, const TaskContext& task);

  const DiffScan& getScan() const { return scan_; }
  const Extents& getShape() const { return scan_.getExpectedTensor().getShape(); }
  int getRank() const { return scan_.getExpectedTensor().getRank(); }
  Index getElementCount() const { return scan_.getElementCount(); }
  /// A few indices, spread over the mismatches and then over all elements.
  const std::vector<Index>& getProbes() const { return probes_; }
  /// True if the element matches, and would not if it were zero. Only such an element shows that a fault spared it.
  bool isInformativeMatch(Index index) const;
  /// An estimate, from a sample.
  Index getInformativeMatchCount() const { return informativeMatchCount_; }
  void throwIfStopped() const { task_.throwIfStopped(); }

  bool fitsPrediction(Index index, const Prediction& prediction) const;
  /// A quick necessary condition for verifyPredictor(), which rejects most candidates at the first probe.
  template <class Predict>
  bool fitsProbes(const Predict& predict) const {
    Index predictedCount = 0;
    for (const Index index : probes_) {
      const Prediction prediction = predict(index);
      if (prediction.source == Prediction::noSource) continue;
      if (!fitsPrediction(index, prediction)) return false;
      ++predictedCount;
    }
    return 8 * predictedCount >= std::ssize(probes_);
  }
  /// Empty unless undoing `predict` leaves only rounding.
  std::optional<PatternFit> verifyPredictor(const Predictor& predict) const;
  /// True if `holds` is true for every index. It runs on all cores.
  bool holdsEverywhere(const std::function<bool(Index)>& holds) const;

  /// True if `evidenceCount` agreeing elements are too many for chance, given the choice among 2^`choiceBits`
  /// candidates.
  bool isSignificant(Index evidenceCount, double choiceBits) const;

  /// Verifies that actual[i] = expected[getSource(i)], where `getSource` is one of `candidateCount` that are tried. A
  /// source outside the tensor predicts nothing.
  template <class GetSource>
  std::optional<PatternFit> verifyIndexMap(const GetSource& getSource, double candidateCount) const {
    const auto predict = [&](Index index) {
      const Index source = getSource(index);
      return Prediction{source >= 0 && source < getElementCount() ? source : Prediction::noSource};
    };
    if (!fitsProbes(predict) || remainingVerificationCount_-- <= 0) return std::nullopt;
    const std::optional<PatternFit> fit = verifyPredictor(predict);
    return fit && isSignificant(fit->evidenceCount, std::log2(candidateCount)) ? fit : std::nullopt;
  }

  /// A pattern that can be undone.
  Pattern makePattern(PatternKind kind, std::string description, const PatternFit& fit) const;
  /// A pattern that covers every mismatch, and from which the expected values cannot be recovered.
  Pattern makeCoveringPattern(PatternKind kind, std::string description) const;

 private:
  double estimateBitsPerMatch() const;

  const DiffScan& scan_;
  const TaskContext& task_;
  std::vector<Index> probes_;
  double bitsPerMatch_;
  Index informativeMatchCount_;
  /// Nearly constant data lets many candidates pass the probes, and each verification reads both tensors.
  mutable Index remainingVerificationCount_;
};

using PatternFinder = std::optional<Pattern>(const PatternSearch&);

/// The same data with the axes in another order. The shapes may differ.
PatternFinder findAxisOrder;
/// The same data shifted, or sheared by another leading dimension.
PatternFinder findShift, findLeadingDimension;
/// Slices or tiles reordered or repeated: by a rule, or in any way.
PatternFinder findRegularPermutation, findArbitraryPermutation;
/// A factor or an added term.
PatternFinder findAffineError;
/// Values changed by a conversion: out of range, reinterpreted or truncated.
PatternFinder findOverflow, findReinterpretedBits, findTruncation;
/// Non-finite values that are more frequent where the expected values are large.
PatternFinder findIntermediateOverflow;
/// Mismatches confined to a region: one that holds a fill value, or any other.
PatternFinder findUnwrittenRegion, findWrongRegion;

/// Up to `maxCount` indices that are spread over [0, `count`), with no period.
std::vector<Index> spreadIndices(Index count, Index maxCount);

}  // namespace blascope
