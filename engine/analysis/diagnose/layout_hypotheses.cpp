#include "engine/analysis/diagnose/layout_hypotheses.h"

#include <algorithm>

#include "engine/analysis/check/budget.h"
#include "engine/analysis/check/observed.h"
#include "engine/analysis/diagnose/formula_variants.h"
#include "engine/analysis/diagnose/message_format.h"
#include "engine/analysis/diagnose/result_patterns.h"
#include "engine/analysis/diagnose/warnings.h"
#include "engine/analysis/synthesis/symbolic.h"
#include "engine/core/base/text.h"

namespace blascope {
namespace {

/// What a program may have computed from the buffers.
struct Hypothesis {
  Formula formula;
  std::vector<Matrix> inputs;
  std::optional<View> outputView;
  Index bytesCopiedBack = -1;  ///< Set if the copy is partial.
  std::vector<Phrase> labels;  ///< One for each mutation.
  std::vector<int> transposedOperands;
  FindingKind kind = FindingKind::routine;  ///< Of the first mutation.
  bool hasFormula = true;
  bool onlyAssumesColumnMajor = true;
};

/// One change to a hypothesis. Mutations in one group are mutually exclusive.
struct Mutation {
  FindingKind kind;
  Phrase label;  ///< "A read column-major"
  std::function<void(Hypothesis&)> apply;
  bool hasFormula = false;  ///< A formula over the operands can express the change.
  bool assumesColumnMajor = false;
};

/// `maxDifference` bounds the error of every element, regardless of the rounding and print tolerances.
bool matchesObserved(const Matrix& values, const Values& observed, const Tolerance& rounding, const View& view,
                     const TaskContext& task, double maxDifference = std::numeric_limits<double>::infinity()) {
  Comparison comparison{.reference = values, .result = makeObservedMatrix(observed, view)};
  comparison.range = computeValueRange(values, task);
  const Tolerance printTolerance = computePrintTolerance(observed);
  const double absoluteTolerance = std::min(rounding.factor, 0.01) * comparison.range.getMaxAbs();
  compareElements(
      comparison,
      {{.relative = printTolerance.relative + rounding.relative, .floor = printTolerance.floor + absoluteTolerance}},
      task);
  return comparison.mismatchCount == 0 && comparison.maxDifference <= maxDifference;
}

class HypothesisSearch {
 public:
  HypothesisSearch(const CheckResult& outcome, std::size_t output, const TaskContext& task)
      : outcome_(outcome),
        resolved_(*outcome.resolved),
        output_(outcome.outputs[output]),
        target_(output_.operand),
        formula_(getSpecificationToCompute(resolved_)[output].value),
        rounding_(output_.tolerance),
        task_(task),
        remainingTrialCount_(static_cast<Index>(std::min(2000.0, 4e9 / std::max(estimateWorkload(resolved_), 1.0)))) {
    for (int index = 0; index < std::ssize(resolved_.operands); ++index) {
      if (containsSymbol(formula_, index)) groups_.push_back(listLayoutMutations(index, false));
      if (index == target_) groups_.push_back(listLayoutMutations(index, true));
    }
    groups_.push_back(listFormulaMutations());
  }

  /// The matching hypotheses, fewest mutations first, without supersets of another match.
  std::vector<Hypothesis> run() {
    for (std::size_t mutationCount = 1; mutationCount <= groups_.size(); ++mutationCount)
      extendHypothesis({formula_, outcome_.inputs}, 0, mutationCount);
    return std::move(matches_);
  }

  std::string formatHypothesisFormula(const Hypothesis& hypothesis) const {
    if (!hypothesis.hasFormula) return "";
    const SymbolicState state(resolved_);
    std::vector<Sum> symbols;
    for (int index = 0; index < std::ssize(resolved_.operands); ++index)
      symbols.push_back(std::ranges::contains(hypothesis.transposedOperands, index)
                            ? transposeSum(state.getValue(index))
                            : state.getValue(index));
    try {
      const Sum value = computeNormalForm(hypothesis.formula, symbols);
      return fmt::format("{} = {}", resolved_.names[target_],
                         formatSum(hypothesis.outputView ? transposeSum(value) : value));
    } catch (const TooManyTerms&) {
      return "";
    }
  }

