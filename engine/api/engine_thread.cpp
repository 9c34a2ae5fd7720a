#include "engine/api/engine_thread.h"

#include <condition_variable>
#include <mutex>
#include <thread>

#include "engine/analysis/synthesis/resolve.h"
#include "engine/api/analyze_case.h"
#include "engine/core/base/stopwatch.h"

namespace blascope {

class EngineThread::Impl {
 public:
  Impl(const DeviceChoice& choice, Listener listener)
      : listener_(std::move(listener)), nextChoice_(choice), impl_([this] { processRequests(); }) {}

  ~Impl() {
    {
      const std::lock_guard lock(mutex_);
      isQuitting_ = true;
    }
    cancel();
    condition_.notify_one();
    impl_.join();
  }

  Generation postRequest(Task callback, bool isCase, bool needsDevice) {
    const std::lock_guard lock(mutex_);
    if (isCase) nextTask_.reset();
    (isCase ? nextCase_ : nextTask_) = Request{++generation_, std::move(callback), isCase, needsDevice};
    if (runningTask_ != nullptr && (isCase || !isRunningCase_)) runningTask_->supersede();
    condition_.notify_one();
    return generation_;
  }

  void cancel() {
    const std::lock_guard lock(mutex_);
    if (runningTask_ != nullptr) runningTask_->abort();
    for (auto* pendingRequest : {&nextCase_, &nextTask_})
      if (*pendingRequest) {
        (*pendingRequest)->callback = [](Checker&, const TaskContext&) { throw Cancelled(); };
        (*pendingRequest)->needsDevice = false;
      }
  }

  void selectDevice(const DeviceChoice& choice) {
    const std::lock_guard lock(mutex_);
    nextChoice_ = choice;
    if (runningTask_ != nullptr) runningTask_->abort();
    condition_.notify_one();
  }

  void setVisibleRegion(const VisibleRegion& region) {
    const std::lock_guard lock(mutex_);
    visibleRegion_ = region;
  }

  /// Null before the first setVisibleRegion().
  std::function<VisibleRegion()> makeVisibleRegionGetter() {
    const std::lock_guard lock(mutex_);
    if (!visibleRegion_) return nullptr;
    return [this] {
      const std::lock_guard getterLock(mutex_);
      return *visibleRegion_;
    };
  }

  /// Emits `event` under the generation of the running request.
  void emitEvent(Event event) { emitEvent(currentGeneration_, std::move(event)); }

 private:
  struct Request {
    Generation generation;
    Task callback;
    bool isCase, needsDevice;
  };

  void emitEvent(Generation generation, Event event) {
    const std::lock_guard lock(listenerMutex_);
    listener_(generation, std::move(event));
  }

  void processRequests() {
    std::unique_lock lock(mutex_);
    while (true) {
      condition_.wait(lock, [&] { return isQuitting_ || nextChoice_ || nextCase_ || nextTask_; });
      if (isQuitting_) return;
      if (const auto choice = std::exchange(nextChoice_, std::nullopt)) {
        TaskContext task;
        runningTask_ = &task;
        lock.unlock();
        reopenDevice(*choice, task);
        lock.lock();
        runningTask_ = nullptr;
      } else if (const auto request = std::exchange(nextCase_ ? nextCase_ : nextTask_, std::nullopt)) {
        TaskContext task(makeProgressListener(currentGeneration_ = request->generation));
        runningTask_ = &task;
        isRunningCase_ = request->isCase;
        lock.unlock();
        emitEvent(executeRequest(*request, task));
        trimBufferPool();
        lock.lock();
        runningTask_ = nullptr;
      }
    }
  }

  void reopenDevice(const DeviceChoice& choice, const TaskContext& task) {
    checker_.reset();
    device_.reset();
    choice_ = choice;
    deviceError_.clear();
    try {
      device_ = openDevice(choice, task);
      emitEvent(0, event::DeviceOpened{device_->getInfo()});
    } catch (const std::exception& error) {
      deviceError_ = error.what();
      device_ = openDevice({DeviceChoice::Kind::cpu});  // Used only to resolve cases.
    }
    checker_.emplace(*device_);
  }

