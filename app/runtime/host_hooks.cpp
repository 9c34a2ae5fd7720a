// The functions that instrumented host code calls, and the replacement of malloc.

#include <malloc.h>

#include <cerrno>
#include <csignal>
#include <utility>

#include "app/runtime/client.h"
#include "app/runtime/compared_values.h"
#include "app/runtime/host_arrays.h"
#include "app/runtime/libc_allocator.h"

namespace blascope::runtime {
namespace {

using program::Address;
using program::Function;

bool isConnected = false;

void sendWithReferences(program::Request request) {
  listPossibleReferences(request.arrays);
  sendRequest(request);
}

void* addHeapArray(void* pointer, std::size_t size, std::size_t initializedSize) {
  const auto address = reinterpret_cast<Address>(pointer);
  if (pointer == nullptr && isConnected && size > 0) sendRequest({Function::outOfMemory, blascopeSite, {size}});
  if (pointer == nullptr || !isConnected) return pointer;
  if (initializedSize < size) fillWithPoison(address + initializedSize, size - initializedSize);
  addArray({address, size, blascopeSite}, Storage::heap);
  return pointer;
}

void releaseArray(const void* pointer, Storage storage) {
  const auto address = reinterpret_cast<Address>(pointer);
  if (pointer == nullptr || !isConnected) return;
  discardComparedValues(address);
  if (getControlBlock().watchCount > 0 && isWatchedOrReference(findArray(address)))
    sendWithReferences({Function::checkpoint, blascopeSite, {address}});
  removeArray(address, storage);
}

void reportCrash(int signal, siginfo_t* details, void*) {
  sendRequest({Function::crash,
               blascopeSite,
               {static_cast<std::uint64_t>(signal), reinterpret_cast<Address>(details->si_addr)}});
  raise(signal);
}

[[gnu::constructor]] void startRuntime() {
  connectToChecker();
  struct sigaction action{};
  action.sa_sigaction = reportCrash;
  action.sa_flags = SA_SIGINFO | SA_RESETHAND | SA_NODEFER;
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT}) sigaction(signal, &action, nullptr);
  isConnected = true;
}

[[gnu::destructor]] void finishRuntime() { sendWithReferences({Function::checkpoint, blascopeSite}); }

}  // namespace

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
BLASCOPE_EXPORT void* malloc(std::size_t size) noexcept { return addHeapArray(__libc_malloc(size), size, 0); }
BLASCOPE_EXPORT void* calloc(std::size_t count, std::size_t size) noexcept {
  return addHeapArray(__libc_calloc(count, size), count * size, count * size);
}
BLASCOPE_EXPORT void* realloc(void* pointer, std::size_t size) noexcept {
  const std::size_t oldSize = malloc_usable_size(pointer);
  releaseArray(pointer, Storage::heap);
  return addHeapArray(__libc_realloc(pointer, size), size, oldSize);
}
BLASCOPE_EXPORT void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept {
  return addHeapArray(__libc_memalign(alignment, size), size, 0);
}
BLASCOPE_EXPORT int posix_memalign(void** pointer, std::size_t alignment, std::size_t size) noexcept {
  return (*pointer = aligned_alloc(alignment, size)) == nullptr ? ENOMEM : 0;
}
BLASCOPE_EXPORT void free(void* pointer) noexcept {
  releaseArray(pointer, Storage::heap);
  __libc_free(pointer);
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)

BLASCOPE_EXPORT void blascopeAddStackArray(void* pointer, std::size_t size, std::uint32_t site) {
  fillWithPoison(reinterpret_cast<Address>(pointer), size);
  addArray({reinterpret_cast<Address>(pointer), size, site}, Storage::stack);
}
BLASCOPE_EXPORT void blascopeRemoveStackArray(void* pointer) { releaseArray(pointer, Storage::stack); }
BLASCOPE_EXPORT void blascopeRestoreStack(void* stackPointer) {
  if (getControlBlock().watchCount > 0) sendWithReferences({Function::checkpoint, blascopeSite, {1}});
  removeDeeperArrays(reinterpret_cast<Address>(stackPointer));
}
BLASCOPE_EXPORT void blascopeAddStaticArray(void* pointer, std::size_t size) {
  addArray({reinterpret_cast<Address>(pointer), size}, Storage::heap);
}

/// The slow path of a load or store that may touch device or watched memory.
BLASCOPE_EXPORT void blascopeCheckAccess(Address address, std::size_t size, bool isWrite, std::uint32_t site) {
  if (site == 0) site = blascopeSite;
  if (address >= program::deviceBase && address < program::mappedBase && size > 0)
    sendRequest({Function::deviceAccess, site, {address, size, isWrite}});
  program::ControlBlock& control = getControlBlock();
  // A report can reorder the watches, so they are visited from the last.
  for (std::uint64_t index = control.watchCount; index-- > 0;) {
    program::Watch& watch = control.watches[index];
    if (address >= watch.end || address + size <= watch.begin || !(isWrite ? watch.countsWrites : watch.countsReads))
      continue;
    if (watch.arraySize > 0) recordDownloadRead(watch, address, size);
    if ((watch.remainingBytes -= static_cast<std::int64_t>(size)) < 0)
      sendWithReferences({Function::watchedAccess, site, {index, address, size, isWrite}});
  }
}

/// The program reads a file, which may hold any result that it has read. So each counts as read once more, in full.
BLASCOPE_EXPORT void blascopeRecordInput() {
  program::ControlBlock& control = getControlBlock();
  for (program::Watch& watch : std::span(control.watches).first(control.watchCount))
    if (watch.arraySize > 0) watch.remainingBytes = -static_cast<std::int64_t>(watch.arraySize);
}

BLASCOPE_EXPORT void blascopeRecordComparison(double actual, double expected, bool isInteger) {
  recordComparison(actual, expected, isInteger);
}

BLASCOPE_EXPORT void blascopeReportPoison(Address address, std::uint32_t site) {
  [[gnu::tls_model("initial-exec")]] thread_local constinit std::array<Address, 64> reportedKeys{};
  if (site == 0) site = blascopeSite;
  // One report for each site and array is enough, and a page stands in for an array that is not known.
  const program::HostArray array = findArray(address);
  const Address key = (array.size > 0 ? array.address : address >> 12) + (Address{site} << 40);
  if (std::exchange(reportedKeys[key % 61], key) != key) sendRequest({Function::poisonRead, site, {address}, {array}});
}

}  // namespace blascope::runtime
