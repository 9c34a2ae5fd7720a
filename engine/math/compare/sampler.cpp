#include "engine/math/compare/sampler.h"

#include <algorithm>
#include <cmath>

#include "engine/core/base/transform.h"
#include "engine/core/matrix/fill_pattern.h"
#include "engine/math/reference/error_propagation.h"
#include "engine/math/reference/leaf_product.h"

namespace blascope {
namespace {

enum SampleLayer { expectedLayer, actualLayer, magnitudeLayer, sampleLayerCount };

View getLayerView(View view, SampleLayer layer) {
  view.origin += layer * view.batchStride * getElementSize(view.type);
  view.shape.batch = 1;
  return view;
}

/// `array` must be dense.
BufferView makeBlockView(BufferView array, Range rows, Range cols) {
  array.view.origin = array.view.getAddress({0, rows.begin, cols.begin});
  array.view.shape = {1, rows.size(), cols.size()};
  array.view.stored = {};
  return array;
}

/// Random signs keep a common rounding error from adding up, and unequal sizes keep two errors from cancelling.
Matrix makeChecksumWeights(Index count) {
  const auto weights = HostBuffer::allocate(count * Index{sizeof(double)});
  const FillComponent random{.maxBelowOne = 1};
  for (Index i = 0; i < count; ++i) {
    const double value = random.toUniform(mixBits(i + 1));
    weights->as<double>()[i] = value + std::copysign(2, value);
  }
  return {weights, View::makeContiguous(ElementType::f64, {1, count, 1})};
}

/// Computes the weighted sum of each row of a region, without computing its elements.
class RowChecksums {
 public:
  RowChecksums(const Rect& region, ArrayReader& reader)
      : rows_{region.row, region.row + region.rows},
        cols_{region.col, region.col + region.cols},
        weights_(makeChecksumWeights(region.cols)),
        reader_(reader) {}

  /// Returns |actual - expected| for each row.
  Matrix computeResiduals(const SampledFormula& expected, const SampledFormula& actual, const TaskContext& task) {
    const Formula expectedSums = sumRows(expected.function, expected.terms);
    const Formula difference = sumRows(actual.function, actual.terms) + Formula::fromNumber(-1) * expectedSums;
    return evaluateFormula(Formula::makeNode(Formula::Op::abs, difference), sums_, task);
  }

 private:
  /// Returns a formula over `sums_`.
  Formula sumRows(const Formula& function, const std::vector<SampledFormula::Term>& terms) {
    if (function.isNumber()) return function;
    if (function.op == Formula::Op::symbol) return addSums(sumTermRows(terms[function.symbol]));
    if (function.op == Formula::Op::elementwise) {
      const auto getBlock = [&](int index) {
        return makeBlockView(terms[function.args[index].symbol][0], rows_, cols_);
      };
      return addSums(reader_.multiplyVector(std::array{getBlock(0), getBlock(1)}, weights_));
    }
    Formula sums = function;
    for (Formula& arg : sums.args) arg = sumRows(arg, terms);
    return sums;
  }

  Matrix sumTermRows(const SampledFormula::Term& term) {
    if (term.size() == 1) return reader_.multiplyVector(std::array{makeBlockView(term[0], rows_, cols_)}, weights_);
    const Range inner{0, term[0].view.shape.cols};
    return reader_.multiplyVector(std::array{makeBlockView(term[0], rows_, inner)},
                                  reader_.multiplyVector(std::array{makeBlockView(term[1], inner, cols_)}, weights_));
  }

  Formula addSums(Matrix sums) {
    sums_.push_back(std::move(sums));
    return Formula::fromSymbol(static_cast<int>(sums_.size()) - 1);
  }

  Range rows_, cols_;
  Matrix weights_;
  ArrayReader& reader_;
  std::vector<Matrix> sums_;
};

/// One row of each block of rows.
std::vector<Index> selectSampleRows(const SampleRequest& request, ArrayReader& reader, const TaskContext& task) {
  const Rect& region = request.region;
  const Index blockCount = request.getSampleView().shape.rows;
  Matrix residuals;
  if (request.usesChecksums() && blockCount < region.rows)
    residuals = RowChecksums(region, reader).computeResiduals(request.checksummed, request.actual, task);
  const auto isLess = [](double a, double b) { return !std::isnan(a) && !(b <= a); };  // NaN is the largest.
  std::vector<Index> rows;
  for (Index block = 0; block < blockCount; ++block) {
    Index row = block * region.rows / blockCount;
    if (const double* values = residuals.bytes ? residuals.bytes->as<double>() : nullptr)
      row = std::max_element(values + row, values + (block + 1) * region.rows / blockCount, isLess) - values;
    rows.push_back(region.row + row);
  }
  return rows;
}

/// Samples each distinct term once.
class TermSampler {
 public:
  TermSampler(SampleGrid grid, ArrayReader& reader) : grid_(std::move(grid)), reader_(reader) {}

