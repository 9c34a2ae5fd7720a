#include "engine/analysis/diagnose/kernel_sizes.h"

#include <algorithm>
#include <ranges>

#include "engine/analysis/check/budget.h"
#include "engine/analysis/synthesis/resolve.h"
#include "engine/analysis/synthesis/variants.h"
#include "engine/core/base/text.h"
#include "engine/core/base/transform.h"

namespace blascope {
namespace {

constexpr double maxReducedWorkload = 2e6;

std::vector<Index> getShapeSizes(const ResolvedCase& resolved) {
  return transformToVector(getShapeSizeNames(resolved.source),
                           [&](const std::string& name) { return resolved.sizes.at(name); });
}

/// Null if no size changes, or the case is invalid. A size that the code does not use is fixed in the kernel.
ResolvedCasePtr resizeKernelCase(ResolvedCase resolved, std::vector<Index> values) try {
  const std::vector<std::string> names = getShapeSizeNames(resolved.source);
  const std::vector<std::string>& usedSizes = resolved.program.sizesUsed;
  for (std::size_t i = 0; i < names.size(); ++i)
    if (!std::ranges::contains(usedSizes, names[i])) values[i] = resolved.sizes.at(names[i]);
  if (values == getShapeSizes(resolved)) return nullptr;
  constexpr int padding = 16;  // Keeps every alignment.
  for (std::size_t i = 0; i < resolved.operands.size(); ++i) {
    const Operand& operand = resolved.source.operands[i];
    if (operand.shape.size() < 2 || !std::ranges::contains(usedSizes, operand.ld) ||
        std::ranges::contains(names, operand.ld) || std::ranges::contains(operand.shape, operand.ld))
      continue;
    const std::string& extent = operand.shape.end()[resolved.operands[i].view.isRowMajorLike() ? -1 : -2];
    resolved.source.setSize(operand.ld, fmt::format("{} + {}", extent, padding));
  }
  auto variant = resizeCase(resolved, values);
  if (!variant) return nullptr;
  // The kernel may add to an output that the host has cleared.
  for (auto [operand, original, storage] :
       std::views::zip(variant->source.operands, resolved.source.operands, resolved.operands))
    if (!storage.isReadBySpecification && !original.fill.empty()) operand.fill = original.fill;
  return resolveCase(variant->toExplicitCase());
} catch (const InputError&) {
  return nullptr;
}

}  // namespace

ResolvedCasePtr reduceSizes(const ResolvedCase& resolved) {
  constexpr Index maxModulus = 4096, minModulus = 64, maxTileSize = 128;
  if (estimateWorkload(resolved) <= maxReducedWorkload) return nullptr;
  ResolvedCasePtr reduced;
  for (Index modulus = maxModulus; modulus >= minModulus; modulus /= 2) {
    std::vector<Index> values = getShapeSizes(resolved);
    for (Index& value : values)
      if (const Index step = value % maxTileSize == 0 ? std::max(modulus, maxTileSize) : modulus; value > step)
        value = step + value % step;
    reduced = resizeKernelCase(resolved, values);
    if (reduced && estimateWorkload(*reduced) <= maxReducedWorkload) break;
  }
  return reduced;
}

std::vector<ResolvedCasePtr> makeDistinctSizeVariants(const ResolvedCase& resolved, bool shrinks) {
  const ResolvedCasePtr reduced = reduceSizes(resolved);
  const std::vector<Index> baseValues = getShapeSizes(reduced ? *reduced : resolved);
  const Index count = std::ssize(baseValues);
  std::vector<ResolvedCasePtr> variants;
  for (const bool isAscending : {true, false}) {
    std::vector<Index> values(count);
    for (Index rank = 0; rank < count; ++rank) {
      const Index i = isAscending ? rank : count - 1 - rank;
      Index value =
          shrinks ? std::max<Index>(1, baseValues[i] / 2 - rank) : baseValues[i] * (rank + (count == 1 ? 3 : 1));
      while (std::ranges::contains(values, value)) value += shrinks ? 1 : std::max<Index>(1, baseValues[i]);
      values[i] = value;
    }
    if (ResolvedCasePtr variant = resizeKernelCase(resolved, values)) variants.push_back(std::move(variant));
    if (count == 1) break;
  }
  return variants;
}

ResolvedCasePtr makeRemainderVariant(const ResolvedCase& resolved) {
  const ResolvedCasePtr reduced = reduceSizes(resolved);
  std::vector<Index> values = getShapeSizes(reduced ? *reduced : resolved);
  if (std::ranges::none_of(values, [](Index value) { return value % 8 == 0; })) return nullptr;
  for (auto [index, value] : std::views::enumerate(values)) value -= value % 8 == 0 ? 1 + 2 * (index % 3) : 0;
  return resizeKernelCase(resolved, values);
}

std::string formatSizes(const ResolvedCase& resolved) {
  return joinStrings(
      transformToVector(getShapeSizeNames(resolved.source),
                        [&](const std::string& name) { return fmt::format("{} = {}", name, resolved.sizes.at(name)); }),
      ", ");
}

}  // namespace blascope
