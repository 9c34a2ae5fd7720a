#pragma once

#include <string>
#include <vector>

#include "engine/core/tensor/tensor.h"
#include "tests/support/random_generator.h"

namespace blascope {

double drawUniform(RandomGenerator& rng, double low, double high);
double drawNormal(RandomGenerator& rng);

/// Two correct results of one operation, before they are rounded to their stored types.
struct ResultPair {
  std::string operation;
  Extents shape;
  std::vector<double> actual, expected;
  TensorType actualType = TensorType::f32, expectedType = TensorType::f32;
};

/// Draws an operation, a shape, types and inputs. The two results use different algorithms and summation orders.
/// `minExtent` applies to the last two axes, and to a vector's length.
ResultPair drawResultPair(RandomGenerator& rng, Index minExtent);

/// Rounds `values` to `type`, saturating in f8e4m3 and the integers, and stores them row-major.
Tensor storeTensor(const std::vector<double>& values, TensorType type, const Extents& shape);

}  // namespace blascope
