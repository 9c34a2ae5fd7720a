#include "engine/analysis/check/kernel_probes.h"

#include <algorithm>

#include "engine/math/compare/policy.h"

namespace blascope {
namespace {

using ProbeKind = FailedProbe::Kind;
enum class Distribution { uniform, skewed, negative };

Arithmetic getKernelArithmetic(const ResolvedCase& resolved, const Assignment& assignment, const KernelTraits& kernel) {
  const ElementType output = getTraits(resolved.operands[assignment.target].view.type).component;
  const auto mentionsType = [&](auto predicate) {
    return anyNode(assignment.value, [&](const Formula& node) {
      return node.symbol >= 0 && predicate(getTraits(resolved.operands[node.symbol].view.type).component);
    });
  };
  const ElementType halfType = kernel.reducedPrecision == "bf16" ? ElementType::bf16 : ElementType::f16;
  const bool isDoublePrecision = output == ElementType::f64 && !mentionsType([](ElementType type) {
                                   return getElementSize(type) < 8 && !isInteger(type);
                                 });
  Arithmetic arithmetic{.accumulatorType = isDoublePrecision ? ElementType::f64 : ElementType::f32,
                        .truncates = kernel.usesTensorCores};
  if (kernel.hasHalfPrecisionSums) arithmetic.accumulatorType = halfType;
  for (const Call& libraryCall : listActions<Call>(resolved.program.steps))
    if (const Arithmetic call = getArithmetic(libraryCall); !call.reducedPrecision.empty()) arithmetic = call;
  if (!kernel.reducedPrecision.empty())
    arithmetic.inputFormat =
        halfType == ElementType::bf16 ? Arithmetic::InputFormat::bf16 : Arithmetic::InputFormat::f16;
  return arithmetic;
}

/// Unlike the other intrinsics, tanh.approx is off by far more than a few ulps.
Tolerance allowApproximateTanh(Tolerance tolerance, const ResolvedCase& resolved) {
  constexpr double maxError = 0x1p-11;
  if (resolved.source.kernel.contains("__tanhf") || resolved.source.kernel.contains("tanh.approx"))
    for (double* term : {&tolerance.factor, &tolerance.bias, &tolerance.termBias}) *term += maxError;
  return tolerance;
}

/// True if `node` rounds even on small integers.
bool isSmoothOperator(const Formula& node) {
  using Op = Formula::Op;
  return node.op == Op::divide || node.op == Op::softmax ||
         (node.getClass() == OperatorClass::function && node.op != Op::relu && node.op != Op::reluDerivative);
}

/// True if `node` takes the maximum of an operand, or its index.
bool isMaximum(const Formula& node) {
  return (node.op == Formula::Op::max || node.op == Formula::Op::rowMax || node.op == Formula::Op::argmax) &&
         node.args[0].symbol >= 0;
}

/// True if `symbol` occurs where some values are outside the operator's domain.
bool hasRestrictedDomain(const std::vector<Assignment>& specification, int symbol) {
  return anyNode(specification, [&](const Formula& node) {
    return (node.op == Formula::Op::log || node.op == Formula::Op::sqrt || node.op == Formula::Op::divide) &&
           containsSymbol(node.args.back(), symbol);
  });
}

/// Changes a uniform random `value` so that what 16-bit rounding hides on uniform data dominates a line: its last or
/// first element, its mean, or a constant such as a norm's epsilon. A line is a row or a column of `length` elements.
double skewValue(double value, Index line, Index position, Index length) {
  constexpr double outlier = 8;
  switch (line % 4) {
    case 0: return position == length - 1 ? outlier : value;
    case 1: return position == 0 ? outlier : value;
    case 2: return (1 + value) / 2;
    default: return value / 32;
  }
}

class Probe {
 public:
  Probe(const ResolvedCase& resolved, const KernelTraits& kernel, ProbeKind kind, const TaskContext& task,
        Distribution distribution = Distribution::uniform)
      : resolved_(resolved), kernel_(kernel), kind_(kind), task_(task), distribution_(distribution) {
    for (const Assignment& assignment : resolved.specification) {
      termCount_ = std::max(termCount_, static_cast<double>(countSummedTerms(assignment.value, resolved.getShapes())));
      const Arithmetic arithmetic = getKernelArithmetic(resolved, assignment, kernel);
      const double storedRoundoff = getTraits(resolved.operands[assignment.target].view.type).roundoff;
      maxExactInteger_ =
          std::min(maxExactInteger_, 1 / std::max(getTraits(arithmetic.accumulatorType).roundoff, storedRoundoff));
    }
    for (int i = 0; i < std::ssize(resolved.operands); ++i) replaceValues(i);
  }

