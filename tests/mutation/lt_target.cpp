#include <fmt/core.h>

#include "engine/math/expression/size_expression.h"
#include "engine/model/blas/lt_call.h"
#include "engine/model/case/call_text.h"
#include "engine/model/case/resolved_case.h"
#include "tests/mutation/mutation_target.h"

namespace blascope {
namespace {

/// Writes a cublasLt call and its formula side by side, so that it shares nothing with the search.
class LtTargetBuilder {
 public:
  LtTargetBuilder(const Routine& routine, RandomGenerator& rng)
      : rng_(rng), isTransposed_(rng.drawOneIn(2)), isBatched_(rng.drawOneIn(5)), target_{.routine = &routine} {}

  MutationTarget build() {
    const Family& family = *target_.routine->family;
    for (const Param param : family.params) target_.arguments[param] = formatDefaultArgument(family, param);
    target_.data.seed = rng_.drawInteger(0, 1 << 20);
    family.isMatrixSum ? buildTransform() : buildMatmul();
    std::string code = target_.toCase().code;
    const ResolvedCase resolved = resolveData(target_.data);
    target_.semantics = &getRoutineSemantics(bindCode(code, resolved.sizes, resolved.operands).steps[0].getCall());
    return std::move(target_);
  }

 private:
  using enum Param;
  using enum ElementType;

  /// Only the parameters that are set here are mutated.
  void setArgument(Param param, std::string text) {
    if (!std::ranges::contains(target_.mutableParams, param)) target_.mutableParams.push_back(param);
    target_.arguments[param] = std::move(text);
  }
  void setEnumerator(Param param, int value) {
    setArgument(param, std::string(getEnumeratorName(getParamKind(param), value)));
  }

  void chooseSizes(Index multiple) {
    const auto makeSizes = [&](Index rows, Index cols, Index depth, Index batch) {
      Sizes sizes{{"m", std::to_string(rows * multiple)}, {"n", std::to_string(cols * multiple)}};
      if (!target_.routine->family->isMatrixSum) sizes.emplace_back("k", std::to_string(depth * multiple));
      if (isBatched_) sizes.emplace_back("batch", std::to_string(batch));
      return sizes;
    };
    const auto drawSize = [&] { return multiple == 1 ? rng_.drawInteger(2, 6) : rng_.drawInteger(1, 3); };
    const Index rows = drawSize(), cols = drawSize(), depth = drawSize();
    target_.data.sizes = makeSizes(rows, cols, depth, rng_.drawInteger(2, 3));
    target_.alternateSizes = multiple == 1 ? std::vector{makeSizes(9, 4, 8, 4), makeSizes(4, 10, 6, 2)}
                                           : std::vector{makeSizes(4, 1, 2, 2), makeSizes(1, 2, 4, 2)};
  }

  void addOperand(Param pointer, Operand operand) {
    setArgument(pointer, target_.operands[pointer] = operand.name);
    target_.data.operands.push_back(std::move(operand));
  }

  struct MatrixSpec {
    std::string name, rows, cols;  ///< After the operation.
    ElementType type;
    bool isRowOrder, isTransposed = false, isOutput = false;
  };

  /// Returns the matrix as the formula spells it. The operand is the layout's matrix or its transpose.
  std::string addMatrix(const LtLayout& layout, Param operation, MatrixSpec spec) {
    if (spec.isTransposed) std::swap(spec.rows, spec.cols);
    if (operation != none) setEnumerator(operation, spec.isTransposed ? cublas::opT : cublas::opN);
    const bool storesTranspose = operation == none ? isTransposed_ : rng_.drawOneIn(2);
    const std::string ld = formatSum(spec.isRowOrder ? spec.cols : spec.rows, rng_.drawOneIn(4) ? "16" : "0");
    Operand operand{.name = spec.name, .type = spec.type, .shape = {spec.rows, spec.cols}};
    if (storesTranspose) std::ranges::reverse(operand.shape);
    if (!spec.isOutput) operand.fill = isFloat8(spec.type) ? "integers" : "random";
    operand.order = spec.isRowOrder != storesTranspose ? Order::row : Order::col;
    if (ld.contains('+')) operand.ld = ld;
    if (isBatched_) {
      operand.shape.insert(operand.shape.begin(), "batch");
      setArgument(layout.batch, target_.extents[layout.batch] = "batch");
      setArgument(layout.stride, formatProduct(ld, spec.isRowOrder ? spec.rows : spec.cols));
    }
    addOperand(layout.pointer, std::move(operand));
    setEnumerator(layout.type, toCudaDataType(spec.type));
    setEnumerator(layout.order, spec.isRowOrder ? cublas::rowOrder : cublas::columnOrder);
    setArgument(layout.rows, target_.extents[layout.rows] = spec.rows);
    setArgument(layout.cols, target_.extents[layout.cols] = spec.cols);
    setArgument(layout.ld, ld);
    return spec.name + ((spec.isTransposed != storesTranspose) != isTransposed_ ? "^T" : "");
  }

