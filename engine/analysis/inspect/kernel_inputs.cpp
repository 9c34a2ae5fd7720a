#include "engine/analysis/inspect/kernel_inputs.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "engine/core/base/text.h"

namespace blascope::inspect {
namespace {

/// Returns the addresses of the stored elements of `regions`, by operand.
std::map<int, std::vector<Index>> listRegionAddresses(const std::vector<Region>& regions, const TaskContext& task) {
  std::map<int, std::vector<Index>> addresses;
  for (const Region& region : regions) {
    std::vector<Index>& list = addresses[region.operand];
    const Rect& rect = region.rect;
    for (Index row = rect.row; row < rect.row + rect.rows; ++row) {
      task.throwIfStopped();
      for (Index col = rect.col; col < rect.col + rect.cols; ++col)
        if (region.view.isStored(row, col)) list.push_back(region.view.getAddress({rect.batchIndex, row, col}));
    }
  }
  for (std::vector<Index>& list : addresses | std::views::values) {
    std::ranges::sort(list);
    list.erase(std::ranges::unique(list).begin(), list.end());
  }
  return addresses;
}

void appendStridedRuns(const OperandInputs& inputs, ElementType type, std::vector<Region>& regions) {
  constexpr int maxRunCount = 512;
  const std::vector<Index>& addresses = inputs.actual;
  std::size_t begin = 0;
  for (int run = 0; run < maxRunCount && begin < addresses.size(); ++run) {
    const Index stride = begin + 1 < addresses.size() ? addresses[begin + 1] - addresses[begin] : getElementSize(type);
    std::size_t end = begin + 1;
    while (end < addresses.size() && addresses[end] - addresses[end - 1] == stride) ++end;
    regions.push_back(Region::fromView({.type = type,
                                        .shape = {1, static_cast<Index>(end - begin), 1},
                                        .origin = addresses[begin],
                                        .rowStride = stride / getElementSize(type)}));
    regions.back().operand = inputs.operand;
    begin = end;
  }
}

/// Fills in every field that follows from the lists of addresses and loads.
void compareInputLists(KernelInputs& inputs, const ResolvedCase& resolved) {
  for (OperandInputs& operand : inputs.operands) {
    if (!operand.isIntermediate)
      operand.unexpectedCount =
          std::ranges::count_if(operand.actual, [&](Index address) { return !operand.isExpected(address); });
    if (inputs.isComplete)
      operand.missingCount =
          std::ranges::count_if(operand.expected, [&](Index address) { return !operand.isRead(address); });
    if (operand.unexpectedCount + operand.missingCount > 0)
      operand.firstDifference = std::ranges::mismatch(operand.expected, operand.actual).in1 - operand.expected.begin();
    operand.lines.assign_range(std::set(std::from_range, operand.loads | std::views::transform(&ThreadAccess::line)));
    appendStridedRuns(operand, resolved.operands[operand.operand].view.type, inputs.regions);
  }
}

}  // namespace

bool OperandInputs::isExpected(Index address) const { return std::ranges::binary_search(expected, address); }
bool OperandInputs::isRead(Index address) const { return std::ranges::binary_search(actual, address); }

const OperandInputs* KernelInputs::findOperand(int operand) const {
  const auto found = std::ranges::find(operands, operand, &OperandInputs::operand);
  return found == operands.end() ? nullptr : &*found;
}

std::optional<KernelInputs> traceKernelInputs(KernelTracer& tracer, const CheckResult& outcome, int output,
                                              const ElementIndex& element, const std::vector<Region>& expectedRegions,
                                              const TaskContext& task) {
  const Comparison& comparison = outcome.outputs[output];
  const KernelTracePtr trace = tracer.traceWriter(comparison.operand, element, task);
  auto provenance = trace ? trace->findProvenance(comparison.operand, element) : std::nullopt;
  if (!provenance) return {};

  std::map<int, OperandInputs> operands;
  std::ranges::stable_sort(provenance->inputs, {}, [](const KernelInput& input) { return *input.element.address; });
  for (const auto& [input, load] : provenance->inputs) {
    OperandInputs& operand = operands[input.operand];
    operand.isIntermediate |= input.isWritten || outcome.resolved->operands[input.operand].isScratch();
    if (!operand.actual.empty() && operand.actual.back() == *input.address) continue;
    operand.actual.push_back(*input.address);
    operand.loads.push_back(load);
  }
  // A scalar may be passed by value, and a correct kernel may skip an operand whose factor is zero.
  const bool isMatch = comparison.statuses.at(element) == element_status::match;
  for (auto& [operand, addresses] : listRegionAddresses(expectedRegions, task))
    if (operands.contains(operand) ||
        (outcome.resolved->operands[operand].rank > 0 && !(isMatch && provenance->isComplete)))
      operands[operand].expected = std::move(addresses);

  // Accumulating into an output that starts at zero reads it, although the formula does not.
  if (const auto target = operands.find(comparison.operand);
      target != operands.end() && target->second.expected.empty() &&
      std::ranges::all_of(provenance->inputs, [&](const KernelInput& input) {
        return input.element.operand != comparison.operand ||
               (input.element.index == element && input.element.value == Complex());
      }))
    operands.erase(target);

  KernelInputs inputs{trace->getBlock().step, provenance->store, provenance->isComplete};
  for (auto& [operand, operandInputs] : operands)
    inputs.operands.emplace_back(std::move(operandInputs)).operand = operand;
  compareInputLists(inputs, *outcome.resolved);
  return inputs;
}

KernelInputs selectTermInputs(const KernelInputs& inputs, const std::vector<Region>& termRegions,
                              const ResolvedCase& resolved) {
  KernelInputs term{inputs.step, inputs.store, inputs.isComplete};
  for (auto& [operand, addresses] : listRegionAddresses(termRegions, {})) {
    const OperandInputs* all = inputs.findOperand(operand);
    if (!all) continue;
    std::set<std::size_t> indices;
    for (const Index address : addresses) {
      const auto getIndex = [&](const std::vector<Index>& list) {
        return std::ranges::lower_bound(list, address) - list.begin();
      };
      if (all->actual.size() == all->expected.size())
        indices.insert(getIndex(all->expected));
      else if (all->isRead(address))
        indices.insert(getIndex(all->actual));
    }
    OperandInputs& selected = term.operands.emplace_back(operand, std::move(addresses));
    selected.isIntermediate = all->isIntermediate;
    for (const std::size_t index : indices) {
      selected.actual.push_back(all->actual[index]);
      selected.loads.push_back(all->loads[index]);
    }
  }
  compareInputLists(term, resolved);
  return term;
}

std::string describeInputDifference(const OperandInputs& inputs) {
  const bool hasUnexpected = inputs.unexpectedCount > 0;
  if (!hasUnexpected && inputs.missingCount == 0) return {};
  return fmt::format("{} of {} {}", formatInteger(hasUnexpected ? inputs.unexpectedCount : inputs.missingCount),
                     formatCount(std::ssize(hasUnexpected ? inputs.actual : inputs.expected), "read"),
                     hasUnexpected ? "unexpected" : "missing");
}

ArgumentAssessment assessLaunchOperand(const CheckResult& outcome, int operand, const KernelInputs* inputs,
                                       const std::string& elementName) {
  using enum ArgumentAssessment::Kind;
  const KernelOperandAccess& access = outcome.kernel->operandAccesses[operand];
  const OperandInputs* operandInputs = inputs ? inputs->findOperand(operand) : nullptr;
  if (operandInputs)
    if (std::string difference = describeInputDifference(*operandInputs); !difference.empty())
      return {outcome.verdict == Verdict::match ? unverified : incorrect, elementName + ": " + difference};
  const ResolvedOperand& storage = outcome.resolved->operands[operand];
  if (operandInputs && !operandInputs->isIntermediate && !operandInputs->actual.empty() &&
      operandInputs->actual.back() >= storage.uploadBytes && storage.uploadBytes < storage.allocBytes)
    return {incorrect,
            elementName + (storage.isInitialized ? ": an input is not copied" : ": an input is uninitialized")};
  const auto output = std::ranges::find(outcome.outputs, operand, &Comparison::operand);
  if (output != outcome.outputs.end() && !output->isAssigned) return {incorrect, "written, but it should not change"};
  if (output != outcome.outputs.end() && outcome.kernel->isRecorded && outcome.status == Status::success) {
    const View& view = storage.view;
    if (output->unwrittenCount > 0)
      return {incorrect, formatCount(output->unwrittenCount, "element") + " never written"};
    if (!access.written.empty() && access.written.computeCoverage(view).outsideBytes == 0)
      return {access.raced.empty() ? correct : unverified, "every element is written"};
  }
  if (operandInputs && inputs->isComplete && !operandInputs->isIntermediate)
    return {correct,
            fmt::format("{}: {}, as expected", elementName, formatCount(std::ssize(operandInputs->actual), "read"))};
  const bool isUnused = outcome.kernel->isRecorded && access.read.empty() && access.written.empty();
  return {unused, isUnused ? "no thread accesses it" : ""};
}

}  // namespace blascope::inspect
