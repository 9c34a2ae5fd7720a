#include "engine/analysis/synthesis/layout_edits.h"

#include <algorithm>

#include "engine/analysis/synthesis/resolve.h"
#include "engine/core/base/error.h"
#include "engine/core/base/text.h"
#include "engine/math/expression/size_expression.h"
#include "engine/model/blas/semantics.h"
#include "engine/model/case/call_text.h"

namespace blascope {
namespace {

const std::string& getContiguousExtent(const Operand& operand) {
  return operand.shape[operand.shape.size() - (operand.order == Order::row ? 1 : 2)];
}

bool isDenseMatrix(const Operand& operand) {
  return operand.shape.size() >= 2 && operand.strides.empty() && operand.band.empty() && !operand.packed;
}

/// The expression of the storage's ld or increment, if `param` is that stride in `call`, and `value` equals it.
std::optional<std::string> findStrideExpression(const ResolvedCase& resolved, const Call& call, Param param,
                                                Index value) {
  for (const ArrayParameter& array : getRoutineSemantics(call).arrays) {
    const int operand = call[array.pointer].pointer.buffer;
    if (array.stride != param || operand < 0) continue;
    const LayoutExpressions layout =
        makeLayoutExpressions(resolved.source.operands[operand], resolved.operands[operand]);
    const std::string& stride = array.form == ArrayParameter::Form::vector ? layout.rowStride : layout.ld;
    if (!stride.empty() && evaluateInteger(stride, resolved.sizes, "ld") == value) return stride;
  }
  return {};
}

}  // namespace

bool hasStorageOrder(const Operand& operand) {
  return operand.order && operand.pointers.empty() && operand.strides.empty() && operand.shape.size() >= 2 &&
         (operand.shape.size() == 2 || operand.shape.back() != "1");
}

std::optional<Order> findCommonOrder(const Case& source) {
  std::optional<Order> order;
  for (const Operand& operand : source.operands) {
    if (!hasStorageOrder(operand)) continue;
    if (order && order != operand.order) return {};
    order = operand.order;
  }
  return order;
}

Index computePadding(const Operand& operand, const SizeValues& sizes) {
  if (!isDenseMatrix(operand) || operand.ld.empty()) return 0;
  return evaluateInteger(operand.ld, sizes, "ld") - evaluateInteger(getContiguousExtent(operand), sizes, operand.name);
}

void setPadding(Operand& operand, Index padding) {
  if (!isDenseMatrix(operand)) return;
  operand.ld = padding > 0 ? formatSum(getContiguousExtent(operand), std::to_string(padding)) : "";
  // cuBLAS requires an i8 matrix's ld to be a multiple of 4.
  if (operand.type == ElementType::i8)
    operand.ld =
        formatQuotient(formatSum(getContiguousExtent(operand), std::to_string(padding / 4 * 4 + 3)), 4) + " * 4";
}

void setStorageOrder(Case& source, Order order) {
  const SizeValues sizes = evaluateSizes(source.sizes);
  for (Operand& operand : source.operands) {
    if (!hasStorageOrder(operand) || operand.order == order) continue;
    const Index padding = computePadding(operand, sizes);
    operand.order = order;
    if (padding >= 0) setPadding(operand, padding);
  }
}

bool isCallLocked(const Case& source) { return !trimWhitespace(source.code).empty(); }

void lockCall(Case& source) {
  if (!isCallLocked(source)) source = resolveCase(source)->toExplicitCase();
}

void setArguments(Case& source, const ResolvedCase& resolved, int site, const std::map<Param, std::string>& arguments) {
  if (!isCallLocked(source) && site + 1 == std::ssize(resolved.program.sites)) {
    for (const auto& [param, text] : arguments) source.arguments[param] = text;
    return;
  }
  lockCall(source);
  const Program program = bindCode(source.code, resolved.sizes, resolved.operands);
  for (const auto& [param, text] : arguments)
    if (site >= std::ssize(program.sites) || !program.sites[site].getFamily().hasParam(param))
      throw InputError("call {} of the code has no parameter {}", site + 1, getName(param));
  if (!arguments.empty()) source.code = replaceArguments(program, site, arguments);
}

void setArgumentValue(Case& source, const ResolvedCase& resolved, int site, Param param, Index value) {
  const Call& call = resolved.program.findFirstStep(site)->getCall();
  const std::optional<std::string> stride = findStrideExpression(resolved, call, param, value);
  if (source.arguments.contains(param) && (stride || isEnumeration(getParamKind(param)))) {
    Case derivedCase = source;
    derivedCase.arguments.erase(param);
    if (stride || resolveCase(derivedCase)->program.findFirstStep(site)->getCall()[param].integer == value) {
      source = std::move(derivedCase);
      return;
    }
  }
  const std::string_view enumerator = getEnumeratorName(getParamKind(param), value);
  setArguments(source, resolved, site,
               {{param, enumerator.empty() ? stride.value_or(std::to_string(value)) : std::string(enumerator)}});
}

}  // namespace blascope
