#include "app/preload/driver.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>

#include "engine/core/base/stopwatch.h"

namespace blascope::capture {
namespace {

/// Returns CUDA_ERROR_NOT_INITIALIZED if no driver is loaded.
template <class... Args>
int callDriver(std::atomic<void*>& function, const char* symbol, Args... args) {
  if (function == nullptr)
    if (void* library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD)) function = dlsym(library, symbol);
  return function != nullptr ? reinterpret_cast<int (*)(Args...)>(function.load())(args...) : 3;
}
#define DRIVER(symbol, ...)                            \
  [&] {                                                \
    static std::atomic<void*> function;                \
    return callDriver(function, #symbol, __VA_ARGS__); \
  }()

constexpr int relaxedCapture = 2;

/// Most scalars are on the stack, which avoids a system call.
bool isOnCurrentStack(Index address, Index size) {
  thread_local Index bottom = 0, top = 0;
  if (pthread_attr_t attributes; top == 0 && pthread_getattr_np(pthread_self(), &attributes) == 0) {
    void* stackBase = nullptr;
    std::size_t length = 0;
    pthread_attr_getstack(&attributes, &stackBase, &length);
    pthread_attr_destroy(&attributes);
    bottom = reinterpret_cast<Index>(stackBase);
    top = bottom + static_cast<Index>(length);
  }
  const auto frameAddress = reinterpret_cast<Index>(__builtin_frame_address(0));
  return frameAddress >= bottom && address > frameAddress && address <= top - size;
}

int getCurrentDevice() {
  int device = 0;
  DRIVER(cuCtxGetDevice, &device);
  return device;
}

bool canGpuAccessPageableMemory() {
  constexpr int pageableMemoryAccess = 88;
  int isSupported = 0;
  DRIVER(cuDeviceGetAttribute, &isSupported, pageableMemoryAccess, getCurrentDevice());
  return isSupported != 0;
}

}  // namespace

DriverScope::DriverScope() : captureMode_(relaxedCapture) {
  DRIVER(cuThreadExchangeStreamCaptureMode, &captureMode_);
  // A thread that has not yet used CUDA will get the first device's context.
  void* context = nullptr;
  if (DRIVER(cuCtxGetCurrent, &context) == 0 && context == nullptr)
    hasPushedContext_ = DRIVER(cuDevicePrimaryCtxRetain, &context, 0) == 0 && DRIVER(cuCtxPushCurrent_v2, context) == 0;
}

DriverScope::~DriverScope() {
  if (void* context = nullptr; hasPushedContext_) {
    DRIVER(cuCtxPopCurrent_v2, &context);
    DRIVER(cuDevicePrimaryCtxRelease_v2, 0);
  }
  DRIVER(cuThreadExchangeStreamCaptureMode, &captureMode_);
}

Region queryRegion(Index address) {
  using enum Region::Space;
  Region region{.address = address};
  if (!isOnCurrentStack(address, 1)) {
    constexpr int hostMemory = 1;
    unsigned type = 0, managed = 0;
    // The range attributes cover the entire reservation, even if it is mapped in parts.
    std::array attributes{2 /* memory type */, 8 /* is managed */, 11 /* range start */, 12 /* range size */};
    std::array<void*, 4> values{&type, &managed, &region.base, &region.allocatedBytes};
    if (DRIVER(cuPointerGetAttributes, unsigned{attributes.size()}, attributes.data(), values.data(), address) == 0 &&
        type != 0) {
      region.space = type == hostMemory || managed != 0 ? both : device;
      if (address < region.base || address - region.base >= region.allocatedBytes)
        region.base = region.allocatedBytes = 0;
      return region;
    }
    region.base = region.allocatedBytes = 0;
    if (char first = 0; !readHostMemory(address, 1, &first)) return region;
  }
  region.space = canGpuAccessPageableMemory() ? both : host;
  return region;
}

bool readHostMemory(Index address, Index size, void* target) {
  const iovec source{reinterpret_cast<void*>(address), static_cast<std::size_t>(size)},
      destination{target, source.iov_len};
  if (!isOnCurrentStack(address, size)) {
    const ssize_t bytesRead = process_vm_readv(getpid(), &destination, 1, &source, 1, 0);
    if (bytesRead >= 0 || errno == EFAULT) return bytesRead == size;
    // A sandbox may forbid the system call. Then only the pointer's value can be validated.
    if (address < 1 << 16 || size > 16) return false;
  }
  std::memcpy(target, source.iov_base, size);
  return true;
}

bool isCapturingGraph(Index stream) {
  constexpr int wouldJoinCapture = 906;
  int state = 0;
  return DRIVER(cuStreamIsCapturing, stream, &state) == wouldJoinCapture || state != 0;
}

std::string getGpuName() {
  std::array<char, 128> name{};
  DRIVER(cuDeviceGetName, name.data(), int{name.size() - 1}, getCurrentDevice());
  return name.data();
}

void pingDriver() {
  void* context = nullptr;
  unsigned version = 0;
  DRIVER(cuCtxGetApiVersion, context, &version);
}

void pinForCopies(void* memory, Index size) {
  constexpr unsigned forAllContexts = 1;
  DRIVER(cuMemHostRegister_v2, memory, size, forAllContexts);
}

int startCopy(Index address, Index size, void* target, Index stream) {
  return DRIVER(cuMemcpyAsync, target, address, size, stream);
}

int awaitStream(Index stream) {
  constexpr double spinMs = 2, timeoutMs = 10'000;
  for (const Stopwatch stopwatch;;) {
    const int status = DRIVER(cuStreamQuery, stream);
    if (status != cudaNotReady || stopwatch.getElapsedMilliseconds() > timeoutMs) return status;
    stopwatch.getElapsedMilliseconds() < spinMs ? sched_yield() : usleep(100);
  }
}

std::string getDriverErrorMessage(int status) {
  const char* text = nullptr;
  DRIVER(cuGetErrorString, status, &text);
  return text != nullptr ? text : "an unknown error";
}

#undef DRIVER

}  // namespace blascope::capture
