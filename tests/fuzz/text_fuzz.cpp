#include "engine/core/base/text.h"
#include "engine/core/matrix_io/matrix_text.h"
#include "tests/fuzz/round_trip.h"

// Fuzzes the readers of tables, printouts and literals.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace blascope;
  const std::string text = toFuzzString(data, size);
  if (toLowercase(text).contains("matrixmarket")) return 0;  // Matrix Market has a separate target.
  std::vector<ArrayEntry> arrays;
  if (!isAccepted([&] { arrays = findTextArrays(text); })) return 0;
  for (const ArrayEntry& array : arrays) requireErrorOrRoundTrip(array.read);
  return 0;
}
