#include "engine/analysis/diff/pattern_search.h"

#include <fmt/core.h>

#include <atomic>
#include <ranges>

#include "engine/core/base/parallel.h"
#include "engine/core/base/text.h"
#include "engine/core/matrix/number.h"

namespace blascope {
namespace {

constexpr Index verificationChunkLength = 1 << 16;

struct FitSums {
  PatternFit fit;
  double squaredExcess = 0, squaredResidual = 0, squaredError = 0;
};

bool isFiniteAndNonzero(Complex value) { return value != 0.0 && isFinite(value); }

/// Adds the error that `prediction` leaves at `index` to `sums`. Returns false if it is more than rounding.
[[gnu::flatten]] bool addResidual(const DiffScan& scan, Index index, const Prediction& prediction, FitSums& sums) {
  const Complex actual = scan.getActual(index), source = scan.getExpected(prediction.source);
  if (scan.isMismatch(index)) {
    ++sums.fit.explainedCount;
    sums.fit.evidenceCount += isFiniteAndNonzero(actual) ? 1 : 0;
  }
  const bool isAffine = (prediction.factor != 1.0 || prediction.offset != 0.0) && isFinite(source);
  if (!isAffine && actual == source) return true;

  ErrorLimit limit = scan.getLimit(prediction.source, computeAbs(source));
  double distance = computeDistance(actual, source);
  // Only a factor or an offset can have a small effect; any other prediction is judged by its evidence.
  if (prediction.source == index) sums.squaredError += std::norm(distance / limit.noise);
  if (isAffine) {
    const Complex value = prediction.factor * source + prediction.offset;
    const double gain = computeAbs(prediction.factor);
    const RoundingModel& model = scan.getModel();
    const double sourceError = std::max(limit.storage - model.absolute, 0.0) + model.expectedAbsolute;
    limit = {gain * sourceError + model.computeStorageError(computeAbs(value)),
             std::max(gain * limit.noise, std::numeric_limits<double>::min())};
    distance = computeDistance(actual, value);
  }
  const double excess = limit.computeExcess(distance);
  sums.squaredExcess += excess * excess;
  sums.squaredResidual += std::norm(distance / limit.noise);
  return excess <= 1;
}

bool holdsInEveryChunk(Index elementCount, const TaskContext& task, const std::function<bool(Range)>& holds) {
  std::atomic<bool> hasFailed = false;
  parallelFor(ceilDiv(elementCount, verificationChunkLength), [&](Index chunk) {
    task.throwIfStopped();
    const Index begin = chunk * verificationChunkLength;
    if (!hasFailed && !holds({begin, std::min(begin + verificationChunkLength, elementCount)})) hasFailed = true;
  });
  return !hasFailed;
}

std::string formatMismatches(Index count) {
  return count == 1 ? "the one mismatch" : fmt::format("all {} mismatches", formatInteger(count));
}

}  // namespace

std::vector<Index> spreadIndices(Index count, Index maxCount) {
  const Index sampleCount = std::min(count, maxCount);
  std::vector<Index> indices;
  for (Index i = 0; i < sampleCount; ++i)
    indices.push_back(i * count / sampleCount + (i * i * 7919 + i * 31) % (count / sampleCount));
  return indices;
}

PatternSearch::PatternSearch(const DiffScan& scan, const TaskContext& task)
    : scan_(scan), task_(task), remainingVerificationCount_(std::max<Index>(8, (1 << 24) / scan.getElementCount())) {
  constexpr Index mismatchProbeCount = 48, generalProbeCount = 16;
  scan.visitMismatches([&](Index index) { return probes_.push_back(index), true; },
                       scan.getMismatchCount() / mismatchProbeCount | 1);
  // Zeros agree with too many candidates to reject them early.
  std::ranges::stable_partition(probes_, [&](Index index) { return isFiniteAndNonzero(scan.getActual(index)); });
  probes_.append_range(spreadIndices(getElementCount(), generalProbeCount));
  bitsPerMatch_ = estimateBitsPerMatch();
  const std::vector<Index> sample = spreadIndices(getElementCount(), 1024);
  informativeMatchCount_ = std::ranges::count_if(sample, [&](Index index) { return isInformativeMatch(index); }) *
                           getElementCount() / std::ssize(sample);
}

bool PatternSearch::isInformativeMatch(Index index) const {
  const double magnitude = computeAbs(scan_.getExpected(index));
  return !scan_.isMismatch(index) && magnitude < scan_.getScales().maskLimit &&
         magnitude > scan_.getLimit(index).getTotal();
}

/// -log2 of the probability that a nonzero element equals another one by chance.
double PatternSearch::estimateBitsPerMatch() const {
  std::vector<std::pair<Complex, double>> samples;
  for (const Index index : spreadIndices(getElementCount(), 256))
    if (const Complex value = scan_.getExpected(index); isFiniteAndNonzero(value) && samples.size() < 64)
      samples.emplace_back(value, scan_.getLimit(index).getTotal());
  double pairCount = 0, equalCount = 0, relativeLimit = 0;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    relativeLimit +=
        std::min(1.0, samples[i].second / computeAbs(samples[i].first)) / static_cast<double>(samples.size());
    for (std::size_t j = 0; j < i; ++j, ++pairCount)
      equalCount += computeAbs(samples[i].first - samples[j].first) <= samples[i].second ? 1 : 0;
  }
  const double minProbability = std::clamp(relativeLimit / 4, 0x1p-16, 0x1p-7);
  return -std::log2(std::max(equalCount / std::max(pairCount, 1.0), minProbability));
}

