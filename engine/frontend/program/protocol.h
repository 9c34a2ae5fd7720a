#pragma once

#include <array>
#include <cstdint>

// What a checked program's runtime library (app/runtime) and Blascope exchange. The program sends one Request for each
// CUDA call and waits for its Reply. Blascope reads and writes the program's memory directly.
namespace blascope::program {

using Address = std::uint64_t;

inline constexpr int channelDescriptor = 198, sharedMemoryDescriptor = 199;
/// Holds the ControlBlock's offset in the shared memory file.
inline constexpr const char* controlOffsetVariable = "BLASCOPE_CONTROL_OFFSET";

/// Device addresses are never mapped in the program. Managed and pinned memory is mapped from `mappedBase`. Handles
/// are the addresses from `handleBase`.
inline constexpr Address deviceBase = Address{1} << 44, mappedBase = 3 * deviceBase, mappedEnd = 5 * deviceBase,
                         controlAddress = deviceBase / 2, handleBase = controlAddress + deviceBase / 4;

/// Fills uninitialized host memory. It is nearly 0 in every floating-point type, as fresh pages would be, so a program
/// that multiplies it by beta = 0 behaves as usual.
inline constexpr std::uint32_t poisonWord = 0x80a58153;
constexpr std::byte getPoisonByte(Address address) { return static_cast<std::byte>(poisonWord >> address % 4 * 8); }

/// A site is a location in the program's source: the index of its translation unit above `siteIndexBits`, and its
/// 1-based index in that unit. 0 is unknown.
inline constexpr int siteIndexBits = 22;

/// A heap allocation, or an array on the stack or in static storage.
struct HostArray {
  Address address = 0, size = 0;
  std::uint64_t site = 0;
};

/// The functions from `firstApiFunction` are those of getApiFunctions(), and then cuBLAS's routines.
enum class Function : std::uint32_t {
  registerKernel,    ///< Arguments: unit, stub, symbol.
  registerVariable,  ///< Unit, address, symbol, size.
  deviceAccess,      ///< The host reads or writes device memory. Address, size, isWrite.
  watchedAccess,     ///< Watch index, address, size, isWrite. `arrays` lists the possible references.
  poisonRead,        ///< Address.
  checkpoint,        ///< A watched array or a possible reference is about to be released. Its address, or 0 at exit.
  crash,             ///< Signal, address.
  outOfMemory,       ///< An allocation has failed. Its size.
  comparedValues,    ///< The address of a download. `arrays` has the values that the host compared its elements with.
  firstApiFunction,
};

inline constexpr int maxArgumentCount = 24;

struct Request {
  Function function{};
  std::uint32_t site = 0;
  std::array<std::uint64_t, maxArgumentCount> arguments{};
  std::array<HostArray, maxArgumentCount> arrays{};  ///< The array that each argument points into, if any.
};

struct Reply {
  std::int64_t result = 0;
  /// If `mapSize` is not 0, the program maps that much of the shared memory file, or unmaps it if `mapOffset` is -1.
  Address mapAddress = 0, mapSize = 0;
  std::int64_t mapOffset = 0;
  std::uint64_t outputSize = 0;  ///< The length of the kernels' printf output, which follows the reply.
};

/// Host addresses whose accesses are reported.
struct Watch {
  Address begin = 0, end = 0;
  std::int64_t remainingBytes = 0;  ///< Each access subtracts its size. One that makes this negative is reported.
  bool countsReads = false, countsWrites = false;
  std::uint64_t arraySize = 0;  ///< If not 0, arrays of about this size are possible references.
};

/// True if an array of `size` bytes may hold the elements of a result of `resultSize` bytes, in any precision.
constexpr bool isReferenceSize(std::uint64_t size, std::uint64_t resultSize) {
  return resultSize > 0 && (size == resultSize || size == 2 * resultSize || size == 4 * resultSize);
}

/// Shared memory at `controlAddress`. The first two members are also read by blascope/host_hooks.h.
struct ControlBlock {
  Address watchedBegin = 0, watchedSize = 0;  ///< Encloses all watches.
  std::uint64_t watchCount = 0;
  std::array<Watch, 64> watches;
};

}  // namespace blascope::program
