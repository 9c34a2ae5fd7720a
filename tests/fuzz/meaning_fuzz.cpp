#include "engine/math/expression/formula.h"
#include "tests/fuzz/fuzz_input.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace blascope;
  const std::vector<std::string> names{"A", "B", "C", "L", "x", "y", "s"};
  const std::vector<Shape> shapes{{1, 2, 3}, {4, 3, 2}, {4, 2, 2}, {1, 2, 2}, {1, 3, 1}, {1, 2, 1}, {}};
  isAccepted([&] {
    for (const Assignment& assignment : parseAssignments(toFuzzString(data, size), names)) {
      formatFormula(assignment.value, names);
      computeShape(assignment.value, shapes, names);
    }
  });
  return 0;
}
