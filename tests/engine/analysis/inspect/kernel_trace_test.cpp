#include "engine/analysis/inspect/kernel_trace.h"

#include <gmock/gmock.h>

#include "engine/analysis/check/checker.h"
#include "engine/device/cpu/cpu_device.h"
#include "engine/model/case/case_file.h"

namespace blascope::inspect {
namespace {

class KernelTraceTest : public testing::Test {
 protected:
  CheckResultPtr checkCase() const { return Checker(*makeCpuDevice()).check(source); }

  /// Each input as "x[3] on line 3".
  static std::vector<std::string> formatInputs(const CheckResult& outcome, const ElementProvenance& provenance) {
    std::vector<std::string> texts;
    for (const KernelInput& input : provenance.inputs)
      texts.push_back(
          fmt::format("{} on line {}", formatElementLocation(*outcome.resolved, input.element), input.load.line));
    return texts;
  }

  static constexpr int x = 0, y = 1;
  Case source = parseCase(R"(format = 1
mean = "y = 2*x"
code = "reverse<<<2, 64>>>(x, y);"
kernel = '''
__global__ void reverse(const float* x, float* y) {
  __shared__ float tile[64];
  tile[threadIdx.x] = x[blockIdx.x * 64 + threadIdx.x + 1];
  __syncthreads();
  if (threadIdx.x < 63) y[blockIdx.x * 64 + threadIdx.x] = 2 * tile[63 - threadIdx.x];
}'''
[operands]
x = { type = "f32", shape = [128], fill = "i" }
y = { type = "f32", shape = [128] }
s = { type = "f32", shape = [128] }
)");
};

TEST_F(KernelTraceTest, FollowsAnElementThroughSharedMemory) {
  const CheckResultPtr outcome = checkCase();
  KernelTracer tracer(outcome);
  const KernelTracePtr trace = tracer.traceWriter(y, {0, 70, 0});
  EXPECT_EQ(trace->getBlock(), (LaunchBlock{0, {1, 0, 0}}));
  const ElementProvenance provenance = trace->findProvenance(y, {0, 70, 0}).value();
  EXPECT_EQ(provenance.store.line, 5);
  EXPECT_EQ(provenance.store.thread.thread[0], 6);
  EXPECT_EQ(provenance.modelValue, Complex(244));
  EXPECT_TRUE(provenance.isComplete);
  ASSERT_THAT(formatInputs(*outcome, provenance), testing::ElementsAre("x[122] on line 3"));
  EXPECT_EQ(provenance.inputs[0].load.thread.thread[0], 57);
  EXPECT_EQ(provenance.inputs[0].element.value, Complex(122));
  EXPECT_EQ(trace->findProvenance(y, {0, 64, 0})->inputs.at(0).element.state, ElementState::pastEnd);
  EXPECT_FALSE(trace->findProvenance(y, {0, 3, 0}));
  EXPECT_EQ(tracer.traceWriter(y, {0, 63, 0}), nullptr);
}

TEST_F(KernelTraceTest, ListsTheAccessesOfABlock) {
  const KernelTracePtr trace = KernelTracer(checkCase()).traceBlock({0, {1, 0, 0}});
  const auto& accesses = trace->getBlockTrace().accesses;
  ASSERT_EQ(accesses.size(), 8);
  EXPECT_EQ(trace->getLine(accesses[0]), 3);
  EXPECT_EQ(trace->listElements(accesses[0].objectIndex, accesses[0].offsets[2], 4).at(0).index->row, 67);
  EXPECT_EQ(trace->getOperand(accesses[0].objectIndex), x);
  EXPECT_EQ(trace->getOperand(accesses[1].objectIndex), -1);
  EXPECT_EQ(accesses.back().interval, 1);
  EXPECT_EQ(accesses.back().warp, 1);
}

TEST_F(KernelTraceTest, RunsTheEarlierStepsAndFindsWritersThatWereNotRecorded) {
  source.code = "reverse<<<2, 64>>>(x, s);\nreverse<<<2, 64>>>(s, y);";
  auto outcome = std::make_shared<CheckResult>(*checkCase());
  auto kernel = std::make_shared<KernelCheckResult>(*outcome->kernel);
  kernel->isRecorded = false;
  outcome->kernel = kernel;
  const KernelTracePtr trace = KernelTracer(outcome).traceWriter(y, {0, 6, 0});
  const ElementProvenance provenance = trace->findProvenance(y, {0, 6, 0}).value();
  EXPECT_EQ(trace->getBlock().step, 1);
  EXPECT_THAT(formatInputs(*outcome, provenance), testing::ElementsAre("s[58] on line 3"));
  EXPECT_EQ(provenance.modelValue, Complex(24));
  EXPECT_FALSE(provenance.isComplete);
}

TEST_F(KernelTraceTest, RejectsAMissingBlockAndCanBeCancelled) {
  KernelTracer tracer(checkCase());
  EXPECT_THROW(tracer.traceBlock({0, {2, 0, 0}}), InputError);
  EXPECT_THROW(tracer.traceBlock({1, {}}), InputError);
  TaskContext task;
  task.abort();
  EXPECT_THROW(tracer.traceBlock({0, {}}, task), Cancelled);
}

}  // namespace
}  // namespace blascope::inspect
