#include "engine/analysis/synthesis/operation.h"
#include "engine/model/case/resolved_case.h"
#include "tests/fuzz/fuzz_input.h"

// Fuzzes the code parser, and the integer expressions that share it.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace blascope;
  static const ResolvedCase resolved = resolveData(makeDefaultCase());
  const std::string text = toFuzzString(data, size);
  isAccepted([&] { bindCode(text, resolved.sizes, resolved.operands); });
  isAccepted([&] { evaluateInteger(text, resolved.sizes, "ld"); });
  return 0;
}
