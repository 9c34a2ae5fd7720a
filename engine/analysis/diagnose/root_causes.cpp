#include "engine/analysis/diagnose/root_causes.h"

#include <algorithm>
#include <set>

#include "engine/analysis/diagnose/lt_findings.h"
#include "engine/analysis/diagnose/message_format.h"
#include "engine/analysis/diagnose/misplaced_arguments.h"
#include "engine/core/base/text.h"
#include "engine/core/matrix/number.h"
#include "engine/math/expression/size_expression.h"

namespace blascope {
namespace {

/// Kinds that can cause the others come first.
constexpr std::array causeOrder{FindingKind::type,     FindingKind::memorySpace, FindingKind::repeat,
                                FindingKind::routine,  FindingKind::order,       FindingKind::alias,
                                FindingKind::clobber,  FindingKind::unwritten,   FindingKind::transpose,
                                FindingKind::triangle, FindingKind::dimension,   FindingKind::leadingDimension,
                                FindingKind::stride,   FindingKind::offset,      FindingKind::epilogue,
                                FindingKind::scale,    FindingKind::scalar};

bool isBatchCount(Param param) {
  return std::ranges::contains(std::array{Param::batchCount, Param::batchA, Param::batchB, Param::batchC}, param);
}

/// The findings for the changes at one call site.
class RootCauseBuilder {
 public:
  RootCauseBuilder(const CheckResult& outcome, const CodeEdit& edit, const ResolvedCase& repaired, int site)
      : outcome_(outcome),
        resolved_(*outcome.resolved),
        edit_(edit),
        repaired_(repaired),
        site_(site),
        actualCall_(resolved_.program.findFirstStep(site)->getCall()),
        expectedCall_(repaired.program.findFirstStep(site)->getCall()) {}

  std::vector<Finding> build(const std::string& computedFormula) {
    if (edit_.kind == CodeEdit::Kind::removeLoop) addLoopFinding();
    if (edit_.scalarMemory)
      addFinding(FindingKind::memorySpace, {},
                 FindingText::fromClause("the handle must be in {} pointer mode for {}.",
                                         memoryNames.at(static_cast<int>(*edit_.scalarMemory)), formatCall()));
    if (&expectedCall_.getFamily() != &actualCall_.getFamily()) addRoutineFinding(computedFormula);
    if (expectedCall_.getFamily().params == actualCall_.getFamily().params)
      for (const ArgumentChange& change : edit_.changes)
        if (change.site == site_ && !change.isCoincidentallyEqual) addArgumentFinding(change);
    return std::move(findings_);
  }

 private:
  std::string formatCall() const { return formatCallName(resolved_, site_); }
  std::string_view getExpectedFormula() const { return trimWhitespace(resolved_.source.mean); }

  Finding& addFinding(FindingKind kind, const std::vector<Param>& params, FindingText message, int operand = -1) {
    Finding& finding = findings_.emplace_back(makeFinding(kind, operand, std::move(message)));
    for (const Param param : params) finding.arguments.push_back({site_, param});
    return finding;
  }

  /// The array of the corrected call that `param` describes, or null.
  const ArrayParameter* findDescribedArray(Param param) const {
    const RoutineSemantics& semantics = getRoutineSemantics(expectedCall_);
    if (isBatchCount(param)) return &semantics.getOutput();
    for (const ArrayParameter& use : semantics.arrays) {
      const bool isTriangleFlag = use.triangle != Band{} && (param == Param::uplo || param == Param::diag);
      for (const Param role :
           {use.pointer, use.rows, use.cols, use.stride, use.batchStride, use.below, use.above, use.operation})
        if (role == param || isTriangleFlag || (param == Param::side && use.pointer == Param::A)) return &use;
    }
    return nullptr;
  }

  /// Resolves an array of pointers to the operand that it points into.
  int findOperand(const ArrayParameter& use) const {
    const int buffer = expectedCall_[use.pointer].pointer.buffer;
    return buffer >= 0 && !repaired_.operands[buffer].pointers.empty() ? repaired_.operands[buffer].pointers[0].buffer
                                                                       : buffer;
  }

  const ArgumentChange* findExchangedChange(const ArgumentChange& change) const {
    for (const ArgumentChange& other : edit_.changes)
      if (&other != &change && areExchanged(resolved_, change, other)) return &other;
    return nullptr;
  }

  void addLoopFinding() {
    const int target = resolved_.specification[0].target;
    const Index callCount = std::ranges::count_if(
        resolved_.program.steps, [&](const Step& step) { return step.isCall() && step.site == site_; });
    if (callCount > 1 && (outcome_.trace->buffers[target].rewrittenBytes > 0 || edit_.changes.empty()))
      addFinding(FindingKind::repeat, {},
                 FindingText::fromClause("the loop calls {} {}, but one call already processes all of {}.",
                                         formatCall(), formatCount(callCount, "time"), resolved_.names[target]),
                 target);
  }

