#pragma once

#include <cstddef>

// A request selects the fake worker's injected fault by its fill byte for uninitialized memory.
namespace blascope::injected_fault {
inline constexpr std::byte segfault{1}, corruptContext{2}, hang{3}, throwError{4}, exitProcess{5}, printOutput{6};
}  // namespace blascope::injected_fault
