#include "engine/frontend/program/specification/specification_check.h"

#include <charconv>
#include <ranges>

#include "engine/analysis/check/kernel_check_result.h"
#include "engine/analysis/diagnose/diagnosis.h"
#include "engine/analysis/diagnose/formula_variants.h"
#include "engine/core/base/text.h"
#include "engine/frontend/program/protocol.h"
#include "engine/frontend/program/specification/lu_steps.h"
#include "engine/frontend/program/specification/scalar_causes.h"
#include "engine/frontend/program/specification/source_patch.h"
#include "engine/math/compare/policy.h"

namespace blascope::program {
namespace {

class SpecificationChecker {
 public:
  SpecificationChecker(const RecordedRun& recorded, const Slice& slice, const Specification& specification,
                       const TaskContext& task)
      : recorded_(recorded),
        slice_(slice),
        specification_(specification),
        task_(task),
        formula_(recorded, slice, specification) {}

  SpecificationResult check(Device& device) && {
    result_.formula = describeSpecification(specification_);
    actual_ = loadActualResults(recorded_, slice_, specification_, formula_);
    if (!formula_.isComputable() || std::ranges::any_of(actual_, [](const Matrix& matrix) { return !matrix.bytes; })) {
      result_.summary = "The formula's operands were not recorded, or were never written.";
      return std::move(result_);
    }
    compareResults();
    // A kernel that matches needs no second compilation. Calls have an exact model, which finds errors within rounding.
    if (isFault(result_.verdict) || !slice_.hasLaunches(recorded_)) checkAsCase(device);
    if (result_.verdict == Verdict::match && hasUnspecifiedResults()) {
      result_.verdict = Verdict::consistent;
      result_.summary += " But the program computes more of the buffer than the formula's shape covers.";
    }
    if (isFault(result_.verdict))
      if (const auto finding = findSolverMistake(recorded_, slice_)
                                   .or_else([&] { return findMistypedScalar(recorded_, slice_); })
                                   .or_else([&] { return specification_.cause; })
                                   .or_else([&] { return findReinterpretedInput(); })) {
        result_.findings = {*finding};
        result_.fix.reset();
      }
    if (isFault(result_.verdict) && result_.findings.empty())
      result_.findings.push_back(
          makeSliceFinding(recorded_, slice_, slice_.steps.empty() ? "unwritten" : "routine", firstMismatch_));
    for (capture::RunFinding& finding : result_.findings)
      if (!finding.verdict.empty()) finding.verdict = getName(result_.verdict);
    return std::move(result_);
  }

 private:
  void compareResults() {
    const ResolvedCase& resolved = formula_.getResolved();
    Index elementCount = 0, mismatchCount = 0;
    for (const auto& [assignment, actual] : std::views::zip(resolved.specification, actual_)) {
      const Comparison comparison = formula_.compareResult(assignment, actual, false, task_);
      elementCount += comparison.elementCount;
      const Index bytes = actual.view.countStoredElements() * getElementSize(actual.view.type);
      result_.resultBytes = result_.resultBytes == 0 ? bytes : std::min(result_.resultBytes, bytes);
      if (comparison.isMatch) continue;
      mismatchCount += std::max<Index>(1, comparison.mismatchCount);
      const ResolvedOperand& operand = resolved.operands[assignment.target];
      if (firstMismatch_.empty())
        firstMismatch_ = fmt::format("{} is {}, but {} gives {}.",
                                     formatElement(operand.name, operand.rank, comparison.worstElement),
                                     formatRounded(actual.at(comparison.worstElement), 7), specification_.formula,
                                     formatRounded(comparison.reference.at(comparison.worstElement), 7));
    }
    result_.verdict = mismatchCount == 0 ? Verdict::match : Verdict::mismatch;
    result_.summary = mismatchCount > 0   ? fmt::format("Mismatch in {} of {}.", formatInteger(mismatchCount),
                                                        formatCount(elementCount, "element"))
                      : elementCount == 1 ? "The result matches."
                                          : fmt::format("All {} match.", formatCount(elementCount, "element"));
  }

  /// True if a computation has changed bytes of a target's buffer that no assignment describes.
  bool hasUnspecifiedResults() const {
    std::map<Index, std::pair<ByteSet, ConstHostBufferPtr>>
        targets;  // By buffer: the assigned bytes, and the contents.
    for (const auto& [assignment, actual] : std::views::zip(formula_.getResolved().specification, actual_))
      if (const Index buffer = specification_.operands[assignment.target].buffer; buffer >= 0)
        targets.try_emplace(buffer, ByteSet(actual.bytes->size(), 1), actual.bytes)
            .first->second.first.add(actual.view);
    for (const auto& [buffer, target] : targets) {
      const auto& [assigned, contents] = target;
      const Index size = contents->size();
      const Slice history = findSlice(recorded_, {buffer}, slice_.endStep);
      if (assigned.countBytes({0, size}) == size || !history.writtenBuffers.contains(buffer)) continue;
      const ConstHostBufferPtr initial = recorded_.loadBytes(history.initialContents.at(buffer), size);
      for (Index offset = 0; offset < size; ++offset)
        if (contents->data()[offset] != (initial ? initial->data()[offset] : getPoisonByte(offset)) &&
            !assigned.contains(offset))
          return true;
    }
    return false;
  }

