#include "engine/analysis/check/checker.h"

#include <algorithm>
#include <future>

#include "engine/analysis/check/budget.h"
#include "engine/analysis/check/checker_cache.h"
#include "engine/analysis/check/clobbers.h"
#include "engine/analysis/check/kernel_probes.h"
#include "engine/analysis/check/kernel_record.h"
#include "engine/analysis/check/kernel_run.h"
#include "engine/analysis/check/observed.h"
#include "engine/analysis/check/previewer.h"
#include "engine/analysis/check/verdict.h"
#include "engine/analysis/synthesis/resolve.h"
#include "engine/analysis/synthesis/symbolic.h"
#include "engine/core/base/stopwatch.h"
#include "engine/device/cpu/model.h"
#include "engine/math/compare/policy.h"
#include "engine/math/reference/product_cache.h"

namespace blascope {

namespace {

/// Uninitialized and out-of-bounds memory reads as NaN.
ElementStatus findNanStatus(const std::vector<Hazard>& hazards) {
  const bool readsOutOfBounds = std::ranges::any_of(hazards, [](const Hazard& hazard) {
    return hazard.kind == Hazard::Kind::outOfBounds && (hazard.threads ? !hazard.access.writes : hazard.access.reads);
  });
  if (std::ranges::any_of(hazards, &Hazard::readsUninitialized))
    return readsOutOfBounds ? element_status::invalidRead : element_status::uninitialized;
  return readsOutOfBounds ? element_status::outOfBoundsRead : element_status::nan;
}

}  // namespace

/// One check, from a resolved case to its result.
class Checker::Run {
 public:
  Run(Checker& checker, ResolvedCasePtr resolved, const TaskContext& task, const CheckOptions& options)
      : device_(*checker.device_),
        cache_(*checker.cache_),
        resolved_(*resolved),
        task_(task),
        options_(options),
        hasObserved_(!checker.ignoresObserved_ &&
                     std::ranges::any_of(resolved_.source.operands,
                                         [](const Operand& operand) { return operand.observed.has_value(); })),
        outcome_{.resolved = std::move(resolved),
                 .device = device_.getInfo(),
                 .uninitializedFill = options.uninitializedFill} {}

  CheckResultPtr run() {
    constexpr double maxOverflowRunBytes = 64 << 20;
    if (resolved_.program.overflows.empty()) requireMemory(resolved_, outcome_.device, false);
    if (resolved_.program.hasLaunches()) kernel_.emplace(resolved_, device_, task_);
    outcome_.trace = std::make_shared<const AccessAnalysis>(analyzeAccesses(resolved_, task_));
    const AccessAnalysis& trace = *outcome_.trace;
    outcome_.status = trace.status;
    outcome_.isProved =
        !kernel_ && trace.hazards.empty() && resolved_.program.overflows.empty() && provesFormula(resolved_, trace);
    outcome_.comparesObserved =
        hasObserved_ && resolved_.isDerived && resolved_.source.arguments.empty() && trace.hazards.empty();
    const bool needsModel = !kernel_ && !outcome_.isProved && !outcome_.comparesObserved && !isReferenceOnly() &&
                            trace.status == Status::success && !trace.exceedsGuardLimit;
    if (resolved_.program.overflows.empty() ||
        estimateHostBytes(resolved_, outcome_.device, needsModel) < maxOverflowRunBytes) {
      if (needsModel) requireMemory(resolved_, outcome_.device, true);
      runAndCompare(needsModel);
    }
    assignVerdict(outcome_);
    if (hasObserved_ && outcome_.hasRun && !isFault(outcome_.verdict)) {
      CheckResult codeOutcome = outcome_;
      compareObserved();
      assignVerdict(outcome_);
      if (!isFault(outcome_.verdict)) outcome_ = std::move(codeOutcome);
    }
    return std::make_shared<const CheckResult>(std::move(outcome_));
  }

 private:
  bool isReferenceOnly() const { return !resolved_.referenceOnlyReason.empty(); }

