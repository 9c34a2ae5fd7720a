#include "engine/analysis/diagnose/candidate_evaluator.h"

#include <algorithm>

#include "engine/analysis/check/budget.h"
#include "engine/analysis/synthesis/symbolic.h"
#include "engine/analysis/synthesis/variants.h"
#include "engine/device/cpu/cpu_device.h"
#include "engine/math/expression/size_expression.h"

namespace blascope {
namespace {

// In multiply-adds.
constexpr double totalWorkBudget = 4e9, reservedWork = 1e9;
constexpr double maxCandidateWork = 3e8;
constexpr double workPerStep = 1e5;

double estimateRunWork(const ResolvedCase& resolved) {
  return estimateWorkload(resolved) + estimateHostBytes(resolved, {}, true);
}

}  // namespace

bool CandidateEvaluator::isTooCostly(const ResolvedCase& resolved) {
  return estimateRunWork(resolved) > maxCandidateWork;
}

bool CandidateEvaluator::hasHeuristicBudget() const { return remainingWork_ > reservedWork; }

CandidateEvaluator::CandidateEvaluator(const TaskContext& task)
    : task_(task),
      device_(makeCpuDevice()),
      checker_(Checker(*device_).cloneWithCache()),
      remainingWork_(totalWorkBudget) {}

std::optional<ResolvedCase> CandidateEvaluator::tryBindCode(ResolvedCase resolved, const std::string& code) {
  try {
    resolved.program = bindCode(code, resolved.sizes, resolved.operands);
    resolved.isDerived = false;
    return resolved;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

std::optional<ResolvedCase> CandidateEvaluator::tryResolve(const Case& source) {
  try {
    return tryBindCode(resolveData(source), source.code);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

CandidateEvaluator::Result CandidateEvaluator::evaluate(const ResolvedCase& resolved) {
  const double stepWork = workPerStep * static_cast<double>(resolved.program.steps.size());
  if ((remainingWork_ -= stepWork) < 0) return Result::tooCostly;
  const AccessAnalysis trace = analyzeAccesses(resolved, task_);
  const auto hasShortDownload = [](const ResolvedOperand& operand) {
    return operand.isAssigned && operand.downloadBytes < operand.requiredBytes;
  };
  if (trace.status != Status::success || !trace.hazards.empty() || !resolved.program.overflows.empty() ||
      std::ranges::any_of(resolved.operands, hasShortDownload))
    return Result::incorrect;
  if (provesFormula(resolved, trace)) return Result::correct;
  if (isTooCostly(resolved) || (remainingWork_ -= estimateRunWork(resolved)) < 0) return Result::tooCostly;
  return checker_.check(std::make_shared<const ResolvedCase>(resolved), task_)->verdict >= Verdict::inaccurate
             ? Result::correct
             : Result::incorrect;
}

std::vector<ResolvedCase> CandidateEvaluator::makeSizeVariants(const ResolvedCase& resolved) {
  const std::size_t sizeCount = getShapeSizeNames(resolved.source).size();
  std::vector<Index> primes{2, 3, 5, 7, 11, 13, 17, 19};
  // A size that only the code uses is a precomputed value, which resizing would make stale.
  const auto& usedSizes = resolved.program.sizesUsed;
  const bool hasPrecomputedSize = std::ranges::any_of(resolved.source.sizes, [&](const auto& size) {
    return std::ranges::contains(usedSizes, size.first) && parseIntegerLiteral(size.second) &&
           !isSizeUsedByLayout(resolved.source, size.first);
  });
  if (sizeCount == 0 || sizeCount >= primes.size() || hasPrecomputedSize || passesFixedPointers(resolved)) return {};
  primes = {primes.begin() + 1, primes.begin() + 1 + static_cast<Index>(sizeCount)};
  for (Index& prime : primes) prime *= getSizeMultiple(resolved);

  std::vector<ResolvedCase> variants;
  const auto addVariant = [&] {
    if (auto variant = resizeCase(resolved, primes)) variants.push_back(std::move(*variant));
  };
  addVariant();
  if (sizeCount == 1) primes[0] *= 3;
  std::ranges::reverse(primes);
  addVariant();
  return variants;
}

std::optional<ResolvedCase> CandidateEvaluator::findGenericDataFailure(const ResolvedCase& resolved) {
  // An index matches by coincidence far more often than a sum does.
  const bool isIndexResult = anyNode(resolved.specification, &Formula::isIndexReduction);
  Case genericCase = applyGenericData(resolved);
  genericCase.code = resolved.program.code;
  for (int attempt = 0; attempt < (isIndexResult ? 16 : 1); ++attempt) {
    ++genericCase.seed;
    if (auto variant = tryResolve(genericCase); variant && evaluate(*variant) == Result::incorrect) return variant;
  }
  return std::nullopt;
}

bool CandidateEvaluator::isCorrectInGeneral(const ResolvedCase& resolved) {
  const std::vector<ResolvedCase> variants = makeSizeVariants(resolved);
  return !findGenericDataFailure(variants.empty() ? resolved : variants[0]) &&
         (variants.size() < 2 || evaluate(variants[1]) != Result::incorrect);
}

}  // namespace blascope