  /// Returns the vector as the formula spells it.
  std::string addVector(Param pointer, const std::string& name, ElementType type, bool isAlongRows = true) {
    addOperand(pointer, {.name = name, .type = type, .shape = {isAlongRows ? "m" : "n"}, .fill = "random"});
    return name + (isAlongRows == isTransposed_ ? "^T" : "");
  }

  /// Returns a factor of the formula.
  std::string addScalar(Param pointer, const std::string& name, ElementType type, const char* value) {
    addOperand(pointer, {.name = name, .type = type, .fill = value});
    return name + "*";
  }

  std::string chooseFactor(Param param, ElementType type, bool isOnDevice) {
    const char* value = rng_.pickOne({"2", "0.5", "-1"});
    if (isOnDevice) return addScalar(param, param == alpha ? "p" : "q", type, value);
    setArgument(param, rng_.drawOneIn(2) ? "1" : value);
    return target_.arguments[param] + "*";
  }

  void buildTransform() {
    chooseSizes(1);
    const ElementType type = rng_.pickOne({f32, f32, f64, f16, bf16}), scalarType = type == f64 ? f64 : f32;
    const bool isOnDevice = rng_.drawOneIn(4);
    setEnumerator(scaleType, toCudaDataType(scalarType));
    setEnumerator(pointerMode, isOnDevice ? cublas::deviceScalars : cublas::hostScalars);
    const auto addTerm = [&](Param scalar, const LtLayout& layout, Param operation, const std::string& name) {
      const std::string factor = chooseFactor(scalar, scalarType, isOnDevice);
      const bool isRowOrder = rng_.drawOneIn(2);
      return factor + addMatrix(layout, operation, {name, "m", "n", type, isRowOrder, rng_.drawOneIn(2)});
    };
    std::string value = addTerm(alpha, ltLayoutA, transa, "X");
    target_.arguments[beta] = "0";
    if (isOnDevice || rng_.drawOneIn(2)) value += " + " + addTerm(beta, ltLayoutB, transb, "W");
    addMatrix(ltTransformLayoutC, none, {"Y", "m", "n", type, rng_.drawOneIn(2), false, true});
    target_.data.mean = "Y = " + value;
  }

  std::string addProduct(ElementType type) {
    const auto addFactor = [&](const LtLayout& layout, Param operation, MatrixSpec spec) {
      spec.isRowOrder = !isFloat8(type) && rng_.drawOneIn(3);
      spec.isTransposed = isFloat8(type) ? operation == transa : rng_.drawOneIn(2);
      return addMatrix(layout, operation, spec);
    };
    const std::string left = addFactor(ltLayoutA, transa, {"X", "m", "k", type});
    const std::string right = addFactor(ltLayoutB, transb, {"W", "k", "n", type});
    return isTransposed_ ? right + "*" + left : left + "*" + right;
  }

  std::string addScales(const std::string& product, bool allowsVectors) {
    if (!allowsVectors || rng_.drawOneIn(2)) {
      const std::string first = addScalar(scaleA, "sx", f32, "0.5");
      return first + addScalar(scaleB, "sw", f32, "0.25") + product;
    }
    for (const Param mode : {scaleModeA, scaleModeB}) setEnumerator(mode, cublas::outerVectorScale);
    const std::string rowScales = addVector(scaleA, "sx", f32);
    return fmt::format("({} .* ({}) .* {})", rowScales, product, addVector(scaleB, "sw", f32, false));
  }

  /// Adds beta·C, or else repeats D as the unread C.
  std::string addSum(ElementType type, ElementType scalarType, bool isRowOrder, bool isOnDevice) {
    if (isOnDevice || rng_.drawOneIn(3) || isFloat8(type)) {
      const std::string factor = chooseFactor(beta, scalarType, isOnDevice);
      return " + " + factor + addMatrix(ltLayoutC, none, {"R", "m", "n", isFloat8(type) ? bf16 : type, isRowOrder});
    }
    setArgument(beta, "0");
    for (const auto field : {&LtLayout::pointer, &LtLayout::type, &LtLayout::order, &LtLayout::rows, &LtLayout::cols,
                             &LtLayout::ld, &LtLayout::batch, &LtLayout::stride})
      target_.arguments[ltLayoutC.*field] = target_.arguments[ltLayoutD.*field];
    return "";
  }