  void runAndCompare(bool needsModel) {
    specification_ = getSpecificationToCompute(resolved_);
    statements_ = getStatementsToCompute(resolved_);
    cache_.selectCase(resolved_, statements_, options_.uninitializedFill);
    outcome_.hasRun = !outcome_.trace->exceedsGuardLimit && !outcome_.comparesObserved && !isReferenceOnly();
    Previewer::isApplicable(outcome_, options_) ? makeInputsWithPreview() : makeInputs();
    request_ = makeRequest();
    if (!outcome_.device.isGpu && !kernel_ && outcome_.hasRun)
      request_.products = std::make_shared<ProductCache>(outcome_.initialBuffers);
    if (options_.getVisibleRegion && outcome_.device.capabilities.computesPreviews)
      request_.preview = std::make_shared<PreviewRequest>();
    // The GPU works while the CPU computes the reference.
    const bool runsConcurrently =
        outcome_.hasRun && outcome_.device.capabilities.isAsynchronous && estimateWorkload(resolved_) > 1e6;
    std::future<RunResult> resultFuture =
        std::async(runsConcurrently ? std::launch::async : std::launch::deferred, [&] { return runOnDevice(); });
    makeReferences();
    if (runsConcurrently && outcome_.device.isGpu) task_.beginStage("GPU");
    storeRunResult(resultFuture.get());
    previewer_.reset();
    if (outcome_.comparesObserved) return compareObserved();
    if (isReferenceOnly()) return skipComparisons();

    needsModel = needsModel && outcome_.status == Status::success;
    constexpr double slowModelWorkload = 1e8;
    if (needsModel && options_.onProvisionalResult && estimateWorkload(resolved_) > slowModelWorkload)
      publishProvisionalResult(true);
    std::optional<Model> model;
    if (needsModel) {
      const Stopwatch stopwatch;
      task_.beginStage("Evaluating the code");
      model.emplace(request_, Model::Precision::exact).run(task_);
      outcome_.times.model = stopwatch.getElapsedMilliseconds();
    }
    const Stopwatch stopwatch;
    task_.beginStage("Comparing");
    for (std::size_t i = 0; i < outcome_.outputs.size(); ++i) compareOutput(i, model ? &*model : nullptr);
    findClobbers(outcome_, resultBuffers_, task_);
    outcome_.times.compare = stopwatch.getElapsedMilliseconds();
    if (kernel_) validateKernel();
  }

  RunResult runOnDevice() {
    if (!outcome_.device.isGpu) task_.beginStage("CPU model");
    if (!outcome_.hasRun)
      return {.status = outcome_.status, .outputBuffers = std::vector<ConstHostBufferPtr>(request_.buffers.size())};
    RunResult result = kernel_ ? kernel_->run(request_, *outcome_.trace) : device_.run(request_, task_);
    if (previewer_ && outcome_.device.isGpu && result.status == Status::success) {
      const Assignment& assignment = specification_.front();
      previewer_->setResult(
          result.outputBuffers[assignment.target],
          kernel_ ? computeKernelTolerance(resolved_, assignment, kernel_->getResult().report.traits)
                  : computeRoundingTolerances(resolved_, *outcome_.trace, outcome_.device)[assignment.target]);
    }
    return result;
  }

  /// A kernel has no exact model, so runs on probe data distinguish a logic error from rounding.
  void validateKernel() {
    const KernelCheckResult& kernel = kernel_->getResult();
    const auto isMatch = [&] { return assignVerdict(outcome_), !isFault(outcome_.verdict); };
    if (outcome_.status != Status::success || kernel.partialLaunch || (!isMatch() && options_.matchOnly)) return;
    constexpr double slowProbeWorkload = 1e7;
    if (options_.onProvisionalResult && (outcome_.device.isGpu || kernel.report.traits.usesSharedMemory ||
                                         estimateWorkload(resolved_) > slowProbeWorkload))
      publishProvisionalResult(false);
    if (outcome_.verdict >= Verdict::inaccurate) kernel_->runProbes();
    for (std::size_t i = 0; i < specification_.size(); ++i) {
      Comparison& output = outcome_.outputs[i];
      const ElementType type = output.result.view.type;
      if (kernel.probe && output.mismatchCount == 0) {
        Tolerance& tolerance = roundingTolerances_[output.operand];
        tolerance = computeTypicalTolerance(type, tolerance.magnitude);
        compareOutput(i, nullptr);
      }
      if (kernel.probe ? kernel.probe->isLogicError() : isInteger(type))
        output.modelMismatchCount = output.mismatchCount;
    }
    if (!options_.matchOnly || (isMatch() && !kernel.probe && kernel.report.traits.usesSharedMemory))
      kernel_->runModel(
          [this](int operand, ConstHostBufferPtr bytes) { return compareModel(operand, std::move(bytes)); });
    outcome_.kernel = std::make_shared<const KernelCheckResult>(kernel);
  }

