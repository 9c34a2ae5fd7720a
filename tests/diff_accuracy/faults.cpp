#include "tests/diff_accuracy/faults.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

namespace blascope {
namespace {

/// Changes the actual result of a pair. Each function returns false if its fault does not apply to the pair.
class FaultInjector {
 public:
  FaultInjector(RandomGenerator& rng, ResultPair pair)
      : rng_(rng),
        pair_(std::move(pair)),
        shape_(pair_.shape),
        declaredType_(pair_.actualType),
        correct_(pair_.actual) {
    double sum = 0, count = 0;
    for (const double value : pair_.expected)
      if (std::isfinite(value) && value != -1e4) sum += value * value, ++count;
    rootMeanSquare_ = std::sqrt(sum / count);
  }

  bool storeColumnMajor() {
    return isMatrix() && moveElements([&](Index i) {
             return getMatrixStart(i) + i % getRowCount() * getColumnCount() + i % getMatrixSize() / getRowCount();
           });
  }
  bool readColumnMajor() {
    return isMatrix() &&
           moveElements([&](Index i) { return getMatrixStart(i) + getColumn(i) * getRowCount() + getRow(i); });
  }
  bool exchangeAxes() {
    if (!isMatrix()) return false;
    const Index first = rng_.drawInteger(0, std::ssize(shape_) - 2),
                second = rng_.drawInteger(first + 1, std::ssize(shape_) - 1);
    Extents strides = computeRowMajorStrides(shape_);
    std::swap(strides[first], strides[second]);
    std::swap(shape_[first], shape_[second]);
    return moveElements([&](Index i) {
      return std::inner_product(strides.begin(), strides.end(), unravelIndex(i, shape_).begin(), Index{0});
    });
  }
  bool readWithPitch() {
    const Index pitch = drawPitch();
    return isMatrix() && moveElements([&](Index i) { return i / getColumnCount() * pitch + getColumn(i); });
  }
  bool storeWithPitch() {
    const Index pitch = drawPitch();
    std::ranges::fill(pair_.actual, 0);
    for (Index i = 0; i < getCount(); ++i)
      if (const Index address = i / getColumnCount() * pitch + getColumn(i); address < getCount())
        pair_.actual[address] = correct_[i];
    return isMatrix();
  }
  bool shiftElements() {
    const Index shift =
        rng_.pickOne<Index>({1, -1}) *
        (isMatrix() && rng_.drawOneIn(3) ? getColumnCount() * rng_.drawInteger(1, 2) : rng_.drawInteger(1, 20));
    return moveElements([&](Index i) { return i - shift; });
  }
  bool shuffleSlices() {
    const auto [extent, stride] = drawAxis();
    std::vector<Index> order(extent);
    std::ranges::iota(order, 0);
    for (Index count = rng_.drawOneIn(2) ? 1 : extent; count > 0; --count) {
      const Index first = rng_.drawInteger(0, extent - 1);
      std::swap(order[first], order[rng_.drawInteger(0, extent - 1)]);
    }
    return isMatrix() && extent > 1 && moveSlices(extent, stride, [&](Index slice) { return order[slice]; });
  }
  bool repeatSlices() {
    const auto [extent, stride] = drawAxis();
    const Index period = rng_.drawInteger(1, std::max<Index>(1, extent / 2));
    return isMatrix() && moveSlices(extent, stride, [&](Index slice) { return slice % period; });
  }
  bool interleaveColumns() {
    const auto group = rng_.pickOne<Index>({4, 8, 16});
    return getColumnCount() % group == 0 &&
           moveElements([&](Index i) { return i - i % group + i % group * 2 % group + i % group * 2 / group; });
  }
  bool exchangeTiles() {
    constexpr Index size = 8;
    if (!isMatrix() || getRowCount() % size != 0 || getColumnCount() % size != 0) return false;
    const auto drawCorner = [&] {
      const Index row = rng_.drawInteger(0, getRowCount() / size - 1);
      return (row * getColumnCount() + rng_.drawInteger(0, getColumnCount() / size - 1)) * size;
    };
    const Index first = drawCorner(), second = drawCorner();
    for (Index i = 0; i < size * size; ++i)
      std::swap(pair_.actual[first + i / size * getColumnCount() + i % size],
                pair_.actual[second + i / size * getColumnCount() + i % size]);
    return true;
  }

  bool scaleAll() {
    const double factor = rng_.pickOne({0.125, 0.5, 0.9, 0.95, -1.0, 1.05, 1.2});
    return changeValues([&](Index, double value) { return factor * value; });
  }
  bool scaleSlices() {
    const auto [extent, stride] = drawAxis();
    std::vector<double> factors(extent);
    for (double& factor : factors) factor = drawUniform(rng_, 0.3, 1.25);
    return isMatrix() && extent > 1 &&
           changeValues([&](Index i, double value) { return factors[i / stride % extent] * value; });
  }
  bool addConstant() {
    const double term = rng_.pickOne({0.1, -0.2, 0.5}) * rootMeanSquare_;
    return changeValues([&](Index, double value) { return value + term; });
  }
  bool addToSlices() {
    const auto [extent, stride] = drawAxis();
    std::vector<double> terms(extent);
    for (double& term : terms) term = 0.25 * rootMeanSquare_ * drawNormal(rng_);
    return isMatrix() && extent > 1 &&
           changeValues([&](Index i, double value) { return value + terms[i / stride % extent]; });
  }