  /// A matrix of the output's shape and order.
  void addAux(ElementType type, bool isInput) {
    Operand operand{.name = "Z", .type = type, .shape = {"m", "n"}, .order = isTransposed_ ? Order::row : Order::col};
    if (isTransposed_) std::ranges::reverse(operand.shape);
    if (isInput) operand.fill = "random";
    if (isBatched_) operand.shape.insert(operand.shape.begin(), "batch"), setArgument(strideAux, "m * n");
    addOperand(aux, std::move(operand));
    setArgument(ldaux, "m");
    if (rng_.drawOneIn(2)) setEnumerator(auxType, toCudaDataType(type));
  }

  int drawEpilogue(ElementType input) {
    using namespace cublas;
    const int biasBits = rng_.pickOne({0, biasBit});
    if (isFloat8(input) || !rng_.drawOneIn(3)) return rng_.pickOne({0, 0, reluBit, geluBit}) | biasBits;
    return rng_.drawOneIn(2) ? geluBit | auxBit | biasBits
                             : geluGradientBit | auxBit | (isBatched_ ? 0 : rng_.pickOne({0, biasGradientBit}));
  }

  /// Completes the formula from `value`, the input of the activation.
  void addOutputs(int bits, ElementType output, std::string value) {
    using namespace cublas;
    std::string& formula = target_.data.mean;
    if ((bits & auxBit) != 0) addAux(output, (bits & geluGradientBit) != 0);
    if ((bits & auxBit) != 0 && (bits & geluBit) != 0) formula = fmt::format("Z = {} then ", std::exchange(value, "Z"));
    value = fmt::format("{}({}){}", (bits & reluBit) != 0 ? "relu" : ((bits & geluBit) != 0 ? "gelu" : ""), value,
                        (bits & geluGradientBit) != 0 ? " .* dgelu(Z)" : "");
    formula += fmt::format("Y = {}{}", isFloat8(output) ? addScalar(scaleD, "sy", f32, "0.125") : "", value);
    if (isFloat8(output) && !isBatched_ && rng_.drawOneIn(2)) {
      addOperand(amaxD, {.name = "top", .type = f32});
      formula += fmt::format("; top = max(abs({}))", value);
    }
    if ((bits & biasGradientBit) == 0) return;
    addOperand(bias, {.name = "b", .type = output, .shape = {"m"}});
    formula += fmt::format("; b = rowsum(({}){})", value, isTransposed_ ? "^T" : "");
  }

  void buildMatmul() {
    const ElementType input = rng_.pickOne({f32, f32, f64, f16, bf16, f8e4m3, f8e4m3});
    const ElementType output = isFloat8(input) ? rng_.pickOne({bf16, bf16, f8e4m3}) : input;
    const ElementType scalarType = input == f64 ? f64 : f32, sumType = isFloat8(output) ? bf16 : output;
    const int bits = drawEpilogue(input);
    const bool isOnDevice = rng_.drawOneIn(5), isRowOrder = bits == 0 && !isFloat8(input) && rng_.drawOneIn(2);
    chooseSizes(isFloat8(input) ? 16 : ((bits & cublas::auxBit) != 0 ? 8 : 1));
    setEnumerator(computeType, input == f64 ? cublas::compute64F : cublas::compute32F);
    setEnumerator(scaleType, toCudaDataType(scalarType));
    setEnumerator(pointerMode, isOnDevice ? cublas::deviceScalars : cublas::hostScalars);
    setEnumerator(epilogue, bits == 0 ? cublas::noEpilogue : bits);

    addMatrix(ltLayoutD, none, {"Y", "m", "n", output, isRowOrder, false, true});
    std::string value = addProduct(input);
    if (isFloat8(input)) value = addScales(value, output == bf16 && !isBatched_);
    value = chooseFactor(alpha, scalarType, isOnDevice) + value;
    value += addSum(output, scalarType, isRowOrder, isOnDevice);
    if ((bits & cublas::biasBit) != 0) {
      value += " + " + addVector(bias, "b", sumType);
      if (rng_.drawOneIn(2)) setEnumerator(biasType, toCudaDataType(sumType));
      if (isBatched_) setArgument(strideBias, "0");
    }
    addOutputs(bits, output, value);
  }

  RandomGenerator& rng_;
  const bool isTransposed_;  ///< The formula is the transpose of what the call computes.
  const bool isBatched_;
  MutationTarget target_;
};

}  // namespace

MutationTarget makeCorrectLtCall(const Routine& routine, RandomGenerator& rng) {
  return LtTargetBuilder(routine, rng).build();
}

}  // namespace blascope
