#include "engine/api/engine_thread.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <condition_variable>
#include <future>
#include <thread>

#include "engine/analysis/synthesis/operation.h"
#include "engine/core/base/files.h"

namespace blascope {
namespace {

using Reason = event::Ended::Reason;
using testing::ElementsAre;

class EngineThreadTest : public testing::Test {
 protected:
  /// Waits for the first event of type `Kind` in the given generation.
  template <class Kind>
  Kind waitForEvent(Generation generation) {
    const Kind* found = nullptr;
    std::unique_lock lock(mutex_);
    const bool hasArrived = eventCondition_.wait_for(lock, std::chrono::minutes(1), [&] {
      return std::ranges::any_of(events_[generation], [&](const Event& candidate) {
        return (found = std::get_if<Kind>(&candidate)) != nullptr;
      });
    });
    if (!hasArrived) throw std::runtime_error("timed out waiting for the event");
    return *found;
  }

  /// Omits progress events, whose timing varies.
  std::vector<std::string_view> getEventNames(Generation generation) {
    constexpr std::array names{"opened", "progress", "resolved", "checked", "diagnosed", "ended"};
    const std::lock_guard lock(mutex_);
    std::vector<std::string_view> eventNames;
    for (const Event& recordedEvent : events_[generation])
      if (!std::holds_alternative<event::Progress>(recordedEvent))
        eventNames.emplace_back(names.at(recordedEvent.index()));
    return eventNames;
  }

  /// Keeps the engine thread in a task until it is both stopped and released.
  Generation postBlockingTask() {
    const auto started = std::make_shared<std::promise<void>>();
    std::future<void> running = started->get_future();
    const Generation generation = engine.postTask([started, this](Checker&, const TaskContext& task) {
      started->set_value();
      while (!task.isStopped() || !isReleased) std::this_thread::sleep_for(std::chrono::milliseconds(1));
      task.throwIfStopped();
    });
    running.wait();
    return generation;
  }

  static DeviceChoice makeFakeDevice(const std::string& mode) {
    return {.workerCommand = {getProgramDirectory() / "fake-worker", mode}};
  }

 private:
  std::mutex mutex_;
  std::condition_variable eventCondition_;
  std::map<Generation, std::vector<Event>> events_;

