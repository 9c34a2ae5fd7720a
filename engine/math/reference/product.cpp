#include <vector>

#include "engine/core/base/parallel.h"
#include "engine/core/matrix/number.h"
#include "engine/core/matrix/tiling.h"
#include "engine/core/matrix/transfer.h"
#include "engine/math/reference/cpu_blas.h"
#include "engine/math/reference/node.h"

namespace blascope {
namespace {

/// Loads `rect` in the storage order of `node`.
template <class T>
Panel<T> loadPanel(const Node& node, Rect rect, T* buffer, const TaskContext& task) {
  if (node.op != Formula::Op::symbol || !node.matrix.view.isRowMajorLike()) {
    computeTile(node, rect, buffer, {task});
    return {buffer, rect.rows, rect.cols};
  }
  if (node.shape.batch == 1) rect.batchIndex = 0;
  gatherTile(node.matrix.getTransposed(), rect.getTransposed(), buffer);
  return {buffer, rect.rows, rect.cols, true};
}

/// Checks the library's product with (A·B)·v = A·(B·v): some builds are incorrect on some processors.
template <class T>
class ProductChecksum {
 public:
  explicit ProductChecksum(const Rect& rect) : rect_(rect), weights_(rect.cols), expected_(rect.rows) {
    for (Index j = 0; j < rect.cols; ++j) weights_[j] = 1 + static_cast<double>(j * 40503 % 65536) / 65536;
    std::fill_n(expected_.data(), rect.rows, T{});
  }

  void addPanels(const Panel<T>& a, const Panel<T>& b) {
    const ScratchBuffer<T> inner(b.rows);
    multiplyPanels(b, Panel<T>{weights_.data(), b.cols, 1}, false, inner.data());
    multiplyPanels(a, Panel<T>{inner.data(), b.rows, 1}, true, expected_.data());
    for (Index i = 0; i < rect_.rows; ++i) scale_ = std::max(scale_, computeAbs(expected_[i]));
  }

  bool matchesProduct(const T* product) const {
    const ScratchBuffer<T> actual(rect_.rows);
    multiplyPanels(Panel<T>{product, rect_.rows, rect_.cols}, Panel<T>{weights_.data(), rect_.cols, 1}, false,
                   actual.data());
    for (Index i = 0; i < rect_.rows; ++i)
      if (computeAbs(actual[i] - expected_[i]) > 1e-8 * scale_) return false;
    return true;
  }

