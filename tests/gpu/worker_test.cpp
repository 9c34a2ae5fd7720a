#include "engine/core/base/files.h"
#include "engine/model/case/case_file.h"
#include "tests/gpu/gpu_test.h"
#include "tests/support/accuracy.h"

namespace blascope {
namespace {

Case makeCorrectProduct() { return makeAccuracyCase(getPrecisions()[1], getFillPairs()[0], {1, 300, 200}, 100); }

void expectRecoveryAfterCrash(Device& device, const Case& crashingCase) {
  Checker checker(device);
  const CheckResultPtr crashResult = checker.check(crashingCase);
  EXPECT_EQ(crashResult->status, Status::crash);
  EXPECT_EQ(crashResult->verdict, Verdict::undefined);
  EXPECT_NE(crashResult->fault, "");
  EXPECT_EQ(checker.check(makeCorrectProduct())->verdict, Verdict::match);
}

TEST_F(GpuTest, RecoversFromAHostCrash) {
  expectRecoveryAfterCrash(*gpu, parseCase(R"toml(format = 1
mean = "total = sum(abs(x))"
code = "cublasSasum(h, 5, x, 1, total);"
[operands]
x = { type = "f32", shape = [5], fill = "ramp" }
total = { type = "f32", shape = [] }
)toml"));
}

TEST_F(GpuTest, RecoversFromACorruptedContext) {
  Case hostCase = makeCorrectProduct();
  hostCase.findOperand("A")->memory = MemorySpace::host;
  expectRecoveryAfterCrash(*gpu, hostCase);
}

TEST_F(GpuTest, WorkerRunsThroughAPipeAlone) {
  const auto pipeDevice = openDevice({.workerCommand = {getProgramDirectory() / "blascope-worker"}});
  EXPECT_EQ(pipeDevice->getInfo().name, gpu->getInfo().name);
  EXPECT_EQ(pipeDevice->getSharing(), HostBuffer::Sharing::local);
  Checker checker(*pipeDevice);
  Case source = makeCorrectProduct();
  EXPECT_EQ(checker.check(source)->verdict, Verdict::match);
  source.findOperand("B")->fill = "positive";  // Operand A stays cached in the worker.
  EXPECT_EQ(checker.check(source)->verdict, Verdict::match);
}

}  // namespace
}  // namespace blascope
