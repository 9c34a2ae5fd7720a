#include "tests/gpu/gpu_test.h"
#include "tests/support/float8_accuracy.h"

namespace blascope {
namespace {

TEST_F(GpuTest, ShortFloat8SumsHaveNoFalsePositives) {
  for (const Index k : {16, 128, 1024}) expectFloat8LayersMatch(*gpu, 144, k);
}

TEST_F(GpuTest, LongFloat8SumsHaveNoFalsePositives) {
  for (const Index k : {65'536, 8192}) expectFloat8LayersMatch(*gpu, 16, k);
}

// The library splits the sums of a small D, but not those of a large one.
TEST_F(GpuTest, UnsplitFloat8SumsHaveNoFalsePositives) {
  for (const std::string_view fill : {"random", "positive"}) expectFastFloat8LayerMatches(*gpu, 1024, 65'536, fill);
}

TEST_F(GpuTest, Float8MistakesAreMismatches) {
  for (const Index k : {16, 1024, 65'536}) expectFloat8MistakesAreMismatches(*gpu, k);
}

}  // namespace
}  // namespace blascope