  /// Extraction may lose what a kernel depends on, such as its __constant__ data.
  bool reproducesRun(const CheckResult& outcome) const {
    if (outcome.status != Status::success || !outcome.kernel) return true;
    for (const auto& [assignment, actual] : std::views::zip(formula_.getResolved().specification, actual_)) {
      const auto output = std::ranges::find(outcome.outputs, assignment.target, &Comparison::operand);
      if (output == outcome.outputs.end()) return false;
      bool isSame = true;
      const double scale = output->range.getMaxAbs();
      forEachElement(actual.getShape(), [&](const ElementIndex& element) {
        const Complex value = output->result.at(element);
        isSame = isSame && (!isFinite(value) ||
                            computeAbs(value - actual.at(element)) <= 1e-2 * std::max(scale, computeAbs(value)));
      });
      if (!isSame) return false;
    }
    return true;
  }

  void checkAsCase(Device& device) try {
    const SliceCase sliceCase = makeSliceCase(recorded_, slice_, specification_);
    if (sliceCase.source.code.empty()) return;
    Checker checker(device);
    const CheckResultPtr outcome = checker.check(sliceCase.source, task_);
    if (!reproducesRun(*outcome)) return;
    const bool hasModelMismatch = std::ranges::any_of(
        outcome->outputs, [](const Comparison& output) { return output.isAssigned && output.modelMismatchCount > 0; });
    // The case knows only the formula's elements of each buffer, so a program's use of the others is no fault.
    if (!isFault(result_.verdict) && !(hasModelMismatch && outcome->trace->hazards.empty())) return;
    result_.summary = outcome->verdict == Verdict::undefined ? result_.summary : outcome->summary;
    result_.verdict = outcome->verdict == Verdict::undefined ? Verdict::mismatch : outcome->verdict;
    if (!isFault(result_.verdict)) return;
    const Diagnosis diagnosis = diagnose(*outcome, checker, task_);
    for (const Finding& finding : diagnosis.findings) addFinding(sliceCase, finding);
    if (!diagnosis.fix) return;
    result_.fix = makeRunFix(recorded_, sliceCase, *outcome->resolved, *diagnosis.fix);
    result_.fix->summary = renumberLines(sliceCase, result_.fix->summary);
  } catch (const std::runtime_error&) {  // No case expresses the slice, so the comparison stands alone.
    return;
  }

  void addFinding(const SliceCase& sliceCase, const Finding& finding) {
    if (isNote(finding.kind)) return;
    capture::RunFinding added = makeSliceFinding(recorded_, slice_, getName(finding.kind), formatMessage(finding));
    if (!finding.arguments.empty() && finding.arguments[0].site < std::ssize(sliceCase.callSteps)) {
      added.step = sliceCase.callSteps[finding.arguments[0].site];
      const Index site = recorded_.steps[added.step].site;
      if (site >= 0) added.file = recorded_.run.sites[site].file, added.lines = {recorded_.run.sites[site].line};
      addAttributeLines(finding, added);
    }
    for (const int line : finding.kernelLines | std::views::take(3) | std::views::reverse) {
      if (line < 1 || line > std::ssize(sliceCase.kernelOrigins)) continue;
      const auto [file, fileLine] = sliceCase.kernelOrigins[line - 1];
      if (file < 0) continue;
      if (std::exchange(added.file, file) != file) added.lines.clear();
      added.lines.insert(added.lines.begin(), fileLine);
    }
    added.message = renumberLines(sliceCase, added.message);
    if (finding.role == Finding::Role::cause || finding.role == Finding::Role::rejectionCause ||
        result_.findings.empty())
      result_.findings.push_back(std::move(added));
    else
      result_.findings[0].consequences.push_back(added.message);
  }

  /// Adds the lines that set the attributes of a cublasLt call's finding, or after which they should be set.
  void addAttributeLines(const Finding& finding, capture::RunFinding& added) const {
    constexpr std::size_t maxLineCount = 4;
    const capture::RunStep& step = recorded_.steps[added.step];
    for (const auto& argument : finding.arguments) {
      if (step.origins.empty() || argument.site != finding.arguments[0].site) continue;
      const int index = findRoutineByName(step.name)->routine->family->getParamIndex(argument.param);
      if (index < 0 || step.origins[index].site < 0) continue;
      const capture::RunSite& site = recorded_.run.sites[step.origins[index].site];
      if (site.file == added.file && added.lines.size() < maxLineCount &&
          !std::ranges::contains(added.lines, site.line))
        added.lines.push_back(site.line);
    }
  }