 private:
  std::vector<Mutation> listLayoutMutations(int index, bool isOutput) const {
    const ResolvedOperand& operand = resolved_.operands[index];
    const View& stored = operand.view;
    std::vector<Mutation> mutations;
    if (operand.rank == 0 || !stored.isFullyStored() || stored.packing != Packing::none ||
        (!isOutput && !outcome_.initialBuffers[index]))
      return mutations;
    // In real programs, uninitialized memory usually holds zeros.
    const ConstHostBufferPtr image =
        isOutput || outcome_.uninitializedFill == UninitializedFill::zeros ||
                operand.allocBytes == stored.countStoredElements() * getElementSize(stored.type)
            ? outcome_.initialBuffers[index]
            : makeInitialBuffer(resolved_, index, UninitializedFill::zeros, HostBuffer::Sharing::local, task_);
    const Order storedOrder = stored.isRowMajorLike() ? Order::row : Order::col;
    const auto makeContiguousView = [&](Order order) {
      View view = View::makeContiguous(stored.type, stored.shape, order);
      view.origin = stored.getExtent().begin;
      return view;
    };
    const bool isPadded = stored.getExtent().size() != makeContiguousView(storedOrder).getExtent().size();
    const auto addMutation = [&](const View& view, FindingKind kind, std::string_view description, bool transposes) {
      const auto apply = [=](Hypothesis& hypothesis) {
        if (isOutput)
          hypothesis.outputView = view;
        else
          hypothesis.inputs[index] = {image, view};
        if (transposes && !isOutput) hypothesis.transposedOperands.push_back(index);
      };
      const Phrase label{"", {operand.name}, fmt::format(" {} {}", isOutput ? "written" : "read", description)};
      mutations.push_back({kind, label, apply, transposes, kind == FindingKind::order && storedOrder == Order::row});
    };

    if (stored.shape.rows > 1 && stored.shape.cols > 1) {
      const bool isSquare = stored.shape.rows == stored.shape.cols;
      addMutation(
          isSquare ? stored.getTransposed() : makeContiguousView(storedOrder == Order::row ? Order::col : Order::row),
          FindingKind::order, formatOrder(storedOrder != Order::row), isSquare);
    }
    if (isPadded)
      addMutation(makeContiguousView(storedOrder),
                  operand.rank == 1 ? FindingKind::stride : FindingKind::leadingDimension, "as if it had no padding",
                  false);
    if (!isOutput && getElementSize(stored.type) >= 4 && !isComplex(stored.type)) {
      View retypedView = stored;
      retypedView.type = stored.type == ElementType::f32 ? ElementType::f64 : ElementType::f32;
      addMutation(retypedView, FindingKind::type, fmt::format("as {}", getTraits(retypedView.type).cName), false);
    }
    const Index elementCount = operand.requiredBytes / getElementSize(stored.type);
    const auto applyShortCopy = [=](Hypothesis& hypothesis) {
      if (isOutput) {
        hypothesis.bytesCopiedBack = elementCount;
      } else {
        const auto partialCopy = HostBuffer::allocate(image->size());
        setBytes(partialCopy->getBytes(), std::byte{0});
        copyBytes(image->getBytes().first(std::min(elementCount, image->size())), partialCopy->data());
        hypothesis.inputs[index] = {partialCopy, stored};
      }
    };
    const std::string description =
        fmt::format(" copied {} by a count of elements, not bytes", isOutput ? "back" : "in");
    mutations.push_back({FindingKind::shortCopy, {"", {operand.name}, description}, applyShortCopy});
    return mutations;
  }

  std::vector<Mutation> listFormulaMutations() const {
    std::vector<Mutation> mutations;
    const auto addMutation = [&](Formula formula, FindingKind kind, const Phrase& label) {
      try {
        if (computeShape(formula, resolved_.getShapes(), resolved_.names) !=
            computeShape(formula_, resolved_.getShapes(), resolved_.names))
          return;
      } catch (const InputError&) {
        return;
      }
      mutations.push_back(
          {kind, label, [formula = std::move(formula)](Hypothesis& next) { next.formula = formula; }, true});
    };
    forEachFormulaVariant(formula_, resolved_, addMutation);
    const Formula previousOutput = Formula::fromSymbol(target_);
    const std::string& output = resolved_.names[target_];
    if (resolved_.operands[target_].isInitialized) {
      addMutation(Formula::makeNode(Formula::Op::add, formula_, previousOutput), FindingKind::scalar,
                  {"the old ", {output}, " added, as beta = 1 does"});
      addMutation(previousOutput, FindingKind::unwritten, {"", {output}, " never written, or never copied back"});
    }
    addMutation(Formula::makeNode(Formula::Op::product, Formula::fromNumber(0), formula_), FindingKind::unwritten,
                {"nothing computed, as when a call fails unchecked or alpha arrives as 0"});
    return mutations;
  }

