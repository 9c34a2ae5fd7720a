#include "engine/analysis/inspect/block_accesses.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>

#include "engine/analysis/check/checker.h"
#include "engine/analysis/inspect/kernel_inputs.h"
#include "engine/model/case/case_file.h"

namespace blascope::inspect {
namespace {

/// Checks y = x for one warp, whose kernel has `body` on line 3. `T` is the element type, and `i` the thread.
CheckResultPtr checkWarpCopy(std::string_view type, std::string_view body) {
  const auto device = openDevice({.kind = DeviceChoice::Kind::cpu});
  return Checker(*device).check(parseCase(fmt::format(R"(format = 1
mean = "y = x"
code = "copy<<<1, 32>>>(x, y);"
kernel = '''
using T = {0};
__global__ void copy(const T* x, T* y) {{ __shared__ T s[1024]; const int i = threadIdx.x;
{1}
}}
'''
[operands]
x = {{ type = "{2}", shape = [1024], fill = "ramp" }}
y = {{ type = "{2}", shape = [1024] }}
)",
                                                      type, body, type == "float" ? "f32" : "f64")));
}

BlockAccesses summarizeFirstBlock(const CheckResultPtr& outcome) {
  const KernelTracePtr trace = KernelTracer(outcome).traceBlock({});
  return summarizeBlockAccesses(*outcome->resolved, {trace, &trace->getBlockTrace()}, {});
}

TEST(BlockAccesses, RatesGlobalAndSharedPatterns) {
  const std::vector<std::array<std::string_view, 3>> patterns{
      {"float", "y[i] = 0;", "4 sectors/request, coalesced"},
      {"float", "y[31 - i] = 0;", "4 sectors/request, coalesced"},
      {"float", "y[i + 1] = 0;", "5 sectors/request, partly coalesced"},
      {"float", "y[8 * i] = 0;", "32 sectors/request, uncoalesced"},
      {"float", "T broadcast = x[7];", "1 sector/request, coalesced"},
      {"double", "y[i] = 0;", "8 sectors/request, coalesced"},
      {"float", "s[2 * i] = 0;", "2 wavefronts/request, 2-way bank conflict"},
      {"float", "s[3 * i] = 0;", "1 wavefront/request, no bank conflicts"},
      {"double", "s[i] = 0;", "2 wavefronts/request, no bank conflicts"},
      {"double", "if (i >= 16) s[i] = 0;", "1 wavefront/request, no bank conflicts"},
      {"double", "s[16 * i] = 0;", "32 wavefronts/request, 16-way bank conflict"}};
  for (const auto& [type, body, expected] : patterns) {
    SCOPED_TRACE(body);
    const CheckResultPtr outcome = checkWarpCopy(type, body);
    const BlockAccesses block = summarizeFirstBlock(outcome);
    ASSERT_EQ(block.sites.size(), 1);
    const AccessSite& site = block.sites[0];
    EXPECT_EQ(formatCostPerRequest(site.cost, site.isShared) + ", " + formatCostRating(site.cost, site.isShared),
              expected);
    const simulator::AccessCounters& counters = outcome->kernel->accessCounters->at(0);
    EXPECT_EQ(site.cost.transactionCount, counters.sectors + counters.wavefronts);
    if (site.isShared) {
      EXPECT_EQ(std::ranges::max(assignWavefronts(*site.requests[0])) + 1, counters.wavefronts);
    }
  }
}

TEST(BlockAccesses, SeparatesFootprintsByPhase) {
  const BlockAccesses block = summarizeFirstBlock(checkWarpCopy("float", "y[i] = 0; __syncthreads(); y[64 + i] = 0;"));
  const ArrayFootprint& footprint = block.footprints.begin()->second;
  EXPECT_EQ(block.phaseCount, 2);
  EXPECT_THAT(footprint.bytesByPhase.at(1), testing::ElementsAre(Range{256, 384}));
  EXPECT_EQ(footprint.bounds, (Rect{0, 0, 0, 3, 32}));
  EXPECT_FALSE(containsByte(footprint.bytes, 128));
}

TEST(KernelInputs, CountsUnexpectedAndMissingReads) {
  const CheckResultPtr outcome =
      checkWarpCopy("float", "s[i] = x[i]; __syncthreads(); y[i] = s[31 - i] + x[1024 + i];");
  KernelTracer tracer(outcome);
  const Region expected{outcome->resolved->operands[0].view, {0, 2, 0, 1, 1}, 1, 0};
  const KernelInputs inputs = traceKernelInputs(tracer, *outcome, 0, {0, 2, 0}, {expected}, {}).value();
  ASSERT_EQ(inputs.operands.size(), 1);
  EXPECT_THAT(inputs.operands[0].actual, testing::ElementsAre(4 * 29, 4 * 1026));
  EXPECT_EQ(inputs.operands[0].loads[0].thread.thread[0], 29);
  EXPECT_EQ(inputs.operands[0].unexpectedCount, 2);
  EXPECT_EQ(inputs.operands[0].missingCount, 1);
  EXPECT_FALSE(traceKernelInputs(tracer, *outcome, 0, {0, 500, 0}, {expected}, {}));
}

}  // namespace
}  // namespace blascope::inspect