  /// Replaces each "line N" of the case's code or kernel with the program's.
  std::string renumberLines(const SliceCase& sliceCase, const std::string& message) const {
    std::vector<Index> lines;
    if (!sliceCase.launchSteps.empty())
      lines.append_range(sliceCase.kernelOrigins | std::views::transform(&ExtractedKernels::Origin::line));
    else
      for (const Index step : sliceCase.lineSteps)
        lines.push_back(recorded_.steps[step].site < 0 ? 0 : recorded_.run.sites[recorded_.steps[step].site].line);
    std::vector<std::pair<Span, std::string>> edits;
    for (TokenStream tokens(message, "finding"); !tokens.isAtEnd();) {
      if (!isAnyOf(tokens.consumeToken().text, {"line", "Line"})) continue;
      const std::string_view text = tokens.peekToken().text;
      std::size_t line = 0;
      const char* const end = std::from_chars(text.data(), text.data() + text.size(), line).ptr;
      if (const std::size_t begin = tokens.peekToken().span.begin; line >= 1 && line <= lines.size())
        edits.emplace_back(Span{begin, begin + (end - text.data())}, std::to_string(lines[line - 1]));
    }
    return replaceSpans(message, edits);
  }

  /// Tests whether the result is the formula's with one input's bytes taken as another type.
  std::optional<capture::RunFinding> findReinterpretedInput() {
    if (!slice_.hasLaunches(recorded_)) return std::nullopt;  // A call states its types.
    const Assignment& assignment = formula_.getResolved().specification.back();
    for (const auto& [input, operand] : std::views::zip(formula_.inputs, formula_.getResolved().operands))
      for (const ElementType type : {ElementType::f16, ElementType::bf16, ElementType::f32, ElementType::i32}) {
        if (!input.bytes || type == operand.view.type || getElementSize(type) > getElementSize(operand.view.type))
          continue;
        input.view.type = type;
        const bool isExplained = formula_.compareResult(assignment, actual_.back(), false, task_).isMatch;
        input.view.type = operand.view.type;
        if (!isExplained) continue;
        return makeSliceFinding(recorded_, slice_, "type",
                                fmt::format("{} holds {}, but {} takes its bytes as {} and converts nothing: read that "
                                            "way, the formula gives the program's result.",
                                            operand.name, getTraits(operand.view.type).cName,
                                            recorded_.steps[slice_.steps.back()].name, getTraits(type).cName));
      }
    return std::nullopt;
  }

  const RecordedRun& recorded_;
  const Slice& slice_;
  const Specification& specification_;
  const TaskContext& task_;
  BoundFormula formula_;
  std::vector<Matrix> actual_;
  std::string firstMismatch_;
  SpecificationResult result_;
};

}  // namespace

std::vector<Matrix> loadActualResults(const RecordedRun& recorded, const Slice& slice,
                                      const Specification& specification, const BoundFormula& formula) {
  std::vector<Matrix> results;
  for (const Assignment& assignment : formula.getResolved().specification) {
    const auto& [operand, buffer, hostResult, isFromCall] = specification.operands[assignment.target];
    results.push_back(hostResult   ? Matrix::fromNumber(*hostResult)
                      : buffer < 0 ? Matrix{}
                                   : formula.viewResult(assignment,
                                                        recorded.loadBytes(recorded.findContents(buffer, slice.endStep),
                                                                           recorded.run.buffers[buffer].size),
                                                        operand.type));
  }
  return results;
}

SpecificationResult checkSpecification(const RecordedRun& recorded, const Slice& slice,
                                       const Specification& specification, Device& device, const TaskContext& task) {
  SpecificationResult result = SpecificationChecker(recorded, slice, specification, task).check(device);
  // A plain `gelu` was compared in its tanh form, and may be in either.
  const Specification erfForm{replaceGeluForm(specification.formula, "erf", true), specification.operands};
  if (!isFault(result.verdict) || erfForm.formula == specification.formula) return result;
  SpecificationResult erfResult = SpecificationChecker(recorded, slice, erfForm, task).check(device);
  return isFault(erfResult.verdict) ? result : erfResult;
}

capture::RunFinding makeSliceFinding(const RecordedRun& recorded, const Slice& slice, std::string_view kind,
                                     std::string message) {
  capture::RunFinding finding{std::string(kind), std::string(getName(Verdict::mismatch)), std::move(message),
                              slice.steps.empty() ? slice.endStep - 1 : slice.steps.back()};
  if (const Index site = finding.step < 0 ? -1 : recorded.steps[finding.step].site; site >= 0) {
    finding.file = recorded.run.sites[site].file;
    finding.lines = {recorded.run.sites[site].line};
  }
  return finding;
}

std::string describeSpecification(const Specification& specification) {
  std::array<std::vector<std::string>, 2> names;  // By Order.
  for (const BoundOperand& bound : specification.operands)
    if (bound.operand.order) names.at(std::to_underlying(*bound.operand.order)).push_back(bound.operand.name);
  const auto& [columnMajor, rowMajor] = names;
  if (columnMajor.empty() && rowMajor.empty()) return specification.formula;
  if (columnMajor.empty() || rowMajor.empty())
    return fmt::format("{}, {}-major", specification.formula, rowMajor.empty() ? "column" : "row");
  return fmt::format("{}, with {} row-major and {} column-major", specification.formula, formatList(rowMajor),
                     formatList(columnMajor));
}

}  // namespace blascope::program
