#include "engine/analysis/diagnose/hazard_findings.h"

#include <algorithm>

#include "engine/analysis/diagnose/lt_findings.h"
#include "engine/analysis/diagnose/message_format.h"
#include "engine/analysis/synthesis/symbolic.h"
#include "engine/core/base/text.h"
#include "engine/core/matrix/number.h"
#include "engine/math/expression/size_expression.h"
#include "engine/model/blas/legality.h"
#include "engine/model/blas/lt_families.h"

namespace blascope {
namespace {

Finding makeFaultFinding(const ResolvedCase& resolved, const Hazard& hazard, const Fault& fault) {
  const Step& step = resolved.program.steps[hazard.step];
  const std::string call = formatCallName(resolved, step.site);
  const std::string_view param = getName(fault.param);
  const std::string subject = fault.buffer >= 0 ? resolved.names[fault.buffer] : std::string(param);
  const std::string_view modeOwner = step.getCall().getFamily().usesDescriptors ? "descriptor" : "handle";
  Finding finding{FindingKind::memorySpace, "", {{step.site, fault.param}}, fault.buffer};
  const RoutineSemantics& semantics = getRoutineSemantics(step.getCall());
  const ArrayParameter& faulting = semantics.arrays[semantics.findArrayIndex(fault.param)];
  const bool hasFixedMemory = faulting.memory && fault.param != Param::alpha && fault.param != Param::beta;
  if (!hasFixedMemory && step.getCall().getFamily().usesDescriptors)
    finding.arguments.push_back({step.site, Param::pointerMode});
  switch (fault.kind) {
    case Fault::Kind::deviceForHost:
      finding.message =
          fmt::format("{} is in device memory, but {}, so {} {} it on the CPU and the program crashes.", subject,
                      hasFixedMemory ? fmt::format("{} is always on the host", getName(fault.param))
                                     : fmt::format("the {} is in host pointer mode", modeOwner),
                      call, faulting.written ? "writes" : "reads");
      break;
    case Fault::Kind::hostForDevice: {
      constexpr std::string_view consequence = "The GPU faults, and every later call fails.";
      std::vector<std::string> hostOperands;
      for (const ArrayParameter& array : semantics.arrays)
        if (const int buffer = step.getCall()[array.pointer].pointer.buffer;
            array.memory == MemorySpace::device && buffer >= 0 && buffer != fault.buffer &&
            resolved.operands[buffer].memory == MemorySpace::host &&
            !std::ranges::contains(hostOperands, resolved.names[buffer]))
          hostOperands.push_back(resolved.names[buffer]);
      hostOperands.insert(hostOperands.begin(), subject);
      finding.message = hasFixedMemory
                            ? fmt::format("{} {} in host memory, but {} needs {} in device memory. {}",
                                          formatList(hostOperands), hostOperands.size() == 1 ? "is" : "are", call,
                                          hostOperands.size() == 1 ? "it" : "them", consequence)
                            : fmt::format("{} is in host memory, but the {} is in device pointer mode when {} runs. {}",
                                          subject, modeOwner, call, consequence);
      break;
    }
    case Fault::Kind::null: finding.message = fmt::format("{} is a null pointer, which {} uses.", param, call); break;
    case Fault::Kind::misaligned:
      finding.kind = FindingKind::alignment;
      finding.message = fmt::format(
          "{} points into {} at an address that is not a multiple of {}, the size of a {}: the GPU faults, "
          "unless cuBLAS rejects the call first.",
          param, subject, getElementSize(hazard.access.parameter->type),
          getTraits(hazard.access.parameter->type).cName);
      break;
    case Fault::Kind::notPointers:
      finding.kind = FindingKind::routine;
      finding.message = fmt::format(
          "{} takes arrays of pointers, one to each matrix, but {} holds the numbers themselves.", call, subject);
      break;
    case Fault::Kind::tooFewPointers:
      finding.kind = FindingKind::overrun;
      finding.message = fmt::format("{} reads {} from {}, which holds {}.", call,
                                    formatCount(step.getCall().getInteger(Param::batchCount), "pointer"), subject,
                                    formatInteger(std::ssize(resolved.operands[fault.buffer].pointers)));
      break;
  }
  return finding;
}

std::optional<Finding> findTypeMismatch(const ResolvedCase& resolved, int site) {
  const Step* step = resolved.program.findFirstStep(site);
  if (step == nullptr) return std::nullopt;
  const CallSite& call = resolved.program.sites[site];
  Finding finding{FindingKind::type};
  struct MismatchGroup {
    Param firstPointer = Param::none;
    std::vector<std::string> names;
  };
  std::map<std::pair<ElementType, ElementType>, MismatchGroup> groupsByTypePair;
  for (const ArrayParameter& use : getRoutineSemantics(step->getCall()).arrays) {
    int buffer = step->getCall()[use.pointer].pointer.buffer;
    if (buffer >= 0 && !resolved.operands[buffer].pointers.empty())
      buffer = resolved.operands[buffer].pointers[0].buffer;
    const auto variable = call.variableTypes.find(use.pointer);
    const bool isBitMask = use.pointer == Param::aux && Epilogue(step->getCall()).usesMask();
    if (!use.isUsed || isBitMask || (buffer < 0 && variable == call.variableTypes.end())) continue;
    const ElementType storedType = buffer < 0 ? variable->second : resolved.operands[buffer].view.type;
    const bool isExplicitCast =
        call[use.pointer].starts_with('(') && getTraits(storedType).component == getTraits(use.type).component;
    if (storedType == use.type || isExplicitCast || (buffer >= 0 && resolved.operands[buffer].isScratch())) continue;
    std::vector<std::string>& names =
        groupsByTypePair.try_emplace({storedType, use.type}, use.pointer).first->second.names;
    if (const std::string operandName = buffer < 0 ? std::string(getName(use.pointer)) : resolved.names[buffer];
        std::ranges::count(names, operandName) == 0)
      names.push_back(operandName);
    finding.arguments.push_back({site, use.pointer});
    if (const Param typeParam = findTypeParam(call.getFamily(), use.pointer); typeParam != Param::none)
      finding.arguments.push_back({site, typeParam});
    if (finding.operand < 0) finding.operand = buffer;
  }
  if (groupsByTypePair.empty()) return std::nullopt;
  const auto& [types, group] = *groupsByTypePair.begin();
  const auto& [firstPointer, names] = group;
  const Param scalarTypeParam = call.getFamily().usesDescriptors ? Param::scaleType : Param::computeType;
  Param decidingParam = findTypeParam(call.getFamily(), firstPointer);
  if (getParamKind(firstPointer) == ParamKind::scalar && decidingParam == Param::none) decidingParam = scalarTypeParam;
  const bool hasTypeParam =
      getParamKind(decidingParam) >= ParamKind::dataType && call.getFamily().hasParam(decidingParam);
  if (hasTypeParam && decidingParam == scalarTypeParam) finding.arguments.push_back({site, decidingParam});
  finding.message =
      fmt::format("{} {} {}, but {} takes the bytes as {} and converts nothing.", formatList(names),
                  names.size() == 1 ? "holds" : "hold", getTraits(types.first).cName,
                  hasTypeParam ? fmt::format("{} is {}, so cuBLAS", getName(decidingParam),
                                             call[decidingParam] == "-1" ? "not set" : call[decidingParam])
                               : std::string(call.variant.routine->name),
                  getTraits(types.second).cName);
  return finding;
}

/// "100 (400 bytes, which is A's row count × 4)"
std::string formatCapacity(const ResolvedCase& resolved, int operand) {
  const ResolvedOperand& storage = resolved.operands[operand];
  const std::string& statedBytes = resolved.source.operands[operand].allocBytes;
  std::string capacity = formatInteger(storage.allocBytes / getElementSize(storage.view.type));
  if (statedBytes.empty()) return capacity;
  const std::string origin = parseIntegerLiteral(statedBytes)
                                 ? describeByteCountOrigin(resolved, operand, storage.allocBytes)
                                 : "from " + statedBytes;
  return fmt::format("{} ({}{}{})", capacity, formatCount(storage.allocBytes, "byte"), origin.empty() ? "" : ", ",
                     origin);
}

Finding makeHazardFinding(const CheckResult& outcome, const Hazard& hazard) {
  const ResolvedCase& resolved = *outcome.resolved;
  const Access& access = hazard.access;
  const Index outOfBoundsBytes = outcome.trace->buffers[access.buffer].outOfBoundsBytes;
  const int site = resolved.program.steps[hazard.step].site;
  const ResolvedOperand& operand = resolved.operands[access.buffer];
  const std::string call = formatCallName(resolved, site);
  const std::string elementsText = formatCount(hazard.elementCount, "element");
  const Index size = getElementSize(access.view.type);
  Finding finding{FindingKind::unset, "", {{site, access.parameter->pointer}}, access.buffer, hazard.bytes};
  switch (hazard.kind) {
    case Hazard::Kind::notCopied: return makeShortCopyFinding(resolved, access.buffer, true);
    case Hazard::Kind::padding:
      finding.message =
          fmt::format("{} reads {} {} {}, which is uninitialized.", call, elementsText,
                      operand.view.isFullyStored() ? "of the padding of" : "outside the stored part of", operand.name);
      break;
    case Hazard::Kind::uninitialized:
      finding.message = fmt::format("{} reads {} of {} that {} never initialized{}.", call, elementsText, operand.name,
                                    hazard.elementCount == 1 ? "was" : "were",
                                    access.writes && resolved.program.sites[site].getFamily().hasParam(Param::beta)
                                        ? "; only beta = 0 leaves the output unread"
                                        : "");
      break;
    case Hazard::Kind::outOfBounds: {
      const std::string_view verb = access.writes ? "writes" : "reads";
      const bool startsAtOrigin = hazard.bytes.begin == 0 && !resolved.program.sites[site].inLoop &&
                                  access.view.countStoredElements() * size == hazard.bytes.end &&
                                  size == getElementSize(operand.view.type);
      finding.kind = FindingKind::overrun;
      finding.bytes =
          hazard.bytes.begin < 0 ? Range{hazard.bytes.begin, 0} : Range{operand.allocBytes, hazard.bytes.end};
      if (hazard.bytes.begin < 0)
        finding.message = fmt::format("{} {} from {} before the start of {}.", call, verb,
                                      formatCount(ceilDiv(-hazard.bytes.begin, size), "element"), operand.name);
      else if (startsAtOrigin)
        finding.message = fmt::format("{0} {1} {2} of {3}, but {3} holds {4}.", call, verb,
                                      formatCount(hazard.bytes.end / size, "element"), operand.name,
                                      formatCapacity(resolved, access.buffer));
      else
        finding.message =
            fmt::format("{} {} as far as {} past the end of {}, which holds {}.", call, verb,
                        formatCount(ceilDiv(std::max(hazard.bytes.end - operand.allocBytes,
                                                     resolved.program.sites[site].inLoop ? outOfBoundsBytes : 0),
                                            getElementSize(operand.view.type)),
                                    "element"),
                        operand.name, formatCapacity(resolved, access.buffer));
      break;
    }
    case Hazard::Kind::alias:
      finding.kind = FindingKind::alias;
      finding.arguments.push_back({site, hazard.aliasedParam});
      finding.message = fmt::format(
          "{} is both an input and the output of {}, which overwrites it while still reading it. Small sizes "
          "often match anyway.",
          operand.name, call);
      break;
    default:
      finding.kind = FindingKind::alias;
      finding.message = fmt::format("{} writes {} of {} on top of other elements, and the writes race.", call,
                                    elementsText, operand.name);
  }
  return finding;
}

/// For one call in a loop: how often each element of a vector is scaled in place.
std::string describeRepeatedScaling(const ResolvedCase& resolved, const AccessAnalysis& trace) {
  constexpr Index maxCount = 4096;
  const int target = resolved.specification[0].target;
  const ResolvedOperand& output = resolved.operands[target];
  const Index elementCount = output.view.shape.rows;
  if (resolved.program.sites.size() != 1 || output.rank != 1 || elementCount < 2 || elementCount > maxCount ||
      trace.exceedsGuardLimit || std::ssize(trace.effects) > maxCount)
    return "";
  std::map<Index, Index> countsByAddress;
  std::optional<Complex> factor;
  for (const std::vector<Effect>& effects : trace.effects)
    for (const Effect& effect : effects) {
      if (effect.formula.size() != 1 || effect.formula[0].value.op != Formula::Op::product) return "";
      const auto& [written, value] = effect.formula[0];
      if (value.args[1].symbol != written || value.args[0].symbol < 0 || effect.accesses[written].buffer != target)
        return "";
      const Access& scalar = effect.accesses[value.args[0].symbol];
      const auto scalarValue = scalar.literal ? scalar.literal : resolved.operands[scalar.buffer].getScalarValue();
      if (!scalarValue || (factor && scalarValue != factor)) return "";
      factor = scalarValue;
      const View& view = effect.accesses[written].view;
      for (Index i = 0; i < std::min(view.shape.rows, 2 * maxCount); ++i) ++countsByAddress[view.getAddress({0, i, 0})];
    }
  const auto getScaleCount = [&](Index i) { return countsByAddress[output.view.getAddress({0, i, 0})]; };
  const Index slope = getScaleCount(1) - getScaleCount(0);
  for (Index i = 0; i < elementCount; ++i)
    if (!factor || getScaleCount(i) != getScaleCount(0) + slope * i) return "";
  return fmt::format("{}{} {} {} times", output.name, slope == 0 ? "" : "[i]",
                     factor == 2.0 ? "doubled" : "scaled by " + formatRounded(factor.value_or(1), 7),
                     formatSum(formatProduct(std::to_string(slope), "i"), std::to_string(getScaleCount(0))));
}

/// One finding per overflowing expression, even if it is passed as several arguments.
std::vector<Finding> listOverflowFindings(const ResolvedCase& resolved) {
  const auto getArgumentText = [&](const Overflow& overflow) {
    return resolved.program.sites[overflow.site][overflow.param];
  };
  std::vector<Finding> findings;
  for (const Overflow& overflow : resolved.program.overflows) {
    Finding finding{FindingKind::overflow};
    std::vector<std::string> params;
    for (const Overflow& other : resolved.program.overflows)
      if (other.site == overflow.site && getArgumentText(other) == getArgumentText(overflow)) {
        finding.arguments.push_back({other.site, other.param});
        params.emplace_back(getName(other.param));
      }
    if (finding.arguments[0].param != overflow.param) continue;
    const bool fitsLong = std::abs(overflow.exactValue) < 9e18;
    const std::string description = fmt::format(
        "{}, passed as {}, comes to {}, which overflows {}: the call gets {}.", getArgumentText(overflow),
        formatList(params),
        fitsLong ? formatInteger(static_cast<Index>(overflow.exactValue)) : formatApproximate(overflow.exactValue),
        fitsLong ? "a 32-bit int" : "even 64 bits", formatInteger(overflow.passedValue));
    finding.message = isPointer(getParamKind(overflow.param)) ? FindingText::fromClause("the offset in {}", description)
                                                              : description;
    findings.push_back(std::move(finding));
  }
  return findings;
}

/// Why a GPU rejected a call that the CPU model accepts.
std::optional<Finding> explainUnexpectedRejection(const CheckResult& outcome) {
  for (const Step& step : outcome.resolved->program.steps) {
    if (!step.isCall()) continue;
    const Call& call = step.getCall();
    if (const auto rejection = findPossibleRejection(call))
      return Finding{FindingKind::alignment, rejection->reason, {{step.site, rejection->param}}};
    if (const auto violation = findManualViolation(call))
      return Finding{getFindingKind(violation->param), violation->reason, {{step.site, violation->param}}};
  }
  if (outcome.trace->status == Status::crash) return std::nullopt;
  return Finding{FindingKind::routine,
                 fmt::format("This GPU's cuBLAS returns {} for a call that others accept.", getName(outcome.status))};
}

}  // namespace

std::vector<Finding> listPrimaryFindings(const CheckResult& outcome) {
  const ResolvedCase& resolved = *outcome.resolved;
  std::vector<Finding> findings = listOverflowFindings(resolved);
  for (const Hazard& hazard : outcome.trace->hazards)
    if (!hazard.threads && hazard.fault && hazard.fault->kind != Fault::Kind::tooFewPointers &&
        hazard.fault->kind != Fault::Kind::misaligned)
      findings.push_back(makeFaultFinding(resolved, hazard, *hazard.fault));
  for (int site = 0; site < std::ssize(resolved.program.sites); ++site)
    for (const auto& finding : {findTypeMismatch(resolved, site), findMisplacedBias(resolved, site)})
      if (finding) findings.push_back(*finding);
  return findings;
}

std::vector<Finding> listHazardFindings(const CheckResult& outcome) {
  const ResolvedCase& resolved = *outcome.resolved;
  std::vector<Finding> findings;
  for (const Hazard& hazard : outcome.trace->hazards)
    if (!hazard.threads)
      findings.push_back(hazard.fault ? makeFaultFinding(resolved, hazard, *hazard.fault)
                                      : makeHazardFinding(outcome, hazard));
  if (outcome.status != Status::success) return findings;
  for (const Comparison& output : outcome.outputs) {
    const ResolvedOperand& operand = resolved.operands[output.operand];
    if (!output.isAssigned)
      findings.push_back(
          makeFinding(FindingKind::clobber, output.operand,
                      FindingText::fromClause("the code changes {} of {}, which the expected formula does not assign.",
                                              formatCount(output.mismatchCount, "element"), operand.name)));
    if (output.notCopiedCount > 0) findings.push_back(makeShortCopyFinding(resolved, output.operand, false));
    if (output.unwrittenCount == 0) continue;
    const Comparison& last = outcome.outputs.back();
    const std::string reason =
        !last.isAssigned
            ? ": its result goes to " + resolved.names[last.operand]
            : (resolved.program.steps.empty() && !outcome.kernel ? ": no cuBLAS routine is ever called" : "");
    const std::string elementsText = output.unwrittenCount == output.elementCount
                                         ? operand.name + reason
                                         : fmt::format("{} of {}'s {}", formatInteger(output.unwrittenCount),
                                                       operand.name, formatCount(output.elementCount, "element"));
    findings.push_back(makeFinding(
        FindingKind::unwritten, output.operand, FindingText::fromClause("the code never writes {}.", elementsText),
        outcome.trace->buffers[output.operand].written.computeCoverage(operand.view).outsideSpan));
  }
  for (const auto& [operand, elementCount] : outcome.paddingWritten)
    findings.push_back(
        makeFinding(FindingKind::clobber, operand,
                    FindingText::fromClause("the code overwrites {} of the padding of {}.",
                                            formatCount(elementCount, "element"), resolved.names[operand])));
  return findings;
}

std::optional<Finding> makeRejectionFinding(const CheckResult& outcome) {
  const AccessAnalysis& trace = *outcome.trace;
  if (!trace.rejection) return explainUnexpectedRejection(outcome);
  const Rejection& rejection = *trace.rejection;
  const auto& [action, site] = outcome.resolved->program.steps[trace.failedStep];
  const Call& call = std::get<Call>(action);
  FindingKind kind = rejection.misaligned ? FindingKind::alignment : getFindingKind(rejection.param);
  const RoutineSemantics& semantics = getRoutineSemantics(call);
  for (const ArrayParameter& use : semantics.arrays)
    if (use.operation == rejection.param && use.transposed && !use.written &&
        call[use.pointer] == call[semantics.getOutput().pointer])
      kind = FindingKind::alias;
  return Finding{kind, rejection.reason, {{site, rejection.param}}};
}

Finding makeShortAllocationFinding(const CheckResult& outcome, int operand) {
  const ResolvedCase& resolved = *outcome.resolved;
  const ResolvedOperand& storage = resolved.operands[operand];
  for (const Hazard& hazard : outcome.trace->hazards)
    if (!hazard.threads && hazard.kind == Hazard::Kind::outOfBounds && hazard.access.buffer == operand &&
        hazard.bytes.end <= storage.requiredBytes)
      return makeHazardFinding(outcome, hazard);
  return makeFinding(FindingKind::overrun, operand,
                     fmt::format("{} needs {}, but holds {}.", storage.name,
                                 formatCount(storage.requiredBytes / getElementSize(storage.view.type), "element"),
                                 formatCapacity(resolved, operand)),
                     {storage.allocBytes, storage.requiredBytes});
}

Finding makeShortCopyFinding(const ResolvedCase& resolved, int operand, bool isUpload) {
  const ResolvedOperand& storage = resolved.operands[operand];
  const Index bytes = isUpload ? storage.uploadBytes : storage.downloadBytes;
  const Index size = getElementSize(storage.view.type);
  const Index elementCount = storage.requiredBytes / size;
  const std::string_view direction = isUpload ? "to the GPU" : "back";
  if (const Index failedBytes = isUpload ? storage.failedUploadBytes : storage.failedDownloadBytes; failedBytes > 0)
    return makeFinding(FindingKind::copy, operand,
                       FindingText::fromClause("the copy of {0} {1} is {2}, but {0} holds {3}, so it fails with "
                                               "cudaErrorInvalidValue and copies nothing.",
                                               storage.name, isUpload ? "to the GPU" : "to the host",
                                               formatCount(failedBytes, "byte"), formatInteger(storage.allocBytes)));
  const std::string origin = describeByteCountOrigin(resolved, operand, bytes);
  const std::string cause = bytes == elementCount ? fmt::format("{} was passed as bytes", bytes)
                                                  : fmt::format("the copy is {}{}{}", formatCount(bytes, "byte"),
                                                                origin.empty() ? "" : ", ", origin);
  return makeFinding(FindingKind::shortCopy, operand,
                     bytes == 0 ? fmt::format("{} was never copied {}.", storage.name, direction)
                                : FindingText::fromClause("only the first {} of {}'s {} {} copied {}: {}.",
                                                          formatInteger(bytes / size), storage.name,
                                                          formatCount(elementCount, "element"),
                                                          bytes / size == 1 ? "was" : "were", direction, cause),
                     {bytes, storage.requiredBytes});
}

std::string describeComputation(const CheckResult& outcome) {
  const std::string repetition =
      outcome.resolved->program.countCalls() > 1 ? describeRepeatedScaling(*outcome.resolved, *outcome.trace) : "";
  return repetition.empty() ? formatComputedFormula(*outcome.resolved, *outcome.trace) : repetition;
}

}  // namespace blascope
