#include "tests/support/accuracy.h"

#include "tests/gpu/gpu_test.h"

namespace blascope {
namespace {

TEST_F(GpuTest, ShortProductsHaveNoFalsePositives) {
  for (const Index k : {4, 64, 512}) expectProductsMatch(*gpu, {1, 260, 136}, k);
  expectProductsMatch(*gpu, {1, 512, 512}, 4096);
}

TEST_F(GpuTest, LongProductsHaveNoFalsePositives) {
  expectProductsMatch(*gpu, {1, 48, 40}, 65'536);
  expectProductsMatch(*gpu, {1, 4, 1}, 65'536);
}

TEST_F(GpuTest, LongSumsHaveNoFalsePositives) {
  for (const Index length : {1000, 65'536}) expectLongSumsMatch(*gpu, length);
}

TEST_F(GpuTest, RoutinesHaveNoFalsePositives) {
  for (const Index size : {12, 520}) expectRoutinesMatch(*gpu, size);
}

TEST_F(GpuTest, OneDroppedTermIsAMismatch) { expectDroppedTermIsMismatch(*gpu); }

}  // namespace
}  // namespace blascope
