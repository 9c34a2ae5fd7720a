#include "engine/model/blas/lt_legality.h"

#include "engine/model/blas/lt_kernel_support.h"
#include "engine/model/blas/lt_rule_checker.h"

namespace blascope {
namespace {

/// Applies the checks in the library's order, which decides between INVALID_VALUE and NOT_SUPPORTED.
class MatmulValidator : LtRuleChecker {
 public:
  MatmulValidator(const Call& call, LtRules rules) : LtRuleChecker(call), rules_(rules) {}

  std::optional<Rejection> validate() {
    for (const Param operation : {transa, transb})
      if (get(operation) != cublas::opConjugate) checkNamedValues({operation});
    checkNamedValues({computeType, epilogue, orderA, orderB, orderC, orderD});
    for (const Param type : {Atype, Btype, Dtype}) require(get(type) != unsetDataType, type, "the layout is null");
    checkTypeCombination();
    checkNamedValues({pointerMode, batchModeD, scaleModeA, scaleModeB});
    if (rules_ != LtRules::heuristic) checkInPlaceLayouts();
    checkScaleType();
    checkEqualTypes();
    checkOutputShapes();
    checkEpilogueOrders();
    hasFloat8Inputs() ? checkFloat8Scales() : checkNoFloat8Attributes();
    checkEpilogueTypes();
    checkShapes();
    checkBatches();
    if (hasFloat8Inputs()) checkFloat8Operations();
    checkEpilogueArrays();
    if (rules_ != LtRules::heuristic) checkPointers();
    if (rules_ == LtRules::manual && epilogue_.hasAny(cublas::auxBit)) checkAuxAlignment();
    return rejection_ ? rejection_ : findMissingLtKernel(call_, LtKernelRules::definite);
  }

 private:
  static constexpr Index maskMultiple = 128;

  /// The library computes a row-major D as the transposed product, whose first factor is B.
  Param getFirstInputType() const { return isRowMajor(ltLayoutD) ? Btype : Atype; }

  void checkNamedValues(std::initializer_list<Param> params) {
    for (const Param param : params)
      require(!getEnumeratorName(getParamKind(param), get(param)).empty(), param,
              "that is not a value of its enumeration");
  }

  bool hasComputeType(std::initializer_list<int> types) const { return std::ranges::contains(types, get(computeType)); }

  void checkTypeCombination() {
    using namespace cublas;
    const ElementType input = getType(getFirstInputType()), output = getType(Dtype);
    const bool isReduced =
        hasComputeType({compute32FFast16F, compute32FFast16BF, compute32FFastTf32, compute32FEmulated});
    const bool isFloat = isReduced || hasComputeType({compute32F, compute32FPedantic});
    const bool isInteger = hasComputeType({compute32I, compute32IPedantic});
    const auto requireTypes = [&](bool hasOutput, std::string_view outputs, bool hasCompute, std::string_view compute) {
      if (!hasOutput)
        reject(Status::notSupported, Dtype, fmt::format("{} inputs need a D of {}", getName(input), outputs));
      if (!hasCompute)
        reject(
            Status::notSupported, computeType,
            fmt::format("{} inputs with a D of {} need CUBLAS_COMPUTE_{}", getName(input), getName(output), compute));
    };
    switch (input) {
      case f32:
      case cf32: return requireTypes(output == input || isReduced, getName(input), isFloat, "32F");
      case f64:
      case cf64:
        return requireTypes(output == input || hasComputeType({compute64FEmulated}), getName(input),
                            hasComputeType({compute64F, compute64FPedantic, compute64FEmulated}), "64F");
      case f16:
        return requireTypes(output == f16 || output == f32, "f16 or f32",
                            isFloat || (output == f16 && hasComputeType({compute16F, compute16FPedantic})), "32F");
      case bf16: return requireTypes(output == bf16 || output == f32, "bf16 or f32", isFloat, "32F");
      case i8:
        return requireTypes(output == i8 || output == i32 || output == f32, "i8, i32 or f32",
                            isFloat ? output != i32 : isInteger && output != f32, output == f32 ? "32F" : "32I");
      case f8e4m3:
      case f8e5m2: return checkFloat8Types(), requireTypes(true, "", isFloat, "32F");
      default: reject(Status::notSupported, getFirstInputType(), "cublasLt has no product of that type");
    }
  }

