#include "engine/model/access/access_analysis.h"

#include <algorithm>
#include <set>

namespace blascope {
namespace {

bool accessesMemory(const Access& access) { return !access.literal && (access.reads || access.writes); }

bool hasSameElements(const View& a, const View& b) {
  return a.origin == b.origin && a.shape == b.shape && (a.shape.rows == 1 || a.rowStride == b.rowStride) &&
         (a.shape.cols == 1 || a.colStride == b.colStride) && (a.shape.batch == 1 || a.batchStride == b.batchStride);
}

class AccessAnalyzer {
 public:
  AccessAnalyzer(const ResolvedCase& resolved, const TaskContext& task) : resolved_(resolved), task_(task) {
    for (const ResolvedOperand& operand : resolved.operands) {
      granules_.push_back(getElementSize(operand.view.type));
      maxElementCount_ += 4 * std::max(operand.allocBytes, operand.requiredBytes) / getElementSize(operand.view.type);
    }
  }

  AccessAnalysis run() {
    const std::optional<Hazard> fault = findEffects();
    for (std::size_t i = 0; i < resolved_.operands.size(); ++i) {
      const ResolvedOperand& operand = resolved_.operands[i];
      const ByteSet emptySet(operand.allocBytes, granules_[i]);
      BufferUsage& usage = analysis_.buffers.emplace_back(BufferUsage{emptySet, emptySet, emptySet});
      currentWrites_.push_back(emptySet);
      addUploadedBytes(operand, usage.initialized);
    }
    for (stepIndex_ = 0; stepIndex_ < std::ssize(analysis_.effects) && !analysis_.exceedsGuardLimit; ++stepIndex_) {
      task_.throwIfStopped();
      analyzeStep(analysis_.effects[stepIndex_]);
    }
    if (fault) analysis_.hazards.push_back(*fault);
    return std::move(analysis_);
  }

 private:
  /// Computes the effects of each step up to the one that stops the program, and returns that step's fault.
  std::optional<Hazard> findEffects() {
    std::vector<bool> overwritten(resolved_.operands.size());
    MemoryQueries queries = makeMemoryQueries(resolved_.operands);
    queries.findScalarValue = [&overwritten, findInitialValue = queries.findScalarValue](const Access& scalar) {
      return overwritten[scalar.buffer] ? std::nullopt : findInitialValue(scalar);
    };
    for (const Step& step : resolved_.program.steps) {
      if (!step.isCall()) {
        analysis_.effects.emplace_back();
        continue;
      }
      const int index = static_cast<int>(analysis_.effects.size());
      analysis_.rejection = findRejection(step.getCall());
      CallEffects callEffects = analysis_.rejection ? CallEffects{} : computeEffects(step.getCall(), queries);
      if (analysis_.rejection || callEffects.fault) {
        analysis_.failedStep = index;
        analysis_.status = analysis_.rejection ? analysis_.rejection->status : Status::crash;
        if (!callEffects.fault) break;
        const RoutineSemantics& semantics = getRoutineSemantics(step.getCall());
        const Access access{&semantics.arrays[semantics.findArrayIndex(callEffects.fault->param)],
                            callEffects.fault->buffer};
        return Hazard{.kind = Hazard::Kind::fault, .step = index, .access = access, .fault = callEffects.fault};
      }
      for (const Effect& effect : callEffects.effects)
        for (const Access& access : effect.accesses) {
          if (!accessesMemory(access)) continue;
          granules_[access.buffer] = std::min(granules_[access.buffer], getElementSize(access.view.type));
          if (access.writes) overwritten[access.buffer] = true;
        }
      analysis_.effects.push_back(std::move(callEffects.effects));
    }
    return std::nullopt;
  }

  void reportHazard(Hazard::Kind kind, const Access& access, Index bytes, Range span, Param other = Param::none) {
    if (!reported_.emplace(kind, resolved_.program.steps[stepIndex_].site, access.parameter->pointer).second) return;
    analysis_.hazards.push_back(
        {kind, stepIndex_, access, ceilDiv(bytes, getElementSize(access.view.type)), span, other});
  }

  void analyzeStep(const std::vector<Effect>& effects) {
    std::vector<const Access*> accesses;
    for (const Effect& effect : effects)
      for (const Access& access : effect.accesses)
        if (accessesMemory(access)) accesses.push_back(&access);
    for (const Access* access : accesses) checkBounds(*access);
    if (analysis_.exceedsGuardLimit) return;
    checkOverlaps(effects, accesses);
    for (const Access* access : accesses)
      if (access->reads) recordRead(*access);
    for (const Access* access : accesses) {
      if (!access->writes) continue;
      BufferUsage& usage = analysis_.buffers[access->buffer];
      usage.rewrittenBytes += usage.written.add(access->view);
      usage.initialized.add(access->view);
    }
  }

