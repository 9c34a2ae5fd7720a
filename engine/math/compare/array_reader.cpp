#include "engine/math/compare/array_reader.h"

#include "engine/core/base/parallel.h"
#include "engine/core/base/transform.h"
#include "engine/core/matrix/tiling.h"
#include "engine/core/matrix/transfer.h"
#include "engine/math/reference/evaluate.h"

namespace blascope {
namespace {

class HostArrayReader final : public ArrayReader {
 public:
  HostArrayReader(std::vector<ConstHostBufferPtr> buffers, const TaskContext& task)
      : buffers_(std::move(buffers)), task_(task) {}

  Matrix gatherSamples(const BufferView& array, const SampleGrid& grid) override {
    const Matrix matrix = getMatrix(array);
    return makeColumns(matrix.view.type, grid.getShape(), [&]<class T>(Index j, T* column) {
      for (const Index row : grid.rows) *column++ = convertValue<T>(matrix.at({0, row, grid.cols[j]}));
    });
  }

  ProductSamples multiplySamples(const BufferView& left, const BufferView& right, const SampleGrid& grid) override {
    constexpr Index maxDepth = 8192;
    const auto getSymbol = Formula::fromSymbol;
    const auto getAbs = [&](int symbol) { return Formula::makeNode(Formula::Op::abs, getSymbol(symbol)); };
    ProductSamples sums{Matrix::fromNumber(0), Matrix::fromNumber(0)};
    for (Index first = 0; first < left.view.shape.cols; first += maxDepth) {
      const Range terms = Range{first, first + maxDepth}.intersect({0, left.view.shape.cols});
      const std::array symbols{gatherColumns(getMatrix(left.getTransposed()), terms, grid.rows).getTransposed(),
                               gatherColumns(getMatrix(right), terms, grid.cols), sums.values, sums.magnitudes};
      sums = {evaluateFormula(getSymbol(0) * getSymbol(1) + getSymbol(2), symbols, task_),
              evaluateFormula(getAbs(0) * getAbs(1) + getSymbol(3), symbols, task_)};
    }
    return sums;
  }

  Matrix multiplyVector(std::span<const BufferView> arrays, const Matrix& vector) override {
    const std::array symbols{getMatrix(arrays.front()), getMatrix(arrays.back()), vector};
    Formula matrix = Formula::fromSymbol(0);
    if (arrays.size() == 2) matrix = Formula::makeNode(Formula::Op::elementwise, matrix, Formula::fromSymbol(1));
    return evaluateFormula(matrix * Formula::fromSymbol(2), symbols, task_);
  }

 private:
  Matrix getMatrix(const BufferView& array) const { return {buffers_[array.buffer], array.view}; }

  template <class FillColumn>
  Matrix makeColumns(ElementType sourceType, const Shape& shape, FillColumn fillColumn) const {
    const View view = View::makeContiguous(toDoublePrecision(sourceType), shape);
    const auto buffer = HostBuffer::allocate(shape.getElementCount() * getElementSize(view.type));
    dispatchTileType(isComplex(sourceType), [&]<class T>(T) {
      parallelFor(shape.cols, [&](Index j) {
        task_.throwIfStopped();
        fillColumn(j, buffer->as<T>() + j * shape.rows);
      });
    });
    return {buffer, view};
  }

  Matrix gatherColumns(const Matrix& matrix, Range rows, const std::vector<Index>& cols) const {
    return makeColumns(matrix.view.type, {1, rows.size(), std::ssize(cols)}, [&](Index j, auto* column) {
      gatherTile(matrix, {0, rows.begin, cols[j], rows.size(), 1}, column);
    });
  }

  std::vector<ConstHostBufferPtr> buffers_;
  const TaskContext& task_;
};

}  // namespace

std::unique_ptr<ArrayReader> makeHostArrayReader(std::vector<ConstHostBufferPtr> buffers, const TaskContext& task) {
  return std::make_unique<HostArrayReader>(std::move(buffers), task);
}

}  // namespace blascope
