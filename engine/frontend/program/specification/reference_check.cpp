#include "engine/frontend/program/specification/reference_check.h"

#include <ranges>

#include "engine/core/base/text.h"
#include "engine/core/matrix/transfer.h"
#include "engine/frontend/program/specification/formula_search.h"
#include "engine/frontend/program/specification/lu_steps.h"
#include "engine/frontend/program/specification/similar_reference.h"

namespace blascope::program {
namespace {

/// The type of a reference that is `ratio` times as large as a result of `type`.
std::optional<ElementType> findReferenceType(ElementType type, Index ratio) {
  using enum ElementType;
  for (const ElementType candidate : {type, f32, f64, cf64, i32, i64})
    if (getElementSize(candidate) == ratio * getElementSize(type) && isComplex(candidate) == isComplex(type) &&
        isInteger(candidate) == isInteger(type))
      return candidate;
  return std::nullopt;
}

std::vector<Complex> loadValues(const ConstHostBufferPtr& bytes, ElementType type) {
  std::vector<Complex> values(bytes ? bytes->size() / getElementSize(type) : 0);
  const Index count = std::ssize(values);
  if (count > 0)
    gatherTile(Matrix{bytes, View::makeContiguous(type, {1, count, 1})}, {0, 0, 0, count, 1}, values.data());
  return values;
}

bool isConstant(const std::vector<Complex>& values) {
  return std::ranges::adjacent_find(values, std::not_equal_to()) == values.end();
}

/// A program may compare a column-major result with a row-major reference.
bool isPermutation(std::vector<Complex> actual, std::vector<Complex> expected, double tolerance) {
  for (auto* values : {&actual, &expected}) {
    for (Complex& value : *values) value = isFinite(value) ? value.real() : 0;
    std::ranges::sort(*values, {}, [](Complex value) { return value.real(); });
  }
  return areClose(actual, expected, tolerance);
}

}  // namespace

ReferenceChecker::ReferenceChecker(const RecordedRun& recorded, const std::deque<Download>& allDownloads,
                                   const std::vector<const Download*>& downloads)
    : recorded_(recorded) {
  for (const Download& download : allDownloads)
    if (download.isRead && !download.hostContents.empty()) readDownloads_.push_back(&download);
  for (const capture::RunStep& step : recorded.steps)
    for (const capture::BufferAccess& access : step.accesses) {
      if (step.action == capture::RunStep::Action::upload) uploads_.insert(access.after);
      if (step.isComputation() && access.previousWriter < 0) uploads_.insert(access.before);  // Managed memory.
    }
  for (const Download* download : downloads)
    if (const std::vector<Reference> references = listReferences(*download);
        !references.empty() && downloads.size() > 1)
      for (const std::vector<Complex> actual = loadActualValues(*download); const Reference& reference : references)
        if (areClose(actual, reference.values, 0.02))
          claimingSites_[reference.candidate->contents].insert(getSite(*download));
}

std::vector<const Download*> ReferenceChecker::listPossibleSources(const Download& download,
                                                                   const ReferenceCandidate& candidate) const {
  std::vector<const Download*> sources;
  for (const Download* earlier : readDownloads_) {
    if (earlier->step >= download.step || !isReferenceSize(candidate.array.size, earlier->hostArray.size)) continue;
    if (std::ranges::none_of(std::views::values(earlier->candidates), [&](const ReferenceCandidate& known) {
          return known.isIndependent && known.contents == candidate.contents;
        }))
      sources.push_back(earlier);
  }
  return sources;
}

bool ReferenceChecker::isCopyOf(const Reference& reference, const Download& source) const {
  // Equal snapshots have equal bytes, so only a wider type needs the values.
  return reference.candidate->array.size == source.hostArray.size ? reference.candidate->contents == source.hostContents
                                                                  : reference.values == loadActualValues(source);
}

std::vector<ReferenceChecker::Reference> ReferenceChecker::listReferences(const Download& download) const {
  std::vector<Reference> references;
  for (const ReferenceCandidate& candidate : std::views::values(download.candidates)) {
    const auto size = static_cast<Index>(candidate.array.size);
    const auto type =
        findReferenceType(recorded_.getType(download.buffer), size / static_cast<Index>(download.hostArray.size));
    if (!candidate.isIndependent || !type || uploads_.contains(candidate.contents)) continue;
    const ConstHostBufferPtr bytes = recorded_.loadBytes(candidate.contents, size);
    if (!bytes || hasPoison(*bytes)) continue;
    Reference reference{&candidate, bytes, *type, loadValues(bytes, *type)};
    if (std::ranges::all_of(reference.values, isFinite) &&
        std::ranges::any_of(reference.values, [](Complex value) { return value != 0.0; }) &&
        std::ranges::none_of(listPossibleSources(download, candidate),
                             [&](const Download* source) { return isCopyOf(reference, *source); }))
      references.push_back(std::move(reference));
  }
  return references;
}

std::vector<Complex> ReferenceChecker::loadActualValues(const Download& download) const {
  return loadValues(recorded_.loadBytes(download.hostContents, static_cast<Index>(download.hostArray.size)),
                    recorded_.getType(download.buffer));
}

/// A loop over several implementations downloads each result at one site, and compares all with one reference.
bool ReferenceChecker::isOfOtherResult(const Reference& reference, const Download& download) const {
  const auto claim = claimingSites_.find(reference.candidate->contents);
  return claim != claimingSites_.end() && !claim->second.contains(getSite(download));
}

/// As a fraction of the reference's values. No formula gives an error bound, so this is what such programs accept.
double ReferenceChecker::getTolerance(const Download& download, const Slice& slice) const {
  const ElementType type = recorded_.getType(download.buffer);
  double roundoff = getTraits(type).roundoff;
  for (const Index buffer : slice.readBuffers)
    roundoff = std::max(roundoff, getTraits(recorded_.getType(buffer)).roundoff);
  for (const Index step : slice.steps)
    if (const std::string& name = recorded_.steps[step].narrowestType; !name.empty())
      roundoff = std::max(roundoff, getTraits(findElementTypeByName(name).value_or(ElementType::f16)).roundoff);
  return isInteger(type) ? 0 : std::min(roundoff * (roundoff > 1e-6 ? 8 : 1024), 0.02);
}

std::optional<SpecificationResult> ReferenceChecker::check(const Download& download, Device& device,
                                                           const TaskContext& task) const {
  std::vector<Reference> references = listReferences(download);
  const std::vector<Complex> actual = references.empty() ? std::vector<Complex>() : loadActualValues(download);
  if (actual.empty()) return std::nullopt;
  const Slice slice = findSlice(recorded_, {download.buffer}, download.step + 1);
  const double tolerance = getTolerance(download, slice);
  const auto isEqual = [&](const Reference& reference) { return areClose(actual, reference.values, tolerance); };
  const bool hasEqualReference = std::ranges::any_of(references, isEqual);
  const bool hasFailed = recorded_.run.exitStatus != 0;
  for (const Reference& reference : references) {
    if (hasEqualReference && !isEqual(reference)) continue;
    const bool isNear = areClose(actual, reference.values,
                                 std::max({0.02, 2 * getTraits(recorded_.getType(download.buffer)).roundoff,
                                           4 * slice.getFloat8Roundoff(recorded_)}));
    // Missing pivots permute an inverse too.
    if (!isNear && !hasFailed &&
        (isOfOtherResult(reference, download) ||
         (isPermutation(actual, reference.values, tolerance) && !findSolverMistake(recorded_, slice))))
      continue;
    const bool hasBufferLayout = std::cmp_equal(download.hostArray.size, recorded_.run.buffers[download.buffer].size);
    const auto recovered =
        hasBufferLayout ? recoverFormula(recorded_, slice, download.buffer, reference.bytes, reference.type, task)
                        : std::nullopt;
    if (!recovered && !hasEqualReference) continue;
    SpecificationResult result =
        recovered ? checkSpecification(recorded_, slice, recovered->specification, device, task)
                  : SpecificationResult{Verdict::match, "",
                                        fmt::format("All {} match.", formatCount(std::ssize(actual), "element"))};
    result.formula = recovered ? "the CPU reference, " + result.formula : "the CPU reference";
    if (result.verdict == Verdict::match && !isNear) {
      result.verdict = Verdict::mismatch;
      result.summary = "The device has the reference's values, but the host does not.";
      result.findings = {makeSliceFinding(recorded_, {.endStep = download.step + 1}, "copy",
                                          "The copy to the host does not preserve the result's extent or layout.")};
    } else if (result.verdict == Verdict::match &&
               (recovered ? recovered->isAmbiguous : isConstant(reference.values))) {
      result.verdict = Verdict::consistent;
      result.summary =
          "It equals the reference, but on this data other formulas do too. Use more varied data, or --mean.";
    }
    return result;
  }
  return std::nullopt;
}

std::optional<SpecificationResult> ReferenceChecker::compareWithSimilarArray(const Download& download,
                                                                             const TaskContext& task) const {
  const std::vector<Reference> references = listReferences(download);
  const std::vector<Complex> actual = references.empty() ? std::vector<Complex>() : loadActualValues(download);
  const Reference* nearest = nullptr;
  for (double maxSimilarity = minReferenceSimilarity; const Reference& reference : references)
    if (const double similarity = computeSimilarity(actual, reference.values);
        similarity >= maxSimilarity && !isOfOtherResult(reference, download) &&
        listPossibleSources(download, *reference.candidate).empty())  // An iteration resembles the one before it.
      nearest = &reference, maxSimilarity = similarity;
  if (nearest == nullptr) return std::nullopt;
  const auto toVector = [&](const ConstHostBufferPtr& bytes, ElementType type) {
    return Tensor::fromMatrix({bytes, View::makeContiguous(type, {1, std::ssize(actual), 1})}, 1);
  };
  const Slice slice = findSlice(recorded_, {download.buffer}, download.step + 1);
  return explainDifference(
      recorded_, slice, download.buffer,
      toVector(recorded_.loadBytes(download.hostContents, static_cast<Index>(download.hostArray.size)),
               recorded_.getType(download.buffer)),
      toVector(nearest->bytes, nearest->type), task);
}

}  // namespace blascope::program