  bool leaveUnwritten() {
    const double fill =
        rng_.drawOneIn(3) && !isInteger(pair_.actualType) ? std::numeric_limits<double>::quiet_NaN() : 0;
    const auto contains = drawRegion();
    for (Index i = 0; i < getCount(); ++i)
      if (contains(i)) pair_.actual[i] = fill;
    return true;
  }
  bool corruptRegion() {
    const auto contains = drawRegion();
    return changeValues(
        [&](Index i, double value) { return contains(i) ? value + 0.5 * rootMeanSquare_ * drawNormal(rng_) : value; });
  }
  bool corruptElement() {
    const Index index = rng_.drawInteger(0, getCount() - 1);
    return changeValues([&](Index i, double value) {
      return i == index ? value - std::copysign(0.5 * rootMeanSquare_ + 0.3 * std::abs(value), value) : value;
    });
  }

  bool reinterpretBits() {
    using enum TensorType;
    for (const auto& [first, second] : {std::pair{f16, bf16}, {f32, i32}, {f8e4m3, f8e5m2}, {f64, i64}})
      if (pair_.actualType == first || pair_.actualType == second)
        declaredType_ = pair_.actualType == first ? second : first;
    return declaredType_ != pair_.actualType;
  }
  bool truncateToIntegers() {
    return getElementSize(pair_.actualType) > 1 && rescale(6) &&
           changeValues([](Index, double value) { return std::trunc(value); });
  }
  bool overflowHalf() {
    return pair_.actualType == TensorType::f16 && pair_.expectedType == TensorType::f32 && rescale(50'000);
  }
  bool saturate() {
    const double limit = 1.1 * rootMeanSquare_;
    return changeValues([&](Index, double value) { return std::clamp(value, -limit, limit); });
  }
  bool roundOperands() {
    const double roundoff = pair_.actualType == TensorType::f64 ? 0x1p-24 : rng_.pickOne({0x1p-11, 0x1p-8});
    const bool isWide = std::min(getElementSize(pair_.actualType), getElementSize(pair_.expectedType)) >= 4 &&
                        !isInteger(pair_.actualType);
    return isWide && pair_.operation == "matmul" && changeValues([&](Index, double value) {
             return value + 0.6 * roundoff * rootMeanSquare_ * drawNormal(rng_);
           });
  }
  bool addIndependentError() {
    return changeValues([&](Index, double value) { return value + 0.3 * rootMeanSquare_ * drawNormal(rng_); });
  }

  /// Empty if the stored bits are those of the correct result.
  std::optional<FaultyPair> storePair() const {
    const Tensor actual = storeTensor(pair_.actual, pair_.actualType, shape_),
                 correct = storeTensor(correct_, pair_.actualType, shape_);
    const Tensor expected = storeTensor(pair_.expected, pair_.expectedType, pair_.shape);
    bool isChanged = declaredType_ != pair_.actualType;
    for (Index i = 0; i < getCount(); ++i)
      isChanged |= actual.getValue(i) != correct.getValue(i) ||
                   (std::isinf(actual.getValue(i)) && std::isfinite(expected.getValue(i)));
    if (!isChanged) return std::nullopt;
    return FaultyPair{
        .operation = pair_.operation, .actual = actual.makeView(declaredType_, shape_), .expected = expected};
  }

 private:
  bool isMatrix() const { return shape_.size() > 1; }
  Index getCount() const { return std::ssize(correct_); }
  Index getColumnCount() const { return shape_.back(); }
  Index getRowCount() const { return isMatrix() ? shape_.end()[-2] : 1; }
  Index getMatrixSize() const { return getRowCount() * getColumnCount(); }
  Index getColumn(Index index) const { return index % getColumnCount(); }
  Index getRow(Index index) const { return index / getColumnCount() % getRowCount(); }
  Index getMatrixStart(Index index) const { return index - index % getMatrixSize(); }

  Index drawPitch() { return getColumnCount() + rng_.pickOne<Index>({-2, -1, 1, 2, 3, 8}); }
  /// An extent and its stride.
  std::pair<Index, Index> drawAxis() {
    const Index axis = rng_.drawInteger(0, std::ssize(shape_) - 1);
    return {shape_[axis], computeRowMajorStrides(shape_)[axis]};
  }
  std::function<bool(Index)> drawRegion() {
    const Index tail = rng_.drawInteger(1, 3), size = rng_.pickOne<Index>({4, 8});
    const Index corner = rng_.drawInteger(0, getCount() - 1);
    switch (rng_.drawInteger(0, isMatrix() ? 5 : 1)) {
      case 0: return [=, this](Index i) { return i >= getCount() - tail * size; };
      case 1:
        return [=, this](Index i) {
          return getMatrixStart(i) == getMatrixStart(corner) && getRow(i) / size == getRow(corner) / size &&
                 getColumn(i) / size == getColumn(corner) / size;
        };
      case 2: return [=, this](Index i) { return getRow(i) >= getRowCount() - tail; };
      case 3: return [=, this](Index i) { return getColumn(i) >= getColumnCount() - tail; };
      case 4: return [=, this](Index i) { return getColumn(i) % size == tail; };
      default:
        return
            [this](Index i) { return getRow(i) - getColumn(i) > std::max<Index>(0, getRowCount() - getColumnCount()); };
    }
  }

  /// A source outside the tensor gives 0.
  bool moveElements(const std::function<Index(Index)>& getSource) {
    for (Index i = 0; i < getCount(); ++i) {
      const Index source = getSource(i);
      pair_.actual[i] = source >= 0 && source < getCount() ? correct_[source] : 0;
    }
    return true;
  }
  bool moveSlices(Index extent, Index stride, const std::function<Index(Index)>& getSource) {
    return moveElements([&](Index i) { return i + (getSource(i / stride % extent) - i / stride % extent) * stride; });
  }
  /// A mask is applied after the fault. Integer results have no factor or term that is not an integer.
  bool changeValues(const std::function<double(Index, double)>& change) {
    for (Index i = 0; i < getCount(); ++i)
      if (std::isfinite(correct_[i]) && correct_[i] != -1e4) pair_.actual[i] = change(i, pair_.actual[i]);
    return !isInteger(pair_.actualType);
  }
  bool rescale(double rootMeanSquare) {
    for (std::vector<double>* values : {&pair_.actual, &pair_.expected, &correct_})
      for (double& value : *values) value *= rootMeanSquare / rootMeanSquare_;
    return !pair_.operation.contains("mask");
  }

  RandomGenerator& rng_;
  ResultPair pair_;
  Extents shape_;
  TensorType declaredType_;
  std::vector<double> correct_;
  double rootMeanSquare_ = 0;
};

struct InjectedFault {
  std::string name;
  bool (FaultInjector::*inject)();
  std::vector<PatternKind> kinds;
};

std::vector<InjectedFault> listFaults() {
  using enum PatternKind;
  // On square matrices the other order is the transpose.
  return {{"column-major store", &FaultInjector::storeColumnMajor, {order, transpose}},
          {"column-major read", &FaultInjector::readColumnMajor, {order, transpose}},
          {"exchanged axes", &FaultInjector::exchangeAxes, {transpose}},
          {"read pitch", &FaultInjector::readWithPitch, {leadingDimension}},
          {"store pitch", &FaultInjector::storeWithPitch, {leadingDimension}},
          {"shift", &FaultInjector::shiftElements, {offset}},
          {"shuffled slices", &FaultInjector::shuffleSlices, {permutation}},
          {"repeated slices", &FaultInjector::repeatSlices, {permutation}},
          {"interleaved columns", &FaultInjector::interleaveColumns, {permutation}},
          {"exchanged tiles", &FaultInjector::exchangeTiles, {permutation}},
          {"constant factor", &FaultInjector::scaleAll, {scalar}},
          {"factor per slice", &FaultInjector::scaleSlices, {scalar}},
          {"constant term", &FaultInjector::addConstant, {bias}},
          {"term per slice", &FaultInjector::addToSlices, {bias}},
          {"unwritten region", &FaultInjector::leaveUnwritten, {unwritten}},
          {"wrong region", &FaultInjector::corruptRegion, {region}},
          {"wrong element", &FaultInjector::corruptElement, {region}},
          {"reinterpreted bits", &FaultInjector::reinterpretBits, {type}},
          {"integer truncation", &FaultInjector::truncateToIntegers, {type}},
          {"f16 overflow", &FaultInjector::overflowHalf, {overflow}},
          {"saturation", &FaultInjector::saturate, {overflow}},
          {"coarser operands", &FaultInjector::roundOperands, {precision}},
          {"independent error", &FaultInjector::addIndependentError, {unexplained}}};
}

}  // namespace

FaultyPair drawFaultyPair(RandomGenerator& rng) {
  constexpr Index minExtent = 8;
  static const std::vector<InjectedFault> faults = listFaults();
  const InjectedFault& fault = faults[rng.drawInteger(0, std::ssize(faults) - 1)];
  while (true) {
    FaultInjector injector(rng, drawResultPair(rng, minExtent));
    std::optional<FaultyPair> pair = (injector.*fault.inject)() ? injector.storePair() : std::nullopt;
    if (!pair) continue;
    pair->fault = fault.name;
    pair->kinds = fault.kinds;
    return std::move(*pair);
  }
}

}  // namespace blascope
