#include "app/preload/copy_tracking.h"

#include <dlfcn.h>

#include <cstdlib>

#include "app/preload/driver.h"
#include "app/preload/modules.h"

namespace blascope::capture {
namespace {

constexpr int driverDomain = 1, onExit = 1;

/// The leading fields of CUpti_CallbackData. Each parameter read here occupies a separate word.
struct CallbackData {
  int site;
  const char* functionName;
  const Index* parameters;
  const int* result;
};

enum class Event : std::int8_t {
  none,
  allocate,
  allocatePitched,
  free,
  copy,
  copy2d,
  set8,
  set16,
  set32,
  untrackedWrite,
  ping,
};
std::array<Event, 2048> eventsById;
thread_local bool hasReceivedPing = false;

Event findEventByName(std::string_view name) {
  using enum Event;
  // The first matching prefix applies.
  constexpr auto byPrefix = std::to_array<std::pair<std::string_view, Event>>({
      {"cuMemAlloc_v2", allocate},
      {"cuMemAllocAsync", allocate},
      {"cuMemAllocFromPool", allocate},
      {"cuMemAllocPitch_v2", allocatePitched},
      {"cuMemFree_v2", free},
      {"cuMemFreeAsync", free},
      {"cuMemcpyDtoH", none},
      {"cuMemcpyHtoD", copy},
      {"cuMemcpyDtoD", copy},
      {"cuMemcpyAsync", copy},
      {"cuMemcpy_", copy},
      {"cuMemcpy2D", copy2d},
      {"cuMemsetD8", set8},
      {"cuMemsetD16", set16},
      {"cuMemsetD32", set32},
      {"cuMemcpy", untrackedWrite},
      {"cuMemset", untrackedWrite},
      {"cuLaunch", untrackedWrite},
      {"cuGraphLaunch", untrackedWrite},
      {"cuStreamWriteValue", untrackedWrite},
      {"cuStreamBatchMemOp", untrackedWrite},
      {"cuMemBatchDecompress", untrackedWrite},
      {"cuIpcGetMemHandle", untrackedWrite},
      {"cuMemPoolExportPointer", untrackedWrite},
      {"cuPointerSetAttribute", untrackedWrite},  // Enables DMA from network cards and disks.
      {"cuMemGetHandleForAddressRange", untrackedWrite},
      {"cuCtxGetApiVersion", ping},
  });
  if (name == "cuMemcpy") return copy;
  for (const auto& [prefix, event] : byPrefix)
    if (name.starts_with(prefix)) return event;
  return none;
}

void recordEvent(Event event, const Index* parameters, AllocationTracker& tracker) {
  const auto dereferenceParameter = [&](int index) { return *reinterpret_cast<const Index*>(parameters[index]); };
  const auto recordMemset = [&](Index size) {
    tracker.recordWrite({Copy::Origin::memset, parameters[0], parameters[2] * size});
  };
  switch (event) {
    case Event::allocate: return tracker.recordAllocation(dereferenceParameter(0), parameters[1]);
    case Event::allocatePitched:
      return tracker.recordAllocation(dereferenceParameter(0), dereferenceParameter(1) * parameters[3]);
    case Event::free: return tracker.recordFree(parameters[0]);
    case Event::copy: return tracker.recordWrite({Copy::Origin::copy, parameters[0], parameters[2]});
    case Event::copy2d: {
      const auto* shape = reinterpret_cast<const Index*>(parameters[0]);  // CUDA_MEMCPY2D
      const Index x = shape[7], y = shape[8], target = shape[11], pitch = shape[13];
      return tracker.recordWrite({Copy::Origin::copy, target + y * pitch + x, shape[14], pitch, shape[15]});
    }
    case Event::set8: return recordMemset(1);
    case Event::set16: return recordMemset(2);
    case Event::set32: return recordMemset(4);
    default: return tracker.recordUntrackedWrite();
  }
}

void onDriverCall(void* tracker, int /*domain*/, unsigned id, const CallbackData* call) {
  const Event event = id < eventsById.size() ? eventsById[id] : Event::none;
  if (event == Event::ping) hasReceivedPing = true;
  if (event == Event::ping || event == Event::none || call->site != onExit || getInsideHookFlag()) return;
  if (*call->result == 0) recordEvent(event, call->parameters, *static_cast<AllocationTracker*>(tracker));
}

/// Opens the program's CUPTI library, or else the one that matches its CUDA libraries.
void* openCupti() {
  std::vector<std::string> candidates = findLoadedLibraries("libcupti.so"), directories, versions;
  for (const char* prefix : {"libcublas.so.", "libcudart.so."})
    for (const std::string& library : findLoadedLibraries(prefix)) {
      const std::string directory = library.substr(0, library.rfind('/') + 1);
      for (const char* relativePath :
           {"", "../extras/CUPTI/lib64/", "../../../extras/CUPTI/lib64/", "../../cuda_cupti/lib/"})
        directories.push_back(directory + relativePath);
      versions.emplace_back(getFileName(library).substr(std::strlen(prefix), 2));
    }
  if (versions.empty()) versions = {"13", "12"};
  directories.insert(directories.end(), {"", "/usr/local/cuda/lib64/", "/usr/local/cuda/extras/CUPTI/lib64/"});
  for (const std::string& version : versions)
    for (const std::string& directory : directories)
      candidates.push_back(std::string(directory).append("libcupti.so.") + version);
  for (const std::string& candidate : candidates)
    if (void* library = dlopen(candidate.c_str(), RTLD_LAZY)) return library;
  dlerror();
  return nullptr;
}

template <class... Args>
bool callCupti(void* library, const char* symbol, Args... args) {
  void* function = dlsym(library, symbol);
  return function != nullptr && reinterpret_cast<int (*)(Args...)>(function)(args...) == 0;
}

}  // namespace

bool& getInsideHookFlag() {
  thread_local bool isInside = false;
  return isInside;
}

ControlBlock::CopyTrackingError startCopyTracking(AllocationTracker& tracker) {
  void* cupti = openCupti();
  if (cupti == nullptr) return ControlBlock::CopyTrackingError::noCupti;
  void* subscriber = nullptr;
  if (!callCupti(cupti, "cuptiSubscribe", &subscriber, &onDriverCall, &tracker))
    return ControlBlock::CopyTrackingError::cuptiInUse;
  for (unsigned id = 1; id < eventsById.size(); ++id) {
    const char* name = nullptr;
    if (!callCupti(cupti, "cuptiGetCallbackName", driverDomain, id, &name) || name == nullptr) continue;
    eventsById[id] = findEventByName(name);
    if (eventsById[id] != Event::none) callCupti(cupti, "cuptiEnableCallback", 1U, subscriber, driverDomain, id);
  }
  callCupti(cupti, "cuptiGetLastError");
  return ControlBlock::CopyTrackingError::none;
}

bool isCopyTrackingActive() {
  hasReceivedPing = false;
  pingDriver();
  return hasReceivedPing;
}

}  // namespace blascope::capture
