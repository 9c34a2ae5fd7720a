#include "engine/analysis/check/downsampled_matrix.h"

#include <algorithm>
#include <cstring>

#include "engine/core/base/parallel.h"
#include "engine/core/matrix/number.h"
#include "engine/core/matrix/tiling.h"
#include "engine/core/matrix/transfer.h"

namespace blascope {
namespace {

/// Square tiles of pixels stay within a few pages in either storage order.
constexpr Index pixelTileSize = 64;

/// A finite `value` stays finite.
float toDisplayValue(double value) {
  return static_cast<float>(std::isfinite(value) ? std::clamp(value, -1e38, 1e38) : value);
}

/// Reads one part of a matrix's elements.
class DisplayReader {
 public:
  DisplayReader(const Matrix& matrix, ComplexPart part) : matrix_(matrix), part_(part) {
    const View& view = matrix.view;
    const bool isDirect = part == ComplexPart::real && matrix.bytes && view.isFullyStored() &&
                          view.packing == Packing::none && view.getExtent().isWithin({0, matrix.bytes->size()});
    if (isDirect && (view.type == ElementType::f32 || view.type == ElementType::f64)) data_ = matrix.bytes->data();
  }

  float readValue(const ElementIndex& element) const {
    const double value = data_ == nullptr                        ? readPart(element)
                         : matrix_.view.type == ElementType::f32 ? loadValue<float>(element)
                                                                 : loadValue<double>(element);
    return toDisplayValue(value);
  }

 private:
  template <class Real>
  double loadValue(const ElementIndex& element) const {
    Real value;
    std::memcpy(&value, data_ + matrix_.view.getAddress(element), sizeof value);
    return value;
  }

  double readPart(const ElementIndex& element) const {
    const Complex value = matrix_.at(element);
    return part_ == ComplexPart::real && value.imag() == 0 ? value.real() : getComplexPart(value, part_);
  }

