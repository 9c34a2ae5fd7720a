#include "engine/model/blas/lt_families.h"

#include <fmt/core.h>

#include "engine/core/base/transform.h"
#include "engine/model/blas/lt_call.h"
#include "engine/model/blas/semantics_builder.h"

namespace blascope {
namespace {

ElementType getLayoutType(const Call& call, Param type) {
  return toElementType(call[type].integer).value_or(ElementType::f32);
}

/// Describes a call of either family. It lists every pointer, and marks those that the formula omits as unused.
class LtDescriber {
 public:
  explicit LtDescriber(SemanticsBuilder& builder) : builder_(builder), call_(builder.getCall()) {}

  void describeTransform() {
    addLayouts();
    const auto formatTerm = [&](Param scalar, Param matrix) {
      return formatScaledTerm(scalar, std::string(getName(matrix)));
    };
    setFormula(fmt::format("C = {}{}", formatTerm(Param::alpha, Param::A),
                           hasBeta() ? " + " + formatTerm(Param::beta, Param::B) : ""));
  }

  void describeMatmul() {
    using enum Param;
    const Epilogue parts(call_);
    addLayouts();
    addEpilogueArrays(parts);
    addScales();
    std::string input = formatScaledTerm(alpha, formatProduct());
    if (hasBeta()) input += " + " + formatScaledTerm(beta, formatFactor(scaleC) + "C");
    if (parts.hasAny(cublas::biasBit)) input += " + bias";
    const std::string output = formatActivation(parts, "(" + input + ")");

    std::string formula = fmt::format("D = {}{}", formatFactor(scaleD), output);
    if (parts.hasAny(cublas::auxBit) && !parts.isGradient())
      formula += fmt::format("; aux = {}({})", parts.usesMask() ? "relumask" : formatFactor(scaleAux), input);
    if (parts.hasAny(cublas::biasGradientBit)) formula += fmt::format("; bias = rowsum({})", output);
    if (parts.hasAny(cublas::biasGradientABit)) formula += "; bias = rowsum(A)";
    if (parts.hasAny(cublas::biasGradientBBit)) formula += "; bias = colsum(B)^T";
    if (!builder_.isNull(amaxD)) formula += "; amaxD = " + formatAbsoluteMaximum(output);
    if (!builder_.isNull(amaxAux) && parts.hasAny(cublas::auxBit) && parts.hasAny(cublas::geluBit))
      formula += "; amaxAux = " + formatAbsoluteMaximum(input);
    setFormula(formula);
  }

 private:
  /// cublasLtMatrixTransform treats the vector modes as the host mode.
  int getPointerMode() const {
    const int mode = builder_.getFlag(Param::pointerMode);
    return call_.getFamily().isMatrixSum && mode > cublas::deviceScalars ? cublas::hostScalars : mode;
  }
  /// The library then computes the transposed product, so a vector alpha runs along the columns of D.
  bool isRowMajorD() const { return builder_.getFlag(Param::orderD) == cublas::rowOrder; }
  bool hasBeta() const { return getPointerMode() != cublas::alphaVectorZeroBeta; }

  /// Adds the matrices, and applies the pointer mode to alpha and beta.
  void addLayouts() {
    const std::span<const LtLayout> layouts = getLtLayouts(call_.getFamily());
    for (const LtLayout& layout : layouts) {
      ArrayParameter& matrix = builder_.addMatrix(layout.pointer, layout.rows, layout.cols);
      matrix.order = builder_.getFlag(layout.order) == cublas::rowOrder ? Order::row : Order::col;
      matrix.isPointerArray = builder_.getFlag(layout.batchMode) == cublas::pointerArrayBatch;
      if (layout.pointer == Param::A) builder_.applyOperation(Param::transa, matrix);
      if (layout.pointer == Param::B) builder_.applyOperation(Param::transb, matrix);
      matrix.inPlaceAllowed = call_.getFamily().isMatrixSum ? !matrix.transposed : layout.pointer == Param::C;
    }
    const int mode = getPointerMode();
    for (const Param param : {Param::alpha, Param::beta}) {
      ArrayParameter& scalar = builder_.getArray(param);
      const bool isVector = param == Param::alpha ? mode >= cublas::deviceVectors : mode == cublas::deviceVectors;
      scalar.memory = isVector || mode == cublas::deviceScalars ? MemorySpace::device : MemorySpace::host;
      if (isVector)
        scalar.form = ArrayParameter::Form::vector, scalar.rows = isRowMajorD() ? Param::colsD : Param::rowsD;
      if (mode != cublas::alphaVectorHostBeta) scalar.batchStride = Param::none;
    }
  }

  void addEpilogueArrays(const Epilogue& parts) {
    using enum Param;
    builder_.addVector(bias, parts.hasAny(cublas::biasGradientBBit) ? colsD : rowsD).type =
        toElementType(call_[biasType].integer).value_or(getDefaultBiasType(call_));
    ArrayParameter& matrix = builder_.addMatrix(aux, rowsD, colsD);
    matrix.type = toElementType(call_[auxType].integer).value_or(getDefaultAuxType(call_));
    if (parts.usesMask()) matrix.type = ElementType::i8, matrix.rowBlock = maskRowsPerByte;
  }

  void addScales() {
    using enum Param;
    const Param inner = builder_.isTransposed(transa) ? rowsA : colsA;
    addInputScale(scaleA, builder_.getFlag(scaleModeA), rowsD, inner);
    addInputScale(scaleB, builder_.getFlag(scaleModeB), colsD, inner);
    for (const Param pointer : {scaleC, scaleD, scaleAux, amaxD, amaxAux})
      builder_.addArray(pointer, ArrayParameter::Form::scalar).memory = MemorySpace::device;
  }