  Comparison compareModel(int operand, ConstHostBufferPtr bytes) const {
    const Comparison& output = *std::ranges::find(outcome_.outputs, operand, &Comparison::operand);
    Comparison model{.operand = operand,
                     .reference = output.reference,
                     .result = {std::move(bytes), output.result.view},
                     .range = output.range,
                     .initializedBytes = output.initializedBytes};
    compareArrays(model, makeCompareRules(output), task_);
    return model;
  }

  ConstHostBufferPtr getInitialBuffer(int operand) {
    return cache_.getInitialBuffer(operand, [&] {
      return makeInitialBuffer(resolved_, operand, options_.uninitializedFill, device_.getSharing(), task_);
    });
  }

  /// A GPU generates its own data for the first preview, which therefore does not wait for the host's.
  void makeInputsWithPreview() {
    Previewer& previewer = previewer_.emplace(outcome_, options_, findNanStatus(outcome_.trace->hazards));
    const bool areInputsCached = cache_.hasInitialBuffers();
    const auto sampleOnDevice = [&] {
      previewer.sampleOnDevice(device_, makeRequest(), std::bind_front(&Run::getInitialBuffer, this), task_);
    };
    if (!areInputsCached) sampleOnDevice();
    makeInputs();
    previewer.setInputs(outcome_);
    if (areInputsCached) sampleOnDevice();
    previewer.followVisibleRegion(task_);
  }

  void makeInputs() {
    const Stopwatch stopwatch;
    task_.beginStage("Filling");
    for (int i = 0; i < std::ssize(resolved_.operands); ++i) {
      const ResolvedOperand& operand = resolved_.operands[i];
      const ConstHostBufferPtr initialBytes = getInitialBuffer(i);
      outcome_.initialBuffers.push_back(initialBytes);
      outcome_.inputs.push_back(isFullyUploaded(operand) || !operand.isReadBySpecification
                                    ? Matrix{initialBytes, operand.view}
                                    : cache_.getValues(i, [&] { return makeFullMatrix(resolved_, i, task_); }));
    }
    outcome_.times.fill = stopwatch.getElapsedMilliseconds();
  }

  /// Before makeInputs(), the buffers have no bytes.
  RunRequest makeRequest() const {
    constexpr Index maxVerifiedBytes = Index{64} << 10;
    RunRequest request{.steps = resolved_.program.steps,
                       .uninitializedByte = static_cast<std::byte>(options_.uninitializedFill)};
    for (std::size_t i = 0; i < resolved_.operands.size(); ++i) {
      const ResolvedOperand& operand = resolved_.operands[i];
      const BufferUsage& use = outcome_.trace->buffers[i];
      const ConstHostBufferPtr bytes = outcome_.initialBuffers.empty() ? nullptr : outcome_.initialBuffers[i];
      const bool isVerified = bytes && (!use.written.empty() || operand.allocBytes <= maxVerifiedBytes);
      request.buffers.push_back({operand.allocBytes, operand.memory, bytes, operand.pointers, use.outOfBoundsBytes,
                                 operand.isAssigned || isVerified});
    }
    return request;
  }

  /// Computes the elements that `target` stores.
  Matrix evaluateReference(Formula formula, std::vector<Matrix> symbols, const View& target) {
    const auto evaluate = [&](const Expression& expression, const Shape& shape, Band band) {
      return previewer_ ? previewer_->getEvaluator().evaluateMatrix(expression, shape, band, task_)
                        : expression.toMatrix(shape, task_, band);
    };
    const Index firstProduct = std::ssize(symbols);
    if (request_.products) formula = request_.products->substituteProducts(formula, symbols, target, task_, evaluate);
    if (formula.symbol >= firstProduct) {
      const View& view = symbols[formula.symbol].view;
      if (view.shape == target.shape && view.stored == target.stored && view.rowStride == 1)
        return symbols[formula.symbol];
    }
    return evaluate(Expression(formula, symbols, task_), target.shape, target.stored);
  }