 protected:
  std::atomic<bool> isReleased = false;
  EngineThread engine{{DeviceChoice::Kind::cpu}, [this](Generation generation, Event event) {
                        const std::lock_guard lock(mutex_);
                        events_[generation].push_back(std::move(event));
                        eventCondition_.notify_all();
                      }};
};

TEST_F(EngineThreadTest, EmitsCaseEventsInOrder) {
  const Generation first = engine.postCase(makeDefaultCase(), {});
  EXPECT_EQ(waitForEvent<event::Ended>(first).reason, Reason::done);
  EXPECT_THAT(getEventNames(first), ElementsAre("resolved", "checked", "diagnosed", "ended"));
  EXPECT_EQ(waitForEvent<event::Checked>(first).outcome->verdict, Verdict::match);
  EXPECT_FALSE(waitForEvent<event::DeviceOpened>(0).info.isGpu);

  const Generation second = engine.postCase(makeDefaultCase(), {.shouldRun = false});
  EXPECT_GT(second, first);
  waitForEvent<event::Ended>(second);
  EXPECT_THAT(getEventNames(second), ElementsAre("resolved", "ended"));
}

TEST_F(EngineThreadTest, NewestCaseStopsTheRunningWorkAndEvictsTheWaiting) {
  const Generation blockingTask = postBlockingTask();
  const Generation evicted = engine.postCase(makeDefaultCase(), {});
  const Generation evictedTask = engine.postTask([](Checker&, const TaskContext&) {});
  const Generation newest = engine.postCase(makeDefaultCase(), {});
  isReleased = true;
  EXPECT_EQ(waitForEvent<event::Ended>(newest).reason, Reason::done);
  EXPECT_EQ(waitForEvent<event::Ended>(blockingTask).reason, Reason::cancelled);
  EXPECT_THAT(getEventNames(evicted), ElementsAre());
  EXPECT_THAT(getEventNames(evictedTask), ElementsAre());
}

TEST_F(EngineThreadTest, CancelEndsRunningAndWaitingWork) {
  const Generation blockingTask = postBlockingTask();
  const Generation waiting = engine.postCase(makeDefaultCase(), {});
  engine.cancel();
  isReleased = true;
  EXPECT_EQ(waitForEvent<event::Ended>(blockingTask).reason, Reason::cancelled);
  EXPECT_EQ(waitForEvent<event::Ended>(waiting).reason, Reason::cancelled);
  EXPECT_THAT(getEventNames(waiting), ElementsAre("ended"));
  EXPECT_EQ(waitForEvent<event::Ended>(engine.postCase(makeDefaultCase(), {})).reason, Reason::done);
}

TEST_F(EngineThreadTest, CancelInterruptsAHungWorker) {
  engine.selectDevice(makeFakeDevice("hang"));
  const Generation hung = engine.postCase(makeDefaultCase(), {});
  waitForEvent<event::Resolved>(hung);
  engine.cancel();
  EXPECT_EQ(waitForEvent<event::Ended>(hung).reason, Reason::cancelled);
}

TEST_F(EngineThreadTest, NeverWaitsForAWorkerThatDoesNotStart) {
  const DeviceChoice unresponsiveDevice{.workerCommand = {"sleep", "1000"}, .timeoutSeconds = 1000};
  engine.selectDevice(unresponsiveDevice);
  const Generation waiting = engine.postCase(makeDefaultCase(), {});
  std::this_thread::sleep_for(std::chrono::milliseconds(50));
  engine.cancel();
  EXPECT_EQ(waitForEvent<event::Ended>(waiting).reason, Reason::cancelled);
  engine.postCase(makeDefaultCase(), {});
  engine.selectDevice(makeFakeDevice(""));
  EXPECT_EQ(waitForEvent<event::Ended>(engine.postCase(makeDefaultCase(), {})).reason, Reason::done);
  engine.selectDevice(unresponsiveDevice);  // The destructor must not wait either.
}

TEST_F(EngineThreadTest, CachesTheReferenceWhenOnlyTheLayoutChanges) {
  Case source = makeDefaultCase();
  waitForEvent<event::Ended>(engine.postCase(source, {}));
  source.findOperand("A")->order = Order::col;
  const Generation reordered = engine.postCase(source, {});
  waitForEvent<event::Ended>(reordered);
  EXPECT_TRUE(waitForEvent<event::Checked>(reordered).outcome->times.isReferenceCached);
  source.findOperand("A")->elementEdits[{0, 1, 1}] = 50;
  const CheckResultPtr edited = waitForEvent<event::Checked>(engine.postCase(source, {})).outcome;
  EXPECT_EQ(edited->outputs[0].reference.at({0, 1, 0}), 4.0 * 1 + 50 * 5 + 6 * 9);
}

TEST_F(EngineThreadTest, RecoversFromInvalidInputAndAMissingDevice) {
  Case invalidCase = makeDefaultCase();
  invalidCase.mean = "C = B*A";
  EXPECT_EQ(waitForEvent<event::Ended>(engine.postCase(invalidCase, {})).reason, Reason::invalidInput);
  engine.selectDevice(makeFakeDevice("no-gpu"));
  const event::Ended failed = waitForEvent<event::Ended>(engine.postCase(makeDefaultCase(), {}));
  EXPECT_EQ(failed.reason, Reason::deviceFailed);
  EXPECT_EQ(failed.message, "the fake has no GPU");
  engine.selectDevice(makeFakeDevice("calm"));
  EXPECT_EQ(waitForEvent<event::Checked>(engine.postCase(makeDefaultCase(), {})).outcome->device.name, "Fake worker");
}

}  // namespace
}  // namespace blascope
