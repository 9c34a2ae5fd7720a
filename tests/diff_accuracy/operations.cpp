#include "tests/diff_accuracy/operations.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <functional>
#include <numbers>

#include "engine/core/matrix/codec.h"

namespace blascope {
namespace {

using Numbers = std::vector<double>;

/// How one implementation computes.
struct Implementation {
  bool isSinglePrecision = true;
  Index blockLength = 1 << 30;              ///< Sums add the subtotals of blocks of this length.
  std::optional<TensorType> temporaryType;  ///< Of values that pass through memory between two steps.

  double roundResult(double value) const { return isSinglePrecision ? static_cast<float>(value) : value; }
  double roundTemporary(double value) const {
    return temporaryType ? roundToTensorType(*temporaryType, value) : roundResult(value);
  }

  template <class GetTerm>
  double computeSum(Index count, const GetTerm& getTerm) const {
    double total = 0;
    for (Index start = 0; start < count; start += blockLength) {
      double subtotal = 0;
      for (Index i = start; i < std::min(count, start + blockLength); ++i)
        subtotal = roundResult(subtotal + roundResult(getTerm(i)));
      total = roundResult(total + subtotal);
    }
    return total;
  }
};

/// Each operation gives `rowCount` rows of `columnCount` values.
struct Inputs {
  Index rowCount, columnCount, depth;
  Numbers left, right, elements, bias;  ///< rowCount × depth, columnCount × depth, rowCount × columnCount, columnCount.
};

Numbers computeElementwise(const Inputs& inputs, const std::function<double(Index, Index)>& compute) {
  Numbers result;
  for (Index row = 0; row < inputs.rowCount; ++row)
    for (Index column = 0; column < inputs.columnCount; ++column) result.push_back(compute(row, column));
  return result;
}

Numbers multiplyRows(const Inputs& inputs, const Numbers& left, const Implementation& implementation) {
  return computeElementwise(inputs, [&](Index row, Index column) {
    return implementation.computeSum(
        inputs.depth, [&](Index k) { return left[row * inputs.depth + k] * inputs.right[column * inputs.depth + k]; });
  });
}

Numbers computeSoftmax(Numbers values, Index rowLength, const Implementation& implementation) {
  for (auto row = values.begin(); row != values.end(); row += rowLength) {
    const double maximum = *std::max_element(row, row + rowLength);
    std::transform(row, row + rowLength, row, [&](double value) {
      return implementation.roundResult(std::exp(implementation.roundResult(value - maximum)));
    });
    const double sum = implementation.computeSum(rowLength, [&](Index i) { return row[i]; });
    std::transform(row, row + rowLength, row, [&](double value) { return implementation.roundTemporary(value / sum); });
  }
  return values;
}

Numbers computeLinear(const Inputs& inputs, const Implementation& implementation,
                      const std::function<double(double)>& activate) {
  Numbers result = multiplyRows(inputs, inputs.left, implementation);
  for (Index i = 0; i < std::ssize(result); ++i)
    result[i] = activate(implementation.roundTemporary(result[i] / std::sqrt(inputs.depth)) +
                         inputs.bias[i % inputs.columnCount]);
  return result;
}

Numbers computeLayerNorm(const Inputs& inputs, const Implementation& implementation) {
  const Index length = inputs.columnCount;
  Numbers result = inputs.elements;
  for (auto row = result.begin(); row != result.end(); row += length) {
    const double mean =
        implementation.computeSum(length, [&](Index i) { return row[i]; }) / static_cast<double>(length);
    const double variance = implementation.computeSum(length, [&](Index i) {
      return (row[i] - mean) * (row[i] - mean);
    }) / static_cast<double>(length);
    for (Index i = 0; i < length; ++i)
      row[i] = implementation.roundTemporary((row[i] - mean) / std::sqrt(variance + 1e-5)) + inputs.bias[i];
  }
  return result;
}

Numbers computeMaskedScores(const Inputs& inputs, const Implementation& implementation, double mask) {
  const Numbers scores = multiplyRows(inputs, inputs.left, implementation);
  return computeElementwise(inputs, [&](Index row, Index column) {
    return column > row % inputs.columnCount + inputs.columnCount / 4
               ? mask
               : scores[row * inputs.columnCount + column] / std::sqrt(inputs.depth);
  });
}

Numbers computeCumulativeSum(const Inputs& inputs, const Implementation& implementation) {
  return computeElementwise(inputs, [&](Index row, Index column) {
    return implementation.computeSum(std::min<Index>(column + 1, 64),
                                     [&](Index i) { return inputs.elements[row * inputs.columnCount + column - i]; });
  });
}

struct TestOperation {
  std::string_view name;
  std::function<Numbers(const Inputs&, const Implementation&)> compute;
  std::function<void(Inputs&)> prepare = [](Inputs&) {};
};

void scaleRows(Numbers& values, Index rowLength, const std::function<double(Index)>& getFactor) {
  for (Index i = 0; i < std::ssize(values); ++i) values[i] *= getFactor(i / rowLength);
}

std::vector<TestOperation> listOperations() {
  using In = const Inputs&;
  using Impl = const Implementation&;
  const auto matmul = [](In inputs, Impl implementation) { return multiplyRows(inputs, inputs.left, implementation); };
  const auto softmax = [](In inputs, Impl implementation) {
    return computeSoftmax(inputs.elements, inputs.columnCount, implementation);
  };
  return {
      {"matmul", matmul},
      {"positive matmul", matmul,
       [](Inputs& inputs) {
         for (Numbers* values : {&inputs.left, &inputs.right})
           for (double& value : *values) value = std::abs(value) / 4;
       }},
      {"matmul with scaled rows", matmul,
       [](Inputs& inputs) {
         scaleRows(inputs.left, inputs.depth, [](Index row) { return std::exp2(-(row * 5 % 7)); });
       }},
      {"matmul with outlier columns", matmul,
       [](Inputs& inputs) {
         scaleRows(inputs.right, inputs.depth, [](Index column) { return column % 17 == 5 ? 8 : 0.125; });
       }},
      {"linear", [](In inputs, Impl implementation) { return computeLinear(inputs, implementation, std::identity()); }},
      {"linear with ReLU",
       [](In inputs, Impl implementation) {
         return computeLinear(inputs, implementation, [](double x) { return std::max(x, 0.0); });
       }},
      {"linear with GELU",
       [](In inputs, Impl implementation) {
         return computeLinear(inputs, implementation,
                              [](double x) { return x / 2 * std::erfc(-x / std::numbers::sqrt2); });
       }},
      {"softmax", softmax},
      {"peaked softmax", softmax, [](Inputs& inputs) { scaleRows(inputs.elements, 1, [](Index) { return 2; }); }},
      {"attention",
       [](In inputs, Impl implementation) {
         return multiplyRows(inputs, computeSoftmax(inputs.left, inputs.depth, implementation), implementation);
       }},
      {"layer norm", computeLayerNorm},
      {"scores with an infinite mask",
       [](In inputs, Impl implementation) {
         return computeMaskedScores(inputs, implementation, -std::numeric_limits<double>::infinity());
       }},
      {"scores with a finite mask",
       [](In inputs, Impl implementation) { return computeMaskedScores(inputs, implementation, -1e4); }},
      {"windowed sum", computeCumulativeSum},
  };
}

Extents drawShape(RandomGenerator& rng, Index minExtent) {
  const auto drawExtent = [&] {
    return std::max(minExtent,
                    rng.drawOneIn(3) ? rng.pickOne<Index>({16, 32, 48, 64}) : rng.drawInteger(minExtent, 56));
  };
  const Index rank = rng.pickOne<Index>({1, 2, 2, 2, 3, 4, 5});
  if (rank == 1) return {rng.drawInteger(minExtent * minExtent, 1500)};
  Extents shape;
  while (std::ssize(shape) < rank - 2) shape.push_back(rng.drawInteger(1, 3));
  shape.push_back(rank > 3 ? std::max(minExtent, drawExtent() / 3) : drawExtent());
  shape.push_back(drawExtent());
  return shape;
}

std::pair<TensorType, TensorType> drawTypes(RandomGenerator& rng, std::string_view operation) {
  using enum TensorType;
  using Types = std::pair<TensorType, TensorType>;
  // An FP8 output has a scale that puts its values well inside its range.
  if ((operation == "matmul" || operation == "linear" || operation == "layer norm") && rng.drawOneIn(2))
    return rng.pickOne<Types>(
        {{f8e4m3, f32}, {f8e4m3, f8e4m3}, {f8e5m2, f32}, {f8e4m3, bf16}, {i8, f32}, {i32, i32}, {i64, i16}});
  return rng.pickOne<Types>(
      {{f32, f32}, {f32, f32}, {f32, f64}, {f64, f64}, {f16, f16}, {f16, f32}, {bf16, bf16}, {bf16, f32}, {f32, bf16}});
}

Inputs drawInputs(RandomGenerator& rng, const Extents& shape, TensorType type) {
  const Index elementCount = computeElementCount(shape), columnCount = shape.back(),
              rowCount = elementCount / columnCount;
  const Index maxDepth = std::min(100'000 / elementCount, 8'000 / (rowCount + columnCount));
  const Index depth = std::clamp<Index>(rng.pickOne<Index>({8, 24, 64, 256, 4096}), 4, std::max<Index>(4, maxDepth));
  const auto drawValues = [&](Index count) {
    Numbers values(count);
    for (double& value : values) value = roundToTensorType(type, drawNormal(rng));
    return values;
  };
  return {rowCount,
          columnCount,
          depth,
          drawValues(rowCount * depth),
          drawValues(columnCount * depth),
          drawValues(elementCount),
          drawValues(columnCount)};
}

Implementation drawImplementation(RandomGenerator& rng, TensorType type) {
  Implementation implementation{type != TensorType::f64, rng.pickOne<Index>({3, 8, 32, 1 << 30})};
  if ((type == TensorType::f16 || type == TensorType::bf16) && rng.drawOneIn(2)) implementation.temporaryType = type;
  return implementation;
}

std::uint8_t encodeFloat8(TensorType type, double value) {
  if (type == TensorType::f8e5m2) return codec::Half::encode(roundToTensorType(type, value)) >> 8;
  if (std::isnan(value)) return 0x7f;
  // Scaled by 2^-8, e4m3's exponent bias becomes that of f16.
  const auto bits = codec::Half::encode(roundToTensorType(type, std::clamp(value, -448.0, 448.0)) * 0x1p-8);
  return (bits >> 8 & 0x80) | (bits >> 7 & 0x7f);
}

void storeValue(double value, TensorType type, std::byte* address) {
  const auto store = [&](auto bits) { std::memcpy(address, &bits, getElementSize(type)); };
  if (isInteger(type))
    return store(std::isnan(value) ? 0
                                   : std::llrint(std::clamp(value, std::max(-getTraits(type).maxValue - 1, -1e18),
                                                            std::min(getTraits(type).maxValue, 1e18))));
  if (getElementSize(type) == 1) return store(encodeFloat8(type, value));
  if (type == TensorType::f16) return store(codec::Half::encode(value));
  if (type == TensorType::bf16) return store(codec::Bfloat::encode(value));
  return type == TensorType::f32 ? store(static_cast<float>(value)) : store(value);
}

}  // namespace

double drawUniform(RandomGenerator& rng, double low, double high) {
  return low + (high - low) * static_cast<double>(rng.drawInteger(0, (Index{1} << 52) - 1)) * 0x1p-52;
}

double drawNormal(RandomGenerator& rng) {
  const double radius = std::sqrt(-2 * std::log(drawUniform(rng, 0x1p-52, 1)));
  return radius * std::cos(drawUniform(rng, 0, 2 * std::numbers::pi));
}

ResultPair drawResultPair(RandomGenerator& rng, Index minExtent) {
  static const std::vector<TestOperation> operations = listOperations();
  const TestOperation& operation = operations[rng.drawInteger(0, std::ssize(operations) - 1)];
  ResultPair pair{std::string(operation.name), drawShape(rng, minExtent)};
  std::tie(pair.actualType, pair.expectedType) = drawTypes(rng, operation.name);
  const bool hasTwoBytes = pair.actualType == TensorType::f16 || pair.actualType == TensorType::bf16;
  Inputs inputs = drawInputs(rng, pair.shape, hasTwoBytes ? pair.actualType : TensorType::f32);
  operation.prepare(inputs);
  pair.actual = operation.compute(inputs, drawImplementation(rng, pair.actualType));
  pair.expected = operation.compute(inputs, drawImplementation(rng, pair.expectedType));
  double scale = 1;
  if (getElementSize(pair.actualType) == 1 || isInteger(pair.actualType))
    scale = 100 /
            std::max(1e-9, std::abs(std::ranges::max(pair.expected, {}, [](double value) { return std::abs(value); })));
  else if (pair.actualType != TensorType::f16 && !operation.name.contains("mask") && rng.drawOneIn(4))
    scale = std::exp2(rng.drawInteger(-60, 60));
  for (Numbers* values : {&pair.actual, &pair.expected}) scaleRows(*values, 1, [&](Index) { return scale; });
  if (isInteger(pair.expectedType)) {  // Integer arithmetic is exact.
    for (double& value : pair.expected) value = std::nearbyint(value);
    pair.actual = pair.expected;
  }
  return pair;
}

Tensor storeTensor(const std::vector<double>& values, TensorType type, const Extents& shape) {
  const auto buffer = HostBuffer::allocate(std::ssize(values) * getElementSize(type));
  for (Index i = 0; i < std::ssize(values); ++i) storeValue(values[i], type, buffer->data() + i * getElementSize(type));
  return {type, shape, {}, buffer->data(), buffer};
}

}  // namespace blascope
