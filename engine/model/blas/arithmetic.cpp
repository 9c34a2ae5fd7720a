#include "engine/model/blas/arithmetic.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "engine/core/matrix/number.h"
#include "engine/model/blas/semantics_builder.h"

namespace blascope {
namespace {

/// CUBLAS_PEDANTIC_MATH selects the pedantic compute type, unless the call passes a cublasComputeType_t.
bool isPedanticFloat(const Call& call) {
  const bool hasComputeType =
      !getEnumeratorName(ParamKind::computeType, call.getInteger(Param::computeType, -1)).empty();
  return hasComputeType ? getComputeType(call) == cublas::compute32FPedantic
                        : (call.mathMode & ~cublas::disallowReducedReduction) == cublas::pedanticMath;
}

}  // namespace

double Arithmetic::roundInput(double value) const {
  switch (inputFormat) {
    case InputFormat::asStored: return value;
    case InputFormat::f16: return roundToType(ElementType::f16, value).real();
    case InputFormat::bf16: return roundToType(ElementType::bf16, value).real();
    case InputFormat::tf32: break;
  }
  if (!std::isfinite(value)) return value;
  return std::bit_cast<float>((std::bit_cast<std::uint32_t>(static_cast<float>(value)) + 0x1000) & ~0x1fffU);
}

double Arithmetic::getInputRoundoff() const {
  // Twice the type's roundoff: some kernels truncate the extra bits instead of rounding them.
  if (inputFormat == InputFormat::asStored) return 0;
  return 2 * getTraits(inputFormat == InputFormat::bf16 ? ElementType::bf16 : ElementType::f16).roundoff;
}

Arithmetic getArithmetic(const Call& call) {
  const RoutineSemantics& semantics = getRoutineSemantics(call);
  const auto array = std::ranges::find_if(semantics.arrays, [](const ArrayParameter& parameter) {
    return parameter.rows != Param::none && getParamKind(parameter.pointer) != ParamKind::scalar;
  });
  const ElementType output = semantics.getOutput().type;
  const ElementType input = getTraits(array == semantics.arrays.end() ? output : array->type).component;
  const int computeType = getComputeType(call);
  const int mode = call.mathMode & ~cublas::mathModeFlags;
  const Index algorithm = call.getInteger(Param::algo, cublas::defaultAlgorithm);
  Arithmetic arithmetic{.accumulatorType = getTraits(semantics.scalarType).component};

  if (isFloat8(input) && !call.getFamily().isMatrixSum) {
    arithmetic.reducedPrecision = "FP8";
    arithmetic.float8SumLength = call.getInteger(Param::fastAccum, 0) != 0 ? Band::unbounded : 128;
  }
  if (getElementSize(input) == 2) {
    arithmetic.reducedPrecision = getName(input);
    if (call.getFamily().level == 1) return arithmetic;
    arithmetic.truncates = true;
    // Split sums are added in the output's type unless the handle forbids it.
    arithmetic.splitSums = getElementSize(output) == 2 && (call.mathMode & cublas::disallowReducedReduction) == 0;
  }
  const Family& family = call.getFamily();
  const bool multipliesMatrices = family.level == 3 && family.hasParam(Param::alpha) && !family.isMatrixSum;
  if (input != ElementType::f32 || !multipliesMatrices || isPedanticFloat(call)) return arithmetic;
  if (computeType == cublas::compute32FFast16BF)
    arithmetic = {Arithmetic::InputFormat::bf16, ElementType::f32, true, false, "bf16"};
  else if (computeType == cublas::compute32FFast16F || mode == cublas::tensorOpMath ||
           (algorithm >= cublas::firstTensorOpAlgorithm && algorithm <= cublas::lastTensorOpAlgorithm))
    arithmetic = {Arithmetic::InputFormat::f16, ElementType::f32, true, false, "f16"};
  else if (computeType == cublas::compute32FFastTf32 || mode == cublas::tf32Math)
    arithmetic = {Arithmetic::InputFormat::tf32, ElementType::f32, true, false, "TF32"};
  else  // Three bf16 values hold all the bits of a float, but tensor cores sum their products.
    arithmetic.truncates = computeType == cublas::compute32FEmulated || (call.mathMode & cublas::emulatedFp32Math) != 0;
  return arithmetic;
}

}  // namespace blascope
