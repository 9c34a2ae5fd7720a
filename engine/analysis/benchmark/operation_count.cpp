#include "engine/analysis/benchmark/operation_count.h"

#include <algorithm>
#include <set>

#include "engine/math/expression/matrix_function.h"
#include "engine/model/blas/arithmetic.h"

namespace blascope {
namespace {

class FlopCounter {
 public:
  explicit FlopCounter(const Effect& effect) : accesses_(effect.accesses) {
    for (const Access& access : accesses_) {
      symbolNames_.push_back("s" + std::to_string(shapes_.size()));
      shapes_.push_back(access.view.shape);
      isComplex_ = isComplex_ || isComplex(access.view.type);
    }
  }

  /// A product that several assignments share, as cublasLt's outputs do, counts once.
  double countFlops(const Assignment& assignment) {
    double productTotal = 0;
    double elementwiseTotal = 0;
    bool hasProduct = false;
    const std::set<std::string> earlierProducts = countedProducts_;
    forEachNode(assignment.value, [&](const Formula& node) {
      elementwiseTotal += countElementwiseFlops(node);
      const double flops = isAlgorithm(node) ? countAlgorithmFlops(node) : countProductFlops(node);
      if (flops == 0) return;
      hasProduct = true;
      const std::string product = formatFormula(node, symbolNames_);
      countedProducts_.insert(product);
      if (!earlierProducts.contains(product)) productTotal += flops;
    });
    const View& target = accesses_[assignment.target].view;
    return (hasProduct ? productTotal : elementwiseTotal) * getBandFraction(target, target.stored);
  }

 private:
  using Op = Formula::Op;

  static double getBandFraction(View view, Band band) {
    view.stored = band;
    return static_cast<double>(view.countStoredElements()) /
           static_cast<double>(std::max<Index>(1, view.shape.getElementCount()));
  }

  Shape getNodeShape(const Formula& node) const { return computeShape(node, shapes_, {}); }
  double countElements(const Formula& node) const { return static_cast<double>(getNodeShape(node).getElementCount()); }

  /// The fraction of a factor's elements that its structure allows to be nonzero.
  double computeDensity(const Formula& factor) const {
    if (factor.symbol >= 0)
      return getBandFraction(accesses_[factor.symbol].view, accesses_[factor.symbol].view.getNonzeroBand());
    double fraction = 1;
    for (const Formula& arg : factor.args) fraction *= computeDensity(arg);
    return fraction;
  }

  bool isScalingFactor(const Formula& factor) const { return factor.op == Op::diag || getNodeShape(factor).isScalar(); }

  double countProductFlops(const Formula& node) const {
    const bool isMatrixProduct =
        node.op == Op::product && !isScalingFactor(node.args[0]) && !isScalingFactor(node.args[1]);
    if (!isMatrixProduct && !node.isSolve()) return 0;
    return (isComplex_ ? 8 : 2) * countElements(node) * static_cast<double>(getNodeShape(node.args[0]).cols) *
           computeDensity(node);
  }

  /// LAPACK's leading terms. The pivots and the reflectors' scales come with the factors.
  double countAlgorithmFlops(const Formula& node) const {
    const Shape shape = getNodeShape(node.args[0]);
    const auto longSide = static_cast<double>(std::max(shape.rows, shape.cols));
    const auto shortSide = static_cast<double>(std::min(shape.rows, shape.cols));
    const double luFlops = shortSide * shortSide * (longSide - shortSide / 3) * static_cast<double>(shape.batch);
    double flops = 0;
    switch (node.function->residual) {
      case MatrixFunction::Residual::lu:
      case MatrixFunction::Residual::unpivotedLu: flops = luFlops; break;
      case MatrixFunction::Residual::qr: flops = 2 * luFlops; break;
      case MatrixFunction::Residual::qrSolution:
        flops = countElements(node) * shortSide * (4 - shortSide / longSide);
        break;
      default: break;
    }
    return flops > 0 ? (isComplex_ ? 4 : 1) * flops : 0;
  }

  double countElementwiseFlops(const Formula& node) const {
    const double componentCount = isComplex_ ? 2 : 1;
    switch (node.op) {
      case Op::add: return countElements(node) * (node.args[0].op == Op::abs ? 1 : componentCount);
      case Op::product:
      case Op::elementwise: return countElements(node) * (isComplex_ ? 6 : 1);
      case Op::norm: return countElements(node.args[0]) * 2 * componentCount;
      default: return node.isReduction() ? countElements(node.args[0]) : 0;
    }
  }

  const std::vector<Access>& accesses_;
  std::vector<Shape> shapes_;
  std::vector<std::string> symbolNames_;
  std::set<std::string> countedProducts_;
  bool isComplex_ = false;
};

}  // namespace

OperationCount countOperations(const ResolvedCase& resolved, const AccessAnalysis& analysis) {
  OperationCount operationCount;
  std::vector<std::vector<Effect>> formulaEffects{
      {{.formula = {std::from_range, resolved.statements}}}};  // The effects of kernels are unknown.
  for (const ResolvedOperand& operand : resolved.operands)
    formulaEffects[0][0].accesses.push_back({.view = operand.view});
  for (const std::vector<Effect>& step : resolved.program.hasLaunches() ? formulaEffects : analysis.effects)
    for (const Effect& effect : step) {
      FlopCounter counter(effect);
      for (const Assignment& assignment : effect.formula) operationCount.flops += counter.countFlops(assignment);
    }
  for (std::size_t i = 0; i < analysis.buffers.size(); ++i) {
    if (resolved.program.hasLaunches() && resolved.operands[i].isScratch()) continue;
    const Range allocation{0, resolved.operands[i].allocBytes};
    operationCount.bytes += static_cast<double>(analysis.buffers[i].read.countBytes(allocation) +
                                                analysis.buffers[i].written.countBytes(allocation));
  }
  return operationCount;
}

std::string getPrecisionName(const Call& call) {
  const RoutineSemantics& semantics = getRoutineSemantics(call);
  const auto array = std::ranges::find_if(semantics.arrays, [](const ArrayParameter& parameter) {
    return parameter.form != ArrayParameter::Form::scalar && getParamKind(parameter.pointer) == ParamKind::array;
  });
  const ElementType type = array == semantics.arrays.end() ? semantics.getOutput().type : array->type;
  if (const std::string_view reduced = getArithmetic(call).reducedPrecision; !reduced.empty() && !isFloat8(type))
    return std::string(reduced);
  const ElementType component = getTraits(type).component;
  const auto selects = [&](int computeType, int mathMode) {
    return call.getInteger(Param::computeType, 0) == computeType || (call.mathMode & mathMode) != 0;
  };
  const bool allowsEmulation =
      call.getFamily().level == 3 && !call.getFamily().isMatrixSum &&
      ((component == ElementType::f32 && selects(cublas::compute32FEmulated, cublas::emulatedFp32Math)) ||
       (component == ElementType::f64 && selects(cublas::compute64FEmulated, cublas::emulatedFp64Math)));
  return std::string(getName(type)) + (allowsEmulation ? "-emulated" : "");
}

}  // namespace blascope