bool PatternSearch::fitsPrediction(Index index, const Prediction& prediction) const {
  FitSums sums;
  return addResidual(scan_, index, prediction, sums);
}

std::optional<PatternFit> PatternSearch::verifyPredictor(const Predictor& predict) const {
  if (!fitsProbes(predict)) return std::nullopt;
  std::vector<FitSums> chunkSums(ceilDiv(getElementCount(), verificationChunkLength));
  const bool holds = holdsInEveryChunk(getElementCount(), task_, [&](Range chunk) {
    FitSums sums;  // A local copy avoids false sharing.
    for (Index index = chunk.begin; index < chunk.end; ++index) {
      const Prediction prediction = predict(index);
      if (prediction.source == Prediction::noSource)
        ++sums.fit.unpredictedCount;
      else if (!addResidual(scan_, index, prediction, sums))
        return false;
    }
    chunkSums[chunk.begin / verificationChunkLength] = sums;
    return true;
  });
  FitSums total;
  for (const FitSums& sums : chunkSums) {
    for (const auto count : {&PatternFit::explainedCount, &PatternFit::evidenceCount, &PatternFit::unpredictedCount})
      total.fit.*count += sums.fit.*count;
    for (const auto sum : {&FitSums::squaredExcess, &FitSums::squaredResidual, &FitSums::squaredError})
      total.*sum += sums.*sum;
  }
  if (!holds || !scan_.getModel().allowsMeanExcess(total.squaredExcess, scan_.getNonzeroCount())) return std::nullopt;
  total.fit.residualFraction = total.squaredResidual / total.squaredError;
  return total.fit;
}

bool PatternSearch::holdsEverywhere(const std::function<bool(Index)>& holds) const {
  return holdsInEveryChunk(getElementCount(), task_, [&](Range chunk) {
    return std::ranges::all_of(std::views::iota(chunk.begin, chunk.end), std::cref(holds));
  });
}

bool PatternSearch::isSignificant(Index evidenceCount, double choiceBits) const {
  constexpr double marginBits = 12;
  return static_cast<double>(evidenceCount) * bitsPerMatch_ >= choiceBits + marginBits;
}

Pattern PatternSearch::makePattern(PatternKind kind, std::string description, const PatternFit& fit) const {
  const Index mismatchCount = scan_.getMismatchCount();
  std::string evidence = "Undoing this leaves only rounding";
  if (fit.explainedCount < mismatchCount)
    evidence += fmt::format(" in {} of the {} mismatches; the other {} come from outside the tensor",
                            formatInteger(fit.explainedCount), formatInteger(mismatchCount),
                            formatInteger(mismatchCount - fit.explainedCount));
  else if (mismatchCount > 0)
    evidence += ", so it explains " + formatMismatches(mismatchCount);
  return {kind, std::move(description), fit.explainedCount, mismatchCount, evidence + "."};
}

Pattern PatternSearch::makeCoveringPattern(PatternKind kind, std::string description) const {
  const Index count = scan_.getMismatchCount();
  return {kind, std::move(description), count, count,
          fmt::format("This covers {}{}.", formatMismatches(count),
                      count < getElementCount() ? "; the rest differs only by rounding" : "")};
}

}  // namespace blascope
