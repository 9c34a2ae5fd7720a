#include "app/preload/recorder.h"

#include <unistd.h>

#include <algorithm>
#include <deque>
#include <utility>

#include "app/preload/call_regions.h"
#include "app/preload/call_site.h"
#include "app/preload/capture_writer.h"
#include "app/preload/copy_tracking.h"
#include "app/preload/driver.h"
#include "app/preload/modules.h"
#include "engine/model/blas/grouped_batch.h"

namespace blascope::capture {
namespace {

/// Per-process state. It is never destroyed, since cuBLAS calls may occur during process exit.
struct Recorder {
  explicit Recorder(ControlBlock* shared) : control(shared) {
    if (control != nullptr) snapshots.emplace(*control);
  }

  ControlBlock* const control;
  AllocationTracker tracker;

  std::mutex tablesMutex;  ///< Guards the members in this group.
  std::map<std::pair<const Hook*, const void*>, CallSite> sites;
  std::map<Digest, Index> callsWithData;
  struct PreviousCall {
    ControlBlock::RepeatCounter* counter;
    int status;
  };
  std::map<Digest, PreviousCall> callsWithoutData;
  Id process = 0;

  /// Guards the snapshots. Held from `beginCall` to `endCall`, so that no other call interleaves.
  /// The groups of a grouped batch all hold it.
  std::recursive_mutex dataMutex;
  std::optional<SnapshotWriter> snapshots;
  std::atomic<bool> isStreamBlocked = false;
};

thread_local ActiveCall* activeCall = nullptr;
thread_local Index threadId = 0;

Recorder*& getRecorder() {
  static Recorder* current = [] {
    // Another thread may have held a lock at the fork, so the child creates new state.
    pthread_atfork(nullptr, nullptr, [] {
      getRecorder() = new Recorder(getRecorder()->control);
      activeCall = nullptr;
    });
    return new Recorder(mapControlBlock());
  }();
  return current;
}

[[gnu::constructor]] void registerProcess() {
  const int error = errno;
  if (ControlBlock* control = getRecorder()->control) ++control->processCount;
  errno = error;
}

[[gnu::destructor]] void detectCublas() {
  if (ControlBlock* control = getRecorder()->control; control != nullptr && !findLoadedLibraries("libcublas").empty())
    ++control->cublasLoadCount;
}

Process describeProcess() {
  Process process{getpid(), getGpuName()};
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry)
    if (const std::string_view setting = *entry;
        setting.starts_with("NVIDIA_TF32_OVERRIDE=") || setting.starts_with("CUBLAS_EMULATE_"))
      process.overrides.emplace_back(setting);
  return process;
}

const CallSite& getOrAddSite(Recorder& state, const Hook& hook, const void* caller) {
  std::unique_lock lock(state.tablesMutex);
  if (const auto found = state.sites.find({&hook, caller}); found != state.sites.end()) return found->second;
  lock.unlock();
  CallSite site(hook, caller);
  if (state.control != nullptr && !hook.name.empty() && !site.isInNvidiaLibrary && !getInsideHookFlag())
    site.id = appendRecord(*state.control, site.location);
  lock.lock();
  return state.sites.emplace(std::pair(&hook, caller), std::move(site)).first->second;
}

/// Records one call, before and after cuBLAS executes it.
class CallRecording {
 public:
  CallRecording(Recorder& state, const Hook& hook, const CallSite& site)
      : state_(state), control_(*state.control), site_(site) {
    if (activeCall == nullptr) {
      activeCall = &control_.activeCalls[control_.threadCount++ % control_.activeCalls.size()];
      threadId = gettid();
    }
    activeCall->site = site.id;
    activeCall->duplicateOf = 0;
    activeCall->routine = hook.routine;
    activeCall->number.store(number_ = ++control_.callCount, std::memory_order_release);
  }
  CallRecording(const CallRecording&) = delete;
  CallRecording& operator=(const CallRecording&) = delete;
  ~CallRecording() { activeCall->number.store(0, std::memory_order_release); }

