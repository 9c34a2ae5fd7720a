#include "ui/dialogs/operand_assignment.h"

#include "engine/core/base/text.h"
#include "engine/math/expression/size_expression.h"
#include "engine/model/case/case_file.h"
#include "engine/model/case/resolved_case.h"

namespace blascope {
namespace {

OperandAssignment assignShapedMatrix(Case source, const std::string& name, bool isObserved, const NamedMatrix& parsed,
                                     const std::string& file) {
  Operand& operand = *source.findOperand(name);
  const Shape shape = resolveOperand(operand, evaluateSizes(source.sizes)).view.shape;
  const int rank = static_cast<int>(operand.shape.size());
  const Shape actual = rank == 1 && parsed.matrix.getShape().rows == 1 ? parsed.matrix.getShape().getTransposed()
                                                                       : parsed.matrix.getShape();
  const auto makeShapeError = [&] {
    return InputError("It is {}, but {} is {}.", formatShape(actual), name, formatShape(shape));
  };
  if (isObserved && actual != shape) throw makeShapeError();
  if (isObserved) {
    operand.observed = makeObservedValues(parsed);
    return {std::move(source)};
  }
  const std::vector<Index> extents = getExtents(actual, rank);
  if (makeShape(extents) != actual) throw makeShapeError();
  std::vector<std::string> changes;
  for (int axis = 0; axis < rank; ++axis) {
    std::string& extent = operand.shape[axis];
    if (evaluateInteger(extent, evaluateSizes(source.sizes), name) == extents[axis]) continue;
    const bool isSize = evaluateSizes(source.sizes).contains(extent);
    if (!isSize && !parseIntegerLiteral(extent)) throw makeShapeError();
    if (isSize) changes.push_back(fmt::format("{} becomes {}", extent, extents[axis]));
    isSize ? source.setSize(extent, std::to_string(extents[axis])) : void(extent = std::to_string(extents[axis]));
  }
  operand.fill.clear();
  operand.elementEdits.clear();
  operand.values = Values{parsed.matrix, file, file.empty() ? "" : parsed.name};
  resolveData({.mean = name + " = " + name, .sizes = source.sizes, .operands = {operand}});
  return {std::move(source), changes.empty() ? "" : "To fit it, " + formatList(changes) + "."};
}

}  // namespace

bool isFlattenedShape(const Shape& actual, const Shape& expected) {
  const auto isFlat = [](const Shape& shape) { return shape.getElementCount() == std::max(shape.rows, shape.cols); };
  return isFlat(actual) && !isFlat(expected) && actual.getElementCount() == expected.getElementCount();
}

OperandAssignment assignMatrix(Case source, const std::string& name, bool isObserved, NamedMatrix parsed,
                               const std::string& file) {
  const View view = resolveOperand(*source.findOperand(name), evaluateSizes(source.sizes)).view;
  if (!isFlattenedShape(parsed.matrix.getShape(), view.shape))
    return assignShapedMatrix(std::move(source), name, isObserved, parsed, file);
  // A flat list is an array in memory order.
  View& flat = parsed.matrix.view;
  const Index step = flat.shape.rows > 1 ? flat.rowStride : flat.colStride;
  const bool isRowMajor = view.isRowMajorLike();
  flat.shape = view.shape;
  flat.rowStride = step * (isRowMajor ? view.shape.cols : 1);
  flat.colStride = step * (isRowMajor ? 1 : view.shape.rows);
  flat.batchStride = step * view.shape.rows * view.shape.cols;
  return {assignShapedMatrix(std::move(source), name, isObserved, parsed, "").editedCase,
          fmt::format("They fill {} {}, as it is stored.", name, isRowMajor ? "row by row" : "column by column")};
}

}  // namespace blascope
