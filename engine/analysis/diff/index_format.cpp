#include "engine/analysis/diff/index_format.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/core/base/text.h"

namespace blascope {
namespace {

/// The ranges of consecutive values in the sorted `indices`.
std::vector<Range> findRuns(const std::vector<Index>& indices) {
  std::vector<Range> runs;
  for (const Index index : indices) {
    if (runs.empty() || runs.back().end != index) runs.push_back({index, index});
    ++runs.back().end;
  }
  return runs;
}

std::string formatRun(Range run) {
  return run.size() == 1 ? std::to_string(run.begin) : fmt::format("{} to {}", run.begin, run.end - 1);
}

}  // namespace

std::string formatIndex(const Extents& index) { return fmt::format("[{}]", fmt::join(index, ", ")); }

std::string formatSliceNoun(int rank, int axis, bool isPlural) {
  const std::string noun = rank == 1          ? "element"
                           : axis == rank - 1 ? "column"
                           : axis == rank - 2 ? "row"
                                              : fmt::format("axis-{} slice", axis);
  return isPlural ? noun + "s" : noun;
}

std::string formatSlices(int rank, int axis, const std::vector<Index>& indices) {
  constexpr std::size_t maxListedCount = 4;
  const std::vector<Range> runs = findRuns(indices);
  const std::string noun = formatSliceNoun(rank, axis, indices.size() > 1);
  std::vector<std::string> parts;
  for (const Range run : std::span(runs).first(std::min(runs.size(), maxListedCount))) parts.push_back(formatRun(run));
  if (runs.size() <= maxListedCount) return fmt::format("{} {}", noun, formatList(parts));
  const Index period = runs[1].begin - runs[0].begin;
  const auto breaksPeriod = [&](Range run, Range next) {
    return next.begin - run.begin != period || next.size() > run.size();
  };
  if (std::ranges::adjacent_find(runs, breaksPeriod) == runs.end())
    return fmt::format("{} {}, {}, … {} ({} in every {})", noun, parts[0], parts[1], formatRun(runs.back()),
                       runs[0].size(), period);
  return fmt::format("{} {}, … ({} in all)", noun, joinStrings(parts, ", "), formatInteger(std::ssize(indices)));
}

std::string formatSequence(const std::vector<Index>& values) {
  constexpr std::size_t maxListedCount = 12;
  return fmt::format("{}{}", fmt::join(std::span(values).first(std::min(values.size(), maxListedCount)), ", "),
                     values.size() > maxListedCount ? ", …" : "");
}

std::string capitalizeSentence(std::string text) {
  if (!text.empty()) text[0] = static_cast<char>(std::toupper(text[0]));
  return text;
}

}  // namespace blascope