  void checkFloat8Types() {
    const ElementType output = getType(Dtype), sum = getType(getLayoutOfC().type);
    for (const Param type : {Atype, Btype})
      requireSupport(isFloat8(getType(type)), type, "A and B must both be FP8, or neither");
    requireSupport(getType(Atype) != f8e5m2 || getType(Btype) != f8e5m2, Btype, "A and B must not both be E5M2");
    requireSupport(isFloat8(output) || output == f32 || output == f16 || output == bf16, Dtype,
                   "FP8 inputs need a D of f32, f16, bf16 or FP8");
    requireSupport(output != f8e5m2 || hasE5m2Input(), Dtype, "an E5M2 output needs an E5M2 input");
    if (isFloat8(output))
      requireSupport(sum == f16 || sum == bf16, Ctype, "an FP8 D needs a C of f16 or bf16, even where beta is 0");
    else
      requireSupport(sum == output, Ctype, "C must have the type of D, unless D is FP8");
  }

  void checkInPlaceLayouts() {
    if (!isSet(C) || call_[C].pointer != call_[D].pointer) return;
    for (const auto field : {&LtLayout::type, &LtLayout::order, &LtLayout::rows, &LtLayout::cols, &LtLayout::ld,
                             &LtLayout::batch, &LtLayout::stride})
      requireEqual(getLayoutOfC().*field, ltLayoutD.*field, "with C the same array as D, their layouts must be equal");
  }

  void checkPointers() {
    requireSupport(
        !isSet(aux) || epilogue_.hasAny(cublas::auxBit) || !epilogue_.hasAny(cublas::reluBit | cublas::geluBit),
        epilogue, "it has no auxiliary output, so the aux pointer must be null");
    const int mode = static_cast<int>(get(pointerMode));
    // A scalar that is not a literal may be 0.
    const auto isUsed = [&](Param scalar) {
      return mode != cublas::hostScalars || call_[scalar].literal.value_or(0) != 0.0;
    };
    for (const Param input : {A, B})
      require(isSet(input) || sizes_.k == 0 || !isUsed(alpha), input, "it is needed unless alpha is 0 on the host");
    require(isSet(C) || !isUsed(beta), C, "it is needed unless beta is 0 on the host");
    require(isSet(D), D, "the output is needed");
    if (epilogue_.usesBias())
      require(isSet(bias), bias, "the epilogue needs a bias");
    else
      require(!isSet(bias), epilogue, "it has no bias, so the bias pointer must be null");
    if (!isSet(aux) && epilogue_.hasAny(cublas::auxBit))
      reject(epilogue_.isGradient() ? Status::invalidValue : Status::notSupported, aux,
             "the epilogue needs an auxiliary matrix");
  }

  void checkScaleType() {
    using namespace cublas;
    const bool hasComplexInput = isComplex(getType(getFirstInputType()));
    ElementType expected = hasComplexInput ? cf32 : f32;
    if (hasComputeType({compute16F, compute16FPedantic})) expected = f16;
    if (hasComputeType({compute64F, compute64FPedantic, compute64FEmulated})) expected = hasComplexInput ? cf64 : f64;
    if (getType(Dtype) == i32 && hasComputeType({compute32I, compute32IPedantic})) expected = i32;
    if (getType(scaleType) != expected)
      reject(Status::invalidValue, scaleType,
             fmt::format("with {} and these matrices it must be {}", formatValue(computeType),
                         getEnumeratorName(ParamKind::dataType, toCudaDataType(expected))));
  }

  void checkEqualTypes() {
    if (isFloat8(getType(getFirstInputType()))) return;
    requireEqual(Btype, Atype, "A and B must have one type");
    requireEqual(getLayoutOfC().type, Dtype, "C and D must have one type");
  }

  void checkOutputShapes() {
    requireEqual(getLayoutOfC().order, orderD, "C and D must have one order");
    requireEqual(getLayoutOfC().rows, rowsD, "C and D must have one shape");
    requireEqual(getLayoutOfC().cols, colsD, "C and D must have one shape");
  }

  void checkEpilogueOrders() {
    if (epilogue_.hasAny(cublas::biasGradientABit | cublas::biasGradientBBit)) {
      requireSupport(std::ranges::contains(std::array{f16, bf16, f32, f64}, getType(Atype)), epilogue,
                     "it needs inputs of f16, bf16, f32 or f64");
      if (epilogue_.hasAny(cublas::biasGradientABit))
        requireSupport(!isRowMajor(ltLayoutA) && !isTransposed(transa), epilogue,
                       "it needs a column-major A and transa = N");
      else
        requireSupport(!isRowMajor(ltLayoutB) && isTransposed(transb), epilogue,
                       "it needs a column-major B and transb = T");
    }
    requireSupport(!isRowMajor(ltLayoutD) || !(epilogue_.usesBias() || isSet(aux)), orderD,
                   "a bias or an auxiliary matrix needs a column-major D; compute the transposed product");
  }

