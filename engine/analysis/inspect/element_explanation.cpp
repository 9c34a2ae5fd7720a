#include "engine/analysis/inspect/element_explanation.h"

#include <algorithm>

namespace blascope::inspect {
namespace {

ElementFormula makeExpectedFormula(const MemoryReplayPtr& replay, int operand, const ElementIndex& elementIndex) {
  const ResolvedCase& resolved = replay->getResolvedCase();
  std::vector<ElementFormula::Symbol> symbols;
  symbols.reserve(resolved.operands.size());
  for (const ResolvedOperand& storage : resolved.operands)
    symbols.push_back({static_cast<int>(symbols.size()), storage.name, storage.view, storage.nonzero});
  const auto assignment = std::ranges::find(resolved.specification, operand, &Assignment::target);
  const auto readElement = [replay](const ElementFormula::Symbol& symbol, const ElementIndex& index,
                                    WorkBudget& budget) {
    --budget.remaining;
    MemoryElement element{.operand = symbol.operand, .type = symbol.view.type};
    if (symbol.view.isStored(index.row, index.col))
      element = replay->getElement(symbol.operand, symbol.view.getAddress(index), element.type, 0);
    element.index = index;
    // The formula reads the operand's values, whether or not they were uploaded to the device.
    if (replay->getResolvedCase().operands[symbol.operand].isInitialized)
      element.value = computeElementValue(replay->getResolvedCase(), symbol.operand, index);
    return element;
  };
  return {assignment == resolved.specification.end() ? Formula::fromSymbol(operand) : assignment->value,
          std::move(symbols), elementIndex, readElement};
}

}  // namespace

const MemoryReplay::Write* ElementExplanation::findWrite(int step) const {
  const auto found = std::ranges::find(writes.rbegin(), writes.rend(), step, &MemoryReplay::Write::step);
  return writes.empty() ? nullptr : &(found == writes.rend() ? writes.back() : *found);
}

ElementExplanation explainElement(const MemoryReplayPtr& replay, int output, const ElementIndex& elementIndex) {
  const CheckResult& outcome = replay->getCheckResult();
  const Comparison& comparison = outcome.outputs[output];
  const int operand = comparison.operand;
  const View& view = replay->getResolvedCase().operands[operand].view;
  ElementExplanation explanation{replay,
                                 output,
                                 {.operand = operand, .type = view.type},
                                 makeExpectedFormula(replay, operand, elementIndex),
                                 comparison.reference.at(elementIndex)};
  if (view.isStored(elementIndex.row, elementIndex.col))
    explanation.target = replay->getElement(operand, view.getAddress(elementIndex), view.type, 0);
  explanation.target.index = elementIndex;
  if (comparison.result.bytes && (outcome.isProvisional || !comparison.hasNoValue(elementIndex)))
    explanation.result = comparison.result.at(elementIndex);
  if (!outcome.comparesObserved) explanation.writes = replay->findWrites(operand, explanation.target.getByteRange());
  return explanation;
}

bool overlapsBytes(const std::vector<Region>& regions, int operand, Range bytes) {
  return std::ranges::any_of(
      regions, [&](const Region& region) { return region.operand == operand && region.findElement(bytes); });
}

}  // namespace blascope::inspect