  void beginCall(const RawArguments& arguments) {
    const DriverScope scope;
    site_.describeCall(arguments, call_);
    regions_.emplace(site_.listArrays(control_, call_), call_);
    call_.dataStatus = chooseDataStatus();
    if (call_.dataStatus == DataStatus::recorded) {
      dataLock_.lock();
      readPointerArrays();
    }
    regions_->mergeRegions();
    // A graph runs later, when its inputs may have been initialized.
    if (call_.dataStatus != DataStatus::graph)
      for (Region& region : call_.regions) state_.tracker.describeRegion(region);
    if (call_.dataStatus == DataStatus::recorded) recordArrays();
    if (call_.dataStatus != DataStatus::recorded && dataLock_) dataLock_.unlock();
    if (call_.dataStatus == DataStatus::recorded || !findPreviousCall()) writeStart();
  }

  void endCall(int status) {
    if (regions_->hasUntrackedWrites() || !call_.unsupportedAttribute.empty()) state_.tracker.recordUntrackedWrite();
    for (const Copy& output : regions_->getOutputs()) state_.tracker.recordWrite(output);
    if (previous_.counter != nullptr && previous_.status == status) return void(++previous_.counter->count);
    const DriverScope scope;
    if (previous_.counter != nullptr) writeStart();
    if (id_ == 0) return void(++control_.droppedCount);
    CallEnd end{id_, status};
    if (call_.dataStatus == DataStatus::recorded) {
      int error = awaitStream(call_.stream);
      for (std::size_t i = 0; i < call_.regions.size() && status == 0; ++i)
        end.outputSnapshots.push_back(regions_->getUses()[i].isWritten ? takeSnapshot(i, error) : Snapshot{});
      if (error == cudaNotReady) state_.isStreamBlocked = true;
      if (error != 0 && error != cudaNotReady) end.fault = getDriverErrorMessage(error);
    } else {
      const std::lock_guard lock(state_.tablesMutex);
      state_.callsWithoutData[digest_] = {repeatCounter_, status};
    }
    appendRecord(control_, end);
  }

 private:
  DataStatus getDataStatus(int error) {
    if (error == cudaNotReady) state_.isStreamBlocked = true;
    return error == 0 ? DataStatus::recorded
                      : (error == cudaNotReady ? DataStatus::streamBlocked : DataStatus::gpuFaulted);
  }

  DataStatus checkDataCapacity() const {
    const Index maxBytes = control_.limits.maxCallBytes;
    Index bytes = 0;
    for (std::size_t i = 0; i < call_.regions.size() && bytes <= maxBytes; ++i)
      bytes += call_.regions[i].size * (regions_->getUses()[i].isWritten ? 2 : 1);
    if (bytes > maxBytes) return DataStatus::tooLarge;
    const bool isFull = bytes > control_.getDataCapacity() || control_.writeError != 0 ||
                        control_.recordedCallCount >= ControlBlock::maxRecordedCalls;
    return isFull ? DataStatus::diskLimit : DataStatus::recorded;
  }

  DataStatus chooseDataStatus() {
    const Limits& limits = control_.limits;
    if (isCapturingGraph(call_.stream)) return DataStatus::graph;
    if (limits.argumentsOnly) return DataStatus::notRequested;
    if (number_ <= limits.skipCount) return DataStatus::skipped;
    if (state_.isStreamBlocked) return DataStatus::streamBlocked;
    if (const DataStatus capacityStatus = checkDataCapacity(); capacityStatus != DataStatus::recorded)
      return capacityStatus;
    const Digest sizes = hashBytes(site_.makeSizesKey(call_));
    if (const std::lock_guard lock(state_.tablesMutex); ++state_.callsWithData[sizes] > limits.maxCallsPerSite)
      return DataStatus::siteLimit;
    return getDataStatus(awaitStream(call_.stream));
  }