 private:
  Rect rect_;
  ScratchBuffer<T> weights_, expected_;
  double scale_ = 0;
};

Index getPanelDepth(const Rect& rect) { return std::max<Index>(384, 16384 / std::max(rect.rows, rect.cols)); }

template <class T>
void sumPanels(const Node& left, const Node& right, const Rect& rect, Range terms, T* out, const TaskContext& task,
               bool useLibrary = true) {
  const Index depth = std::min(terms.size(), getPanelDepth(rect));
  const ScratchBuffer<T> leftBuffer(rect.rows * depth);
  const ScratchBuffer<T> rightBuffer(depth * rect.cols);
  std::optional<ProductChecksum<T>> checksum;
  if (useLibrary && std::min({rect.rows, rect.cols, terms.size()}) > 32) checksum.emplace(rect);
  for (Index first = terms.begin; first < terms.end; first += depth) {
    task.throwIfStopped();
    const Index count = std::min(depth, terms.end - first);
    const Panel<T> a = loadPanel(left, {rect.batchIndex, rect.row, first, rect.rows, count}, leftBuffer.data(), task);
    const Panel<T> b = loadPanel(right, {rect.batchIndex, first, rect.col, count, rect.cols}, rightBuffer.data(), task);
    if (checksum) checksum->addPanels(a, b);
    (useLibrary ? multiplyPanels<T> : multiplyPanelsNaive<T>)(a, b, first != terms.begin, out);
  }
  if (checksum && !checksum->matchesProduct(out)) sumPanels(left, right, rect, terms, out, task, false);
}

/// The range of terms in which both factors can be nonzero.
Range getNonzeroTerms(const Node& left, const Node& right, const Rect& rect) {
  return Range{rect.row - left.nonzero.below, rect.row + rect.rows + left.nonzero.above}
      .intersect({rect.col - right.nonzero.above, rect.col + rect.cols + right.nonzero.below})
      .intersect({0, left.shape.cols});
}

/// A zero outside a band or triangle is never multiplied, so it must not turn an infinity into NaN.
template <class T>
void recomputeNanElements(const Node& left, const Node& right, const Rect& rect, Range terms, T* out,
                          const TaskContext& task) {
  for (Index j = 0; j < rect.cols; ++j)
    for (Index i = 0; i < rect.rows; ++i) {
      T& value = out[j * rect.rows + i];
      if (!isNan(value)) continue;
      const Rect element{rect.batchIndex, rect.row + i, rect.col + j, 1, 1};
      const Range elementTerms = terms.intersect(getNonzeroTerms(left, right, element));
      if (elementTerms == terms) continue;
      value = 0;
      constexpr Index chunkSize = 64;  // Stopping at the first NaN keeps an all-NaN tile cheap.
      for (Index first = elementTerms.begin; first < elementTerms.end && !isNan(value); first += chunkSize) {
        T partialSum{};
        sumPanels(left, right, element, elementTerms.intersect({first, first + chunkSize}), &partialSum, task);
        value += partialSum;
      }
    }
}

/// The number of rows or columns of a product to compute at once, so that a band's panel is not mostly zeros.
Index getStripSize(const Band& band) { return std::max<Index>(16, band.below + band.above + 1); }

}  // namespace

template <class T>
void computeProductTile(const Node& left, const Node& right, const Rect& rect, Range terms, T* out,
                        const TaskContext& task) {
  const Index elementCount = rect.getElementCount();
  const Index height = std::min(rect.rows, getStripSize(left.nonzero));
  const Index width = std::min(rect.cols, getStripSize(right.nonzero));
  if (height * width < elementCount) {
    const ScratchBuffer<T> stripTile(height * width);
    for (Index j = 0; j < rect.cols; j += width)
      for (Index i = 0; i < rect.rows; i += height) {
        const Rect strip{rect.batchIndex, rect.row + i, rect.col + j, std::min(height, rect.rows - i),
                         std::min(width, rect.cols - j)};
        computeProductTile(left, right, strip, terms, stripTile.data(), task);
        for (Index col = 0; col < strip.cols; ++col)
          std::copy_n(&stripTile[col * strip.rows], strip.rows, out + (j + col) * rect.rows + i);
      }
    return;
  }
  terms = terms.intersect(getNonzeroTerms(left, right, rect));
  if (terms.empty()) return void(std::fill_n(out, elementCount, T{}));

  // A small output has too few tiles to occupy all cores, so its long sums are split across threads instead.
  constexpr Index maxChunkCount = 64;
  const bool isSmallOutput =
      std::max(left.shape.batch, right.shape.batch) * left.shape.rows * right.shape.cols <= 128 * 128;
  const Index chunkCount =
      isSmallOutput ? std::clamp<Index>(terms.size() / (2 * getPanelDepth(rect)), 1, maxChunkCount) : 1;
  if (chunkCount == 1) {
    sumPanels(left, right, rect, terms, out, task);
  } else {
    std::vector<T> partialSums(chunkCount * elementCount);
    parallelFor(chunkCount, [&](Index chunk) {
      const Range chunkTerms{terms.begin + terms.size() * chunk / chunkCount,
                             terms.begin + terms.size() * (chunk + 1) / chunkCount};
      sumPanels(left, right, rect, chunkTerms, partialSums.data() + chunk * elementCount, task);
    });
    std::copy_n(partialSums.begin(), elementCount, out);
    for (Index i = elementCount; i < chunkCount * elementCount; ++i) out[i % elementCount] += partialSums[i];
  }
  if (left.nonzero != Band{} || right.nonzero != Band{}) recomputeNanElements(left, right, rect, terms, out, task);
}

template void computeProductTile(const Node&, const Node&, const Rect&, Range, double*, const TaskContext&);
template void computeProductTile(const Node&, const Node&, const Rect&, Range, Complex*, const TaskContext&);

}  // namespace blascope