  void checkBounds(const Access& access) {
    const Range allocation{0, resolved_.operands[access.buffer].allocBytes};
    const Range extent = access.view.getExtent();
    if (extent.isWithin(allocation)) return;
    BufferUsage& usage = analysis_.buffers[access.buffer];
    usage.outOfBoundsBytes = std::max({usage.outOfBoundsBytes, -extent.begin, extent.end - allocation.end});
    const Index elementCount = access.view.countStoredElements();
    const bool exceedsGuardLimit = elementCount > maxElementCount_ || usage.outOfBoundsBytes > Index{1} << 50;
    analysis_.exceedsGuardLimit = analysis_.exceedsGuardLimit || exceedsGuardLimit;
    const Index inBoundsBytes =
        exceedsGuardLimit ? allocation.end : ByteSet(allocation.end, 1).computeCoverage(access.view).outsideBytes;
    const Index size = getElementSize(access.view.type);
    reportHazard(Hazard::Kind::outOfBounds, access,
                 std::max<Index>(1, std::min(elementCount, Band::unbounded / size) - inBoundsBytes / size) * size,
                 extent);
  }

  void recordRead(const Access& access) {
    const ResolvedOperand& operand = resolved_.operands[access.buffer];
    BufferUsage& usage = analysis_.buffers[access.buffer];
    if (access.parameter->isPartlyUsed) return;
    usage.read.add(access.view);
    const ByteSet::Coverage coverage = usage.initialized.computeCoverage(access.view);
    if (coverage.outsideBytes == 0) return;
    const bool isPartialCopy = operand.uploadBytes < std::min(operand.requiredBytes, operand.allocBytes) &&
                               coverage.outsideSpan.end > operand.uploadBytes;
    const Hazard::Kind kind = !operand.isInitialized
                                  ? Hazard::Kind::uninitialized
                                  : (isPartialCopy ? Hazard::Kind::notCopied : Hazard::Kind::padding);
    reportHazard(kind, access, coverage.outsideBytes, coverage.outsideSpan);
  }

  void checkOverlaps(const std::vector<Effect>& effects, const std::vector<const Access*>& accesses) {
    const auto sharesBuffer = [&](const Access* access) {
      return std::ranges::any_of(
          accesses, [&](const Access* other) { return other != access && other->buffer == access->buffer; });
    };
    std::vector<const Access*> writes;
    for (const Access* access : accesses) {
      if (!access->writes || access->parameter->form == ArrayParameter::Form::scalar)
        continue;  // A scalar result is written last.
      if (effects.size() == 1 && access->view.hasDisjointStrides() && !sharesBuffer(access)) continue;
      writes.push_back(access);
      if (const Index overlapBytes = currentWrites_[access->buffer].add(access->view); overlapBytes > 0)
        reportHazard(Hazard::Kind::selfOverlap, *access, overlapBytes, access->view.getExtent());
    }
    for (const Access* access : accesses) {
      if (access->writes || writes.empty() || currentWrites_[access->buffer].empty()) continue;
      const Access& output = **std::ranges::max_element(writes, [&](const Access* a, const Access* b) {
        return (a->buffer == access->buffer) < (b->buffer == access->buffer);
      });
      if (access->parameter->inPlaceAllowed && hasSameElements(access->view, output.view)) continue;
      if (const Index aliasedBytes = currentWrites_[access->buffer].computeCoverage(access->view).insideBytes;
          aliasedBytes > 0)
        reportHazard(Hazard::Kind::alias, output, aliasedBytes,
                     output.view.getExtent().intersect(access->view.getExtent()), access->parameter->pointer);
    }
    for (const Access* access : writes) currentWrites_[access->buffer].remove(access->view);
  }

  const ResolvedCase& resolved_;
  const TaskContext& task_;
  AccessAnalysis analysis_;
  std::vector<Index> granules_;
  std::vector<ByteSet> currentWrites_;  ///< The bytes that the current step writes; empty between steps.
  std::set<std::tuple<Hazard::Kind, int, Param>> reported_;
  Index maxElementCount_ = Index{1} << 20;
  int stepIndex_ = 0;
};

}  // namespace

void addUploadedBytes(const ResolvedOperand& operand, ByteSet& emptySet) {
  if (!operand.isInitialized) return;
  emptySet.add(operand.view);
  emptySet.remove({operand.uploadBytes - operand.uploadBytes % getElementSize(operand.view.type), operand.allocBytes});
}

MemoryQueries makeMemoryQueries(const std::vector<ResolvedOperand>& operands) {
  return {[&operands](int buffer) { return operands[buffer].memory; },
          [&operands](int buffer) { return operands[buffer].pointers.empty() ? nullptr : &operands[buffer].pointers; },
          [&operands](const Access& scalar) -> std::optional<Complex> {
            const ResolvedOperand& operand = operands[scalar.buffer];
            if (!operand.scalarBytes) return std::nullopt;
            return Matrix{operand.scalarBytes, scalar.view}.at({});
          }};
}

AccessAnalysis analyzeAccesses(const ResolvedCase& resolved, const TaskContext& task) {
  return AccessAnalyzer(resolved, task).run();
}

}  // namespace blascope