  void extendHypothesis(const Hypothesis& hypothesis, std::size_t group, std::size_t mutationCount) {
    const auto isSubset = [&](const Hypothesis& accepted) {
      return std::ranges::all_of(accepted.labels,
                                 [&](const Phrase& label) { return std::ranges::contains(hypothesis.labels, label); });
    };
    if (remainingTrialCount_ <= 0 || std::ranges::any_of(matches_, isSubset)) return;
    if (mutationCount == 0) {
      if (reproducesObserved(hypothesis)) matches_.push_back(hypothesis);
      return;
    }
    for (; group < groups_.size(); ++group)
      for (const Mutation& mutation : groups_[group]) {
        Hypothesis next = hypothesis;
        mutation.apply(next);
        if (next.labels.empty()) next.kind = mutation.kind;
        next.labels.push_back(mutation.label);
        next.hasFormula &= mutation.hasFormula;
        next.onlyAssumesColumnMajor &= mutation.assumesColumnMajor;
        extendHypothesis(next, group + 1, mutationCount - 1);
      }
  }

  bool reproducesObserved(const Hypothesis& hypothesis) {
    --remainingTrialCount_;
    const View& stored = resolved_.operands[target_].view;
    const Expression value(hypothesis.formula, hypothesis.inputs, task_);
    Matrix values = value.toMatrix(stored.shape, task_);
    if (hypothesis.outputView || hypothesis.bytesCopiedBack >= 0) {
      const auto memory = HostBuffer::allocate(resolved_.operands[target_].requiredBytes);
      setBytes(memory->getBytes(), std::byte{0});
      value.writeTo(hypothesis.outputView.value_or(stored), memory->getBytes(), task_);
      if (hypothesis.bytesCopiedBack >= 0)
        setBytes(memory->getBytes().subspan(hypothesis.bytesCopiedBack), std::byte{0});
      values = {memory, stored};
    }
    const std::optional<Values>& observed = resolved_.source.operands[target_].observed;
    // A mutation must fit the observed values better than the expected formula does.
    const double maxDifference =
        output_.nonFiniteCount > 0 ? std::numeric_limits<double>::infinity() : output_.maxDifference / 2;
    return observed && matchesObserved(values, *observed, rounding_, stored, task_, maxDifference);
  }

