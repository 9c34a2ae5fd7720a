#include "engine/frontend/capture/output_comparison.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/analysis/check/tolerance.h"
#include "engine/math/compare/policy.h"

namespace blascope::capture {
namespace {

class OutputComparer {
 public:
  OutputComparer(const Capture& capture, const CapturedCall& captured, const ResolvedCall& resolvedCall,
                 const TaskContext& task)
      : capture_(capture), captured_(captured), resolvedCall_(resolvedCall), task_(task) {
    DeviceInfo device;
    if (const auto process = capture.processes.find(captured.start.process); process != capture.processes.end())
      device.overrides = process->second.overrides;
    tolerances_ = computeRoundingTolerances(*resolvedCall.resolved, *resolvedCall.analysis, device);
  }

  std::optional<OutputComparison> run() {
    const std::vector<Effect>& effects = resolvedCall_.analysis->effects.at(0);
    for (batchIndex_ = 0; batchIndex_ < std::ssize(effects); ++batchIndex_) {
      const Effect& effect = effects[batchIndex_];
      std::vector<Matrix> symbols;
      for (const Access& access : effect.accesses) {
        symbols.push_back(access.reads ? Matrix{loadRegion(access.buffer, false), access.view} : Matrix{});
        if (access.reads && !symbols.back().bytes) return std::nullopt;
      }
      const Index previousCount = summary_.mismatchCount + summary_.nonFiniteCount;
      for (const Assignment& assignment : effect.formula) {
        const Access& target = effect.accesses[assignment.target];
        Matrix result{loadRegion(target.buffer, true), target.view};
        if (!result.bytes) return std::nullopt;
        result.view.mirror = Mirror::none;
        compareAssignment(assignment.value, symbols, target, result);
      }
      if (summary_.mismatchCount + summary_.nonFiniteCount > previousCount) findNonFiniteInputs(effect, symbols);
    }
    return summary_;
  }

 private:
  ConstHostBufferPtr loadRegion(int region, bool isOutput) {
    ConstHostBufferPtr& bytes = regionCache_[{region, isOutput}];
    const Region& recorded = captured_.start.regions[region];
    if (!bytes && (!isOutput || region < std::ssize(captured_.end->outputSnapshots)))
      bytes = capture_.loadSnapshot(isOutput ? captured_.end->outputSnapshots[region] : recorded.inputSnapshot,
                                    recorded.size);
    return bytes;
  }

  std::string formatElementValue(const Access& target, const Matrix& result, const ElementIndex& element) const {
    const Call& call = resolvedCall_.getCall();
    const bool hasBatch = call.getFamily().batching != Batching::none || call.getInteger(Param::batchCount) > 1;
    const int rank = hasBatch                                                 ? 3
                     : target.parameter->form == ArrayParameter::Form::scalar ? 0
                     : target.parameter->form == ArrayParameter::Form::vector ? 1
                                                                              : 2;
    return fmt::format("{} is {}",
                       formatElement(getName(target.parameter->pointer), rank,
                                     {element.batchIndex + batchIndex_, element.row, element.col}),
                       formatRounded(result.at(element), 7));
  }

  void compareAssignment(const Formula& formula, const std::vector<Matrix>& symbols, const Access& target,
                         const Matrix& result) {
    Tolerance tolerance = tolerances_[target.buffer];
    // A program may compute a residual that is only rounding error. The bound of f16 sums is too loose to allow that.
    tolerance.allowsIllConditioning = getArithmetic(resolvedCall_.getCall()).accumulatorType != ElementType::f16;
    const Comparison comparison = compareWithFormula(formula, symbols, result, tolerance, task_);
    summary_.elementCount += comparison.elementCount;
    if (comparison.nonFiniteCount + comparison.range.nonFiniteCount > 0) {
      const ValueRange range = computeValueRange(result, task_);
      if (range.nonFiniteCount > 0 && summary_.nonFiniteCount == 0)
        summary_.firstNonFinite = formatElementValue(target, result, range.firstNonFinite);
      summary_.nonFiniteCount += range.nonFiniteCount;
    }
    if (comparison.isMatch) return;
    if (summary_.mismatchCount == 0)
      summary_.firstMismatch =
          fmt::format("{}, and should be {}", formatElementValue(target, result, comparison.worstElement),
                      formatRounded(comparison.reference.at(comparison.worstElement), 7));
    summary_.mismatchCount += comparison.mismatchCount;
  }

  void findNonFiniteInputs(const Effect& effect, const std::vector<Matrix>& symbols) {
    std::vector<std::string>& names = summary_.nonFiniteInputs;
    for (std::size_t i = 0; i < symbols.size(); ++i)
      if (const std::string inputName(getName(effect.accesses[i].parameter->pointer));
          !std::ranges::contains(names, inputName) && computeValueRange(symbols[i], task_).nonFiniteCount > 0)
        names.push_back(inputName);
  }

  const Capture& capture_;
  const CapturedCall& captured_;
  const ResolvedCall& resolvedCall_;
  const TaskContext& task_;
  std::vector<Tolerance> tolerances_;
  std::map<std::pair<int, bool>, ConstHostBufferPtr> regionCache_;
  Index batchIndex_ = 0;  ///< If a batch's pointers have no constant stride, each batch entry is an effect.
  OutputComparison summary_;
};

}  // namespace

std::optional<OutputComparison> compareOutputs(const Capture& capture, const CapturedCall& captured,
                                               const ResolvedCall& resolvedCall, const TaskContext& task) {
  if (captured.start.dataStatus != DataStatus::recorded || !captured.end || resolvedCall.hasUnreadPointerArrays)
    return std::nullopt;
  return OutputComparer(capture, captured, resolvedCall, task).run();
}

}  // namespace blascope::capture
