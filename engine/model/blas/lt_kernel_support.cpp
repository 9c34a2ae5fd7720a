#include "engine/model/blas/lt_kernel_support.h"

#include "engine/model/blas/lt_rule_checker.h"

namespace blascope {
namespace {

class KernelSupportChecker : LtRuleChecker {
 public:
  KernelSupportChecker(const Call& call, LtKernelRules rules)
      : LtRuleChecker(call), isStrict_(rules == LtKernelRules::possible) {}

  std::optional<Rejection> findMissingKernel() {
    const ElementType input = getType(Atype), output = getType(Dtype);
    requireSupport(getElementSize(input) < 4 || output == input, Dtype, "D must have the type of these inputs");
    requireSupport(
        get(pointerMode) <= cublas::deviceScalars || (get(pointerMode) == cublas::alphaVectorHostBeta && output == i8),
        pointerMode,
        "on this GPU, a vector alpha needs an i8 D and CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST");
    requireSupport(epilogue_.bits == 0 || (!isComplex(output) && output != i32), epilogue,
                   "a complex or i32 D has no epilogue");
    requireSupport(sizes_.k > 0 || !(isFloat8(input) || input == cf32 || output == i8 || isStrict_),
                   getInnerExtentOfA(), "these types need a sum of at least one product");
    if (isComplex(input)) checkConjugates();
    if (isInteger(output)) checkInt8();
    if (isFloat8(input)) checkFloat8();
    for (const Param size : {rowsD, colsD, batchCount})
      requireSupport(!isStrict_ || get(size) > 0, size, "cublasLt has no early return for an empty D");
    return rejection_;
  }

 private:
  bool hasBatchStride(const LtLayout& layout) const {
    return get(batchCount) > 1 && get(layout.batchMode) == cublas::stridedBatch;
  }

  void checkLayoutAlignment(const LtLayout& layout, Index byteCount, std::string_view subject) {
    const ElementType type = getType(layout.type);
    requireAlignment(layout.ld, type, byteCount, subject);
    if (hasBatchStride(layout)) requireAlignment(layout.stride, type, byteCount, subject);
    // Some kernels never read C.
    if (get(layout.batchMode) == cublas::stridedBatch && (layout.pointer != C || isStrict_))
      requireAlignment(layout.pointer, type, byteCount, subject);
  }

  void checkConjugates() {
    for (const Param operation : {transa, transb})
      requireSupport(get(operation) != cublas::opConjugate, operation, "a complex input has no kernel for it");
    if (!isStrict_ && std::min({sizes_.m, sizes_.n, sizes_.k}) <= 1) return;
    for (const auto& [operation, order] : {std::pair{transa, orderA}, {transb, orderB}})
      requireSupport(get(operation) != cublas::opC || get(order) == get(orderD), operation,
                     "a conjugated input needs the order of D");
  }

  void checkInt8() {
    constexpr std::string_view subject = "int8";
    const bool hasInt8Output = getType(Dtype) == i8;
    requireSupport(get(computeType) == cublas::compute32I || get(computeType) == cublas::compute32IPedantic,
                   computeType, "an integer D needs CUBLAS_COMPUTE_32I");
    for (const LtLayout& layout : {ltLayoutA, ltLayoutB}) checkLayoutAlignment(layout, 4, subject);
    if (hasInt8Output) requireAlignment(getContiguousExtent(ltLayoutD), i8, 4, subject);
    if (isStrict_ || epilogue_.bits != 0 || get(pointerMode) == cublas::alphaVectorHostBeta) {
      requireSupport(isTransposed(transa) != isRowMajor(ltLayoutA), transa,
                     "most int8 kernels need the elements of each row of op(A) adjacent in memory");
      requireSupport(isTransposed(transb) == isRowMajor(ltLayoutB), transb,
                     "most int8 kernels need the elements of each column of op(B) adjacent in memory");
    }
    if (isStrict_ || (hasInt8Output && isTransposed(transb) == isRowMajor(ltLayoutB)))
      requireAlignment(getInnerExtentOfA(), i8, 4, subject);
    if (isStrict_ && hasInt8Output)
      for (const LtLayout& layout : {getLayoutOfC(), ltLayoutD}) checkLayoutAlignment(layout, 4, subject);
  }