  /// Throttles progress to one event per interval, and emits none for work shorter than one interval.
  TaskContext::Listener makeProgressListener(Generation generation) {
    constexpr double intervalMs = 40;
    return [this, generation, stopwatch = Stopwatch(),
            nextReportMs = std::make_shared<std::atomic<double>>(intervalMs)](std::string_view stage, double fraction) {
      const double now = stopwatch.getElapsedMilliseconds();
      if (double deadline = *nextReportMs;
          now >= deadline && nextReportMs->compare_exchange_strong(deadline, now + intervalMs))
        emitEvent(generation, event::Progress{std::string(stage), fraction});
    };
  }

  event::Ended executeRequest(const Request& request, const TaskContext& task) {
    using Reason = event::Ended::Reason;
    if (request.needsDevice && !deviceError_.empty()) reopenDevice(choice_, task);
    if (task.isAborted()) return {Reason::cancelled};
    if ((request.needsDevice && !deviceError_.empty()) || !checker_) return {Reason::deviceFailed, deviceError_};
    try {
      Checker taskChecker(*device_);
      request.callback(request.isCase ? *checker_ : taskChecker, task);
      return {};
    } catch (const Cancelled&) {
      return {Reason::cancelled};
    } catch (const InputError& error) {
      return {Reason::invalidInput, error.what()};
    } catch (const std::bad_alloc&) {
      return {Reason::invalidInput, "this case needs more memory than the machine has"};
    } catch (const std::exception& error) {
      return {Reason::deviceFailed, error.what()};
    }
  }

  const Listener listener_;
  std::mutex listenerMutex_;

  std::mutex mutex_;  ///< Guards the members in this group.
  std::condition_variable condition_;
  std::optional<DeviceChoice> nextChoice_;
  std::optional<Request> nextCase_, nextTask_;
  std::optional<VisibleRegion> visibleRegion_;
  TaskContext* runningTask_ = nullptr;
  bool isRunningCase_ = false;
  bool isQuitting_ = false;
  Generation generation_ = 0;

  // Accessed only by the engine thread.
  DeviceChoice choice_;
  std::unique_ptr<Device> device_;
  std::string deviceError_;
  std::optional<Checker> checker_;
  Generation currentGeneration_ = 0;

  std::thread impl_;
};

EngineThread::EngineThread(const DeviceChoice& device, Listener listener)
    : impl_(std::make_unique<Impl>(device, std::move(listener))) {}
EngineThread::~EngineThread() = default;

Generation EngineThread::postCase(Case source, Options options) {
  const auto callback = [source = std::move(source), options, &thread = *impl_](Checker& checker,
                                                                                const TaskContext& task) {
    const ResolvedCasePtr resolved = resolveCaseOrReference(source);
    thread.emitEvent(event::Resolved{resolved, makeCallForms(*resolved)});
    if (!options.shouldRun) return;
    if (resolved->program.hasLaunches() && !options.isKernelTrusted &&
        !checker.getDevice().getInfo().capabilities.simulatesKernels)
      return;
    const auto emitChecked = [&](CheckResultPtr outcome) { thread.emitEvent(event::Checked{std::move(outcome)}); };
    const AnalysisOptions analysisOptions{.uninitializedFill = options.uninitializedFill,
                                          .onResult = emitChecked,
                                          .getVisibleRegion = thread.makeVisibleRegionGetter()};
    auto [outcome, diagnosis] = analyzeCase(checker, resolved, analysisOptions, task);
    thread.emitEvent(event::Diagnosed{outcome, std::make_shared<Diagnosis>(std::move(diagnosis))});
  };
  return impl_->postRequest(callback, true, options.shouldRun);
}

Generation EngineThread::postTask(Task callback) { return impl_->postRequest(std::move(callback), false, true); }
void EngineThread::setVisibleRegion(const VisibleRegion& region) { impl_->setVisibleRegion(region); }
void EngineThread::cancel() { impl_->cancel(); }
void EngineThread::selectDevice(const DeviceChoice& device) { impl_->selectDevice(device); }

}  // namespace blascope
