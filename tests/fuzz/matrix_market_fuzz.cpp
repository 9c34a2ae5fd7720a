#include "engine/core/matrix_io/text/matrix_market.h"
#include "tests/fuzz/round_trip.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace blascope;
  const std::string text = toFuzzString(data, size);
  // Skips sizes that fit in memory but legitimately need gigabytes, above the fuzzer's limit.
  int digitCount = 0;
  for (const char character : text + " ") {
    if (!isDigit(character) && digitCount > 3 && digitCount < 14) return 0;
    digitCount = !isDigit(character) ? 0 : digitCount + (digitCount > 0 || character != '0' ? 1 : 0);
  }
  requireErrorOrRoundTrip([&] { return readMatrixMarket(text).toNamedMatrix(""); });
  return 0;
}
