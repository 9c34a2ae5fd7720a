#include "app/runtime/compared_values.h"

#include <cstring>

#include "app/runtime/client.h"
#include "app/runtime/host_arrays.h"
#include "app/runtime/libc_allocator.h"

namespace blascope::runtime {
namespace {

using program::Address;

struct ComparisonLoop {
  Address begin = 0, size = 0;  ///< Of the download.
  Address lastAddress = 0, lastSize = 0;
  int lastReadCount = 0;  ///< Of that element in a row, or 0 once it is compared.
  Address comparedAddress = 0;
  Address uncomparedBytes = 0;  ///< The expected values may be computed from these.
  Address comparedBytes = 0;
  Address valueRatio = 0;  ///< The size of a value over that of an element.
  char* values = nullptr;
};
[[gnu::tls_model("initial-exec")]] thread_local constinit ComparisonLoop loop;

template <class T>
bool isLastElement(double value) {
  return loop.lastSize == sizeof(T) && *reinterpret_cast<const T*>(loop.lastAddress) == value;  // NOLINT(*-int-to-ptr)
}

template <class T>
void storeValue(T value) {
  const Address ratio = sizeof value / loop.lastSize;
  if (loop.values == nullptr) {
    if ((loop.values = static_cast<char*>(__libc_malloc(loop.size * ratio))) == nullptr) return;
    fillWithPoison(reinterpret_cast<Address>(loop.values), loop.size * (loop.valueRatio = ratio));
  }
  if (ratio != loop.valueRatio) return;
  char* const slot = loop.values + (loop.lastAddress - loop.begin) * ratio;
  if (std::memcmp(slot, &program::poisonWord, sizeof program::poisonWord) == 0) loop.comparedBytes += loop.lastSize;
  std::memcpy(slot, &value, sizeof value);
}

}  // namespace

void recordDownloadRead(const program::Watch& watch, Address address, std::size_t size) {
  if (watch.begin != loop.begin || watch.end - watch.begin != loop.size) {
    discardComparedValues();
    loop.begin = watch.begin, loop.size = watch.end - watch.begin;
  }
  if (address == loop.comparedAddress) return;
  loop.lastReadCount = address == loop.lastAddress ? loop.lastReadCount + 1 : 1;
  loop.lastAddress = address, loop.lastSize = size;
  loop.uncomparedBytes += size;
}

void recordComparison(double actual, double expected, bool isInteger) {
  if (loop.lastReadCount != 1 || loop.lastAddress < loop.begin ||
      loop.lastAddress + loop.lastSize > loop.begin + loop.size)
    return;
  if (isInteger ? !isLastElement<int>(actual) : !isLastElement<float>(actual) && !isLastElement<double>(actual)) return;
  loop.lastReadCount = 0;
  loop.comparedAddress = loop.lastAddress;
  if ((loop.uncomparedBytes -= loop.lastSize) > loop.size / 2) return;
  isInteger ? storeValue(static_cast<int>(expected)) : storeValue(expected);
  if (loop.comparedBytes < loop.size) return;
  sendRequest({program::Function::comparedValues,
               blascopeSite,
               {loop.begin},
               {program::HostArray{reinterpret_cast<Address>(loop.values), loop.size * loop.valueRatio}}});
  discardComparedValues();
}

void discardComparedValues(Address address) {
  if (address != 0 && address != loop.begin) return;
  __libc_free(loop.values);
  loop = {};
}

}  // namespace blascope::runtime
