#include "engine/analysis/inspect/kernel_trace.h"

#include <algorithm>

#include "engine/analysis/check/kernel_simulation.h"
#include "engine/analysis/inspect/region.h"
#include "engine/core/matrix/number.h"
#include "engine/device/cpu/cpu_simulator.h"

namespace blascope::inspect {

KernelTrace::KernelTrace(CheckResultPtr outcome, const LaunchBlock& block, RunResult result)
    : outcome_(std::move(outcome)), block_(block), result_(std::move(result)) {}

ThreadId KernelTrace::getThread(int linearIndex) const {
  const Dim3& size = getLaunch().block;
  return {block_.block, {linearIndex % size[0], linearIndex / size[0] % size[1], linearIndex / size[0] / size[1]}};
}

MemoryElement KernelTrace::describeElement(int operand, Index address) const {
  const ResolvedOperand& storage = outcome_->resolved->operands[operand];
  const ElementType type = storage.view.type;
  const Range bytes{address, address + getElementSize(type)};
  const int writeStep = result_.simulation->bufferAccesses[operand].writeStep;
  MemoryElement element{.operand = operand, .address = address, .type = type};
  if (!bytes.isWithin({0, storage.allocBytes})) {
    element.state = address < 0 ? ElementState::beforeStart : ElementState::pastEnd;
    return element;
  }
  element.index = Region::fromView(storage.view).findElement(bytes);
  // Only the launches' writes are told apart by step.
  element.isWritten = (writeStep >= 0 && writeStep < block_.step) ||
                      (block_.step > 0 && outcome_->trace->buffers[operand].written.contains(address) &&
                       !outcome_->kernel->operandAccesses[operand].written.contains(address));
  if (element.isWritten) return element;
  if (!element.index)
    element.state = ElementState::padding;
  else if (!storage.isInitialized)
    element.state = ElementState::uninitialized;
  else if (bytes.end > storage.uploadBytes)
    element.state = ElementState::neverCopied;
  else if (operand < std::ssize(outcome_->initialBuffers) && outcome_->initialBuffers[operand])
    element.value = loadElement(type, outcome_->initialBuffers[operand]->data() + address);
  return element;
}

std::vector<MemoryElement> KernelTrace::listElements(int objectIndex, Index offset, int byteCount) const {
  const int operand = getOperand(objectIndex);
  if (operand < 0 || !outcome_->resolved->operands[operand].pointers.empty()) return {};
  const Index elementSize = getElementSize(outcome_->resolved->operands[operand].view.type);
  std::vector<MemoryElement> elements;
  for (Index address = floorDiv(offset, elementSize) * elementSize; address < offset + byteCount;
       address += elementSize)
    elements.push_back(describeElement(operand, address));
  return elements;
}

std::optional<ElementProvenance> KernelTrace::findProvenance(int operand, const ElementIndex& element) const {
  const View& view = outcome_->resolved->operands[operand].view;
  if (!view.isStored(element.row, element.col)) return std::nullopt;
  const Index address = view.getAddress(element);
  const auto writers = result_.simulation->bufferAccesses[operand].findWriters(address);
  if (!writers || writers->step != block_.step) return std::nullopt;
  const auto store = std::ranges::find(writers->firstWriters, block_.block,
                                       [](const ThreadAccess& writer) { return writer.thread.block; });
  if (store == writers->firstWriters.end()) return std::nullopt;

  const simulator::BlockTrace& trace = getBlockTrace();
  ElementProvenance provenance{.store = *store, .isComplete = !trace.areInputsTruncated && !writers->isAtomic};
  if (const ConstHostBufferPtr& bytes = result_.outputBuffers[operand])
    provenance.modelValue = Matrix{bytes, view}.at(element);
  for (const simulator::InputLoad& load : trace.findInputs(operand, address))
    for (const MemoryElement& input : listElements(load.objectIndex, load.offset, load.byteCount)) {
      provenance.inputs.push_back({input, {getThread(load.thread), trace.locations[load.locationIndex].line}});
      const bool isFromOtherBlock =
          input.operand != operand && outcome_->kernel->operandAccesses[input.operand].written.contains(*input.address);
      provenance.isComplete = provenance.isComplete && !input.isWritten && !isFromOtherBlock;
    }
  return provenance;
}

KernelTracer::KernelTracer(CheckResultPtr outcome)
    : outcome_(std::move(outcome)), device_(std::make_unique<CpuDevice>()) {}

KernelTracer::~KernelTracer() = default;

RunResult KernelTracer::simulate(const std::optional<LaunchBlock>& tracedBlock, const TaskContext& task) {
  if (!request_) request_ = makeReplayRequest(*outcome_->resolved, task);
  device_->options.tracedBlock = tracedBlock;
  RunResult result = device_->run(*request_, task);
  if (!result.simulation)
    throw DeviceError("the simulator cannot compile the kernel: {}", result.kernel.errors.at(0).text);
  return result;
}

KernelTracePtr KernelTracer::traceBlock(const LaunchBlock& block, const TaskContext& task) {
  if (latestTrace_ && latestTrace_->getBlock() == block) return latestTrace_;
  if (!std::ranges::contains(listStepIndices<Launch>(outcome_->resolved->program.steps), block.step))
    throw InputError("step {} is not a launch", block.step);
  RunResult result = simulate(block, task);
  if (!result.simulation->trace)
    throw DeviceError("the block did not run: {}", result.simulation->partialLaunch
                                                       ? "an earlier launch exceeds the simulator's budget"
                                                   : result.status == Status::success ? result.kernel.launchError
                                                                                      : "an earlier step fails");
  return latestTrace_ = std::make_shared<const KernelTrace>(outcome_, block, std::move(result));
}

KernelTracePtr KernelTracer::traceWriter(int operand, const ElementIndex& element, const TaskContext& task) {
  const View& view = outcome_->resolved->operands[operand].view;
  if (!view.isStored(element.row, element.col)) return nullptr;
  const Index address = view.getAddress(element);
  const KernelCheckResult& kernel = *outcome_->kernel;
  const auto& findRecordedWriters = kernel.operandAccesses[operand].findWriters;
  std::optional<ElementWriters> writers;
  if (findRecordedWriters && (kernel.isRecorded || kernel.partialLaunch)) writers = findRecordedWriters(address);
  if (!writers) {
    if (!completeRun_) completeRun_ = simulate(std::nullopt, task).simulation;
    writers = completeRun_->bufferAccesses[operand].findWriters(address);
  }
  if (!writers || writers->firstWriters.empty()) return nullptr;
  return traceBlock({writers->step, writers->firstWriters[0].thread.block}, task);
}

}  // namespace blascope::inspect
