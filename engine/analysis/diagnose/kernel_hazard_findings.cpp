#include "engine/analysis/diagnose/kernel_hazard_findings.h"

#include <algorithm>

#include "engine/analysis/check/kernel_check_result.h"
#include "engine/analysis/diagnose/kernel_fault_findings.h"
#include "engine/analysis/diagnose/kernel_message_format.h"
#include "engine/analysis/diagnose/message_format.h"
#include "engine/analysis/inspect/region.h"
#include "engine/core/base/text.h"

namespace blascope {
namespace {

/// "C[1,0]", or "element 70 of C" for a byte outside the stored elements.
std::string formatElementAtOffset(const ResolvedOperand& operand, Index byteOffset) {
  if (const auto element = inspect::Region::fromView(operand.view).findElement({byteOffset, byteOffset + 1}))
    return formatElement(operand.name, operand.rank, *element);
  return fmt::format("element {} of {}",
                     formatInteger(inspect::floorDiv(byteOffset, getElementSize(operand.view.type))), operand.name);
}

class HazardFormatter {
 public:
  HazardFormatter(const CheckResult& outcome, const Hazard& hazard)
      : outcome_(outcome),
        resolved_(*outcome.resolved),
        hazard_(hazard),
        threads_(*hazard.threads),
        operand_(resolved_.operands[hazard.access.buffer]),
        launch_(resolved_.program.steps[hazard.step].getLaunch()),
        elementSize_(getElementSize(operand_.view.type)),
        locationText_(formatKernelLocation(resolved_, hazard.step, threads_.first.line)),
        threadText_(formatThread(threads_.first.thread, launch_)),
        elementText_(formatElementAtOffset(operand_, hazard.bytes.begin)) {}

  Finding makeFinding() const {
    Finding result = formatHazard();
    result.kernelLines = listKernelLines(threads_.first.line, threads_.other.line);
    if (hazard_.fault && hazard_.fault->kind == Fault::Kind::null) return result;  // It is in no operand.
    result.operand = hazard_.access.buffer;
    result.bytes = hazard_.bytes;
    return result;
  }

 private:
  Finding formatHazard() const {
    switch (hazard_.kind) {
      case Hazard::Kind::selfOverlap: return {FindingKind::race, formatWriteRace()};
      case Hazard::Kind::alias:
        return {FindingKind::race,
                fmt::format("{}, {} accesses {} while {} does on {}. One writes what the "
                            "other reads or updates, and nothing orders the two accesses.",
                            locationText_, threadText_, elementText_, formatThread(threads_.other.thread, launch_),
                            formatKernelLine(threads_.other.line))};
      case Hazard::Kind::outOfBounds: return {FindingKind::overrun, formatOutOfBounds()};
      case Hazard::Kind::fault: return makeFaultFinding(hazard_.fault->kind);
      default: return makeUninitializedFinding();
    }
  }

  Finding makeFaultFinding(Fault::Kind kind) const {
    if (kind == Fault::Kind::misaligned)
      return {FindingKind::alignment,
              fmt::format("{}, {} accesses byte {} of {}, which is not a multiple of the access's size.", locationText_,
                          threadText_, formatInteger(hazard_.bytes.begin), operand_.name)};
    if (kind == Fault::Kind::null)
      return {FindingKind::memorySpace, fmt::format("{}, {} dereferences a null pointer.", locationText_, threadText_)};
    return {FindingKind::memorySpace,
            fmt::format("{}, {} accesses {}, which is in host memory.", locationText_, threadText_, operand_.name)};
  }

  bool hasOutOfBoundsWriteOnLine() const {
    return std::ranges::any_of(outcome_.trace->hazards, [&](const Hazard& other) {
      return other.threads && other.kind == Hazard::Kind::outOfBounds && other.access.writes &&
             other.threads->first.line == threads_.first.line;
    });
  }

