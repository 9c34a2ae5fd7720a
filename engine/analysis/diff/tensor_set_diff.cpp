#include "engine/analysis/diff/tensor_set_diff.h"

#include <map>

#include "engine/core/base/error.h"
#include "engine/core/base/text.h"

namespace blascope {
namespace {

std::string formatTensorNames(const std::vector<TensorEntry>& entries) {
  constexpr std::size_t maxListedCount = 8;
  std::vector<std::string> names;
  for (const TensorEntry& entry : std::span(entries).first(std::min(entries.size(), maxListedCount)))
    names.push_back(entry.name.empty() ? "an unnamed tensor" : quoteExcerpt(entry.name));
  if (entries.size() > maxListedCount) names.push_back(fmt::format("{} more", entries.size() - maxListedCount));
  return names.empty() ? "no tensors" : formatList(names);
}

/// Keeps the entry called `name`, or the only one if that has no name.
void selectEntry(std::vector<TensorEntry>& entries, const std::string& name, std::string_view side) {
  if (entries.size() == 1 && entries[0].name.empty()) entries[0].name = name;
  if (!std::ranges::contains(entries, name, &TensorEntry::name))
    throw InputError("no tensor of {} is named {}: it holds {}", side, quoteExcerpt(name), formatTensorNames(entries));
  std::erase_if(entries, [&](const TensorEntry& entry) { return entry.name != name; });
}

/// Two printouts may round one value to adjacent digits. With few digits, that allowance would hide real errors.
ExtraRounding getPrintRounding(const PrintedPrecision& actual, const PrintedPrecision& expected) {
  constexpr int minAddedDigitCount = 4, maxFloatDigitCount = 9;
  ExtraRounding rounding;
  for (const PrintedPrecision& printed : {actual, expected}) {
    if (printed.digitCount == 0 || printed.absolute >= 0.5) continue;  // Bare integers count as exact.
    const double relative = 5 * std::pow(10.0, -printed.digitCount);
    const bool isAdded = printed.digitCount >= minAddedDigitCount;
    rounding.absolute = isAdded ? rounding.absolute + printed.absolute : std::max(rounding.absolute, printed.absolute);
    if (isAdded) rounding.relative += relative;
    if (printed.digitCount <= maxFloatDigitCount) rounding.minNoise = getArithmeticNoise(TensorType::f32);
  }
  return rounding;
}

TensorDiff diffEntries(const TensorEntry& actualEntry, const TensorEntry& expectedEntry,
                       const std::optional<FixedTolerance>& tolerance, const TaskContext& task) {
  const NamedTensor actual = actualEntry.read(), expected = expectedEntry.read();
  return diffTensors(actual.tensor, expected.tensor,
                     {tolerance, getPrintRounding(actual.printedPrecision, expected.printedPrecision)}, task);
}

TensorDiff makeMissingDiff() {
  return {.verdict = Verdict::mismatch,
          .summary = "Mismatch: it is missing from actual.",
          .findings = {{PatternKind::unwritten, "Actual has no tensor of this name."}}};
}

}  // namespace

std::string TensorSetDiff::formatSummary() const {
  if (tensors.size() == 1) return reported.summary;
  if (verdict == Verdict::match) return fmt::format("Match in all {}.", formatCount(std::ssize(tensors), "tensor"));
  const Index divergentCount =
      std::ssize(tensors) - std::ranges::count(tensors, Verdict::match, &TensorVerdict::verdict);
  return fmt::format("{} of {} {}, starting with '{}'. {}", formatInteger(divergentCount),
                     formatCount(std::ssize(tensors), "tensor"), divergentCount == 1 ? "diverges" : "diverge",
                     tensors[reportedIndex].name, reported.summary);
}

TensorSetDiff diffTensorSets(std::vector<TensorEntry> actual, std::vector<TensorEntry> expected,
                             const std::string& name, const std::optional<FixedTolerance>& tolerance,
                             const TaskContext& task) {
  if (!name.empty()) selectEntry(actual, name, "actual"), selectEntry(expected, name, "expected");
  if (actual.size() == 1 && expected.size() == 1) actual[0].name = expected[0].name;
  std::multimap<std::string, const TensorEntry*> unpaired;
  for (const TensorEntry& entry : actual) unpaired.emplace(entry.name, &entry);
  if (std::ranges::none_of(expected, [&](const TensorEntry& entry) { return unpaired.contains(entry.name); }))
    throw InputError("no tensors share a name: actual holds {}, and expected holds {}", formatTensorNames(actual),
                     formatTensorNames(expected));
  TensorSetDiff result;
  for (const TensorEntry& entry : expected) {
    task.reportProgress(static_cast<double>(result.tensors.size()) / static_cast<double>(expected.size()));
    const auto partner = unpaired.lower_bound(entry.name);
    const bool isMissing = partner == unpaired.end() || partner->first != entry.name;
    TensorDiff diff = isMissing ? makeMissingDiff() : diffEntries(*partner->second, entry, tolerance, task);
    if (!isMissing) unpaired.erase(partner);
    const bool isReported =
        result.tensors.empty() || (result.verdict == Verdict::match && diff.verdict != Verdict::match);
    result.verdict = std::min(result.verdict, diff.verdict);
    result.tensors.push_back({entry.name, diff.verdict, diff.summary});
    if (!isReported) continue;
    result.reportedIndex = result.tensors.size() - 1;
    result.reported = std::move(diff);
    result.isReportedMissing = isMissing;
  }
  for (const auto& [extraName, entry] : unpaired) result.extraNames.push_back(extraName);
  return result;
}

}  // namespace blascope