  const CheckResult& outcome_;
  const ResolvedCase& resolved_;
  const Comparison& output_;
  const int target_;
  const Formula formula_;
  const Tolerance& rounding_;
  const TaskContext& task_;
  Index remainingTrialCount_;
  std::vector<std::vector<Mutation>> groups_;
  std::vector<Hypothesis> matches_;
};

/// For observed values that no hypothesis reproduces: describes the error without naming a cause.
Finding describeObservedError(const CheckResult& outcome, const Comparison& output, const TaskContext& task) {
  const std::string& name = outcome.resolved->names[output.operand];
  const std::string trend = formatSystematicError(output);
  if (output.modelMismatchCount == 0)
    return makeFinding(
        FindingKind::precision, output.operand,
        fmt::format("The observed {} has an absolute error of up to {}{}. Arithmetic of lower precision, or "
                    "cancellation, can cause an error of that size.",
                    name, formatApproximate(output.maxDifference), trend.empty() ? "" : ", and holds " + trend));
  const Tolerance printing = computePrintTolerance(*outcome.resolved->source.operands[output.operand].observed);
  // Printed values do not show the type that the program stored.
  const double roundoff = getTraits(outcome.resolved->operands[output.operand].view.type).roundoff;
  const double noise = roundoff > 0x1p-40 ? getArithmeticNoise(TensorType::f32) : 0;
  if (auto finding = findResultPattern(outcome, output, {{printing.floor, printing.relative + roundoff, noise}}, task))
    return std::move(*finding);
  if (!trend.empty())
    return makeFinding(FindingKind::scalar, output.operand,
                       fmt::format("The observed {} holds {}. A systematic error is not rounding.", name, trend));
  return makeFinding(
      FindingKind::routine, output.operand,
      fmt::format("No interpretation of the buffers gives the observed {}: other orders, padding, types, short "
                  "copies and errors in the formula were tried.",
                  name));
}

/// Observed values are the old code's result on the old data, so they do not carry over to an altered case.
void removeStaleObserved(Diagnosis& diagnosis) {
  if (diagnosis.failingCase)
    for (Operand& operand : diagnosis.failingCase->operands) operand.observed.reset();
  if (!diagnosis.fix) return;
  for (Operand& operand : diagnosis.fix->repaired.operands)
    if (std::exchange(operand.observed, std::nullopt))
      diagnosis.fix->storageChanges.push_back(
          fmt::format("Remove the observed values of {}, which the old code produced.", operand.name));
}

void listHypotheses(const CheckResult& outcome, std::size_t index, Diagnosis& diagnosis, const TaskContext& task) {
  constexpr std::size_t maxListedCount = 8;
  const int operand = outcome.outputs[index].operand;
  const std::string& output = outcome.resolved->names[operand];
  HypothesisSearch search(outcome, index, task);
  std::vector<Hypothesis> matches = search.run();
  if (outcome.hasRun) diagnosis.noFixReason = "The code matches, so the cause is elsewhere in the program.";
  const std::string preamble =
      outcome.hasRun
          ? fmt::format("This code does not give the observed {}, so the program differs from this case.", output)
          : "";
  if (matches.empty()) {
    if (!outcome.hasRun) diagnosis.observedNote = "Add the code, and Blascope will show what it does.";
    if (outcome.hasRun) diagnosis.observedNote = fmt::format("This code does not give the observed {}.", output);
    diagnosis.findings.emplace_back(describeObservedError(outcome, outcome.outputs[index], task)).preamble = preamble;
    return;
  }
  // cuBLAS is column-major, so a hypothesis with only column-major mutations is the most likely.
  std::ranges::stable_partition(matches, &Hypothesis::onlyAssumesColumnMajor);
  diagnosis.observedNote =
      matches.size() == 1
          ? fmt::format("One interpretation of the buffers gives the observed {}.", output)
          : fmt::format(
                "{} interpretations of the buffers give the observed {}, and these values cannot tell them apart.",
                matches.size(), output);
  matches.resize(std::min(matches.size(), maxListedCount));
  for (const Hypothesis& hypothesis : matches)
    diagnosis.hypotheses.push_back({formatPhraseList(hypothesis.labels), search.formatHypothesisFormula(hypothesis)});
  if (!outcome.hasRun) diagnosis.computedFormula = search.formatHypothesisFormula(matches[0]);
  const std::string message = fmt::format("You get these values with {}.{}", formatPhraseList(matches[0].labels),
                                          matches.size() > 1 ? " Other interpretations fit too." : "");
  diagnosis.findings.emplace_back(makeFinding(matches[0].kind, operand, message)).preamble = preamble;
}

}  // namespace

void explainObserved(const CheckResult& outcome, CandidateEvaluator& evaluator, Diagnosis& diagnosis) {
  const TaskContext& task = evaluator.getTask();
  removeStaleObserved(diagnosis);
  for (std::size_t index = 0; index < outcome.outputs.size(); ++index) {
    const Comparison& output = outcome.outputs[index];
    const Operand& operand = outcome.resolved->source.operands[output.operand];
    if (!operand.observed || !output.isAssigned) continue;
    const auto equalsObserved = [&](const Matrix& values) {
      return values.bytes && matchesObserved(values, *operand.observed, output.tolerance, output.result.view, task);
    };
    if (outcome.comparesObserved && output.mismatchCount > 0) return listHypotheses(outcome, index, diagnosis, task);
    if (outcome.comparesObserved)
      diagnosis.observedNote =
          fmt::format("The observed {} matches the expected formula, up to rounding and printing.", operand.name);
    else if (!isFault(outcome.verdict) || equalsObserved(output.result))
      diagnosis.observedNote = fmt::format("This code gives the observed {}.", operand.name);
    else if (outcome.verdict == Verdict::undefined && !outcome.kernel &&
             !CandidateEvaluator::isTooCostly(*outcome.resolved) &&
             equalsObserved(evaluator.getChecker()
                                .check(outcome.resolved, task, {UninitializedFill::zeros})
                                ->outputs[index]
                                .result))
      diagnosis.observedNote = fmt::format(
          "This code gives the observed {} if uninitialized memory holds zeros, as fresh memory often does.",
          operand.name);
    else
      diagnosis.observedNote =
          fmt::format("This code does not give the observed {}{}.", operand.name,
                      outcome.verdict == Verdict::undefined
                          ? ", which undefined code need not do twice"
                          : ", so the program differs from this case somewhere, perhaps in how it prints");
  }
}

}  // namespace blascope