  std::optional<FailedProbe> run(RunRequest request, Device& device) const {
    std::vector<Matrix> inputs;
    request.uninitializedByte = static_cast<std::byte>(UninitializedFill::poison);
    request.kernel.recordsUsage = false;
    for (int i = 0; i < std::ssize(resolved_.operands); ++i) {
      const ResolvedOperand& operand = resolved_.operands[i];
      Buffer& buffer = request.buffers[i];
      buffer.bytes = makeInitialBuffer(resolved_, i, UninitializedFill::poison, device.getSharing(), task_);
      buffer.readBack = operand.isAssigned;
      inputs.push_back(isFullyUploaded(operand) || !operand.isReadBySpecification
                           ? Matrix{buffer.bytes, operand.view}
                           : makeFullMatrix(resolved_, i, task_));
    }
    const RunResult result = device.run(request, task_);
    if (result.simulation && result.simulation->partialLaunch) return std::nullopt;
    for (const Assignment& assignment : getSpecificationToCompute(resolved_)) {
      View view = resolved_.operands[assignment.target].view;
      view.mirror = Mirror::none;
      Tolerance tolerance = computeTolerance(assignment);
      tolerance.allowsIllConditioning = true;  // A few random terms may cancel by chance.
      const Comparison output = compareWithFormula(assignment.value, inputs,
                                                   {result.outputBuffers[assignment.target], view}, tolerance, task_);
      const bool isOutOfRange =
          output.range.nonFiniteCount > 0 || output.range.getMaxAbs() > getTraits(view.type).maxValue;
      if (output.isMatch || (isOutOfRange && (kind_ == ProbeKind::moderate || isFloat8(view.type)))) continue;
      if (distribution_ == Distribution::skewed && output.nonFiniteCount > 0)
        continue;  // An outlier may overflow where the case's values do not.
      const ElementIndex element = output.worstElement;
      return FailedProbe{kind_,
                         assignment.target,
                         element,
                         output.reference.at(element),
                         output.result.at(element),
                         output.mismatchCount,
                         output.nonFiniteCount > 0 ? 1 : output.relativeError,
                         std::make_shared<const Case>(resolved_.toExplicitCase())};
    }
    return std::nullopt;
  }

 private:
  /// The fraction of nonzero elements.
  double computeDensity() const {
    if (kind_ == ProbeKind::moderate || anyNode(resolved_.specification, &Formula::isIndexReduction) ||
        anyNode(resolved_.specification, &Formula::isSolve))
      return 1;
    return kind_ == ProbeKind::integers ? maxExactInteger_ / (2 * termCount_) : 4 / std::sqrt(termCount_);
  }

