// The functions that Blascope's CUDA headers and clang's generated host code call.

#include <algorithm>
#include <cstdlib>

#include "app/runtime/client.h"
#include "app/runtime/compared_values.h"
#include "app/runtime/host_arrays.h"

namespace blascope::runtime {
namespace {

using program::Address;

struct Dim3 {
  unsigned x, y, z;
};
struct LaunchConfiguration {
  Dim3 grid, block;
  std::size_t sharedBytes;
  void* stream;
};
/// A launch's arguments may launch kernels themselves.
thread_local constinit std::array<LaunchConfiguration, 16> configurations{};
thread_local constinit std::size_t configurationCount = 0;

/// What clang passes to __cudaRegisterFatBinary. Blascope makes the binary the text of the unit's index.
struct FatBinaryWrapper {
  int magic, version;
  const char* binary;
};

Address toAddress(const void* pointer) { return reinterpret_cast<Address>(pointer); }
std::uint64_t getUnitIndex(const FatBinaryWrapper* wrapper) { return std::strtoull(wrapper->binary, nullptr, 10); }

}  // namespace

BLASCOPE_EXPORT long long blascopeCall(unsigned function, unsigned argumentCount, const unsigned long long* arguments) {
  constexpr Address minPointer = 1 << 16;
  discardComparedValues();
  program::Request request{static_cast<program::Function>(function), blascopeSite};
  for (unsigned i = 0; i < std::min<unsigned>(argumentCount, program::maxArgumentCount); ++i)
    if ((request.arguments[i] = arguments[i]) >= minPointer) request.arrays[i] = findArray(arguments[i]);
  return sendRequest(request);
}

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
BLASCOPE_EXPORT const void* __cudaRegisterFatBinary(const FatBinaryWrapper* wrapper) { return wrapper; }
BLASCOPE_EXPORT void __cudaRegisterFatBinaryEnd(const FatBinaryWrapper*) {}
BLASCOPE_EXPORT void __cudaUnregisterFatBinary(const FatBinaryWrapper*) {}

BLASCOPE_EXPORT void __cudaRegisterFunction(const FatBinaryWrapper* wrapper, const void* stub, const char* symbol) {
  sendRequest({program::Function::registerKernel, 0, {getUnitIndex(wrapper), toAddress(stub), toAddress(symbol)}});
}

BLASCOPE_EXPORT void __cudaRegisterVar(const FatBinaryWrapper* wrapper, const void* variable, const char* symbol,
                                       const char*, int, std::size_t size) {
  sendRequest(
      {program::Function::registerVariable, 0, {getUnitIndex(wrapper), toAddress(variable), toAddress(symbol), size}});
}

BLASCOPE_EXPORT unsigned __cudaPushCallConfiguration(Dim3 grid, Dim3 block, std::size_t sharedBytes, void* stream) {
  configurations[configurationCount++ % configurations.size()] = {grid, block, sharedBytes, stream};
  return 0;
}

BLASCOPE_EXPORT unsigned __cudaPopCallConfiguration(Dim3* grid, Dim3* block, std::size_t* sharedBytes, void** stream) {
  const LaunchConfiguration& configuration = configurations[--configurationCount % configurations.size()];
  *grid = configuration.grid;
  *block = configuration.block;
  *sharedBytes = configuration.sharedBytes;
  *stream = configuration.stream;
  return 0;
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

}  // namespace blascope::runtime