  std::string formatWriteRace() const {
    const KernelOperandAccess& use = outcome_.kernel->operandAccesses[hazard_.access.buffer];
    const Index elementCount = ceilDiv(use.raced.countBytes({0, operand_.allocBytes}), elementSize_);
    std::array threads{threadText_, formatThread(threads_.other.thread, launch_)};
    const auto writers = findWriters(outcome_, hazard_.access.buffer, hazard_.bytes.begin);
    const bool hasListedWriters = writers && writers->step == hazard_.step && writers->count > 1;
    for (int i = 0; i < 2 && hasListedWriters; ++i) threads[i] = formatThread(writers->firstWriters[i].thread, launch_);
    const std::string_view hint = hasOutOfBoundsWriteOnLine()
                                      ? " Out-of-range threads reach this store: put it inside the bounds check."
                                  : use.read.contains(hazard_.bytes.begin) && use.readLine == threads_.first.line
                                      ? " To add into one element from several threads, use atomicAdd."
                                      : "";
    return fmt::format(
        "{}, {} and {} both write {}{}.{}", locationText_, threads[0], threads[1], elementText_,
        elementCount > 1 ? fmt::format("; {} have more than one writer", formatCount(elementCount, "element")) : "",
        hint);
  }

  std::string formatOutOfBounds() const {
    return fmt::format("{}, {} {} {}, {} its {} ({}, up to {} outside).", locationText_, threadText_,
                       hazard_.access.writes ? "writes" : "reads", elementText_,
                       hazard_.bytes.begin < 0 ? "before the start of" : "past the end of",
                       formatCount(operand_.allocBytes / elementSize_, "element"),
                       formatAccessCount(threads_.accessCount),
                       formatCount(ceilDiv(threads_.maxOverrunBytes, elementSize_), "element"));
  }

  Finding makeUninitializedFinding() const {
    const bool isNotCopied = hazard_.kind == Hazard::Kind::notCopied;
    const std::string_view cause =
        isNotCopied              ? "which was never copied to the GPU"
        : operand_.isInitialized ? "which is uninitialized padding"
        : operand_.isAssigned    ? "which is uninitialized: it must start from zero, or be written before it is read"
                                 : "which is uninitialized";
    return {isNotCopied ? FindingKind::shortCopy : FindingKind::unset,
            fmt::format("{}, {} reads {}, {}.", locationText_, threadText_, elementText_, cause)};
  }

