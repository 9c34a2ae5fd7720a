#include "engine/analysis/diagnose/warnings.h"

#include <algorithm>

#include "engine/analysis/diagnose/message_format.h"
#include "engine/core/base/text.h"
#include "engine/core/matrix/number.h"
#include "engine/model/blas/arithmetic.h"
#include "engine/model/blas/library_defects.h"

namespace blascope {
namespace {

/// The first call whose arithmetic is less precise than float's.
const Step* findReducedPrecisionStep(const ResolvedCase& resolved) {
  for (int site = 0; site < std::ssize(resolved.program.sites); ++site)
    if (const Step* step = resolved.program.findFirstStep(site);
        step != nullptr && !getArithmetic(step->getCall()).reducedPrecision.empty())
      return step;
  return nullptr;
}

const Comparison* findLeastAccurateOutput(const CheckResult& outcome) {
  const auto worst = std::ranges::max_element(outcome.outputs, {}, [](const Comparison& output) {
    return std::pair(output.nonFiniteCount, output.relativeError);
  });
  return worst == outcome.outputs.end() ? nullptr : &*worst;
}

std::string describeReducedPrecision(const Call& call) {
  const Arithmetic arithmetic = getArithmetic(call);
  const int digits = arithmetic.reducedPrecision == "bf16" ? 2 : 3;
  if (arithmetic.float8SumLength > 0)
    return fmt::format("works on FP8 data, and sums {} with about 4 digits",
                       call.getInteger(Param::fastAccum, 0) != 0 ? "all its products" : "runs of its products");
  if (arithmetic.inputFormat != Arithmetic::InputFormat::asStored)
    return fmt::format("may round its float inputs to {}, which keeps about {} digits", arithmetic.reducedPrecision,
                       digits);
  if (arithmetic.accumulatorType == ElementType::f16)
    return "sums in f16, which keeps about 3 digits and loses more with every term";
  return fmt::format("sums in float, but works on {} data, which keeps about {} digits", arithmetic.reducedPrecision,
                     digits);
}

}  // namespace

std::vector<Finding> collectWarnings(const CheckResult& outcome) {
  const ResolvedCase& resolved = *outcome.resolved;
  std::vector<Finding> warnings;
  if (const Step* step = findReducedPrecisionStep(resolved)) {
    const Comparison* output = findLeastAccurateOutput(outcome);
    const bool isMeasured = outcome.verdict == Verdict::match && output != nullptr && output->relativeError > 0 &&
                            !outcome.comparesObserved;
    warnings.push_back(
        {FindingKind::precision,
         fmt::format("{} {}{}.", formatCallName(resolved, step->site), describeReducedPrecision(step->getCall()),
                     isMeasured ? fmt::format(": the relative error is {}, as expected of {}",
                                              formatApproximate(output->relativeError),
                                              getArithmetic(step->getCall()).reducedPrecision)
                                : "")});
  }
  for (const std::string& setting : outcome.device.overrides)
    warnings.push_back({FindingKind::precision,
                        fmt::format("{} is set, which changes cuBLAS's precision from outside the program.", setting)});
  const bool onlyGpuRejects = isRejection(outcome.status) && !outcome.trace->rejection;
  if (onlyGpuRejects) return warnings;  // The violations are then findings, not warnings.
  for (int site = 0; site < std::ssize(resolved.program.sites); ++site) {
    const Step* step = resolved.program.findFirstStep(site);
    if (const auto violation = step != nullptr ? findManualViolation(step->getCall()) : std::nullopt)
      warnings.push_back({FindingKind::portability,
                          violation->reason + " cuBLAS accepts it anyway, but other versions and libraries need not.",
                          {{site, violation->param}}});
    if (const auto rejection = step != nullptr ? findPossibleRejection(step->getCall()) : std::nullopt)
      warnings.push_back({FindingKind::portability,
                          "cuBLAS may return NOT_SUPPORTED, depending on its kernels for the GPU. " + rejection->reason,
                          {{site, rejection->param}}});
    if (const auto defect = step != nullptr ? findLibraryDefect(step->getCall()) : std::nullopt)
      warnings.push_back({FindingKind::portability, std::string(*defect)});
  }
  return warnings;
}

std::string formatRoundingNote(const CheckResult& outcome) {
  const Comparison* output = findLeastAccurateOutput(outcome);
  if (output == nullptr || output->relativeError == 0 || outcome.comparesObserved) return "";
  const ResolvedCase& resolved = *outcome.resolved;
  if (findReducedPrecisionStep(resolved) != nullptr)  // The precision warning reports the relative error.
    return fmt::format("The max absolute error in {} is {}. That is rounding, not a mistake.",
                       resolved.names[output->operand], formatApproximate(output->maxDifference));
  const ElementTraits& type = getTraits(getTraits(output->result.view.type).component);
  if (output->relativeError < 1e-5 * type.roundoff) return "";  // Rounding error of the reference.
  return fmt::format(
      "{} has a relative error of {} in norm and a max absolute error of {}, as expected of {}. That is "
      "rounding, not a mistake.",
      resolved.names[output->operand], formatApproximate(output->relativeError),
      formatApproximate(output->maxDifference), type.cName);
}

std::string formatSystematicError(const Comparison& output) {
  const ExcessError excess = output.excessError.value_or(ExcessError{});
  if (excess.offset) return fmt::format("the expected values plus about {}", formatRounded(*excess.offset, 3));
  if (!excess.scale) return "";
  // Two significant digits of the deviation from 1.
  const int digits =
      std::clamp(3 - static_cast<int>(std::ceil(std::log10(std::abs(*excess.scale - 1.0) + 1e-17))), 3, 17);
  return fmt::format("about {} times the expected values", formatRounded(*excess.scale, digits));
}

Finding makeInaccuracyFinding(const CheckResult& outcome) {
  const ResolvedCase& resolved = *outcome.resolved;
  const Comparison& output = *findLeastAccurateOutput(outcome);
  const ResolvedOperand& operand = resolved.operands[output.operand];
  const ElementTraits& type = getTraits(operand.view.type);
  if (output.range.getMaxAbs() > type.maxValue)
    return makeFinding(
        FindingKind::overflow, output.operand,
        fmt::format("{} should reach {}, but {} ends at {}.", operand.name, formatApproximate(output.range.getMaxAbs()),
                    type.name, formatApproximate(type.maxValue)));
  if (output.nonFiniteCount > 0)
    return makeFinding(FindingKind::overflow, output.operand,
                       fmt::format("{} of {} overflowed in an intermediate value, although the result fits.",
                                   formatCount(output.nonFiniteCount, "element"), operand.name));
  if (const std::string pattern = formatSystematicError(output);
      !pattern.empty() && !output.exceedsRelativeErrorLimit())
    return makeFinding(
        FindingKind::precision, output.operand,
        fmt::format("{} has a systematic error, beyond what rounding explains: it holds {}.", operand.name, pattern));
  const Step* reducedStep = findReducedPrecisionStep(resolved);
  const bool hasSolve = anyNode(resolved.specification, &Formula::isSolve);
  const std::string cause =
      reducedStep != nullptr ? fmt::format("{} {}", formatCallName(resolved, reducedStep->site),
                                           describeReducedPrecision(reducedStep->getCall()))
      : hasSolve ? fmt::format("the matrix may be too ill-conditioned for {}", type.name)
                 : fmt::format("its terms may cancel, or underflow, beyond what {} can represent", type.name);
  return makeFinding(FindingKind::precision, output.operand,
                     fmt::format("{} has a relative error of {} in norm: {}.", operand.name,
                                 formatApproximate(output.relativeError), cause));
}

}  // namespace blascope