  void addRoutineFinding(const std::string& computedFormula) {
    const RoutineSemantics& semantics = getRoutineSemantics(actualCall_);
    const ArrayParameter& output = semantics.getOutput();
    const int target = resolved_.specification[0].target;
    std::string description = computedFormula.empty() ? "is the wrong routine" : "computes " + computedFormula;
    if (output.triangle != Band{} && resolved_.operands[target].view.isFullyStored())
      description = "writes only one triangle of " + resolved_.names[target];
    addFinding(FindingKind::routine, {},
               fmt::format("{} {}; {} needs {}.", actualCall_.routine->name, description, getExpectedFormula(),
                           expectedCall_.routine->name));
  }

  void addArgumentFinding(const ArgumentChange& change) {
    const Param param = change.param;
    if (param == Param::none)
      return void(
          addFinding(FindingKind::dimension, {},
                     FindingText::fromClause("the loop is written {}, but must be {}.", change.from, change.to)));
    if (auto finding = explainAttributeChange(resolved_, repaired_, site_, param)) return findings_.push_back(*finding);
    const ArrayParameter* use = findDescribedArray(param);
    if (getParamKind(param) == ParamKind::array || getParamKind(param) == ParamKind::result)
      return addPointerFinding(change, *use);
    const int operand = use == nullptr || getParamKind(param) == ParamKind::scalar ? -1 : findOperand(*use);
    const ArgumentChange* counterpart = getParamKind(param) == ParamKind::size ? findExchangedChange(change) : nullptr;
    if (counterpart != nullptr && use != nullptr && operand >= 0) {
      const bool describesStorage = actualCall_.getFamily().level == 2 && use->form != ArrayParameter::Form::vector &&
                                    param <= Param::n && counterpart->param <= Param::n;
      if (&change < counterpart)
        addFinding(FindingKind::dimension, {param, counterpart->param},
                   fmt::format("{} and {} {}, so exchange them.", getName(param), getName(counterpart->param),
                               describesStorage || (actualCall_.getFamily().usesDescriptors &&
                                                    findDescribedArray(counterpart->param) == use)
                                   ? fmt::format("describe {} as stored", resolved_.names[operand])
                                   : "are in the wrong order"),
                   operand)
            .includesFix = true;
      return;
    }
    const std::string expected = formatValue(expectedCall_, param, change.to);
    const std::string explanation = getParamKind(param) == ParamKind::scalar
                                        ? fmt::format("{} needs {}", getExpectedFormula(), expected)
                                    : operand < 0 ? "it must be " + expected
                                                  : formatReason(*use, param, operand, expected);
    const std::optional<Rejection>& rejection = outcome_.trace->rejection;
    const bool isRejected =
        rejection && rejection->param == param && resolved_.program.steps[outcome_.trace->failedStep].site == site_;
    const std::string opening = !isRejected ? formatActualValue(change) + ", but " : (operand < 0 ? "Here " : "");
    Finding& finding = addFinding(getFindingKind(param), {param},
                                  fmt::format("{}{}.{}", opening, explanation, getUnitHint(param, use)), operand);
    if (!isRejected) return;
    finding.role = Finding::Role::rejectionCause;
    finding.preamble = rejection->reason;
    std::rotate(findings_.begin(), findings_.end() - 1, findings_.end());
  }

  /// "k = 3", "0.5", "CUBLAS_OP_T"
  std::string formatValue(const Call& call, Param param, const std::string& text) const {
    const Argument& argument = call[param];
    if (argument.literal) return formatRounded(*argument.literal, 7);
    if (!isPointer(getParamKind(param)))
      return isEnumeration(getParamKind(param)) ? text : formatQuantity(param, text, argument.integer);
    const int buffer = argument.pointer.buffer;
    const auto constant = buffer < 0 || resolved_.operands[buffer].isReadBySpecification
                              ? std::nullopt
                              : resolved_.operands[buffer].getScalarValue();
    return constant ? formatRounded(*constant, 7) : text;
  }

  /// "lda is m = 3"
  std::string formatActualValue(const ArgumentChange& change) const {
    const bool isNameAmbiguous = isAmbiguous(resolved_, change.param) && !parseIntegerLiteral(change.from) &&
                                 change.from != getName(change.param);
    return fmt::format(
        "{}{} is {}{}",
        resolved_.program.sites.size() > 1 ? fmt::format("On line {}, ", resolved_.program.sites[site_].line) : "",
        getName(change.param), isNameAmbiguous ? "given as " : "", formatValue(actualCall_, change.param, change.from));
  }

