// Mocks the CUDA runtime, the driver and CUPTI in one library.
#include <dlfcn.h>

#include <array>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>

#include "tests/mock_cuda/mock_cuda.h"

namespace {

using Address = std::uintptr_t;
constexpr Address deviceStart = Address{1} << 45;
constexpr int illegalAddress = 700;

std::array<char, 64 << 20> deviceMemory;
std::array<char, 1 << 20> scratch;
std::mutex tableMutex;
std::map<Address, Address> allocationSizes;
Address nextFree = deviceStart;
int stickyError = 0;

enum Callback { alloc = 1, release, upload, copy2d, set, launch, apiVersion, callbackCount };
constexpr std::array<const char*, callbackCount> callbackNames{"",
                                                               "cuMemAlloc_v2",
                                                               "cuMemFree_v2",
                                                               "cuMemcpyHtoD_v2",
                                                               "cuMemcpy2DUnaligned_v2",
                                                               "cuMemsetD8_v2",
                                                               "cuLaunchKernel",
                                                               "cuCtxGetApiVersion"};
struct CallbackData {
  int site;
  const char* name;
  const Address* parameters;
  const int* result;
};
using Subscriber = void (*)(void*, int, unsigned, const CallbackData*);
Subscriber subscriber = nullptr;
void* subscriberData = nullptr;
std::array<bool, callbackCount> enabled{};

int invokeCallbacks(Callback id, std::array<Address, 4> parameters = {}) {
  const int success = 0;
  for (const int site : {0, 1})
    if (const CallbackData data{site, callbackNames[id], parameters.data(), &success}; enabled[id])
      subscriber(subscriberData, 1, id, &data);
  return stickyError;
}

Address toAddress(const void* address) { return reinterpret_cast<Address>(address); }

void loadInjectionLibrary() {
  const char* injection = std::getenv("CUDA_INJECTION64_PATH");
  if (injection != nullptr) reinterpret_cast<int (*)()>(dlsym(dlopen(injection, RTLD_NOW), "InitializeInjection"))();
}

/// Synchronizing a stream invalidates its capture.
int synchronizeStream(cudaStream_t stream) {
  if (stream != nullptr && stream->capturing) stream->invalidated = true;
  return stickyError;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

void* mockTranslateAddress(const void* address) {
  const Address offset = toAddress(address) - deviceStart;
  if (offset < deviceMemory.size()) return &deviceMemory[offset];
  stickyError = illegalAddress;
  return scratch.data();
}
void mockLaunchKernel() { invokeCallbacks(launch); }

int cudaMalloc(void** address, std::size_t size) {
  static std::once_flag started;
  std::call_once(started, loadInjectionLibrary);
  {
    const std::lock_guard lock(tableMutex);
    *address = reinterpret_cast<void*>(nextFree);
    allocationSizes[nextFree] = size;
    nextFree += (size + 511) / 512 * 512;
  }
  return invokeCallbacks(alloc, {toAddress(address), size});
}
int cudaFree(void* address) {
  const std::lock_guard lock(tableMutex);
  allocationSizes.erase(toAddress(address));
  return invokeCallbacks(release, {toAddress(address)});
}
int cudaMemcpy(void* target, const void* source, std::size_t size, int kind) {
  if (kind == cudaMemcpyDeviceToHost) return std::memcpy(target, mockTranslateAddress(source), size), stickyError;
  std::memcpy(mockTranslateAddress(target), source, size);
  return invokeCallbacks(upload, {toAddress(target), toAddress(source), size});
}
int cudaMemcpy2D(void* target, std::size_t pitch, const void* source, std::size_t sourcePitch, std::size_t width,
                 std::size_t height, int /*kind*/) {
  for (std::size_t row = 0; row < height; ++row)
    std::memcpy(static_cast<char*>(mockTranslateAddress(target)) + row * pitch,
                static_cast<const char*>(source) + row * sourcePitch, width);
  const std::array<Address, 16> shape{0, 0, 1, toAddress(source), 0, 0,     sourcePitch, 0,
                                      0, 2, 0, toAddress(target), 0, pitch, width,       height};
  return invokeCallbacks(copy2d, {toAddress(&shape)});
}
int cudaMemset(void* target, int value, std::size_t size) {
  std::memset(mockTranslateAddress(target), value, size);
  return invokeCallbacks(set, {toAddress(target), 0, size});
}
int cudaDeviceSynchronize() { return stickyError; }
int cudaStreamCreate(cudaStream_t* stream) { return *stream = new MockStream, 0; }
int cudaStreamBeginCapture(cudaStream_t stream, int /*mode*/) { return stream->capturing = true, 0; }
int cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* /*graph*/) {
  return stream->capturing = false, stream->invalidated ? 901 : 0;
}

int cuPointerGetAttributes(unsigned count, const int* attributes, void** values, Address address) {
  const std::lock_guard lock(tableMutex);
  auto entry = allocationSizes.upper_bound(address);
  if (entry == allocationSizes.begin()) return 0;
  const auto [base, size] = *--entry;
  for (unsigned i = 0; i < count && address < base + size; ++i) {
    if (attributes[i] == 2) *static_cast<unsigned*>(values[i]) = 2;
    if (attributes[i] == 11 || attributes[i] == 12)
      *static_cast<Address*>(values[i]) = attributes[i] == 11 ? base : size;
  }
  return 0;
}
int cuStreamIsCapturing(cudaStream_t stream, int* state) { return *state = stream != nullptr && stream->capturing, 0; }
int cuStreamQuery(cudaStream_t stream) { return synchronizeStream(stream); }
int cuMemcpyAsync(void* target, const void* source, std::size_t size, cudaStream_t stream) {
  std::memcpy(target, mockTranslateAddress(source), size);
  return synchronizeStream(stream);
}
int cuDeviceGetName(char* name, int size, int /*device*/) { return std::strncpy(name, "Mock GPU", size), 0; }
int cuGetErrorString(int /*error*/, const char** text) { return *text = "an illegal memory access was encountered", 0; }
int cuCtxGetApiVersion() { return invokeCallbacks(apiVersion); }

int cuptiSubscribe(void** /*handle*/, Subscriber callback, void* data) {
  return subscriber = callback, subscriberData = data, 0;
}
int cuptiGetCallbackName(int /*domain*/, unsigned id, const char** name) {
  return id < callbackCount ? (*name = callbackNames[id], 0) : 1;
}
int cuptiEnableCallback(unsigned enable, void* /*handle*/, int /*domain*/, unsigned id) {
  return enabled[id] = enable != 0, 0;
}
int cuptiFinalize() { return enabled = {}, 0; }
}
// NOLINTEND(readability-identifier-naming)
