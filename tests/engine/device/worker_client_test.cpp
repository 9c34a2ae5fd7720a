#include "engine/device/worker/worker_client.h"

#include <gmock/gmock.h>

#include <csignal>
#include <thread>

#include "engine/core/base/files.h"
#include "engine/device/cpu/cpu_device.h"
#include "tests/fake_worker/injected_fault.h"
#include "tests/support/error_message.h"
#include "tests/support/random_call_digest.h"

namespace blascope {
namespace {

using testing::HasSubstr;

std::string getFakeWorkerPath() { return getProgramDirectory() / "fake-worker"; }

/// The test parameter selects whether memory is shared.
class WorkerClientTest : public testing::TestWithParam<bool> {
 protected:
  static constexpr Index length = 300'000;

  void SetUp() override { connectDevice(60); }
  void connectDevice(double timeoutSeconds) {
    device = connectToWorker({getFakeWorkerPath()}, GetParam(), timeoutSeconds);
  }

  /// Copies x, which holds ones, to y.
  RunResult runCopy(std::byte faultByte = std::byte{0xff}, const TaskContext& task = {}) {
    if (!x) {
      x = HostBuffer::allocate(4 * length, device->getSharing());
      std::fill_n(x->as<float>(), length, 1.0F);
    }
    const Call call{findRoutineByName("cublasScopy").value_or(RoutineVariant{}).routine,
                    false,
                    {{length}, {.pointer = {0}}, {1}, {.pointer = {1}}, {1}}};
    return device->run({{{.size = x->size(), .bytes = x}, {.size = x->size(), .readBack = true}}, {{call}}, faultByte},
                       task);
  }

  /// Returns the process id of the worker that ran the request.
  int expectSuccessfulCopy(float expectedLast = 1) {
    const RunResult result = runCopy();
    EXPECT_EQ(result.status, Status::success);
    EXPECT_EQ(result.outputBuffers.at(1) ? result.outputBuffers[1]->as<float>()[length - 1] : 0, expectedLast);
    return static_cast<int>(result.times.compute);
  }

  std::unique_ptr<Device> device;
  std::shared_ptr<HostBuffer> x;
};

INSTANTIATE_TEST_SUITE_P(Link, WorkerClientTest, testing::Bool(),
                         [](const auto& shared) { return shared.param ? "SharedMemory" : "PipeAlone"; });

TEST_P(WorkerClientTest, TransfersEveryKindOfCallUnchanged) {
  const auto model = makeCpuDevice();
  for (const Routine& routine : getClassicRoutines())
    for (int iteration = 0; iteration < 4; ++iteration) {
      const RandomCall randomCall = makeRandomCall(routine, iteration);
      ASSERT_EQ(computeDigest(randomCall, device->run(randomCall.request, {})),
                computeDigest(randomCall, model->run(randomCall.request, {})))
          << formatRandomCall(randomCall);
    }
}

TEST_P(WorkerClientTest, DoesNotSendAnUnchangedOperandAgain) {
  const int firstPid = expectSuccessfulCopy();
  // Buffers never change once shared, so only a worker that maps this buffer's memory sees this write.
  x->as<float>()[length - 1] = 2;
  EXPECT_EQ(expectSuccessfulCopy(GetParam() ? 2 : 1), firstPid);
}

TEST_P(WorkerClientTest, CrashIsAResultAndTheNextCallWorks) {
  for (const auto& [faultByte, fault] : {std::pair{injected_fault::segfault, "Segmentation fault"},
                                         std::pair{injected_fault::corruptContext, "an illegal address"}}) {
    const int previousPid = expectSuccessfulCopy();
    const RunResult result = runCopy(faultByte);
    EXPECT_EQ(result.status, Status::crash);
    EXPECT_EQ(result.fault, fault);
    EXPECT_THAT(result.outputBuffers, testing::ElementsAre(nullptr, nullptr));
    EXPECT_NE(expectSuccessfulCopy(), previousPid);
  }
}

TEST_P(WorkerClientTest, HangTimesOutAndTheNextCallWorks) {
  connectDevice(1.5);
  EXPECT_EQ(runCopy(injected_fault::hang).status, Status::timeout);
  expectSuccessfulCopy();
}

TEST_P(WorkerClientTest, ExternalKillIsNotReportedAsACrash) {
  const int workerPid = expectSuccessfulCopy();
  ASSERT_GT(workerPid, 1);
  kill(workerPid, SIGKILL);
  EXPECT_NE(expectSuccessfulCopy(), workerPid);
}

TEST_P(WorkerClientTest, CancelStopsAHungCall) {
  const int workerPid = expectSuccessfulCopy();
  TaskContext task;
  const std::jthread cancelThread([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(30));
    task.abort();
  });
  EXPECT_THROW(runCopy(injected_fault::hang, task), Cancelled);
  EXPECT_NE(expectSuccessfulCopy(), workerPid);
}

TEST_P(WorkerClientTest, NewerWorkDoesNotRestartTheWorker) {
  const int workerPid = expectSuccessfulCopy();
  TaskContext task;
  task.supersede();
  EXPECT_EQ(runCopy(std::byte{0}, task).times.compute, workerPid);
}

TEST_P(WorkerClientTest, WorkerFailuresThrowWithItsMessage) {
  EXPECT_EQ(getErrorMessage<DeviceError>([&] { runCopy(injected_fault::throwError); }), "out of fake memory");
  EXPECT_EQ(getErrorMessage<DeviceError>([&] { runCopy(injected_fault::exitProcess); }),
            "the worker stopped: some last words");
  EXPECT_EQ(runCopy(injected_fault::printOutput).status, Status::success);
  expectSuccessfulCopy();
}

std::string getStartupError(const std::string& script) {
  return getErrorMessage<DeviceError>([&] { connectToWorker({"sh", "-c", script, getFakeWorkerPath()}, false, 60); });
}

TEST(WorkerStart, SkipsALoginBanner) { EXPECT_EQ(getStartupError("echo Welcome; printf x; exec \"$0\""), "no error"); }

TEST(WorkerStart, ReportsFailureReason) {
  EXPECT_THAT(getStartupError("echo blascope-worker protocol 999; cat"), HasSubstr("uses protocol 999"));
  EXPECT_EQ(getStartupError("exec \"$0\" no-gpu"), "the fake has no GPU");
  EXPECT_THAT(getStartupError("echo no such host >&2; exit 1"), HasSubstr("did not start: no such host"));
  EXPECT_THAT(getStartupError("yes"), HasSubstr("is not a Blascope worker"));
  EXPECT_THAT(getErrorMessage<DeviceError>([] { connectToWorker({getFakeWorkerPath() + "-missing"}, false, 60); }),
              HasSubstr("cannot start"));
}

}  // namespace
}  // namespace blascope