  std::string_view getUnitHint(Param param, const ArrayParameter* use) const {
    if (use == nullptr || isEnumeration(getParamKind(param)) || expectedCall_[param].integer == 0) return "";
    // Among small numbers, one is often four times another by chance.
    const bool isSignificant =
        expectedCall_[param].integer >= 16 || resolved_.program.sites[site_][param].contains("sizeof");
    const bool isInBytes =
        isSignificant && actualCall_[param].integer == expectedCall_[param].integer * getElementSize(use->type);
    return isInBytes ? " cuBLAS counts elements, not bytes." : "";
  }

  std::string formatFlagReason(const ArrayParameter& use, Param param, int index, const std::string& expected) const {
    const std::string& operand = resolved_.names[index];
    if (getParamKind(param) == ParamKind::operation && actualCall_[param].integer + expectedCall_[param].integer == 3 &&
        use.transposed)
      return fmt::format("{} needs {}, which {} {}", getExpectedFormula(), expected,
                         use.conjugated ? "also conjugates" : "does not conjugate", operand);
    const int target = resolved_.specification[0].target;
    const bool mentionsOutput = target != index && resolved_.operands[target].view.shape.cols > 1 &&
                                getStorageOrder(repaired_, target) == Order::row;
    return fmt::format("{} needs {}, with {} stored {}{}", getExpectedFormula(), expected, operand,
                       formatOrder(getStorageOrder(repaired_, index) == Order::row),
                       mentionsOutput ? fmt::format(" and {} row-major", resolved_.names[target]) : "");
  }

  std::string formatReason(const ArrayParameter& use, Param param, int index, const std::string& expected) const {
    const ResolvedOperand& operand = repaired_.operands[index];
    const bool isRowMajor = operand.rank >= 2 && getStorageOrder(repaired_, index) == Order::row;
    const std::string_view plural = std::abs(expectedCall_[param].integer) == 1 ? "" : "s";
    const auto formatStride = [&](std::string_view noun) {
      return fmt::format("{}'s {} lie {} element{} apart", operand.name, noun, expected, plural);
    };
    const auto formatExtent = [&](std::string_view noun) {
      return fmt::format("{} has {} {}{}", operand.name, expected, noun, plural);
    };
    const bool isUpper = use.triangle == Band::makeUpper();
    switch (getParamKind(param)) {
      case ParamKind::triangle:
        return isRowMajor ? fmt::format("{}'s {} triangle is stored row-major, which cuBLAS sees as the {} one",
                                        operand.name, isUpper ? "lower" : "upper", isUpper ? "upper" : "lower")
                          : fmt::format("{}'s data is in the {} triangle", operand.name, isUpper ? "upper" : "lower");
      case ParamKind::diagonal:
        return fmt::format("{}'s diagonal {}", operand.name,
                           use.unitDiagonal ? "is implicitly all ones" : "is not all ones");
      case ParamKind::leadingDimension:
        return formatStride(isRowMajor ? "rows" : "columns") +
               (use.form == ArrayParameter::Form::matrix &&
                        expectedCall_[param].integer >
                            expectedCall_.getInteger(use.order == Order::row ? use.cols : use.rows)
                    ? ", padding included"
                    : "");
      case ParamKind::increment:
        return expectedCall_[param].integer == 1 ? operand.name + " is contiguous"
                                                 : fmt::format("{}'s elements lie {} apart", operand.name, expected);
      case ParamKind::batchStride:
        return expectedCall_[param].integer == 0
                   ? fmt::format("the whole batch shares one {}, which takes 0", operand.name)
                   : formatStride(use.form == ArrayParameter::Form::vector ? "vectors" : "matrices");
      case ParamKind::size:
        if (isBatchCount(param)) return formatExtent("batch item");
        if (param == use.below || param == use.above)
          return formatExtent("diagonal") +
                 ((param == use.below) != isRowMajor ? " below the main one" : " above the main one") +
                 (isRowMajor ? ", and cuBLAS sees its transpose" : "");
        if (use.form == ArrayParameter::Form::vector || operand.rank == 1) return formatExtent("element");
        return formatExtent(((param == use.rows) != (use.order == Order::row)) == isRowMajor ? "column" : "row");
      default: return formatFlagReason(use, param, index, expected);
    }
  }

