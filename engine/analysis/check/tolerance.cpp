#include "engine/analysis/check/tolerance.h"

#include <algorithm>

#include "engine/core/matrix/number.h"
#include "engine/math/expression/matrix_function.h"

namespace blascope {
namespace {

/// The real type that the code's scalars are rounded to.
ElementType getLiteralType(const ResolvedCase& resolved) {
  const Call* lastCall = resolved.program.findLastCall();
  const ElementType output = resolved.operands[resolved.specification[0].target].view.type;
  const bool isSinglePrecision = resolved.program.hasLaunches() && getTraits(output).component == ElementType::f32;
  if (lastCall == nullptr) return isSinglePrecision ? ElementType::f32 : ElementType::f64;
  const RoutineSemantics& semantics = getRoutineSemantics(*lastCall);
  const int sine = semantics.findArrayIndex(Param::s);  // rotEx takes it in the type of its vectors.
  const ElementType type = sine < 0 ? semantics.scalarType : semantics.arrays[sine].type;
  return isInteger(type) ? ElementType::f64 : getTraits(type).component;
}

Complex roundComponents(ElementType type, Complex value) {
  return {roundToType(type, value.real()).real(), roundToType(type, value.imag()).real()};
}

/// `definitions` holds the symbols that do not read their initial values.
Formula makeFormulaToCompute(const ResolvedCase& resolved, const Formula& formula,
                             const std::map<int, int>& definitions) {
  const ElementType type = getLiteralType(resolved);
  const Formula simplified = removeZeroTerms(
      formula,
      [&](int symbol) { return !definitions.contains(symbol) && resolved.operands[symbol].getScalarValue() == 0.0; },
      resolved.getShapes());
  return replaceLeaves(simplified, [&](const Formula& leaf) {
    if (!leaf.isNumber()) return leaf;
    const Complex rounded = roundComponents(type, leaf.value);
    return isFinite(rounded) && rounded != 0.0 ? Formula::fromNumber(rounded) : leaf;
  });
}

/// The library's GELU uses the GPU's approximate tanh, and in double precision it has constants of nine digits.
void addGeluError(const Formula& formula, const Arithmetic& arithmetic, Tolerance& tolerance) {
  const auto isGelu = [](const Formula& node) {
    return node.op == Formula::Op::geluTanh || node.op == Formula::Op::geluTanhDerivative;
  };
  if (!anyNode(formula, isGelu)) return;
  const double error = arithmetic.accumulatorType == ElementType::f64 ? 1e-9 : 0x1p-11;
  tolerance.factor += error, tolerance.bias += error, tolerance.termBias += error;
}

/// Integers are exact, except where cublasLt rounds them from floats.
Tolerance getIntegerTolerance(const Call& call, const Formula& formula) {
  if (formula.op == Formula::Op::reluMask) return {.factor = 1, .allowsIllConditioning = true};
  const bool isRounded = call.getFamily().usesDescriptors && !isInteger(getRoutineSemantics(call).scalarType);
  return {.floor = isRounded ? 1.0 : 0.0};
}

}  // namespace

Tolerance computeSumTolerance(const Arithmetic& arithmetic, ElementType output, Index termCount) {
  const auto count = static_cast<double>(termCount);
  const ElementTraits& sumTraits = getTraits(arithmetic.accumulatorType);
  const ElementTraits& outputTraits = getTraits(output);
  // A complex product has four real products, and the 3M method mixes their magnitudes.
  const double roundoff = sumTraits.roundoff * (arithmetic.truncates ? 2 : 1) * (isComplex(output) ? 4 : 1);
  const double splitCount = arithmetic.splitSums ? 16 : 1;
  const double operandRoundoff = arithmetic.getInputRoundoff() * (isComplex(output) ? 2 : 1);
  const double halfSubnormal = 0x1p-24;
  // Single- and double-precision kernels may flush subnormals to zero; half precision and FP8 preserve them.
  const auto getUnderflowError = [&](const ElementTraits& type) {
    const bool keepsSubnormals = type.component == ElementType::f16 || isFloat8(type.component);
    return keepsSubnormals ? 2 * type.roundoff * type.minNormal : type.minNormal;
  };
  const double sumError =
      (count + 4) * roundoff + std::min(count, static_cast<double>(arithmetic.float8SumLength)) * 0x1p-13;
  const double inputError = operandRoundoff * (2 + operandRoundoff);
  return {.factor = sumError + inputError + (arithmetic.splitSums ? 2 * outputTraits.roundoff : 0),
          .relative = splitCount * outputTraits.roundoff,
          .floor = (count + 1) * (getUnderflowError(sumTraits) +
                                  (arithmetic.inputFormat == Arithmetic::InputFormat::f16 ? 16 * halfSubnormal : 0)) +
                   splitCount * getUnderflowError(outputTraits),
          .capFraction = operandRoundoff > 0 || arithmetic.accumulatorType == ElementType::f16 ? 0.5 : 0.125,
          .bias = sumError + inputError + 2 * outputTraits.roundoff,
          // Tensor cores reach about a twentieth of `sumError` on same-sign data.
          .termBias = sumError / 4 + inputError};
}

std::vector<Assignment> getSpecificationToCompute(const ResolvedCase& resolved) {
  std::vector<Assignment> specification;
  for (const Assignment& assignment : resolved.specification)
    specification.push_back({assignment.target, makeFormulaToCompute(resolved, assignment.value, {})});
  return specification;
}

std::vector<FormulaStatement> getStatementsToCompute(const ResolvedCase& resolved) {
  std::vector<FormulaStatement> statements = resolved.statements;
  for (FormulaStatement& statement : statements)
    statement.value = makeFormulaToCompute(resolved, statement.value, statement.definitions);
  return statements;
}

void addIntermediateRounding(const ResolvedCase& resolved, int target, Tolerance& tolerance) {
  if (isInteger(resolved.operands[target].view.type)) return;
  std::vector<double> roundoffs;  // Indexed by statement.
  for (const FormulaStatement& statement : resolved.statements) {
    double roundoff = 0;
    forEachNode(statement.value, [&](const Formula& node) {
      if (const auto found = statement.definitions.find(node.symbol); found != statement.definitions.end())
        roundoff += roundoffs[found->second] + 2 * getTraits(resolved.operands[node.symbol].view.type).roundoff;
    });
    roundoffs.push_back(roundoff);
  }
  const double roundoff = roundoffs[findLastStatement(resolved.statements, target)];
  tolerance.factor += roundoff;
  tolerance.bias += roundoff;
  tolerance.termBias += roundoff;
}

std::vector<Tolerance> computeRoundingTolerances(const ResolvedCase& resolved, const AccessAnalysis& trace,
                                                 const DeviceInfo& device) {
  const bool isTf32Forced = std::ranges::contains(device.overrides, "NVIDIA_TF32_OVERRIDE=1");
  std::vector<Tolerance> tolerances(resolved.operands.size()), integerTolerances(tolerances.size());
  for (std::size_t step = 0; step < trace.effects.size(); ++step) {
    if (!resolved.program.steps[step].isCall()) continue;
    Call call = resolved.program.steps[step].getCall();
    if (isTf32Forced) call.mathMode = cublas::tf32Math;
    const Arithmetic arithmetic = getArithmetic(call);
    std::map<int, Tolerance> updated;  // All effects of a step read the tolerances from before that step.
    for (const Effect& effect : trace.effects[step]) {
      std::vector<Shape> shapes;
      Tolerance inherited;
      for (const Access& access : effect.accesses) {
        shapes.push_back(access.view.shape);
        if (!access.reads || access.literal) continue;
        const Tolerance& input = tolerances[access.buffer];
        inherited.factor += input.factor + input.relative;
        inherited.floor = std::max(inherited.floor, input.floor);
        inherited.bias += input.bias;
        inherited.termBias += input.termBias + std::min(input.relative, getTraits(access.view.type).roundoff);
      }
      for (const Assignment& assignment : effect.formula) {
        const Access& target = effect.accesses[assignment.target];
        Tolerance local = computeSumTolerance(arithmetic, target.view.type, countSummedTerms(assignment.value, shapes));
        addGeluError(assignment.value, arithmetic, local);
        integerTolerances[target.buffer] = getIntegerTolerance(call, assignment.value);
        Tolerance& total = updated.try_emplace(target.buffer, tolerances[target.buffer]).first->second;
        total = {.factor = std::max(total.factor, std::min(local.factor + inherited.factor, 1.0)),
                 .relative = std::max(total.relative, local.relative),
                 .floor = local.floor + inherited.floor,
                 .bias = std::max(total.bias, std::min(local.bias + inherited.bias, 1.0)),
                 .termBias = std::max(total.termBias, std::min(local.termBias + inherited.termBias, 1.0))};
        if (inherited.factor == 0) total.capFraction = local.capFraction;
      }
    }
    for (const auto& [buffer, tolerance] : updated) tolerances[buffer] = tolerance;
  }
  for (std::size_t i = 0; i < tolerances.size(); ++i)
    if (isInteger(resolved.operands[i].view.type)) tolerances[i] = integerTolerances[i];
  return tolerances;
}

double computeModelFactor(const ResolvedCase& resolved, const FormulaStatement& statement) {
  const auto termCount =
      static_cast<double>(countSummedTerms(statement.value, resolved.getShapes()) + resolved.program.countCalls() + 16);
  double factor = 8 * termCount * getTraits(ElementType::f64).roundoff;
  const ElementType type = getLiteralType(resolved);
  int inexactCount = 0;
  bool hasSolve = false;
  for (const FormulaStatement& other : resolved.statements)
    forEachNode(other.value, [&](const Formula& node) {
      inexactCount += node.isNumber() && roundComponents(type, node.value) != node.value ? 1 : 0;
      hasSolve = hasSolve || node.isSolve() || isAlgorithm(node);
    });
  if (hasSolve) factor *= 1024;  // Model and reference substitute in different orders.
  // Cancellation in earlier statements amplifies the error of an intermediate.
  const double amplification = statement.definitions.empty() ? 1 : 256;
  factor *= amplification * amplification;
  // Several calls may distribute the formula's constants over their scalars differently, and round each.
  const bool isRegrouped = inexactCount > 0 && resolved.program.countCalls() > 1;
  return factor + (isRegrouped || inexactCount > 1 ? amplification * (inexactCount + 2) * getTraits(type).roundoff : 0);
}

}  // namespace blascope