  const CheckResult& outcome_;
  const ResolvedCase& resolved_;
  const Hazard& hazard_;
  const Hazard::Threads& threads_;
  const ResolvedOperand& operand_;
  const Launch& launch_;
  const Index elementSize_;
  const std::string locationText_, threadText_, elementText_;
};

Finding makeTerminationFinding(const CheckResult& outcome) {
  if (outcome.status == Status::timeout)
    return {FindingKind::launch,
            "The kernel did not end, and was stopped. Look for a loop that never finishes, or a barrier that "
            "only some threads reach."};
  if (outcome.status == Status::success) return {FindingKind::overrun, capitalize(outcome.fault) + "."};
  const bool usesSharedMemory = outcome.kernel->report.traits.usesSharedMemory;
  return {outcome.fault.contains("misaligned") ? FindingKind::alignment : FindingKind::overrun,
          fmt::format("The GPU stopped the kernel: {}. Look for {}an index beyond a local array, or a failed assert.",
                      outcome.fault, usesSharedMemory ? "an index beyond its shared memory, " : "")};
}

/// The first line that writes `operand`, or else any operand. 0 if there is none.
int findStoreLine(const KernelCheckResult& kernel, int operand) {
  int line = kernel.operandAccesses[operand].writeLine;
  for (const KernelOperandAccess& access : kernel.operandAccesses) line = line > 0 ? line : access.writeLine;
  return line;
}

/// "rows 32 to 63", for the elements of batch index 0 that are not in `set`; empty unless they form a block.
std::string formatMissingRange(const ResolvedOperand& operand, const ByteSet& set) {
  constexpr Index maxElementCount = Index{1} << 22;
  const Shape& shape = operand.view.shape;
  if (operand.rank == 0 || operand.rank == 3 || shape.getElementCount() > maxElementCount) return "";
  std::array<Range, 2> bounds{Range{shape.rows, 0}, Range{shape.cols, 0}};
  Index missingCount = 0;
  for (Index row = 0; row < shape.rows; ++row)
    for (Index col = 0; col < shape.cols; ++col) {
      if (!operand.view.isStored(row, col) || set.contains(operand.view.getAddress({0, row, col}))) continue;
      bounds = {Range{std::min(bounds[0].begin, row), row + 1},
                Range{std::min(bounds[1].begin, col), std::max(bounds[1].end, col + 1)}};
      ++missingCount;
    }
  if (missingCount == 0 || missingCount != bounds[0].size() * bounds[1].size() ||
      missingCount == shape.getElementCount())
    return "";
  const auto formatRange = [](Range range, std::string_view noun) {
    return range.size() == 1
               ? fmt::format("{} {}", noun, formatInteger(range.begin))
               : fmt::format("{}s {} to {}", noun, formatInteger(range.begin), formatInteger(range.end - 1));
  };
  std::vector<std::string> parts;
  if (bounds[0].size() < shape.rows) parts.push_back(formatRange(bounds[0], operand.rank == 1 ? "element" : "row"));
  if (bounds[1].size() < shape.cols) parts.push_back(formatRange(bounds[1], "column"));
  return fmt::format(": {}", joinStrings(parts, ", "));
}

/// "64 of C's 128 elements: rows 32 to 63", for the stored elements that are not in `set`.
std::string formatMissingElements(const ResolvedOperand& operand, const ByteSet& set) {
  return fmt::format("{} of {}'s {}{}",
                     formatInteger(set.computeCoverage(operand.view).outsideBytes / getElementSize(operand.view.type)),
                     operand.name, formatCount(operand.view.countStoredElements(), "element"),
                     formatMissingRange(operand, set));
}

/// True if `operand` is added to the logits of a softmax. A kernel may apply such a mask by its indices.
bool isLogitMask(const ResolvedCase& resolved, int operand) {
  return anyNode(resolved.specification, [&](const Formula& node) {
    return node.op == Formula::Op::softmax && node.args[0].op == Formula::Op::add &&
           node.args[0].args[1].symbol == operand;
  });
}

}  // namespace

bool isSynchronizationFault(const LaunchFault& fault) {
  using enum simulator::FaultKind;
  return std::ranges::contains(std::array{divergentBarrier, warpMask, unawaitedCopy, race}, fault.kind);
}

std::vector<Finding> listLaunchErrorFindings(const CheckResult& outcome) {
  const KernelCheckResult& kernel = *outcome.kernel;
  std::vector<Finding> findings;
  if (const int failedLaunch = kernel.report.failedLaunch; failedLaunch >= 0)
    findings.push_back({FindingKind::launch,
                        fmt::format("CUDA fails to launch {}: {}. Only cudaGetLastError() would tell the program so.",
                                    outcome.resolved->program.steps[kernel.launchSteps[failedLaunch]].getLaunch().name,
                                    kernel.report.launchError)});
  if (kernel.lacksSharedMemory)
    findings.push_back({FindingKind::launch,
                        "The kernel uses extern __shared__ memory, but the launch gives it none: its size in "
                        "bytes is the third value between <<< and >>>."});
  return findings;
}

std::vector<Finding> listKernelHazardFindings(const CheckResult& outcome) {
  const KernelCheckResult& kernel = *outcome.kernel;
  std::vector<Finding> findings;
  const auto addFaults = [&](const auto& isSelected) {
    for (const LaunchFault& fault : kernel.faults)
      if (isSelected(fault)) findings.push_back(makeLaunchFaultFinding(*outcome.resolved, fault));
  };
  addFaults(isSynchronizationFault);
  std::ranges::stable_partition(findings, [](const Finding& finding) { return finding.kind == FindingKind::barrier; });
  const bool isUnsynchronized = !findings.empty();
  for (const Hazard& hazard : outcome.trace->hazards)
    if (hazard.threads) findings.push_back(HazardFormatter(outcome, hazard).makeFinding());
  addFaults([&](const LaunchFault& fault) {  // A read that comes too early also finds its memory uninitialized.
    return !isSynchronizationFault(fault) &&
           !(isUnsynchronized && fault.kind == simulator::FaultKind::uninitializedMemory);
  });
  if (kernel.readsUninitializedShared && !isUnsynchronized)
    findings.push_back({FindingKind::unset,
                        "The result depends on what shared memory held before the kernel started. Look for a "
                        "__shared__ element that is read or added to before it is written."});
  if (!outcome.fault.empty() && outcome.device.isGpu) findings.push_back(makeTerminationFinding(outcome));
  if (kernel.nondeterministicOperand >= 0 && !kernel.report.traits.usesAtomics &&
      !std::ranges::contains(kernel.faults, simulator::FaultKind::uninitializedVariable, &LaunchFault::kind))
    findings.push_back(makeFinding(FindingKind::race, kernel.nondeterministicOperand,
                                   fmt::format("{} changes from run to run on the same data.",
                                               outcome.resolved->names[kernel.nondeterministicOperand])));
  return findings;
}

std::vector<Finding> listUnwrittenFindings(const CheckResult& outcome) {
  std::vector<Finding> findings;
  for (const Comparison& output : outcome.outputs) {
    if (output.unwrittenCount == 0 || outcome.status != Status::success || outcome.kernel->report.failedLaunch >= 0)
      continue;
    const ResolvedOperand& operand = outcome.resolved->operands[output.operand];
    const ByteSet& written = outcome.trace->buffers[output.operand].written;
    const ByteSet::Coverage coverage = written.computeCoverage(operand.view);
    const std::string elementsText = coverage.insideBytes == 0 ? operand.name : formatMissingElements(operand, written);
    findings.push_back(makeFinding(FindingKind::unwritten, output.operand,
                                   fmt::format("No thread writes {}.", elementsText), coverage.outsideSpan));
    findings.back().kernelLines = listKernelLines(findStoreLine(*outcome.kernel, output.operand), 0);
  }
  return findings;
}

std::vector<Finding> listUnreadFindings(const CheckResult& outcome) {
  std::vector<Finding> findings;
  if (!outcome.kernel->isRecorded || !outcome.kernel->report.traits.untracedReads.empty()) return findings;
  for (int i = 0; i < std::ssize(outcome.resolved->operands); ++i) {
    const ResolvedOperand& operand = outcome.resolved->operands[i];
    const ByteSet& read = outcome.trace->buffers[i].read;
    const ByteSet::Coverage coverage = read.computeCoverage(operand.view);
    if (!operand.isReadBySpecification || operand.structure != Structure::general || operand.rank == 0 ||
        coverage.outsideBytes == 0 || (coverage.insideBytes == 0 && isLogitMask(*outcome.resolved, i)))
      continue;
    const int line = outcome.kernel->operandAccesses[i].readLine;
    if (coverage.insideBytes == 0)
      findings.push_back(makeFinding(operand.isAssigned ? FindingKind::scalar : FindingKind::routine, i,
                                     fmt::format("The expected formula reads {}, but no thread does.", operand.name)));
    else
      findings
          .emplace_back(makeFinding(FindingKind::dimension, i,
                                    fmt::format("No thread reads {}. Look at the bounds of the loop or test around {}.",
                                                formatMissingElements(operand, read), formatKernelLine(line)),
                                    coverage.outsideSpan))
          .kernelLines = {line};
  }
  return findings;
}

}  // namespace blascope
