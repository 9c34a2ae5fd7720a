#include "engine/analysis/benchmark/precision_cases.h"

#include <algorithm>

#include "engine/analysis/benchmark/operation_count.h"
#include "engine/analysis/synthesis/resolve.h"
#include "engine/core/base/error.h"
#include "engine/model/blas/lt_call.h"
#include "engine/model/blas/semantics.h"

namespace blascope {
namespace {

/// A precision that a compute type, or a handle's math mode, selects for operands of `type`.
struct ComputeMode {
  std::string_view precision;
  ElementType type;
  int computeType;
  std::string_view mathMode;
};
constexpr std::array computeModes{
    ComputeMode{"TF32", ElementType::f32, cublas::compute32FFastTf32, "CUBLAS_TF32_TENSOR_OP_MATH"},
    ComputeMode{"f32-emulated", ElementType::f32, cublas::compute32FEmulated, "CUBLAS_FP32_EMULATED_BF16X9_MATH"},
    ComputeMode{"f64-emulated", ElementType::f64, cublas::compute64FEmulated, "CUBLAS_FP64_EMULATED_FIXEDPOINT_MATH"}};

const ComputeMode* findComputeMode(std::string_view precision) {
  const auto found = std::ranges::find(computeModes, precision, &ComputeMode::precision);
  return found == computeModes.end() ? nullptr : &*found;
}

void setOperandTypes(Case& source, ElementType realType) {
  const bool isHalfSized = getElementSize(realType) == 2;
  const ResolvedCase resolved = resolveData(source);
  Operation& operation = source.operation ? *source.operation : source.operation.emplace();
  operation.type = realType;
  operation.tf32 = false;
  for (Operand& operand : source.operands) {
    if (isInteger(operand.type)) continue;
    if (isComplex(operand.type) && isHalfSized) throw InputError("cuBLAS has no complex {}", getName(realType));
    const bool isFactor =
        operand.shape.empty() && !resolved.operands[resolved.findOperandIndex(operand.name)].isAssigned;
    if (isComplex(operand.type))
      operation.type = operand.type = realType == ElementType::f64 ? ElementType::cf64 : ElementType::cf32;
    else
      operand.type = isFactor && isHalfSized ? ElementType::f32 : realType;
  }
  // The Ex routines accumulate 16-bit numbers in float, which is the usual choice in programs.
  if (isHalfSized && findFamilyByName(operation.routine + "Ex") != nullptr) operation.routine += "Ex";
}

/// The names of the two matrices that the last call of `source` multiplies.
std::array<std::string, 2> findFactorNames(const Case& source) {
  const ResolvedCasePtr resolved = resolveCase(source);
  const Call* call = resolved->program.findLastCall();
  if (call == nullptr || !isGeneralProduct(call->getFamily()))
    throw InputError("only a matrix product has an FP8 form");
  return {resolved->names.at((*call)[Param::A].pointer.buffer), resolved->names.at((*call)[Param::B].pointer.buffer)};
}

/// Only the factors become FP8, in the orders that cublasLt needs. The other matrices are bf16.
Case applyFloat8(Case source, ElementType type) {
  const std::array<std::string, 2> factorNames = findFactorNames(source);
  setOperandTypes(source, ElementType::bf16);
  source.operation->routine = getLtMatmul().family->name;
  source.operation->type = type;
  for (const unsigned rowMajorMask : {0U, 1U, 2U, 3U}) {
    for (unsigned i = 0; i < 2; ++i) {
      Operand& factor = *source.findOperand(factorNames[i]);
      factor.type = i == 0 ? type : ElementType::f8e4m3;  // No product takes two E5M2 factors.
      factor.order = (rowMajorMask >> i & 1) != 0 ? Order::row : Order::col;
      factor.ld = factor.batchStride = "";
      factor.strides.clear();
    }
    if (resolveCaseOrReference(source)->program.countCalls() == 1) return source;
  }
  throw InputError("no cublasLt call computes this formula in {}, which needs sizes that are multiples of 16",
                   getName(type));
}

}  // namespace

std::vector<std::string> getPrecisionNames() {
  return {"f64", "f64-emulated", "f32", "f32-emulated", "TF32", "f16", "bf16", "f8e4m3", "f8e5m2"};
}

std::vector<std::string> listDefaultPrecisions(const ResolvedCase& resolved) {
  const Call& call = *resolved.program.findLastCall();
  if (!isGeneralProduct(call.getFamily())) return {"f64", "f32"};
  if (isComplex(getRoutineSemantics(call).scalarType)) return {"f64", "f32", "TF32"};
  // The scales of an FP8 product have no counterpart in the other precisions.
  if (std::ranges::any_of(resolved.source.operands, isFloat8, &Operand::type)) return {"f8e4m3", "f8e5m2"};
  std::vector<std::string> names = getPrecisionNames();
  std::erase(names, "f8e5m2");  // It is for gradients, and as fast as f8e4m3.
  const auto [m, n, k] = getProductSizes(call);
  if (m % 16 != 0 || n % 16 != 0 || k % 16 != 0 || call.getFamily().batching == Batching::pointers)
    std::erase(names, "f8e4m3");
  return names;
}

bool isGeneralProduct(const Family& family) { return family.hasParam(Param::transb) && !family.isMatrixSum; }

Case applyComputeMode(Case source, const std::string& precision) {
  const ComputeMode* mode = findComputeMode(precision);
  if (mode == nullptr) return source;
  const ResolvedCasePtr resolved = resolveCase(source);
  const Call* call = resolved->program.findLastCall();
  if (call != nullptr && call->getFamily().usesDescriptors && isGeneralProduct(call->getFamily())) {
    source.arguments[Param::computeType] = getEnumeratorName(ParamKind::computeType, mode->computeType);
  } else if (mode->computeType == cublas::compute32FFastTf32) {
    (source.operation ? *source.operation : source.operation.emplace()).tf32 = true;
  } else {
    source = resolved->toExplicitCase();
    source.code.insert(0, fmt::format("cublasSetMathMode(h, {});\n", mode->mathMode));
  }
  return source;
}

Case applyPrecision(Case source, const std::string& precision) {
  const ComputeMode* mode = findComputeMode(precision);
  const ElementType type = mode != nullptr ? mode->type : findElementTypeByName(precision).value();
  if (isFloat8(type)) return applyFloat8(std::move(source), type);
  setOperandTypes(source, type);
  source = applyComputeMode(std::move(source), precision);
  const ResolvedCasePtr resolved = resolveCase(source);
  const Call* call = resolved->program.findLastCall();
  if (call == nullptr || (mode != nullptr && !getPrecisionName(*call).ends_with(precision)))
    throw InputError("this routine has no {} form", precision);
  return source;
}

}  // namespace blascope