  void readPointerArrays() {
    constexpr Index maxPointerArrayBytes = Index{1} << 20;
    int error = 0;
    for (Index i = 0, count = std::ssize(call_.regions); i < count && call_.dataStatus == DataStatus::recorded; ++i) {
      const Region& pointerArray = call_.regions[i];
      if (regions_->getUses()[i].kind != ArraySpan::Kind::pointerArray || pointerArray.space == Region::Space::host)
        continue;
      if (pointerArray.size > maxPointerArrayBytes) return void(call_.dataStatus = DataStatus::tooLarge);
      std::vector<Index> pointers(ceilDiv(pointerArray.size, sizeof(Index)));
      if (!state_.snapshots->snapshotRegion(pointerArray, call_.stream, error, pointers.data()).empty())
        regions_->addBatchEntries(i, std::span(pointers).first(pointerArray.size / sizeof(Index)));
      call_.dataStatus = getDataStatus(error);
    }
  }

  bool isHostScalar(std::size_t region) const { return regions_->getUses()[region].isOnHost; }

  Snapshot takeSnapshot(std::size_t i, int& error) {
    const Region& region = call_.regions[i];
    if (isHostScalar(i) && region.space != Region::Space::device) return state_.snapshots->snapshotHostRegion(region);
    return state_.snapshots->snapshotRegion(region, call_.stream, error);
  }

  void recordArrays() {
    int error = 0;
    call_.dataStatus = checkDataCapacity();
    for (std::size_t i = 0; i < call_.regions.size() && call_.dataStatus == DataStatus::recorded; ++i) {
      if (regions_->getUses()[i].kind != ArraySpan::Kind::pointerArray)
        call_.regions[i].inputSnapshot = takeSnapshot(i, error);
      call_.dataStatus = getDataStatus(error);
    }
  }

  /// Scalars are compared only as zero or nonzero, which determines the arrays that are read.
  bool findPreviousCall() {
    std::string key;
    key.reserve(2048);
    encodeValue(call_, key);
    for (std::size_t i = 0; i < call_.regions.size(); ++i)
      if (isHostScalar(i))
        key += readHostScalar(call_.regions[i]).value_or("?").find_first_not_of('\0') == std::string::npos ? '0' : '1';
    digest_ = hashBytes(key);
    const std::lock_guard lock(state_.tablesMutex);
    const auto found = state_.callsWithoutData.find(digest_);
    if (found == state_.callsWithoutData.end()) return false;
    previous_ = found->second;
    activeCall->duplicateOf = previous_.counter->call;
    return true;
  }

  void writeStart() {
    if (control_.recordedCallCount >= ControlBlock::maxRecordedCalls || control_.getCallCapacity() <= 0) return;
    const bool isTracked = isCopyTrackingActive();
    for (std::size_t i = 0; i < call_.regions.size(); ++i) {
      Region& region = call_.regions[i];
      if (!isTracked) region.writeTracking = Region::WriteTracking::none;
      if (call_.dataStatus == DataStatus::recorded || !isHostScalar(i)) continue;
      const std::lock_guard lock(state_.dataMutex);
      region.inputSnapshot = state_.snapshots->snapshotHostRegion(region);
    }
    call_.number = number_;
    call_.thread = threadId;
    std::unique_lock lock(state_.tablesMutex);
    if (state_.process == 0) {
      lock.unlock();
      const Id process = appendRecord(control_, describeProcess());
      lock.lock();
      state_.process = process;
    }
    call_.process = state_.process;
    lock.unlock();
    const Index counterIndex = control_.recordedCallCount++;
    if (counterIndex >= ControlBlock::maxRecordedCalls) return;
    repeatCounter_ = &control_.repeatCounters[counterIndex];
    repeatCounter_->call = id_ = appendRecord(control_, call_);
  }

