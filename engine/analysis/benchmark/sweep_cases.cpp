#include <algorithm>

#include "engine/analysis/benchmark/layout_refit.h"
#include "engine/analysis/benchmark/operation_count.h"
#include "engine/analysis/benchmark/precision_cases.h"
#include "engine/analysis/benchmark/sweep.h"
#include "engine/analysis/synthesis/resolve.h"
#include "engine/analysis/synthesis/variants.h"
#include "engine/core/base/error.h"
#include "engine/core/base/text.h"

// The case at each point of a sweep.
namespace blascope {
namespace {

void setOrder(Operand& operand, Order order) {
  if (operand.order != order) operand.ld = operand.batchStride = "";
  operand.order = order;
}

/// Makes each matrix column-major or row-major, so that the correct call has the transpose flags `flags`.
Case applyTransposeFlags(const Case& base, const std::vector<std::string>& matrices, const std::string& flags) {
  const std::size_t matrixCount = std::min<std::size_t>(matrices.size(), 4);
  for (unsigned rowMajorMask = 0; rowMajorMask < 1U << matrixCount; ++rowMajorMask) {
    Case result = base;
    for (std::size_t i = 0; i < matrixCount; ++i)
      if (Operand* operand = result.findOperand(matrices[i]))
        setOrder(*operand, (rowMajorMask >> i & 1) != 0 ? Order::row : Order::col);
    std::string actualFlags;
    try {
      const ResolvedCasePtr resolved = resolveCase(result);
      if (resolved->program.countCalls() != 1) continue;
      const Call& call = *resolved->program.findLastCall();
      for (const Param param : call.getFamily().params)
        if (getParamKind(param) == ParamKind::operation) actualFlags += call[param].integer == cublas::opN ? 'N' : 'T';
    } catch (const InputError&) {
      continue;
    }
    if (actualFlags == flags) return result;
  }
  throw InputError("no layout of these operands gives one call with the flags {}", flags);
}

/// `variant` is `base`, possibly with regenerated code.
Case applyLayoutValue(const Case& base, Case variant, const Sweep& sweep, const std::string& value) {
  using Axis = Sweep::Axis;
  if (sweep.axis == Axis::trans) return applyTransposeFlags(variant, sweep.targets, value);
  for (const std::string& target : sweep.targets) {
    if (sweep.axis == Axis::size) variant.setSize(target, value);
    Operand* operand = variant.findOperand(target);
    if (operand == nullptr) continue;
    if (sweep.axis == Axis::ld) operand->ld = value;
    if (sweep.axis == Axis::inc) operand->inc = value;
    if (sweep.axis == Axis::order) setOrder(*operand, value == "row" ? Order::row : Order::col);
  }
  return sweep.isNumeric() ? refitLayout(base, std::move(variant)) : variant;
}

/// Gives the regenerated code of `variant` the arithmetic that the code of `base` selects.
Case keepComputeMode(const Case& base, Case variant) {
  const ResolvedCasePtr resolved = resolveCase(base);
  const Call* call = resolved->program.findLastCall();
  if (call == nullptr) return variant;
  if (call->getInteger(Param::fastAccum, 0) != 0) variant.arguments[Param::fastAccum] = "1";
  return applyComputeMode(std::move(variant), getPrecisionName(*call));
}

}  // namespace

Case regenerateCode(const Case& base) {
  const ResolvedCasePtr resolved = resolveCase(base);
  Case result = base;
  if (!resolved->isDerived && resolved->program.countCalls() > 0) {
    const Call& call = *resolved->program.findLastCall();
    if (!result.operation) result.operation = Operation{.type = call.routine->type};
    result.operation->routine = call.getFamily().name;
    result.operation->tf32 = getPrecisionName(call) == "TF32" && !call.getFamily().usesDescriptors;
  }
  result.code.clear();
  result.kernel.clear();
  result.arguments.clear();
  std::erase_if(result.operands, [&](const Operand& operand) {
    const ResolvedOperand& storage = resolved->operands.at(resolved->findOperandIndex(operand.name));
    return !storage.isReadBySpecification && !storage.isAssigned;
  });
  for (Operand& operand : result.operands) operand.resetByteCounts();
  return result;
}

Case makeSweepBase(const Case& source) {
  Case base = applyGenericData(resolveData(source));
  base.title = base.lesson = base.recording = "";
  return base;
}

Case applySweepValue(const Case& base, const Sweep& sweep, const std::string& value) {
  using Axis = Sweep::Axis;
  // An array of pointers hard-codes the batch count and the size of each batch entry.
  const bool hasPointerArray =
      std::ranges::any_of(base.operands, [](const Operand& operand) { return !operand.pointers.empty(); });
  if (sweep.axis == Axis::none) return base;
  if (sweep.axis == Axis::precision) return applyPrecision(regenerateCode(base), value);
  if (sweep.axis == Axis::size && !hasPointerArray) return applyLayoutValue(base, base, sweep, value);
  return keepComputeMode(base, applyLayoutValue(base, regenerateCode(base), sweep, value));
}

}  // namespace blascope
