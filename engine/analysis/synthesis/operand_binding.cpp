#include "engine/analysis/synthesis/operand_binding.h"

#include "engine/math/expression/size_expression.h"

namespace blascope {
namespace {

bool isOne(const SizeExpression& size) { return parseIntegerLiteral(size.text) == 1; }

int findPointerArray(const ResolvedCase& resolved, const OperandBinding& binding) {
  const Index strideBytes = binding.batchStride.value * getElementSize(resolved.operands[binding.operand].view.type);
  for (std::size_t arrayIndex = 0; arrayIndex < resolved.operands.size(); ++arrayIndex) {
    const std::vector<Pointer>& pointers = resolved.operands[arrayIndex].pointers;
    bool matches = std::ssize(pointers) >= std::max<Index>(binding.batch.value, 1);
    for (Index batchIndex = 0;
         matches && batchIndex < (binding.batch.value == 1 ? std::ssize(pointers) : binding.batch.value); ++batchIndex)
      matches = pointers[batchIndex] == Pointer{binding.operand, binding.pointer.offset + batchIndex * strideBytes};
    if (matches) return static_cast<int>(arrayIndex);
  }
  return -1;
}

void addOperandBindings(const ResolvedCase& resolved, int index, std::vector<OperandBinding>& bindings) {
  using Form = ArrayParameter::Form;
  const Operand& operand = resolved.source.operands[index];
  const ResolvedOperand& resolvedOperand = resolved.operands[index];
  const LayoutExpressions text = makeLayoutExpressions(operand, resolvedOperand);
  const auto evaluateSize = [&](const std::string& expression) {
    return SizeExpression{evaluateInteger(expression, resolved.sizes, ""), expression};
  };
  OperandBinding baseBinding{
      .operand = index, .batch = evaluateSize(text.batch), .batchStride = evaluateSize(text.batchStride)};
  if (baseBinding.batch.value == 1 && resolvedOperand.rank < 3) baseBinding.batchStride = {0, "0"};
  baseBinding.pointer = {index, evaluateSize(text.pointer).value * getElementSize(resolvedOperand.view.type)};
  baseBinding.pointerText =
      resolvedOperand.rank == 0 && resolvedOperand.memory == MemorySpace::host && text.pointer == "0"
          ? "&" + operand.name
          : formatSum(operand.name, text.pointer);
  baseBinding.pointerArray = findPointerArray(resolved, baseBinding);

  for (const bool isTransposed : {false, true}) {
    OperandBinding binding = baseBinding;
    binding.isTransposed = isTransposed;
    binding.rows = evaluateSize(isTransposed ? text.cols : text.rows);
    binding.cols = evaluateSize(isTransposed ? text.rows : text.cols);
    const auto addBinding = [&](Form form, SizeExpression stride) {
      binding.form = form;
      binding.stride = std::move(stride);
      bindings.push_back(binding);
    };
    if (operand.packed || !operand.band.empty()) {
      if (isTransposed != (operand.order == Order::row)) continue;
      if (operand.packed) return addBinding(Form::packed, {});
      binding.lowerBandwidth = evaluateSize(isTransposed ? text.above : text.below);
      binding.upperBandwidth = evaluateSize(isTransposed ? text.below : text.above);
      return addBinding(Form::band, evaluateSize(text.ld));
    }
    const SizeExpression rowStride = evaluateSize(isTransposed ? text.colStride : text.rowStride);
    const SizeExpression colStride = evaluateSize(isTransposed ? text.rowStride : text.colStride);
    if (isOne(binding.rows) && isOne(binding.cols)) {
      for (const Form form : {Form::scalar, Form::vector, Form::matrix}) addBinding(form, {1, "1"});
      return;
    }
    if (isOne(binding.cols)) addBinding(Form::vector, rowStride);
    if (!isOne(rowStride) && !isOne(binding.rows)) continue;
    const bool isLdUnused = isOne(binding.cols) && (colStride.value < binding.rows.value || operand.ld.empty() ||
                                                    isTransposed != (operand.order == Order::row));
    SizeExpression ld = isLdUnused ? binding.rows : colStride;
    if (binding.rows.value == 0 && ld.value == 0) ld = {1, "1"};
    if (ld.value >= 0) addBinding(Form::matrix, ld);
  }
}

}  // namespace

std::vector<OperandBinding> enumerateOperandBindings(const ResolvedCase& resolved) {
  std::vector<OperandBinding> bindings;
  for (std::size_t i = 0; i < resolved.operands.size(); ++i)
    if (resolved.operands[i].pointers.empty()) addOperandBindings(resolved, static_cast<int>(i), bindings);
  return bindings;
}

}  // namespace blascope