  Recorder& state_;
  ControlBlock& control_;
  const CallSite& site_;
  Index number_ = 0;
  CallStart call_;
  std::optional<CallRegions> regions_;
  std::unique_lock<std::recursive_mutex> dataLock_{state_.dataMutex, std::defer_lock};
  Digest digest_;
  Recorder::PreviousCall previous_{};
  ControlBlock::RepeatCounter* repeatCounter_ = nullptr;
  Id id_ = 0;
};

struct HookScope {
  const bool wasInside = std::exchange(getInsideHookFlag(), true);
  ~HookScope() { getInsideHookFlag() = wasInside; }
};

/// Preserves errno. Returns false if the recorder ran out of memory, which must not affect the program.
template <class Callback>
bool runGuarded(Callback callback) {
  const int error = errno;
  bool succeeded = true;
  try {
    callback();
  } catch (const std::exception&) {
    succeeded = false;
  }
  errno = error;
  return succeeded;
}

/// Records each group as a call of its own.
int recordGroupedCall(Recorder& state, const Hook& hook, const CallSite& site, const RawArguments& arguments) {
  std::deque<CallRecording> recordings;
  bool isValid = false;
  const bool hasStarted = runGuarded([&] {
    const auto groups = splitIntoGroups(hook.symbol, arguments, readHostMemory);
    isValid = groups.has_value();
    for (const GroupArguments& group : groups.value_or(std::vector<GroupArguments>())) {
      RawArguments groupArguments{};
      std::ranges::copy(group, groupArguments.begin());
      recordings.emplace_back(state, hook, site).beginCall(groupArguments);
    }
  });
  const int status = site.forwardCall(arguments);
  if (!hasStarted || !isValid || !runGuarded([&] {
        for (CallRecording& recording : recordings) recording.endCall(status);
      })) {
    ++state.control->droppedCount;
    state.tracker.recordUntrackedWrite();
  }
  return status;
}

}  // namespace

void interceptLegacyCall(const Hook& hook, const void* caller, const std::function<void(void*)>& forward) {
  Recorder& state = *getRecorder();
  const CallSite* site = nullptr;
  if (!runGuarded([&] { site = &getOrAddSite(state, hook, caller); }) || site->getRealFunction() == nullptr) return;
  if (ControlBlock* control = state.control; control != nullptr && !control->isClosed && !getInsideHookFlag()) {
    ++(site->isInNvidiaLibrary ? control->libraryCallCount : control->legacyCounts[static_cast<int>(hook.routine)]);
    state.tracker.recordUntrackedWrite();
  }
  const HookScope scope;
  forward(site->getRealFunction());
}

int interceptCall(const Hook& hook, const void* caller, const RawArguments& arguments) {
  constexpr int allocationFailed = 3;
  Recorder& state = *getRecorder();
  const CallSite* site = nullptr;
  if (!runGuarded([&] { site = &getOrAddSite(state, hook, caller); })) return allocationFailed;
  ControlBlock* control = state.control;
  if (control == nullptr || control->isClosed || getInsideHookFlag()) return site->forwardCall(arguments);

  ControlBlock::Count* count = site->isInNvidiaLibrary     ? &control->libraryCallCount
                               : hook.unanalysedIndex >= 0 ? &control->unanalysedCounts[hook.unanalysedIndex]
                               : !control->routines[static_cast<int>(hook.routine)].isEnabled ? &control->filteredCount
                                                                                              : nullptr;
  const HookScope scope;
  if (count != nullptr) {
    ++*count;
    state.tracker.recordUntrackedWrite();
    return site->forwardCall(arguments);
  }
  if (hook.isGrouped) return recordGroupedCall(state, hook, *site, arguments);
  CallRecording recording(state, hook, *site);
  const bool hasStarted = runGuarded([&] { recording.beginCall(arguments); });
  const int status = site->forwardCall(arguments);
  if (!hasStarted || !runGuarded([&] { recording.endCall(status); })) {
    ++control->droppedCount;
    state.tracker.recordUntrackedWrite();
  }
  return status;
}

void handleCudaInit() {
  runGuarded([] {
    Recorder& state = *getRecorder();
    if (state.control == nullptr) return;
    ++state.control->cudaInitCount;
    detectCublas();
    if (const auto trackingError = startCopyTracking(state.tracker);
        trackingError != ControlBlock::CopyTrackingError::none)
      state.control->copyTrackingError = trackingError;
  });
}

}  // namespace blascope::capture