  void replaceValues(int index) {
    const ResolvedOperand& resolvedOperand = resolved_.operands[index];
    if (!resolvedOperand.isReadBySpecification || !resolvedOperand.isInitialized) return;
    const bool isDivisor = anyNode(resolved_.specification, [&](const Formula& node) {
      return node.isSolve() && containsSymbol(node.args[node.op == Formula::Op::solveLeft ? 0 : 1], index);
    });
    if (isDivisor || resolvedOperand.rank == 0 || !resolvedOperand.view.hasDisjointStrides())
      return void(isExact_ = false);

    const ValueRange range =
        kind_ == ProbeKind::moderate ? computeValueRange(makeFullMatrix(resolved_, index, task_), task_) : ValueRange{};
    // A kernel may apply an attention mask by its indices, without reading it.
    if (range.maximum == 0 && (range.nonFiniteCount > 0 || range.minimum <= -1e4)) return;
    const bool staysPositive =
        kind_ == ProbeKind::moderate && range.minimum >= 0 && hasRestrictedDomain(resolved_.specification, index);

    const ElementType type = resolvedOperand.view.type;
    const Shape shape = resolvedOperand.view.shape;
    const std::uint64_t seed =
        computeOperandSeed(resolvedOperand.name, resolved_.source.seed + 1 + static_cast<int>(kind_));
    const Fill valueFill{.kind = "random", .seed = seed};
    const Fill maskFill{.kind = "random", .seed = ~seed};
    const double maxValue = 32 * termCount_ <= maxExactInteger_ ? 4 : 1;
    const bool usesIntegers = kind_ == ProbeKind::integers || isInteger(type);
    const auto quantizeComponent = [&](double value) {
      if (staysPositive) value = 1 + value / 2;
      if (distribution_ == Distribution::negative) value = -std::abs(value);
      return usesIntegers ? std::copysign(std::floor(std::abs(value) * maxValue) + 1, value) : value;
    };
    const bool reducesColumns = anyNode(resolved_.specification, [](const Formula& node) {
      return (node.op == Formula::Op::softmax || node.getClass() == OperatorClass::rowReduction) &&
             node.args[0].op == Formula::Op::transpose;
    });
    const auto generateSparseValue = [&, density = computeDensity()](const ElementIndex& element) -> Complex {
      if (density < 1 && distribution_ != Distribution::negative &&
          std::abs(computeFillValue(maskFill, ElementType::f64, shape, element).real()) >= density)
        return 0;
      const Complex value = computeFillValue(valueFill, toDoublePrecision(type), shape, element);
      if (distribution_ == Distribution::skewed && !staysPositive && !usesIntegers && !isComplex(type))
        return reducesColumns   ? skewValue(value.real(), element.col, element.row, shape.rows)
               : shape.cols > 1 ? skewValue(value.real(), element.row, element.col, shape.cols)
                                : value.real();
      return {quantizeComponent(value.real()), isComplex(type) ? quantizeComponent(value.imag()) : 0};
    };
    const View view =
        View::makeContiguous(type, shape, resolvedOperand.view.isRowMajorLike() ? Order::row : Order::col);
    const auto buffer = HostBuffer::allocate(shape.getElementCount() * getElementSize(type));
    applyFill(
        {.custom = generateSparseValue, .structure = resolvedOperand.structure, .nonzero = resolvedOperand.nonzero},
        view, buffer->getBytes(), task_);
    Operand& operand = resolved_.source.operands[index];
    operand.fill.clear();
    operand.elementEdits.clear();
    operand.values = Values{{buffer, view}};
  }

  Tolerance computeTolerance(const Assignment& assignment) const {
    const ElementType output = resolved_.operands[assignment.target].view.type;
    Tolerance worstCase = computeKernelTolerance(resolved_, assignment, kernel_);
    if (isInteger(output) || anyNode(assignment.value, &Formula::isSolve) || isChain(resolved_.statements))
      return worstCase;
    const auto isComplexOperand = [&](const Formula& node) {
      return node.symbol >= 0 && isComplex(resolved_.operands[node.symbol].view.type);
    };
    const bool hasRounding = anyNode(assignment.value, [&](const Formula& node) {
      return node.op == Formula::Op::norm || node.op == Formula::Op::rowMean ||
             (node.op == Formula::Op::abs && anyNode(node, isComplexOperand)) ||
             node.value != Complex(std::round(node.value.real()), std::round(node.value.imag())) ||
             std::abs(node.value) > 16;
    });
    Arithmetic arithmetic = getKernelArithmetic(resolved_, assignment, kernel_);
    if (kind_ == ProbeKind::integers && isExact_ && !hasRounding)
      return {.relative = 2 * std::max(getTraits(output).roundoff, getTraits(arithmetic.accumulatorType).roundoff),
              .floor = 0.25};
    if (kind_ == ProbeKind::integers && isExact_ && getElementSize(output) > 2)
      arithmetic.inputFormat = Arithmetic::InputFormat::asStored;
    // Few terms are nonzero, or their signs vary.
    return allowApproximateTanh(
        computeSumTolerance(arithmetic, output,
                            static_cast<Index>(std::min(termCount_, 4 * std::sqrt(termCount_)) + 16)),
        resolved_);
  }