  void checkNoFloat8Attributes() {
    for (const Param pointer : {scaleA, scaleB, scaleC, scaleD, scaleAux, amaxD, amaxAux})
      require(!isSet(pointer), pointer, "scales and amax need FP8 inputs");
    for (const Param attribute : {scaleModeA, scaleModeB, fastAccum})
      require(get(attribute) == 0, attribute, "it needs FP8 inputs");
  }

  void checkFloat8Scales() {
    if (hasScaleArrays()) {
      for (const auto& [scale, mode] : {std::pair{scaleA, scaleModeA}, {scaleB, scaleModeB}}) {
        require(get(mode) != cublas::tensorScale, mode, "A and B must both have one scale, or both an array of them");
        require(isSet(scale), scale, "its scale mode needs an array");
      }
      require(get(batchModeA) == cublas::stridedBatch, batchModeA, "vector and block scales need a strided batch");
      require(!isFloat8(getType(Dtype)), Dtype, "vector and block scales need a D of f32, f16 or bf16");
      require(!isSet(scaleC), scaleC, "C has no scale where A and B have vector or block scales");
    }
    for (const Param pointer : {scaleD, amaxD})
      require(!isSet(pointer) || isFloat8(getType(Dtype)), pointer, "it needs an FP8 D");
    for (const Param pointer : {scaleAux, amaxAux})
      require(!isSet(pointer) || isFloat8(getType(auxType)), pointer, "it needs an FP8 auxiliary matrix");
  }

  void checkEpilogueTypes() {
    const auto requireDefault = [&](Param type, ElementType expected) {
      if (get(type) != unsetDataType && getType(type) != expected)
        reject(Status::invalidValue, type, fmt::format("with these matrices it must be {}", getName(expected)));
    };
    require(get(auxType) == unsetDataType || !epilogue_.usesMask(), auxType, "ReLU's bit mask has no type");
    const bool allowsFloat8 = getType(Dtype) == f8e4m3 && getType(Ctype) == f16 && !hasE5m2Input();
    if (!allowsFloat8 || getType(auxType) != f8e4m3) requireDefault(auxType, getDefaultAuxType(call_));
    if (!hasFloat8Inputs()) requireDefault(biasType, getDefaultBiasType(call_));
  }

  /// The library replaces the leading dimension of some vectors, with no check.
  void checkLeadingDimension(const LtLayout& layout, bool isUnchecked, Index minimum) {
    const Param extent = getContiguousExtent(layout);
    if (get(layout.ld) < std::max(minimum, get(extent)) && (!isUnchecked || rules_ == LtRules::manual))
      reject(Status::invalidValue, layout.ld,
             fmt::format("it must be at least {}, the layout's {}", std::max(minimum, get(extent)),
                         extent == layout.rows ? "rows" : "columns"));
  }

  void checkShapes() {
    const bool isSingleRow = sizes_.m == 1 && !isRowMajor(ltLayoutD);
    checkLeadingDimension(ltLayoutD, isSingleRow, 1);
    if (get(ldc) != 0) checkLeadingDimension(ltLayoutC, isSingleRow, 1);
    requireEqual(isTransposed(transa) ? colsA : rowsA, rowsD, "op(A) must have the rows of D");
    checkLeadingDimension(ltLayoutA, sizes_.m == 1, 0);
    requireEqual(isTransposed(transb) ? rowsB : colsB, colsD, "op(B) must have the columns of D");
    checkLeadingDimension(ltLayoutB, sizes_.n == 1, 0);
    requireEqual(isTransposed(transb) ? colsB : rowsB, getInnerExtentOfA(),
                 "op(B) needs as many rows as op(A) has columns");
    for (const Param size : {rowsD, colsD, getInnerExtentOfA(), batchCount})
      require(get(size) >= 0, size, "it must not be negative");
  }

  void checkBatches() {
    // The library skips the batch count of B where it transposes the product.
    const bool isTransposedProduct = isRowMajor(ltLayoutD) || (sizes_.m == 1 && sizes_.n > 1 && !hasFloat8Inputs() &&
                                                               !epilogue_.usesBias() && !isSet(aux));
    for (const LtLayout& layout : {ltLayoutA, ltLayoutB, getLayoutOfC()}) {
      if (layout.pointer != B || !isTransposedProduct || rules_ == LtRules::manual)
        requireEqual(layout.batch, batchCount, "all layouts need one batch count");
      requireEqual(layout.batchMode, batchModeD, "all layouts need one batch mode");
    }
  }