  const Matrix& matrix_;
  ComplexPart part_;
  const std::byte* data_ = nullptr;  ///< Set if elements can be loaded without the checks of Matrix::at().
};

/// The worst mismatch of a small `block`, or else its first element.
ElementStatusPyramid::WorstElement scanBlock(const ElementStatusPyramid& statuses, const Rect& block) {
  const ElementIndex first{block.batchIndex, block.row, block.col};
  ElementStatusPyramid::WorstElement worst{first, statuses.at(first)};
  for (Index col = 0; col < block.cols; ++col)
    for (Index row = col == 0 ? 1 : 0; row < block.rows; ++row) {
      const ElementIndex element{block.batchIndex, block.row + row, block.col + col};
      if (const ElementStatus status = statuses.at(element); status > std::max(worst.status, element_status::match))
        worst = {element, status};
    }
  return worst;
}

/// The worst element of a pixel's `block` of `region`.
ElementStatusPyramid::WorstElement findWorstInBlock(const ElementStatusPyramid& statuses, const Rect& region,
                                                    const Rect& block, Index minBlockRows, Index minBlockCols) {
  if (minBlockRows * minBlockCols <= 2) return scanBlock(statuses, block);
  // The region's first elements may belong to coarse blocks that start before it.
  const Index extraRows = block.row == region.row ? std::min(block.row, minBlockRows - 1) : 0;
  const Index extraCols = block.col == region.col ? std::min(block.col, minBlockCols - 1) : 0;
  if (extraRows + extraCols > 0) {
    const Rect extendedBlock{block.batchIndex, block.row - extraRows, block.col - extraCols, block.rows + extraRows,
                             block.cols + extraCols};
    const ElementStatusPyramid::WorstElement edge = statuses.findWorst(extendedBlock, minBlockRows, minBlockCols);
    if (element_status::isMismatch(edge.status)) return edge;
  }
  return statuses.findWorst(block, minBlockRows, minBlockCols);
}

/// `makePixel` receives each pixel's block, and the size of the smallest block.
template <class PixelFactory>
DownsampledMatrix samplePixels(const Shape& shape, Rect region, Index maxRows, Index maxCols, PixelFactory makePixel) {
  const Range rows = Range{region.row, region.row + region.rows}.intersect({0, shape.rows});
  const Range cols = Range{region.col, region.col + region.cols}.intersect({0, shape.cols});
  region = {region.batchIndex, rows.begin, cols.begin, rows.size(), cols.size()};
  DownsampledMatrix result{region, std::min(region.rows, maxRows), std::min(region.cols, maxCols)};
  if (result.rows <= 0 || result.cols <= 0 || region.batchIndex < 0 || region.batchIndex >= shape.batch)
    return {region};
  result.pixels.resize(result.rows * result.cols);
  const auto computeEdges = [](Range elements, Index pixelCount) {
    std::vector<Index> boundaries(pixelCount + 1);
    for (Index i = 0; i <= pixelCount; ++i) boundaries[i] = elements.begin + i * elements.size() / pixelCount;
    return boundaries;
  };
  const std::vector<Index> rowEdges = computeEdges(rows, result.rows);
  const std::vector<Index> colEdges = computeEdges(cols, result.cols);
  const Index minBlockRows = region.rows / result.rows;
  const Index minBlockCols = region.cols / result.cols;
  const Index tilesPerRow = ceilDiv(result.cols, pixelTileSize);
  const Index tileCount = tilesPerRow * ceilDiv(result.rows, pixelTileSize);
  const auto sampleTile = [&](Index taskIndex) {
    const Index top = taskIndex / tilesPerRow * pixelTileSize;
    const Index left = taskIndex % tilesPerRow * pixelTileSize;
    for (Index x = left; x < std::min(left + pixelTileSize, result.cols); ++x)
      for (Index y = top; y < std::min(top + pixelTileSize, result.rows); ++y)
        result.pixels[y * result.cols + x] =
            makePixel(Rect{region.batchIndex, rowEdges[y], colEdges[x], rowEdges[y + 1] - rowEdges[y],
                           colEdges[x + 1] - colEdges[x]},
                      minBlockRows, minBlockCols);
  };
  // On busy cores, a helper thread can take longer to be scheduled than a small region takes in all.
  constexpr Index maxSerialElementCount = 256 * 256;
  if (region.getElementCount() > maxSerialElementCount)
    urgentParallelFor(tileCount, sampleTile);
  else
    for (Index tile = 0; tile < tileCount; ++tile) sampleTile(tile);
  return result;
}

/// Sets `member` of each pixel of `image`, which has one for each element, to the real part of `matrix`.
void copyRealParts(const Matrix& matrix, float DownsampledMatrix::Pixel::* member, DownsampledMatrix& image) {
  const ScratchBuffer<double> values(pixelTileSize * pixelTileSize);
  const Matrix transposed = matrix.getTransposed();  // A tile is column-major, and the pixels are row-major.
  const Rect& region = image.region;
  for (Index top = 0; top < image.rows; top += pixelTileSize)
    for (Index left = 0; left < image.cols; left += pixelTileSize) {
      const Rect tile{region.batchIndex, region.row + top, region.col + left, std::min(pixelTileSize, image.rows - top),
                      std::min(pixelTileSize, image.cols - left)};
      gatherTile(transposed, tile.getTransposed(), values.data());
      for (Index y = 0; y < tile.rows; ++y)
        for (Index x = 0; x < tile.cols; ++x)
          image.pixels[(top + y) * image.cols + left + x].*member = toDisplayValue(values[y * tile.cols + x]);
    }
}

}  // namespace

DownsampledMatrix downsampleMatrix(const Comparison& comparison, const Rect& region, Index maxRows, Index maxCols,
                                   ComplexPart part) {
  if (!isComplex(comparison.reference.view.type) && !isComplex(comparison.result.view.type)) part = ComplexPart::real;
  if (part == ComplexPart::real && region.rows <= maxRows && region.cols <= maxCols) {
    DownsampledMatrix image =
        samplePixels(comparison.reference.getShape(), region, maxRows, maxCols, [&](const Rect& block, Index, Index) {
          return DownsampledMatrix::Pixel{.status = comparison.statuses.at({block.batchIndex, block.row, block.col})};
        });
    copyRealParts(comparison.reference, &DownsampledMatrix::Pixel::reference, image);
    copyRealParts(comparison.result, &DownsampledMatrix::Pixel::result, image);
    return image;
  }
  const DisplayReader reference(comparison.reference, part), result(comparison.result, part);
  const auto makePixel = [&](const Rect& block, Index minBlockRows, Index minBlockCols) {
    const auto [element, status] = findWorstInBlock(comparison.statuses, region, block, minBlockRows, minBlockCols);
    return DownsampledMatrix::Pixel{reference.readValue(element), result.readValue(element), status};
  };
  return samplePixels(comparison.reference.getShape(), region, maxRows, maxCols, makePixel);
}

DownsampledMatrix downsampleMatrix(const Matrix& matrix, const Rect& region, Index maxRows, Index maxCols,
                                   ComplexPart part) {
  if (!isComplex(matrix.view.type)) part = ComplexPart::real;
  if (part == ComplexPart::real && region.rows <= maxRows && region.cols <= maxCols) {
    DownsampledMatrix image = samplePixels(matrix.getShape(), region, maxRows, maxCols,
                                           [](const Rect&, Index, Index) { return DownsampledMatrix::Pixel(); });
    copyRealParts(matrix, &DownsampledMatrix::Pixel::reference, image);
    return image;
  }
  const DisplayReader reader(matrix, part);
  return samplePixels(matrix.getShape(), region, maxRows, maxCols, [&](const Rect& block, Index, Index) {
    return DownsampledMatrix::Pixel{reader.readValue({block.batchIndex, block.row, block.col})};
  });
}

}  // namespace blascope