  void makeReferences() {
    task_.beginStage("CPU reference");
    outcome_.times.isReferenceCached = true;
    const bool isChained = isChain(statements_);
    evaluateStatements(statements_, outcome_.inputs, [&](std::size_t index, const std::vector<Matrix>& symbols) {
      const FormulaStatement& statement = statements_[index];
      const View& view = resolved_.operands[statement.target].view;
      const Cache::Entry& reference = cache_.getReference(index, [&] {
        const Stopwatch stopwatch;
        outcome_.times.isReferenceCached = false;
        // A later statement reads the full matrix, even if only one triangle is stored.
        const Matrix matrix = evaluateReference(statement.value, symbols,
                                                {.shape = view.shape, .stored = isChained ? Band{} : view.stored});
        return Cache::Entry{matrix, computeValueRange(matrix, task_), stopwatch.getElapsedMilliseconds()};
      });
      outcome_.times.reference += reference.milliseconds;
      if (std::cmp_equal(findLastStatement(statements_, statement.target), index)) {
        Comparison output{.operand = statement.target, .reference = reference.matrix, .range = reference.range};
        if (isChained && !view.isFullyStored()) {
          output.reference.view.stored = view.stored;
          output.range = computeValueRange(output.reference, task_);
        }
        outcome_.outputs.push_back(std::move(output));
        statementMagnitudes_.push_back(statement.definitions.empty() ? nullptr
                                                                     : std::make_shared<const Magnitude>(
                                                                           statement.value, symbols, reference.matrix));
      }
      return reference.matrix;
    });
  }

  void storeRunResult(RunResult result) {
    outcome_.status = result.status;
    outcome_.fault = result.fault;
    outcome_.times.device = result.times;
    if (!result.outOfBoundsWrites.empty() && outcome_.trace->hazards.empty())
      outcome_.fault = fmt::format("the GPU wrote just outside {}", resolved_.names[result.outOfBoundsWrites[0]]);
    resultBuffers_ = std::move(result.outputBuffers);
    roundingTolerances_ = computeRoundingTolerances(resolved_, *outcome_.trace, outcome_.device);
    if (kernel_) {
      outcome_.kernel = std::make_shared<const KernelCheckResult>(kernel_->getResult());
      outcome_.trace = std::make_shared<const AccessAnalysis>(
          mergeLaunchAccesses(*outcome_.trace, resolved_, *outcome_.kernel, kernel_->getHazards()));
      for (const Assignment& assignment : specification_)
        roundingTolerances_[assignment.target] =
            computeKernelTolerance(resolved_, assignment, outcome_.kernel->report.traits);
    }
    for (const Assignment& assignment : specification_)
      if (isReferenceOnly())
        roundingTolerances_[assignment.target] = computeUnknownCodeTolerance(resolved_, assignment);
    for (std::size_t i = 0; i < outcome_.outputs.size(); ++i) {
      Comparison& output = outcome_.outputs[i];
      output.result = {resultBuffers_[output.operand], getStoredView(resolved_.operands[output.operand])};
      Tolerance& tolerance = roundingTolerances_[output.operand];
      tolerance.bindFormula(specification_[i].value, outcome_.inputs, output.reference, output.range, task_);
      output.tolerance = tolerance;
      const ByteSet& initializedBytes = outcome_.trace->buffers[output.operand].initialized;
      if (options_.uninitializedFill == UninitializedFill::poison &&
          initializedBytes.computeCoverage(output.result.view).outsideBytes > 0)
        output.initializedBytes = {outcome_.trace, &initializedBytes};
    }
  }

  /// Replaces the results with the observed values. An output without observed values uses its reference.
  void compareObserved() {
    outcome_.comparesObserved = true;
    for (std::size_t i = 0; i < specification_.size(); ++i) {
      Comparison& output = outcome_.outputs[i];
      const std::optional<Values>& observed = resolved_.source.operands[output.operand].observed;
      output.result = makeObservedMatrix(observed.value_or(Values{output.reference}),
                                         getStoredView(resolved_.operands[output.operand]));
      output.initializedBytes = nullptr;
      Tolerance& tolerance = roundingTolerances_[output.operand];
      const Tolerance printTolerance = observed ? computePrintTolerance(*observed) : Tolerance{};
      tolerance.relative += printTolerance.relative;
      tolerance.floor += printTolerance.floor;
      if (tolerance.bias > 0) tolerance.bias += printTolerance.relative;
      compareOutput(i, nullptr);
      if (output.mismatchCount > 0 && !resemblesRounding(output, tolerance, task_))
        output.modelMismatchCount = output.mismatchCount;
    }
  }

  /// There is no result, so each output has only its reference.
  void skipComparisons() {
    for (Comparison& output : outcome_.outputs) {
      const Matrix noResult = std::exchange(output.result, output.reference);
      output.initializedBytes = nullptr;
      compareElements(output, {}, task_);
      output.result = noResult;
    }
  }