  void checkFloat8Operations() {
    requireSupport(isTransposed(transa) != isRowMajor(ltLayoutA), transa,
                   isRowMajor(ltLayoutA) ? "FP8 needs transa = N for a row-major A on this GPU"
                                         : "FP8 needs transa = T on this GPU");
    requireSupport(isTransposed(transb) == isRowMajor(ltLayoutB), transb,
                   isRowMajor(ltLayoutB) ? "FP8 needs transb = T for a row-major B on this GPU"
                                         : "FP8 needs transb = N on this GPU");
  }

  void checkEpilogueArrays() {
    require(!epilogue_.usesMask() || get(ldaux) % maskMultiple == 0, ldaux,
            "it counts the bits of ReLU's mask, and must be a multiple of 128");
    require(!epilogue_.hasAny(cublas::auxBit) || get(ldaux) >= sizes_.m, ldaux, "it must be at least the rows of D");
    requireSupport(get(batchModeD) == cublas::stridedBatch || epilogue_.bits == 0, epilogue,
                   "a batch of pointers has no epilogue");
    requireAlignment(bias, i8, getElementSize(getType(Dtype)), "the epilogue", Status::invalidValue);
  }

  /// The library does not check these, and its kernels may then fault.
  void checkAuxAlignment() {
    requireAlignment(aux, i8, 16, "the epilogue");
    for (const Param stride : {ldaux, strideAux})
      requireAlignment(stride, i8, epilogue_.usesMask() ? maskMultiple : 8, "the epilogue");
  }

  const LtRules rules_;
};

class TransformValidator : LtRuleChecker {
 public:
  TransformValidator(const Call& call, LtRules rules) : LtRuleChecker(call), rules_(rules) {}

  std::optional<Rejection> validate() {
    require(get(Ctype) != unsetDataType, Ctype, "the layout is null");
    for (const auto& [layout, operation] : {std::pair{ltLayoutA, transa}, {ltLayoutB, transb}}) {
      if (get(layout.type) == unsetDataType) continue;
      constexpr std::string_view rule = "after its transpose, an input must have the shape of C";
      requireEqual(isTransposed(operation) ? layout.cols : layout.rows, rowsC, rule);
      requireEqual(isTransposed(operation) ? layout.rows : layout.cols, colsC, rule);
    }
    if (!isFillOrCopy()) checkTypes();
    if (rules_ == LtRules::manual) checkUnenforcedRules();
    return rejection_;
  }

 private:
  /// The library then needs no kernel, so it accepts any type.
  bool isFillOrCopy() const {
    const bool isFill =
        get(pointerMode) == cublas::hostScalars && call_[alpha].literal == 0.0 && call_[beta].literal == 0.0;
    return (isFill || isMemoryCopy()) && !isFloat8(getType(scaleType));
  }

  void checkTypes() {
    const Param inputType = get(Atype) != unsetDataType ? Atype : (get(Btype) != unsetDataType ? Btype : Ctype);
    const ElementType input = getType(inputType), output = getType(Ctype), scalar = getType(scaleType);
    requireSupport(get(Btype) == unsetDataType || getType(Btype) == input, Btype, "A and B must have one type");
    requireSupport(!isFloat8(input), inputType, "cublasLtMatrixTransform has no kernel for FP8");
    const auto isHalf = [](ElementType type) { return type == f16 || type == bf16; };
    requireSupport(input == output || (input == f32 && isHalf(output)) || (isHalf(input) && output == f32), Ctype,
                   "cublasLtMatrixTransform converts only between f32 and f16 or bf16");
    const bool isWide = getElementSize(output) > 4;
    if (scalar != (isWide ? output : f32) && !(input == output && scalar == (output == i8 ? i32 : output)))
      reject(Status::notSupported, scaleType,
             fmt::format("with these matrices it must be {}",
                         getEnumeratorName(ParamKind::dataType, toCudaDataType(isWide ? output : f32))));
  }

  void checkUnenforcedRules() {
    require(get(pointerMode) <= cublas::deviceScalars, pointerMode, "cublasLtMatrixTransform has no vector mode");
    for (const LtLayout& layout : getLtLayouts(call_.getFamily())) {
      if (get(layout.type) == unsetDataType) continue;
      require(
          get(layout.ld) >= get(getContiguousExtent(layout)), layout.ld,
          isRowMajor(layout) ? "it must be at least the layout's columns" : "it must be at least the layout's rows");
      requireEqual(layout.batch, batchCount, "all layouts need one batch count");
    }
  }

  const LtRules rules_;
};

}  // namespace

std::optional<Rejection> findLtRejection(const Call& call, LtRules rules) {
  return call.getFamily().isMatrixSum ? TransformValidator(call, rules).validate()
                                      : MatmulValidator(call, rules).validate();
}

}  // namespace blascope
