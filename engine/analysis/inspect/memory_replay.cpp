#include "engine/analysis/inspect/memory_replay.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>

#include "engine/analysis/check/kernel_check_result.h"
#include "engine/core/base/error.h"
#include "engine/core/base/transform.h"
#include "engine/core/matrix/number.h"

namespace blascope::inspect {
namespace {

constexpr std::size_t linearScanLimit = 16;
constexpr int maxReplayDepth = 100;
using ElementBytes = std::array<std::byte, sizeof(Complex)>;

/// The layouts of a rejected cublasLt call may disagree, and its formula then denotes no value.
bool hasCompatibleShapes(const Formula& value, const Effect& effect, int target) {
  const auto shapes = transformToVector(effect.accesses, [](const Access& access) { return access.view.shape; });
  try {
    const Shape shape = computeShape(value, shapes, std::vector<std::string>(shapes.size()));
    return (shape.rows == 1 || shape.rows == shapes[target].rows) &&
           (shape.cols == 1 || shape.cols == shapes[target].cols);
  } catch (const InputError&) {
    return false;
  }
}

/// Returns the effect that the arguments specify, even if they are invalid. With pointer arrays, for `batchIndex` only.
Effect makeHypotheticalEffect(const Call& call, const std::vector<ResolvedOperand>& operands, std::size_t batchIndex) {
  const RoutineSemantics& semantics = getRoutineSemantics(call);
  Effect effect;
  for (const ArrayParameter& array : semantics.arrays) {
    Pointer pointer = call[array.pointer].pointer;
    const bool usesPointerArray = array.isPointerArray;
    if (usesPointerArray && pointer.buffer >= 0) {
      const std::vector<Pointer>& pointers = operands[pointer.buffer].pointers;
      const std::size_t entryIndex = batchIndex + pointer.offset / getElementSize(ElementType::i64);
      pointer = entryIndex < pointers.size() ? pointers[entryIndex] : Pointer{};
    }
    const auto& literal = call[array.pointer].literal;
    effect.accesses.push_back({&array, literal ? -1 : pointer.buffer, makeView(array, call, pointer.offset), literal});
    if (usesPointerArray) effect.accesses.back().view.shape.batch = 1;
  }
  for (const Assignment& assignment : semantics.formula) {
    const Formula value = removeZeroTerms(assignment.value, [&](int symbol) {
      const int beta = semantics.findArrayIndex(Param::beta);
      return !semantics.readsZeroTerms && effect.accesses[symbol].literal == Complex() &&
             (symbol != semantics.findArrayIndex(Param::alpha) ||
              skipsZeroAlpha(call, beta < 0 ? std::nullopt : effect.accesses[beta].literal));
    });
    effect.accesses[assignment.target].writes = true;
    forEachNode(value, [&](const Formula& node) {
      if (node.op == Formula::Op::symbol) effect.accesses[node.symbol].reads = true;
    });
    if (hasCompatibleShapes(value, effect, assignment.target)) effect.formula.push_back({assignment.target, value});
  }
  return effect;
}

std::optional<ElementIndex> findWrittenElement(const MemoryReplay::Write& write, Range extent, Range bytes) {
  if (extent.intersect(bytes).empty()) return {};
  return Region::fromView(write.getTarget().view).findElement(bytes);
}

}  // namespace

MemoryReplay::MemoryReplay(CheckResultPtr outcome) : outcome_(std::move(outcome)) {
  for (const ResolvedOperand& storage : getResolvedCase().operands)
    histories_.push_back({Region::fromView(storage.view)});
}

bool MemoryReplay::isStepExecuted(int step) const {
  return outcome_->trace->failedStep < 0 || step < outcome_->trace->failedStep;
}

const std::vector<Effect>& MemoryReplay::getEffects(int step) const {
  const auto& analyzedEffects = outcome_->trace->effects;
  if (isStepExecuted(step) && step < std::ssize(analyzedEffects)) return analyzedEffects[step];
  std::vector<Effect>& hypothetical = hypotheticalEffects_[step];
  if (!hypothetical.empty() || !getResolvedCase().program.steps[step].isCall()) return hypothetical;
  const Call& call = getResolvedCase().program.steps[step].getCall();
  Index batchCount = 1;
  if (call.getFamily().batching == Batching::pointers) {
    for (const ResolvedOperand& storage : getResolvedCase().operands)
      batchCount = std::max(batchCount, std::ssize(storage.pointers));
    batchCount = std::min(batchCount, call.getInteger(Param::batchCount));
  }
  for (Index batchIndex = 0; batchIndex < batchCount; ++batchIndex)
    hypothetical.push_back(makeHypotheticalEffect(call, getResolvedCase().operands, batchIndex));
  return hypothetical;
}

std::span<const MemoryReplay::WriteRecord> MemoryReplay::getWriteRecords(int operand, int step) const {
  auto& records = histories_[operand].records;
  if (!records) {
    records.emplace();
    for (int stepIndex = 0; stepIndex < getStepCount() && isStepExecuted(stepIndex - 1); ++stepIndex)
      for (const Effect& effect : getEffects(stepIndex))
        for (const Assignment& assignment : effect.formula)
          if (const Access& target = effect.accesses[assignment.target];
              target.buffer == operand && !overflowsAddressRange(target.view))
            records->push_back({{stepIndex, &effect, &assignment}, target.view.getExtent()});
  }
  return {records->begin(), std::ranges::partition_point(*records, [&](const WriteRecord& record) {
            return record.write.step < step && isStepExecuted(record.write.step);
          })};
}

std::vector<MemoryReplay::Write> MemoryReplay::findWrites(int operand, Range bytes) const {
  getWriteRecords(operand, 0);
  std::vector<Write> writes;
  for (const auto& [write, extent] : *histories_[operand].records)
    if (const auto elementIndex = findWrittenElement(write, extent, bytes))
      writes.push_back({write.step, write.effect, write.assignment, *elementIndex});
  return writes;
}

bool MemoryReplay::isWrittenByLaunch(int operand, Index byte, int step) const {
  const KernelCheckResult* kernel = outcome_->kernel.get();
  if (!kernel || operand >= std::ssize(kernel->operandAccesses)) return false;
  if (!kernel->isRecorded && outcome_->status == Status::success && !kernel->partialLaunch)
    return step >= getStepCount() && outcome_->trace->buffers[operand].written.contains(byte);
  // Only the first launch that writes each operand is recorded.
  const KernelOperandAccess& access = kernel->operandAccesses[operand];
  return access.writeStep < step && access.written.contains(byte) && !access.undefined.contains(byte);
}

bool MemoryReplay::isWritten(int operand, Index byte, int step) const {
  const auto records = getWriteRecords(operand, step);
  const ByteSet& finalWrittenBytes = outcome_->trace->buffers[operand].written;
  if (isWrittenByLaunch(operand, byte, step)) return true;
  if (records.size() <= linearScanLimit || finalWrittenBytes.empty())
    return std::ranges::any_of(records, [&](const WriteRecord& record) {
      return findWrittenElement(record.write, record.extent, {byte, byte + 1}).has_value();
    });
  OperandHistory& history = histories_[operand];
  if (records.size() == history.records->size() && !outcome_->kernel) return finalWrittenBytes.contains(byte);
  if (std::exchange(history.writtenBytesStep, step) != step) {
    Index granularity = getElementSize(history.region.view.type);
    for (const WriteRecord& record : records)
      granularity = std::gcd(granularity, std::gcd(record.write.getTarget().view.origin,
                                                   getElementSize(record.write.getTarget().view.type)));
    history.writtenBytes = ByteSet(getResolvedCase().operands[operand].allocBytes, granularity);
    for (const WriteRecord& record : records) history.writtenBytes.add(record.write.getTarget().view);
  }
  return history.writtenBytes.contains(byte);
}

MemoryElement MemoryReplay::getElement(int operand, Index address, ElementType type, int step) const {
  const ResolvedOperand& storage = getResolvedCase().operands[operand];
  const Region& region = histories_[operand].region;
  const Index end = address + getElementSize(type);
  MemoryElement element{operand, address, type, region.findElement({address, address + 1})};
  if (address < 0 || end > storage.allocBytes) {
    element.state = address < 0 ? ElementState::beforeStart : ElementState::pastEnd;
    return element;
  }
  element.isWritten = isWritten(operand, address, step);
  if (!element.index || (type != storage.view.type && !region.findElement({end - 1, end})))
    element.state = ElementState::padding;
  else if (!element.isWritten && end > storage.uploadBytes)
    element.state = storage.isInitialized ? ElementState::neverCopied : ElementState::uninitialized;
  return element;
}

const Comparison* MemoryReplay::findFinalOutput(const MemoryElement& element, int step) const {
  const ResolvedOperand& storage = getResolvedCase().operands[element.operand];
  if (outcome_->comparesObserved || element.getByteRange().end > storage.downloadBytes ||
      getWriteRecords(element.operand, step).size() != histories_[element.operand].records->size())
    return nullptr;
  if (outcome_->kernel && step <= outcome_->kernel->launchSteps.back())
    if (const auto writers = findWriters(*outcome_, element.operand, *element.address);
        !writers || writers->step >= step)
      return nullptr;
  for (const Comparison& output : outcome_->outputs)
    if (const ConstHostBufferPtr& bytes = output.result.bytes; output.operand == element.operand && bytes &&
                                                               output.result.view == storage.view &&
                                                               bytes->size() >= element.getByteRange().end)
      return &output;
  return nullptr;
}

Index MemoryReplay::replayElement(int operand, Index address, int step, std::span<std::byte> bytes,
                                  WorkBudget& budget) const {
  const auto records = getWriteRecords(operand, step);
  for (auto record = records.rbegin(); record != records.rend() && budget.remaining > 0; ++record) {
    if ((record - records.rbegin()) % linearScanLimit == 0) --budget.remaining;
    const auto elementIndex = findWrittenElement(record->write, record->extent, {address, address + 1});
    if (!elementIndex) continue;
    auto& cachedValues = histories_[operand].values;
    const std::pair key(&*record, *elementIndex);
    if (!cachedValues.contains(key)) {
      if (budget.depth >= maxReplayDepth) return 0;
      Write write = record->write;
      write.elementIndex = *elementIndex;
      const ElementFormula formula = makeFormula(write);
      ++budget.depth;
      const auto value = formula.computePartialSum(formula.getTermCount(), budget);
      --budget.depth;
      if (!value) return 0;
      cachedValues[key] = *value;
    }
    const View& view = record->write.getTarget().view;
    ElementBytes storedBytes{};
    storeElement(view.type, cachedValues[key], storedBytes.data());
    const Index byteOffset = address - view.getAddress(*elementIndex);
    const Index count = std::min(std::ssize(bytes), getElementSize(view.type) - byteOffset);
    std::memcpy(bytes.data(), storedBytes.data() + byteOffset, count);
    return count;
  }
  return 0;
}

MemoryElement MemoryReplay::loadValue(MemoryElement element, int step, WorkBudget& budget) const {
  const Index address = *element.address;
  const ResolvedOperand& storage = getResolvedCase().operands[element.operand];
  --budget.remaining;
  if (!element.isWritten) {
    if (element.state != ElementState::initialized || !storage.pointers.empty()) return element;
    if (element.operand < std::ssize(outcome_->initialBuffers) && outcome_->initialBuffers[element.operand])
      element.value = loadElement(element.type, outcome_->initialBuffers[element.operand]->data() + address);
    else if (element.type == storage.view.type)  // The case was too large to allocate.
      element.value = computeElementValue(getResolvedCase(), element.operand, *element.index);
  } else if (const Comparison* output = findFinalOutput(element, step)) {
    const ElementStatus status = element.index ? output->statuses.at(*element.index) : element_status::unstored;
    if (element_status::getInvalidReadName(status).empty())
      element.value = loadElement(element.type, output->result.bytes->data() + address);
    else
      element.invalidReadStatus = status;
  } else if (!isWrittenByLaunch(element.operand, address, step)) {
    ElementBytes bytes{};
    const Index size = getElementSize(element.type);
    for (Index replayedByteCount = 0; replayedByteCount < size;) {
      const Index count = replayElement(element.operand, address + replayedByteCount, step,
                                        std::span(bytes).subspan(replayedByteCount, size - replayedByteCount), budget);
      if (count == 0) return element;
      replayedByteCount += count;
    }
    element.value = loadElement(element.type, bytes.data());
  }
  return element;
}

ElementFormula MemoryReplay::makeFormula(const Write& write) const {
  const std::vector<Access>& accesses = write.effect->accesses;
  std::vector<ElementFormula::Symbol> symbols;
  symbols.reserve(accesses.size());
  for (const Access& access : accesses) {
    const bool isAddressable = access.buffer >= 0 && !overflowsAddressRange(access.view);
    symbols.push_back({isAddressable ? access.buffer : -1, isAddressable ? getResolvedCase().names[access.buffer] : "",
                       access.view, access.view.getNonzeroBand()});
  }
  const Formula formula = replaceLeaves(write.assignment->value, [&](const Formula& leaf) {
    return !leaf.isNumber() && accesses[leaf.symbol].literal ? Formula::fromNumber(*accesses[leaf.symbol].literal)
                                                             : leaf;
  });
  return {formula, std::move(symbols), write.elementIndex,
          [this, step = write.step](const ElementFormula::Symbol& symbol, const ElementIndex& elementIndex,
                                    WorkBudget& budget) {
            if (symbol.operand < 0) return MemoryElement{.state = ElementState::pastEnd};
            return loadValue(getElement(symbol.operand, symbol.view.getAddress(elementIndex), symbol.view.type, step),
                             step, budget);
          }};
}

}  // namespace blascope::inspect
