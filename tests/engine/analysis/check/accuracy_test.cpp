#include "tests/support/accuracy.h"

#include <gtest/gtest.h>

#include "engine/device/cpu/cpu_device.h"
#include "tests/support/float8_accuracy.h"

namespace blascope {
namespace {

TEST(Accuracy, ProductsHaveNoFalsePositive) {
  expectProductsMatch(*makeCpuDevice(), {1, 33, 20}, 64);
  expectProductsMatch(*makeCpuDevice(), {1, 4, 2}, 65'536);
}

TEST(Accuracy, LongSumsHaveNoFalsePositive) { expectLongSumsMatch(*makeCpuDevice(), 65'536); }
TEST(Accuracy, RoutinesHaveNoFalsePositive) { expectRoutinesMatch(*makeCpuDevice(), 12); }
TEST(Accuracy, OneDroppedTermIsAMismatch) { expectDroppedTermIsMismatch(*makeCpuDevice()); }

TEST(Accuracy, Float8LayersHaveNoFalsePositive) { expectFloat8LayersMatch(*makeCpuDevice(), 16, 256); }
TEST(Accuracy, Float8MistakesAreMismatches) { expectFloat8MistakesAreMismatches(*makeCpuDevice(), 65'536); }

}  // namespace
}  // namespace blascope