  void addPointerFinding(const ArgumentChange& change, const ArrayParameter& use) {
    const Param param = change.param;
    const int actualBuffer = actualCall_[param].pointer.buffer;
    const int expectedBuffer = expectedCall_[param].pointer.buffer;
    if (expectedBuffer < 0)
      return void(addFinding(FindingKind::offset, {param}, fmt::format("{} must be NULL.", getName(param))));
    if (actualBuffer == expectedBuffer) {
      const Index expectedOffset = expectedCall_[param].pointer.offset;
      const bool isInBytes =
          expectedOffset != 0 && actualCall_[param].pointer.offset == expectedOffset * getElementSize(use.type);
      addFinding(
          FindingKind::offset, {param},
          fmt::format("{} is given {}, but {}'s data starts at {}.{}", formatCall(), change.from,
                      resolved_.names[expectedBuffer], change.to,
                      isInBytes && getElementSize(use.type) > 1 ? " A pointer moves by elements, not bytes." : ""),
          expectedBuffer);
      return;
    }
    if (const ArgumentChange* counterpart = findExchangedChange(change)) {
      if (&change < counterpart)
        addFinding(FindingKind::order, {param, counterpart->param},
                   fmt::format("{} and {} are passed in the wrong order.", change.from, counterpart->from),
                   expectedBuffer);
      return;
    }
    const bool isAliased = std::ranges::contains(outcome_.trace->hazards, Hazard::Kind::alias, &Hazard::kind);
    FindingKind kind = isAliased ? FindingKind::alias : FindingKind::offset;
    if (use.written && !isAliased)
      kind = actualBuffer >= 0 && resolved_.operands[actualBuffer].isInitialized ? FindingKind::clobber
                                                                                 : FindingKind::unwritten;
    const bool isOtherMemorySpace =
        actualBuffer >= 0 && resolved_.operands[actualBuffer].memory != repaired_.operands[expectedBuffer].memory &&
        !isMisplacedOperand(actualCall_, expectedCall_, param);
    if (isOtherMemorySpace) {
      kind = FindingKind::memorySpace;
      std::erase_if(findings_, [&](const Finding& finding) { return finding.kind == kind; });
    }
    const auto describeOperand = [&](int operand, const std::string& text) {
      return isOtherMemorySpace ? fmt::format("{}, in {} memory", resolved_.names[operand],
                                              memoryNames.at(static_cast<int>(repaired_.operands[operand].memory)))
                                : text;
    };
    addFinding(kind, {param},
               use.written
                   ? fmt::format("{} writes its result to {}, but it belongs in {}.", formatCall(),
                                 describeOperand(actualBuffer, change.from), describeOperand(expectedBuffer, change.to))
                   : fmt::format("{} reads {} as its {}, but that should be {}.", formatCall(),
                                 describeOperand(actualBuffer, change.from), getName(param),
                                 describeOperand(expectedBuffer, change.to)),
               expectedBuffer);
  }

  const CheckResult& outcome_;
  const ResolvedCase& resolved_;
  const CodeEdit& edit_;
  const ResolvedCase& repaired_;
  const int site_;
  const Call& actualCall_;
  const Call& expectedCall_;
  std::vector<Finding> findings_;
};

Finding makeRemovedCallFinding(const ResolvedCase& resolved, int site) {
  const Program& program = resolved.program;
  const Step* removedStep = program.findFirstStep(site);
  const bool isRepeated = removedStep != nullptr && std::ranges::any_of(program.steps, [&](const Step& step) {
                            return step.isCall() && step.site != site && step.getCall() == removedStep->getCall();
                          });
  const int output =
      removedStep == nullptr
          ? -1
          : removedStep->getCall()[getRoutineSemantics(removedStep->getCall()).getOutput().pointer].pointer.buffer;
  const std::string call = formatCallName(resolved, site);
  if (isRepeated) return makeFinding(FindingKind::repeat, output, call + " repeats an earlier call.");
  return makeFinding(FindingKind::clobber, output,
                     fmt::format("{} is not part of the expected formula, and changes {}.", call,
                                 output < 0 ? "its data" : resolved.names[output]));
}

}  // namespace

std::vector<Finding> findRootCauses(const CheckResult& outcome, const Repair& repair,
                                    const std::string& computedFormula) {
  const CodeEdit& edit = repair.code;
  if (edit.kind == CodeEdit::Kind::removeCall) return {makeRemovedCallFinding(*outcome.resolved, edit.site)};
  if (edit.kind == CodeEdit::Kind::none || edit.kind == CodeEdit::Kind::rewrite) return {};
  const std::optional<ResolvedCase> repaired = CandidateEvaluator::tryResolve(repair.repaired);
  if (!repaired || repaired->program.findFirstStep(edit.site) == nullptr) return {};
  std::set<int> sites{edit.site};
  for (const ArgumentChange& change : edit.changes) sites.insert(change.site);
  std::vector<Finding> findings;
  for (const int site : sites)
    findings.append_range(RootCauseBuilder(outcome, edit, *repaired, site).build(computedFormula));
  std::ranges::stable_sort(findings, {},
                           [](const Finding& finding) { return std::ranges::find(causeOrder, finding.kind); });
  return findings;
}

}  // namespace blascope