  void checkFloat8() {
    const bool allowsOtherComputeTypes =
        !isStrict_ && !hasE5m2Input() && get(computeType) != cublas::compute32FPedantic;
    requireSupport(get(computeType) == cublas::compute32F || allowsOtherComputeTypes, computeType,
                   "FP8 needs CUBLAS_COMPUTE_32F");
    const ElementType expectedBias = getDefaultBiasType(call_);
    if (epilogue_.usesBias() && get(biasType) != unsetDataType && getType(biasType) != expectedBias)
      reject(Status::notSupported, biasType, fmt::format("with these matrices it must be {}", getName(expectedBias)));
    if (hasScaleArrays()) checkScaleModes();
    checkFloat8Epilogue();
    checkFloat8Alignment();
  }

  void checkScaleModes() {
    using namespace cublas;
    const Index modeA = get(scaleModeA), modeB = get(scaleModeB);
    requireSupport(!isStrict_ || (modeA == outerVectorScale) == (modeB == outerVectorScale), scaleModeB,
                   "A and B must both have OUTER_VEC_32F scales, or neither");
    requireSupport(modeA != block128Scale || modeB != block128Scale, scaleModeB,
                   "A and B must not both have 128x128 block scales");
    requireSupport(get(batchCount) <= 1, batchCount, "vector and block scales have no batched kernel on this GPU");
    requireSupport(modeA == outerVectorScale || get(fastAccum) == 0, fastAccum,
                   "block scales have no fast accumulation");
    if (modeA == vector128Scale) requireAlignment(rowsD, f32, 16, "a VEC128_32F scale of A");
    if (modeB == vector128Scale) requireAlignment(colsD, f32, 16, "a VEC128_32F scale of B");
  }

  void checkFloat8Epilogue() {
    using namespace cublas;
    const bool hasFloatOutput = getType(Dtype) == f32;
    requireSupport(!epilogue_.isGradient() || !isFloat8(getType(Dtype)), epilogue, "a gradient cannot have an FP8 D");
    requireSupport(
        !hasFloatOutput || !(epilogue_.hasAny(biasGradientBit) || epilogue_.bits == (geluBit | auxBit | biasBit)),
        epilogue, "with FP8 inputs it needs a D of f16 or bf16");
    const Index mode = get(scaleModeA);
    bool hasKernel = true;
    switch (epilogue_.bits) {
      case reluBit | auxBit | biasBit: hasKernel = mode == tensorScale || mode == vector128Scale; break;
      case geluBit | auxBit: hasKernel = mode != vector128Scale && (mode != outerVectorScale || hasFloatOutput); break;
      case geluBit | auxBit | biasBit: hasKernel = mode == tensorScale || get(fastAccum) != 0; break;
      default: break;
    }
    requireSupport(hasKernel, epilogue, "this GPU has no kernel for it with these scale modes");
  }

  /// Fast accumulation has extra kernels: for any k, and for some types with an alignment of 4 bytes.
  void checkFloat8Alignment() {
    constexpr std::string_view subject = "FP8";
    const bool hasExtraKernels = !isStrict_ && get(fastAccum) != 0;
    const bool allowsLowAlignment =
        hasExtraKernels && !hasE5m2Input() && !hasScaleArrays() && getElementSize(getType(Dtype)) == 2;
    const Index byteCount = allowsLowAlignment ? 4 : 16;
    for (const LtLayout& layout : {ltLayoutA, ltLayoutB, ltLayoutD, getLayoutOfC()})
      checkLayoutAlignment(layout, byteCount, subject);
    requireAlignment(getContiguousExtent(ltLayoutD), getType(Dtype), byteCount, subject);
    const bool writesAux = epilogue_.hasAny(cublas::auxBit) && !epilogue_.isGradient();
    const bool needsAlignedSum = hasScaleArrays() && (epilogue_.hasAny(cublas::biasBit) || writesAux);
    if (!hasExtraKernels || needsAlignedSum) requireAlignment(getInnerExtentOfA(), i8, 16, subject);
    for (const Param pointer : {scaleA, scaleB}) requireAlignment(pointer, f32, byteCount, subject);
    if (isStrict_) requireAlignment(bias, i8, byteCount, subject);
  }

  const bool isStrict_;
};

}  // namespace

std::optional<Rejection> findMissingLtKernel(const Call& call, LtKernelRules rules) {
  return KernelSupportChecker(call, rules).findMissingKernel();
}

}  // namespace blascope
