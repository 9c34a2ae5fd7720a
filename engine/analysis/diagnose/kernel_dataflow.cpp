#include "engine/analysis/diagnose/kernel_dataflow.h"

#include <algorithm>
#include <ranges>

#include "engine/analysis/check/budget.h"
#include "engine/analysis/diagnose/kernel_message_format.h"
#include "engine/analysis/inspect/element_explanation.h"
#include "engine/core/base/text.h"

namespace blascope {
namespace {

/// The first wrong elements that were written, in the first column and row, and the worst.
std::vector<ElementIndex> chooseWrongElements(const Comparison& output) {
  constexpr Index maxScannedCount = Index{1} << 22;
  const Shape& shape = output.reference.getShape();
  const auto isWrong = [&](const ElementIndex& element) {
    const ElementStatus status = output.statuses.at(element);
    return element_status::isMismatch(status) && status < element_status::unwritten;
  };
  std::vector<ElementIndex> elements;
  for (Index i = 0; i < std::min(shape.getElementCount(), maxScannedCount) && elements.empty(); ++i)
    if (const ElementIndex element{i / shape.cols / shape.rows, i / shape.cols % shape.rows, i % shape.cols};
        isWrong(element))
      elements.push_back(element);
  if (isWrong(output.worstElement) && !std::ranges::contains(elements, output.worstElement))
    elements.push_back(output.worstElement);
  return elements;
}

/// False if an element may rightly affect the result through a branch alone, as in a maximum.
bool usesEveryInput(const ResolvedCase& resolved) {
  using enum Formula::Op;
  return !anyNode(resolved.specification, [](const Formula& node) {
    // A kernel may skip the logits that an added mask removes.
    if (node.op == softmax) return anyNode(node, [](const Formula& logit) { return logit.op == add; });
    return node.isSolve() || node.isIndexReduction() ||
           std::ranges::contains(std::array{relu, reluDerivative, max, rowMax, reluMask, applyMask}, node.op);
  });
}

/// A kernel may read or skip the implicit elements of a structured matrix, and a scalar may come as an argument.
bool isCompared(const ResolvedOperand& operand) {
  return operand.isReadBySpecification && operand.rank > 0 && operand.structure == Structure::general &&
         operand.view.isFullyStored();
}

std::vector<inspect::MemoryElement> listMissingInputs(const ResolvedCase& resolved,
                                                      const std::vector<inspect::Region>& sources,
                                                      const inspect::ElementProvenance& provenance) {
  constexpr Index maxRegionSize = Index{1} << 20;
  std::set<std::pair<int, Index>> visited;
  for (const inspect::KernelInput& input : provenance.inputs)
    visited.emplace(input.element.operand, *input.element.address);
  std::vector<inspect::MemoryElement> missing;
  for (const inspect::Region& source : sources) {
    const Rect& rect = source.rect;
    if (!isCompared(resolved.operands[source.operand]) || rect.getElementCount() > maxRegionSize) continue;
    forEachElement({1, rect.rows, rect.cols}, [&](const ElementIndex& offset) {
      const ElementIndex index{rect.batchIndex, rect.row + offset.row, rect.col + offset.col};
      if (const Index address = source.view.getAddress(index); visited.emplace(source.operand, address).second)
        missing.push_back({source.operand, address, source.view.type, index});
    });
  }
  return missing;
}

void addSharedAccesses(const inspect::KernelTrace& trace, InputComparison& comparison) {
  bool loadsMissingElement = false;
  for (const simulator::TracedAccess& access : trace.getBlockTrace().accesses) {
    const bool isLoad = access.access == simulator::AccessKind::load;
    if (trace.getBlockTrace().objects[access.objectIndex].space == simulator::AddressSpace::shared) {
      std::vector<int>& lines = isLoad ? comparison.sharedLoadLines : comparison.sharedStoreLines;
      if (!std::ranges::contains(lines, trace.getLine(access))) lines.push_back(trace.getLine(access));
    } else if (isLoad && !comparison.missing.empty() &&
               trace.getOperand(access.objectIndex) == comparison.missing[0].operand) {
      for (const auto [lane, offset] : std::views::enumerate(access.offsets))
        loadsMissingElement |= (access.lanes >> lane & 1) != 0 &&
                               comparison.missing[0].getByteRange().isWithin({offset, offset + access.byteCount});
    }
  }
  comparison.isLostInSharedMemory = loadsMissingElement && !comparison.sharedLoadLines.empty();
}

/// After a large run on a GPU, the simulator can afford one block, but no earlier step or search for the writer.
bool isCheapToTrace(const CheckResult& outcome, int operand, const ElementIndex& element) {
  constexpr double maxSimulatedWorkload = 4e7;
  const ResolvedCase& resolved = *outcome.resolved;
  return !outcome.device.isGpu || estimateWorkload(resolved) <= maxSimulatedWorkload ||
         (resolved.program.steps.size() == 1 &&
          findWriters(outcome, operand, resolved.operands[operand].view.getAddress(element)));
}

std::optional<InputComparison> compareElementInputs(const CheckResultPtr& outcome, inspect::KernelTracer& tracer,
                                                    int output, const ElementIndex& element, const TaskContext& task) {
  const ResolvedCase& resolved = *outcome->resolved;
  const int operand = outcome->outputs[output].operand;
  if (!isCheapToTrace(*outcome, operand, element)) return std::nullopt;
  const inspect::KernelTracePtr trace = tracer.traceWriter(operand, element, task);
  const auto provenance = trace ? trace->findProvenance(operand, element) : std::nullopt;
  if (!provenance) return std::nullopt;
  const std::vector<inspect::Region> sources =
      inspect::explainElement(std::make_shared<const inspect::MemoryReplay>(outcome), output, element)
          .expectedFormula.getSources();
  InputComparison comparison{.output = {.operand = operand, .index = element},
                             .storeLine = provenance->store.line,
                             .isComplete = provenance->isComplete && usesEveryInput(resolved)};
  for (const inspect::KernelInput& input : provenance->inputs) {
    comparison.loadLines.insert(input.load.line);
    if (isCompared(resolved.operands[input.element.operand]) && !input.element.isWritten &&
        !inspect::overlapsBytes(sources, input.element.operand, input.element.getByteRange()))
      comparison.unexpected.push_back(input);
  }
  if (comparison.isComplete) comparison.missing = listMissingInputs(resolved, sources, *provenance);
  if (!comparison.unexpected.empty())
    std::ranges::stable_partition(comparison.missing, [&](const inspect::MemoryElement& needed) {
      return needed.operand == comparison.unexpected[0].element.operand;
    });
  addSharedAccesses(*trace, comparison);
  return comparison;
}

/// The lines of the loops around the accesses on `lines`, outermost first.
std::vector<int> listLoopLines(const KernelOutline& outline, const std::set<int>& lines) {
  std::vector<int> loopLines;
  for (const KernelOutline::Statement& statement : outline.getStatements()) {
    const int firstLine = outline[statement.tokens.begin].line;
    const auto inner = lines.lower_bound(firstLine);
    if (statement.kind == KernelOutline::Statement::Kind::loop && inner != lines.end() &&
        *inner <= outline[statement.tokens.end - 1].line)
      loopLines.push_back(firstLine);
  }
  return loopLines;
}

}  // namespace

std::set<int> InputComparison::listWrongOperands() const {
  std::set<int> operands(std::from_range, std::views::transform(missing, &inspect::MemoryElement::operand));
  for (const inspect::KernelInput& input : unexpected) operands.insert(input.element.operand);
  return operands;
}

std::optional<InputComparison> compareInputs(const CheckResult& outcome, const TaskContext& task) try {
  const auto output = std::ranges::find_if(outcome.outputs, [](const Comparison& comparison) {
    return comparison.isAssigned && comparison.mismatchCount > 0;
  });
  if (output == outcome.outputs.end() || outcome.status != Status::success) return std::nullopt;
  const auto sharedOutcome = std::make_shared<const CheckResult>(outcome);
  inspect::KernelTracer tracer(sharedOutcome);
  std::optional<InputComparison> result;
  for (const ElementIndex& element : chooseWrongElements(*output)) {
    if (auto comparison = compareElementInputs(sharedOutcome, tracer,
                                               static_cast<int>(output - outcome.outputs.begin()), element, task))
      result = std::move(comparison);
    if (result && result->hasDifference()) break;
  }
  return result;
} catch (const DeviceError&) {
  return std::nullopt;
}

std::string describeInputs(const ResolvedCase& resolved, const InputComparison& comparison) {
  const auto formatLocation = [&](const inspect::MemoryElement& element) {
    return inspect::formatElementLocation(resolved, element);
  };
  const std::vector<inspect::MemoryElement>& missing = comparison.missing;
  const std::string output = formatLocation(comparison.output);
  if (comparison.unexpected.empty()) {
    const Index count = std::ranges::count(missing, missing[0].operand, &inspect::MemoryElement::operand);
    return fmt::format("{} lacks {}{}.", output, formatLocation(missing[0]),
                       count > 1 ? fmt::format(" and {} of {}", formatCount(count - 1, "more element"),
                                               resolved.names[missing[0].operand])
                                 : "");
  }
  const inspect::MemoryElement& actual = comparison.unexpected[0].element;
  if (missing.empty() || missing[0].operand != actual.operand)
    return fmt::format("{} gets {}, which the formula does not use for it.", output, formatLocation(actual));
  return fmt::format("{} gets {} instead of {}.", output, formatLocation(actual), formatLocation(missing[0]));
}

Finding makeInputFinding(const ResolvedCase& resolved, const KernelOutline& outline,
                         const InputComparison& comparison) {
  constexpr std::size_t maxLineCount = 4;
  std::vector<int> lines;
  std::string advice;
  if (comparison.unexpected.empty()) {
    std::set<int> accessLines = comparison.loadLines;
    if (comparison.isLostInSharedMemory) accessLines = {std::from_range, comparison.sharedLoadLines};
    lines = listLoopLines(outline, accessLines);
    advice = lines.empty() ? "Look at the conditions before its store" : "Look at the bounds of the loop";
  } else if (comparison.isLostInSharedMemory) {
    lines = comparison.sharedLoadLines;
    lines.append_range(comparison.sharedStoreLines);
    advice = "The block loads both, so look at the index of its store, and at those in shared memory";
  } else {
    lines = {comparison.unexpected[0].load.line};
    advice =
        fmt::format("The index is wrong in its store on {}, or in the load", formatKernelLine(comparison.storeLine));
  }
  std::erase_if(lines, [visited = std::set<int>()](int line) mutable { return !visited.insert(line).second; });
  lines.resize(std::min(lines.size(), maxLineCount - 1));
  if (!std::ranges::contains(lines, comparison.storeLine)) lines.push_back(comparison.storeLine);
  const inspect::MemoryElement& element = comparison.getFirstWrongElement();
  return {
      .kind = FindingKind::index,
      .message = fmt::format("{} {} on {}.", describeInputs(resolved, comparison), advice, formatKernelLine(lines[0])),
      .operand = element.operand,
      .bytes = element.getByteRange(),
      .kernelLines = lines};
}

}  // namespace blascope
