#include <fmt/format.h>

#include <numeric>

#include "engine/analysis/diff/pattern_search.h"

namespace blascope {
namespace {

using AxisPermutation = std::vector<int>;

/// Every order of the axes longer than 1, simplest first. Beyond five such axes, only exchanges and the reversal.
std::vector<AxisPermutation> listAxisPermutations(const Extents& shape) {
  AxisPermutation identity(shape.size()), longAxes;
  std::ranges::iota(identity, 0);
  std::ranges::copy_if(identity, std::back_inserter(longAxes), [&](int axis) { return shape[axis] > 1; });
  std::vector<AxisPermutation> permutations;
  const auto addOrder = [&](const AxisPermutation& order) {
    AxisPermutation permutation = identity;
    for (std::size_t i = 0; i < order.size(); ++i) permutation[longAxes[i]] = order[i];
    if (permutation != identity && !std::ranges::contains(permutations, permutation))
      permutations.push_back(permutation);
  };
  for (Index second = std::ssize(longAxes) - 1; second > 0; --second)
    for (Index first = second - 1; first >= 0; --first) {
      AxisPermutation order = longAxes;
      std::swap(order[first], order[second]);
      addOrder(order);
    }
  addOrder({longAxes.rbegin(), longAxes.rend()});
  for (AxisPermutation order = longAxes; order.size() <= 5 && std::ranges::next_permutation(order).found;)
    addOrder(order);
  return permutations;
}

Extents permuteExtents(const Extents& extents, const AxisPermutation& permutation) {
  Extents permuted;
  for (const int axis : permutation) permuted.push_back(extents[axis]);
  return permuted;
}

/// Verifies that actual, read as `shape`, holds the elements of expected that lie `strides` apart.
std::optional<PatternFit> verifyStrides(const PatternSearch& search, const Extents& shape, const Extents& strides,
                                        double candidateCount) {
  return search.verifyIndexMap(
      [&](Index index) {
        Index source = 0;
        for (Index axis = std::ssize(shape) - 1; axis >= 0; index /= shape[axis--])
          source += index % shape[axis] * strides[axis];
        return source;
      },
      candidateCount);
}

/// True for the change between row-major and column-major order, of each matrix or of the whole tensor.
bool isOrderChange(const Extents& shape, const AxisPermutation& permutation) {
  AxisPermutation order;
  std::ranges::copy_if(permutation, std::back_inserter(order), [&](int axis) { return shape[axis] > 1; });
  if (std::ranges::is_sorted(order, std::greater())) return true;
  std::swap(order.end()[-1], order.end()[-2]);
  return std::ranges::is_sorted(order);
}

std::string describeAxes(const AxisPermutation& permutation) {
  std::vector<int> moved;
  for (int axis = 0; axis < std::ssize(permutation); ++axis)
    if (permutation[axis] != axis) moved.push_back(axis);
  if (moved.size() > 2) return fmt::format("its axes in the order ({})", fmt::join(permutation, ", "));
  if (moved[0] == std::ssize(permutation) - 2) return "its rows and columns exchanged";
  return fmt::format("axes {} and {} exchanged", moved[0], moved[1]);
}

/// Actual holds the memory of the permuted tensor.
Pattern describePermutedStore(const PatternSearch& search, const AxisPermutation& permutation, const PatternFit& fit) {
  const Extents& shape = search.getShape();
  const Extents permutedShape = permuteExtents(shape, permutation);
  const auto listLongExtents = [](Extents extents) { return std::erase(extents, 1), extents; };
  if (listLongExtents(search.getScan().getActualTensor().getShape()) == listLongExtents(permutedShape))
    return search.makePattern(PatternKind::transpose,
                              fmt::format("Actual is expected with {}.", describeAxes(permutation)), fit);
  if (isOrderChange(shape, permutation))
    return search.makePattern(
        PatternKind::order,
        "Actual holds the expected data in column-major order: it was stored column-major and read row-major.", fit);
  return search.makePattern(
      PatternKind::transpose,
      fmt::format("Actual holds the memory of expected with {}: it was stored as {} and read as {}.",
                  describeAxes(permutation), formatExtents(permutedShape),
                  formatExtents(search.getScan().getActualTensor().getShape())),
      fit);
}

/// Actual reads the memory of expected as `storedShape`, with permuted axes.
Pattern describePermutedRead(const PatternSearch& search, const AxisPermutation& permutation,
                             const Extents& storedShape, const PatternFit& fit) {
  if (isOrderChange(storedShape, permutation))
    return search.makePattern(
        PatternKind::order,
        "Actual holds the expected data in the other order: it was stored row-major and read column-major.", fit);
  return search.makePattern(PatternKind::transpose,
                            fmt::format("Actual is the memory of expected, read as {} with {}.",
                                        formatExtents(storedShape), describeAxes(permutation)),
                            fit);
}

}  // namespace

std::optional<Pattern> findAxisOrder(const PatternSearch& search) {
  const Extents& shape = search.getShape();
  const std::vector<AxisPermutation> permutations = listAxisPermutations(shape);
  const auto candidateCount = static_cast<double>(2 * permutations.size());
  for (const AxisPermutation& permutation : permutations) {
    if (const auto fit = verifyStrides(search, permuteExtents(shape, permutation),
                                       permuteExtents(computeRowMajorStrides(shape), permutation), candidateCount))
      return describePermutedStore(search, permutation, *fit);
    Extents storedShape(shape.size());
    for (std::size_t axis = 0; axis < shape.size(); ++axis) storedShape[permutation[axis]] = shape[axis];
    if (const auto fit = verifyStrides(search, shape, permuteExtents(computeRowMajorStrides(storedShape), permutation),
                                       candidateCount))
      return describePermutedRead(search, permutation, storedShape, *fit);
  }
  return std::nullopt;
}

}  // namespace blascope
