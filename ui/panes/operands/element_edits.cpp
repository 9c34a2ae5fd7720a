#include "ui/panes/operands/element_edits.h"

#include "engine/core/base/error.h"
#include "engine/core/base/text.h"
#include "engine/core/matrix/transfer.h"
#include "engine/core/matrix_io/matrix_writers.h"

namespace blascope {

void requireCopyable(Index elementCount) {
  if (elementCount > maxCopiedElements)
    throw InputError("At most {} elements can be copied, but the selection has {}.", formatInteger(maxCopiedElements),
                     formatInteger(elementCount));
}

std::string formatBlock(const Matrix& matrix, const Rect& block) {
  requireCopyable(block.getElementCount());
  std::vector<Complex> elements(block.getElementCount());
  gatherTile(matrix, block, elements.data());
  const View contiguous = View::makeContiguous(matrix.view.type, {1, block.rows, block.cols});
  const auto bytes = HostBuffer::allocate(block.getElementCount() * getElementSize(contiguous.type));
  scatterTile(elements.data(), contiguous, {0, 0, 0, block.rows, block.cols}, bytes->getBytes());
  return formatCsv({bytes, contiguous}, '\t');
}

void pasteMatrix(Operand& operand, const ResolvedOperand& storage, const Rect& target, Matrix pasted) {
  const Shape& operandShape = storage.view.shape;
  if (pasted.getShape().getElementCount() > 1 &&
      (storage.rank == 1 ? pasted.getShape().rows == 1 : operandShape.rows == 1 && pasted.getShape().cols == 1))
    pasted = pasted.getTransposed();
  const Shape pastedShape = pasted.getShape();
  if (isComplex(pasted.view.type) && !isComplex(operand.type))
    throw InputError("{} is {}, so it cannot hold complex numbers.", operand.name, getName(operand.type));

  const ElementIndex origin{target.batchIndex, target.row, target.col};
  if (pastedShape == operandShape && origin == ElementIndex{}) {
    operand.values = Values{.matrix = std::move(pasted)};
    operand.fill.clear();
    operand.elementEdits.clear();
    return;
  }
  const bool isScalar = pastedShape.getElementCount() == 1;
  const Shape block = isScalar ? Shape{1, target.rows, target.cols} : pastedShape;
  const Shape available{operandShape.batch - origin.batchIndex, operandShape.rows - origin.row,
                        operandShape.cols - origin.col};
  if (block.batch > available.batch || block.rows > available.rows || block.cols > available.cols)
    throw InputError("The pasted block is {}, but the space from {} onward is {}.", formatShape(block),
                     formatElement(operand.name, storage.rank, origin), formatShape(available));
  if (block.getElementCount() > maxEditedElements)
    throw InputError("The block has {}; at most {} can be edited individually. Paste all of {}, or change its fill.",
                     formatCount(block.getElementCount(), "element"), formatInteger(maxEditedElements), operand.name);
  for (Index batchIndex = 0; batchIndex < block.batch; ++batchIndex)
    for (Index row = 0; row < block.rows; ++row)
      for (Index col = 0; col < block.cols; ++col)
        operand.elementEdits[{origin.batchIndex + batchIndex, origin.row + row, origin.col + col}] =
            pasted.at(isScalar ? ElementIndex{} : ElementIndex{batchIndex, row, col});
}

void clearEdits(Operand& operand, const Rect& block) {
  std::erase_if(operand.elementEdits, [&](const auto& edit) {
    const ElementIndex& element = edit.first;
    return element.batchIndex == block.batchIndex && element.row >= block.row && element.row < block.row + block.rows &&
           element.col >= block.col && element.col < block.col + block.cols;
  });
}

}  // namespace blascope
