#include "engine/frontend/import/import.h"
#include "engine/model/case/case_file.h"
#include "tests/fuzz/fuzz_input.h"

// A case imported without an error must parse again after it is serialized.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace blascope;
  Import imported;
  if (isAccepted([&] { imported = importSource(toFuzzString(data, size)); }) && imported.error.empty())
    parseCase(formatCase(imported.importedCase));
  return 0;
}
