#include "engine/analysis/synthesis/operation_edits.h"

#include <algorithm>

#include "engine/analysis/synthesis/operation.h"
#include "engine/core/base/transform.h"
#include "engine/core/matrix/number.h"
#include "engine/math/expression/size_expression.h"
#include "engine/model/case/resolved_operand.h"

namespace blascope {
namespace {

Shape evaluateShape(const Operand& operand, const SizeValues& sizes) {
  const auto evaluateExtent = [&](const std::string& extent) { return evaluateInteger(extent, sizes, operand.name); };
  return makeShape(transformToVector(operand.shape, evaluateExtent));
}

bool hasEnteredValues(const Operand& operand) { return operand.values || !operand.elementEdits.empty(); }

bool fitsEnteredValues(const Case& source, const Case& target) {
  const SizeValues oldSizes = evaluateSizes(source.sizes), newSizes = evaluateSizes(target.sizes);
  return std::ranges::all_of(target.operands, [&](const Operand& operand) {
    const Operand* oldOperand = source.findOperand(operand.name);
    if (oldOperand == nullptr || !hasEnteredValues(*oldOperand)) return true;
    const Shape oldShape = evaluateShape(*oldOperand, oldSizes), newShape = evaluateShape(operand, newSizes);
    return newShape == oldShape || newShape == oldShape.getTransposed();
  });
}

void exchangeSizes(Case& target, const std::string& first, const std::string& second) {
  const SizeValues sizes = evaluateSizes(target.sizes);
  if (!sizes.contains(first) || !sizes.contains(second)) return;
  target.setSize(first, std::to_string(sizes.at(second)));
  target.setSize(second, std::to_string(sizes.at(first)));
}

void carryOverValues(const Operand& oldOperand, bool transpose, Operand& operand) {
  if (!hasEnteredValues(oldOperand) && !parseNumber(oldOperand.fill)) return;
  operand.fill = oldOperand.fill;
  operand.values = oldOperand.values;
  if (oldOperand.values && transpose) operand.values = Values{oldOperand.values->matrix.getTransposed()};
  operand.elementEdits.clear();
  for (const auto& [index, value] : oldOperand.elementEdits)
    operand.elementEdits[transpose ? ElementIndex{index.batchIndex, index.col, index.row} : index] = value;
  setElementType(operand, operand.type);
}

/// If the old ld is below the new minimum, preserves its padding instead of its value.
std::string adaptLeadingDimension(const Operand& oldOperand, const SizeValues& oldSizes, const Operand& operand,
                                  const SizeValues& newSizes) {
  if (oldOperand.ld.empty() || oldOperand.shape.size() < 2 || !oldOperand.band.empty()) return oldOperand.ld;
  const std::size_t axis = oldOperand.shape.size() - (oldOperand.order == Order::row ? 1 : 2);
  const Index ld = evaluateInteger(oldOperand.ld, newSizes, "ld");
  if (ld >= evaluateInteger(operand.shape[axis], newSizes, operand.name)) return oldOperand.ld;
  const Index padding = evaluateInteger(oldOperand.ld, oldSizes, "ld") -
                        evaluateInteger(oldOperand.shape[axis], oldSizes, oldOperand.name);
  return padding < 0 ? oldOperand.ld : formatSum(operand.shape[axis], std::to_string(padding));
}

void carryOverOperands(const Case& source, Case& target) {
  const SizeValues oldSizes = evaluateSizes(source.sizes), newSizes = evaluateSizes(target.sizes);
  for (Operand& operand : target.operands) {
    const Operand* oldOperand = source.findOperand(operand.name);
    if (oldOperand == nullptr || !oldOperand->pointers.empty() || oldOperand->shape.size() != operand.shape.size())
      continue;
    const Shape oldShape = evaluateShape(*oldOperand, oldSizes), newShape = evaluateShape(operand, newSizes);
    const bool transpose = newShape != oldShape && newShape == oldShape.getTransposed();
    if (newShape == oldShape || transpose) carryOverValues(*oldOperand, transpose, operand);
    operand.observed = newShape == oldShape && oldOperand->type == operand.type ? oldOperand->observed : std::nullopt;
    operand.memory = oldOperand->memory;
    // An i8 operand has a different ld, which cuBLAS requires to be a multiple of 4.
    if (oldOperand->type == ElementType::i8 || operand.type == ElementType::i8 || oldOperand->order != operand.order)
      continue;
    operand.ld = adaptLeadingDimension(*oldOperand, oldSizes, operand, newSizes);
    operand.inc = oldOperand->inc;
    operand.offset = oldOperand->offset;
    operand.batchStride = oldOperand->batchStride;
  }
}

/// `target` is `source` after a change of flags or type within one family.
void carryOverOperandData(const Case& source, Case& target) {
  if (source.operands == target.operands) return;
  if (!fitsEnteredValues(source, target)) {
    Case exchanged = target;
    exchangeSizes(exchanged, "m", "n");
    exchangeSizes(exchanged, "kl", "ku");
    if (fitsEnteredValues(source, exchanged)) target = std::move(exchanged);
  }
  carryOverOperands(source, target);
}

Matrix extractRealPart(const Matrix& matrix) {
  const View view = View::makeContiguous(getTraits(matrix.view.type).component, matrix.getShape(), Order::row);
  const auto buffer = HostBuffer::allocate(view.getExtent().end);
  applyFill({.values = &matrix}, view, buffer->getBytes(), {});
  return {buffer, view};
}

}  // namespace

const Family* findCaseFamily(const Case& source) {
  return source.operation ? findFamilyByName(source.operation->routine) : nullptr;
}

void setOperation(Case& source, const Operation& operation) {
  const auto orderedOperand =
      std::ranges::find_if(source.operands, [](const Operand& operand) { return operand.order.has_value(); });
  Case editedCase =
      applyOperation(source, operation, orderedOperand == source.operands.end() ? Order::row : *orderedOperand->order);
  if (findCaseFamily(source) == findCaseFamily(editedCase)) {
    editedCase.title = source.title;
    editedCase.code = source.code;
    carryOverOperandData(source, editedCase);
  }
  source = std::move(editedCase);
}

void setElementType(Operand& operand, ElementType type) {
  operand.type = type;
  if (isComplex(type)) return;
  if (const auto constant = parseNumber(operand.fill); constant && constant->imag() != 0)
    operand.fill = formatNumber(constant->real());
  for (auto& edit : operand.elementEdits) edit.second = edit.second.real();
  for (std::optional<Values>* values : {&operand.values, &operand.observed})
    if (*values && isComplex((*values)->matrix.view.type)) *values = Values{extractRealPart((*values)->matrix)};
}

}  // namespace blascope