  CompareRules makeCompareRules(const Comparison& output) const {
    CompareRules rules{.rounding = roundingTolerances_[output.operand],
                       .limitsRelativeError = !outcome_.comparesObserved};
    if (outcome_.comparesObserved) return rules;
    const ResolvedOperand& operand = resolved_.operands[output.operand];
    const AccessAnalysis& trace = *outcome_.trace;
    const ByteSet& written = trace.buffers[output.operand].written;
    if (!outcome_.isProved && written.computeCoverage(output.result.view).outsideBytes > 0) rules.written = &written;
    if (operand.downloadBytes < operand.requiredBytes) rules.copiedBytes = operand.downloadBytes;
    rules.nanStatus = findNanStatus(trace.hazards);
    return rules;
  }

  /// Uses a fixed threshold, for statuses that are only drawn and do not justify a product of magnitudes.
  void compareApproximately(Comparison& output) const {
    CompareRules rules = makeCompareRules(output);
    const double fraction = std::min(0.1, rules.rounding.factor + rules.rounding.relative + 1e-6);
    rules.rounding = {.floor = rules.rounding.floor + fraction * output.range.getMaxAbs()};
    compareElements(output, rules, task_);
  }

  void publishProvisionalResult(bool needsStatuses) const {
    auto provisionalResult = std::make_shared<CheckResult>(outcome_);
    provisionalResult->isProvisional = true;
    provisionalResult->summary = "Checking…";
    if (needsStatuses)
      for (Comparison& output : provisionalResult->outputs) compareApproximately(output);
    options_.onProvisionalResult(std::move(provisionalResult));
  }

  /// No probe runs, so an element beyond its worst-case rounding error is taken as a logic error.
  void compareWrittenElements(Comparison& output) const {
    const ByteSet noBytes(resolved_.operands[output.operand].allocBytes, 1);
    CompareRules rules = makeCompareRules(output);
    rules.skipsUnwritten = true;
    rules.written = outcome_.kernel->partialLaunch->hasFinalValues
                        ? &outcome_.kernel->operandAccesses[output.operand].written
                        : &noBytes;
    compareElements(output, rules, task_);
    output.modelMismatchCount = output.mismatchCount;
  }

  void compareOutput(std::size_t index, Model* model) {
    Comparison& output = outcome_.outputs[index];
    if (outcome_.kernel && outcome_.kernel->partialLaunch) return compareWrittenElements(output);
    if (outcome_.status != Status::success || outcome_.trace->exceedsGuardLimit) return compareApproximately(output);
    CompareRules rules = makeCompareRules(output);
    if (model != nullptr) {
      rules.model = model->readMatrix(output.operand, output.result.view, task_);
      rules.modelTolerance = {
          statementMagnitudes_[index] ? statementMagnitudes_[index] : rules.rounding.magnitude,
          computeModelFactor(resolved_, statements_[findLastStatement(statements_, output.operand)])};
    }
    compareArrays(output, std::move(rules), task_);
  }

  Device& device_;
  Cache& cache_;
  const ResolvedCase& resolved_;
  const TaskContext& task_;
  const CheckOptions& options_;
  const bool hasObserved_;
  CheckResult outcome_;
  std::vector<Assignment> specification_;
  std::vector<FormulaStatement> statements_;
  /// Indexed by output: the magnitude of its last statement alone. Null if that reads no intermediate.
  std::vector<std::shared_ptr<const Magnitude>> statementMagnitudes_;
  RunRequest request_;
  std::optional<KernelRun> kernel_;
  std::vector<ConstHostBufferPtr> resultBuffers_;
  std::vector<Tolerance> roundingTolerances_;
  std::optional<Previewer> previewer_;
};

Checker::Checker(Device& device) : device_(&device), cache_(std::make_unique<Cache>()) {}
Checker::Checker(Checker&&) noexcept = default;
Checker::~Checker() = default;

CheckResultPtr Checker::check(const Case& source, const TaskContext& task, const CheckOptions& options) {
  return check(resolveCaseOrReference(source), task, options);
}

CheckResultPtr Checker::check(ResolvedCasePtr resolved, const TaskContext& task, const CheckOptions& options) {
  return Run(*this, std::move(resolved), task, options).run();
}

Checker Checker::cloneWithCache() const {
  Checker clone(*device_);
  *clone.cache_ = *cache_;
  clone.ignoresObserved_ = true;
  return clone;
}

}  // namespace blascope