  std::vector<ArrayReader::ProductSamples> sampleTerms(const SampledFormula& formula) {
    return transformToVector(formula.terms, [&](const SampledFormula::Term& term) {
      const auto isSameArray = [](const BufferView& a, const BufferView& b) {
        return a.buffer == b.buffer && areViewsEquivalent(a.view, b.view);
      };
      for (const auto& [cachedTerm, samples] : cache_)
        if (std::ranges::equal(cachedTerm, term, isSameArray)) return samples;
      return cache_.emplace_back(term, sampleTerm(term)).second;
    });
  }

 private:
  /// An axis of length 1 stays so, to be broadcast.
  ArrayReader::ProductSamples sampleTerm(const SampledFormula::Term& term) const {
    const Shape shape = getTermShape(term);
    const std::vector<Index> first{0};
    const SampleGrid termGrid{shape.rows == 1 ? first : grid_.rows, shape.cols == 1 ? first : grid_.cols};
    if (term.size() == 2) return reader_.multiplySamples(term[0], term[1], termGrid);
    const Matrix values = reader_.gatherSamples(term[0], termGrid);
    return {values, values};
  }

  SampleGrid grid_;
  ArrayReader& reader_;
  std::vector<std::pair<SampledFormula::Term, ArrayReader::ProductSamples>> cache_;
};

/// A product's error scales with Σ|a||b|, so the absolute value of term i becomes that of symbol `termCount` + i.
Formula substituteTermMagnitudes(Formula magnitude, int termCount) {
  if (magnitude.op == Formula::Op::abs && magnitude.args[0].symbol >= 0) magnitude.args[0].symbol += termCount;
  for (Formula& arg : magnitude.args) arg = substituteTermMagnitudes(std::move(arg), termCount);
  return magnitude;
}

}  // namespace

bool SampleRequest::usesChecksums() const {
  constexpr Index maxChecksumLength = Index{1} << 17;  // A thin matrix's checksums are nearly as large as it is.
  const auto isShort = [](const SampledFormula::Term& term) {
    return term.size() == 1 || term[0].view.shape.cols <= maxChecksumLength;
  };
  return checksummed.hasChecksums() && actual.hasChecksums() &&
         getTermShape(checksummed.terms[0]) == getTermShape(actual.terms[0]) &&
         std::max(region.rows, region.cols) <= maxChecksumLength && std::ranges::all_of(checksummed.terms, isShort);
}

View SampleRequest::getSampleView() const {
  return View::makeContiguous(
      isComplex ? ElementType::cf64 : ElementType::f64,
      {sampleLayerCount, std::min(region.rows, maxGridExtent), std::min(region.cols, maxGridExtent)});
}

void sampleFormulas(const SampleRequest& request, ArrayReader& reader, std::span<std::byte> output,
                    const TaskContext& task) {
  const SampleRequest transposed{request.expected.getTransposed(), request.actual.getTransposed(),
                                 request.region.getTransposed(), request.checksummed.getTransposed()};
  TermSampler sampler({selectSampleRows(request, reader, task), selectSampleRows(transposed, reader, task)}, reader);
  const auto writeLayer = [&](SampleLayer layer, const Formula& function, const std::vector<Matrix>& symbols) {
    Expression(function, symbols, task).writeTo(getLayerView(request.getSampleView(), layer), output, task);
  };
  using Samples = ArrayReader::ProductSamples;
  const std::vector<Samples> expected = sampler.sampleTerms(request.expected);
  writeLayer(expectedLayer, request.expected.function, transformToVector(expected, &Samples::values));
  writeLayer(actualLayer, request.actual.function,
             transformToVector(sampler.sampleTerms(request.actual), &Samples::values));
  std::vector<Matrix> symbols = transformToVector(expected, &Samples::values);
  const Formula magnitude = makeMagnitudeFormula(
      request.expected.function, transformToVector(symbols, &Matrix::getShape), request.expected.function);
  symbols.append_range(transformToVector(expected, &Samples::magnitudes));
  writeLayer(magnitudeLayer, substituteTermMagnitudes(magnitude, static_cast<int>(expected.size())), symbols);
}

Comparison compareSamples(const Matrix& samples, ElementType resultType, CompareRules rules, const TaskContext& task) {
  const auto getLayer = [&](SampleLayer layer) { return Matrix{samples.bytes, getLayerView(samples.view, layer)}; };
  Comparison comparison{.reference = getLayer(expectedLayer)};
  const View resultView = View::makeContiguous(resultType, comparison.reference.getShape());
  const auto result = HostBuffer::allocate(resultView.getExtent().end);
  Expression(Formula::fromSymbol(0), std::array{getLayer(actualLayer)}, task)
      .writeTo(resultView, result->getBytes(), task);
  comparison.result = {result, resultView};
  comparison.range = computeValueRange(comparison.reference, task);
  rules.rounding.bindFormula(Formula::fromSymbol(0), {getLayer(magnitudeLayer)}, comparison.reference, comparison.range,
                             task);
  comparison.tolerance = rules.rounding;
  compareElements(comparison, rules, task);
  return comparison;
}

}  // namespace blascope