  ResolvedCase resolved_;
  const KernelTraits& kernel_;
  ProbeKind kind_;
  const TaskContext& task_;
  Distribution distribution_;
  double termCount_ = 1, maxExactInteger_ = 0x1p24;
  bool isExact_ = true;  ///< Every input is a small integer.
};

}  // namespace

Tolerance computeKernelTolerance(const ResolvedCase& resolved, const Assignment& assignment,
                                 const KernelTraits& kernel) {
  const ElementType output = resolved.operands[assignment.target].view.type;
  if (isInteger(output)) return {};
  Index operationCount = kernel.usesApproximations ? 8 : 0;
  forEachNode(assignment.value, [&](const Formula&) { ++operationCount; });
  Tolerance tolerance = computeSumTolerance(getKernelArithmetic(resolved, assignment, kernel), output,
                                            countSummedTerms(assignment.value, resolved.getShapes()) + operationCount);
  addIntermediateRounding(resolved, assignment.target, tolerance);
  tolerance = allowApproximateTanh(tolerance, resolved);
  tolerance.factor = std::min(tolerance.factor, 1.0);
  return tolerance;
}

Tolerance computeUnknownCodeTolerance(const ResolvedCase& resolved, const Assignment& assignment) {
  KernelTraits traits{.usesApproximations = true};
  for (const ElementType type : {ElementType::f16, ElementType::bf16})
    if (std::ranges::contains(resolved.operands, type,
                              [](const ResolvedOperand& operand) { return operand.view.type; }))
      traits.reducedPrecision = getName(type), traits.usesTensorCores = true;
  return computeKernelTolerance(resolved, assignment, traits);
}

Tolerance computeTypicalTolerance(ElementType output, std::shared_ptr<const Magnitude> magnitude) {
  const double roundoff = getTraits(output).roundoff;
  return {.magnitude = std::move(magnitude),
          .factor = 2 * std::min(roundoff, getTraits(ElementType::f32).roundoff),
          .relative = roundoff,
          .floor = getTraits(output).minNormal};
}

std::optional<FailedProbe> probeKernel(const ResolvedCase& resolved, const RunRequest& request,
                                       const KernelTraits& kernel, Device& device, const TaskContext& task) {
  if (anyNode(resolved.specification, isSmoothOperator)) {
    if (auto failure = Probe(resolved, kernel, ProbeKind::moderate, task).run(request, device)) return failure;
    const Tolerance tolerance = computeKernelTolerance(resolved, resolved.specification.back(), kernel);
    constexpr double coarseTolerance = 2e-4;
    if (tolerance.factor + tolerance.relative < coarseTolerance) return std::nullopt;
    return Probe(resolved, kernel, ProbeKind::moderate, task, Distribution::skewed).run(request, device);
  }
  for (const ProbeKind kind : {ProbeKind::integers, ProbeKind::fractions}) {
    if (kind == ProbeKind::integers && anyNode(resolved.specification, &Formula::isIndexReduction))
      continue;  // Integer data would have tied extrema.
    if (auto failure = Probe(resolved, kernel, kind, task).run(request, device)) return failure;
  }
  // Any positive value hides a maximum that starts from 0.
  const auto assignsMaximum = [](const Assignment& assignment) { return isMaximum(assignment.value); };
  if (!std::ranges::all_of(resolved.specification, assignsMaximum)) return std::nullopt;
  const bool hasIndexResult = anyNode(resolved.specification, &Formula::isIndexReduction);
  return Probe(resolved, kernel, hasIndexResult ? ProbeKind::fractions : ProbeKind::integers, task,
               Distribution::negative)
      .run(request, device);
}

}  // namespace blascope