  /// Its matrix has `outer` × `inner` elements, with `inner` the length of the product's sums.
  void addInputScale(Param pointer, int mode, Param outer, Param inner) {
    ArrayParameter& scale = builder_.addArray(pointer, ArrayParameter::Form::scalar);
    scale.memory = MemorySpace::device;
    if (mode == cublas::tensorScale) return;
    scale.form = mode == cublas::outerVectorScale ? ArrayParameter::Form::vector : ArrayParameter::Form::matrix;
    scale.isContiguousBatch = true;
    scale.rows = outer;
    if (mode == cublas::outerVectorScale) return;
    scale.cols = inner;
    scale.colBlock = scaleBlockSize;
    if (mode == cublas::block128Scale) std::swap(scale.rows, scale.cols), scale.rowBlock = scaleBlockSize;
  }

  /// "scale*", or nothing for a null pointer.
  std::string formatFactor(Param scale) const {
    return builder_.isNull(scale) ? "" : fmt::format("{}*", getName(scale));
  }

  std::string formatScaledTerm(Param scalar, const std::string& term) const {
    const bool isVector = builder_.getArray(scalar).form == ArrayParameter::Form::vector;
    return isVector ? fmt::format("{}{} .* ({})", getName(scalar), isRowMajorD() ? "^T" : "", term)
                    : fmt::format("{}*{}", getName(scalar), term);
  }

  std::string formatProduct() const {
    using enum Param;
    const int modeA = builder_.isNull(scaleA) ? cublas::tensorScale : builder_.getFlag(scaleModeA);
    const int modeB = builder_.isNull(scaleB) ? cublas::tensorScale : builder_.getFlag(scaleModeB);
    const std::string_view left = modeA == cublas::vector128Scale  ? "blockscale(A, scaleA)"
                                  : modeA == cublas::block128Scale ? "blockscale(A, scaleA^T)"
                                                                   : "A";
    const std::string_view right = modeB == cublas::vector128Scale  ? "blockscale(B, scaleB^T)"
                                   : modeB == cublas::block128Scale ? "blockscale(B, scaleB)"
                                                                    : "B";
    std::string product = fmt::format("{}*{}", left, right);
    if (modeA == cublas::outerVectorScale) product = fmt::format("(scaleA .* ({}))", product);
    if (modeB == cublas::outerVectorScale) product = fmt::format("({} .* scaleB^T)", product);
    return (modeA == cublas::tensorScale ? formatFactor(scaleA) : "") +
           (modeB == cublas::tensorScale ? formatFactor(scaleB) : "") + product;
  }

  std::string formatAbsoluteMaximum(const std::string& value) const {
    const std::string maximum = fmt::format("max(abs({}))", value);
    return call_.getInteger(Param::batchCount) > 1 ? fmt::format("batchmax({})", maximum) : maximum;
  }

  /// `input` is in brackets.
  static std::string formatActivation(const Epilogue& parts, const std::string& input) {
    if (parts.hasAny(cublas::reluBit)) return "relu" + input;
    if (parts.hasAny(cublas::geluBit)) return "gelu_tanh" + input;
    if (parts.hasAny(cublas::reluGradientBit)) return fmt::format("applymask({}, aux)", input);
    if (parts.hasAny(cublas::geluGradientBit)) return fmt::format("({} .* dgelu_tanh(aux))", input);
    return input;
  }

  void setFormula(const std::string& text) {
    builder_.setFormula(text);
    RoutineSemantics& semantics = builder_.semantics;
    for (int i = 0; i < std::ssize(semantics.arrays); ++i)
      semantics.arrays[i].isUsed = semantics.arrays[i].written ||
                                   anyNode(semantics.formula, [&](const Formula& node) { return node.symbol == i; });
    semantics.zeroAlphaSkip = ZeroAlphaSkip::always;
  }

  SemanticsBuilder& builder_;
  const Call& call_;
};

}  // namespace

Epilogue::Epilogue(const Call& call) {
  const Index value = call.getInteger(Param::epilogue, cublas::noEpilogue);
  bits = getEnumeratorName(ParamKind::epilogue, value).empty() ? 0 : static_cast<int>(value) & ~cublas::noEpilogue;
}

ElementType getDefaultBiasType(const Call& call) {
  const ElementType output = getLayoutType(call, Param::Dtype);
  if (!isFloat8(getLayoutType(call, Param::Atype))) return output == ElementType::i8 ? ElementType::f32 : output;
  return getLayoutType(call, Param::Ctype) == ElementType::f16 ? ElementType::f16 : ElementType::bf16;
}

ElementType getDefaultAuxType(const Call& call) {
  const ElementType output = getLayoutType(call, Param::Dtype);
  return isFloat8(output) ? getLayoutType(call, Param::Ctype) : output;
}

Family makeLtMatmulFamily() {
  return {{.hasOptionalArrays = true, .has64BitVariant = false, .usesDescriptors = true},
          "ltMatmul",
          "cublasLt product with a bias, an activation and FP8 scales",
          3,
          Batching::none,
          transformToVector(ltMatmulSources, &LtSource::param),
          [](SemanticsBuilder& builder) { LtDescriber(builder).describeMatmul(); }};
}

Family makeLtTransformFamily() {
  return {{.isMatrixSum = true, .has64BitVariant = false, .usesDescriptors = true},
          "ltMatrixTransform",
          "cublasLt sum, transpose or type conversion",
          3,
          Batching::none,
          transformToVector(ltTransformSources, &LtSource::param),
          [](SemanticsBuilder& builder) { LtDescriber(builder).describeTransform(); }};
}

}  // namespace blascope
