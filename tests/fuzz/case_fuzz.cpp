#include "engine/model/case/case_file.h"
#include "engine/model/case/resolved_case.h"
#include "tests/fuzz/fuzz_input.h"

// A parsed case must round-trip: serializing and parsing it again gives the same text.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace blascope;
  const std::string text = toFuzzString(data, size);
  // A case may name any file, and the matrix readers have separate fuzz targets.
  for (const char* keyword : {"file", "\\u", "\\U", "arket", "ARKET"})
    if (text.contains(keyword)) return 0;
  Case source;
  if (!isAccepted([&] { source = parseCase(text); })) return 0;
  const std::string serialized = formatCase(source);
  if (formatCase(parseCase(serialized)) != serialized) std::abort();
  isAccepted([&] { resolveData(source); });
  return 0;
}
