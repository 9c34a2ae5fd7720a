#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace blascope::simulator {

/// Keeps three facts of unoptimised LLVM IR that its back end would lose:
/// - Each local variable becomes a `.local` symbol with its own name and bounds, instead of part of one
/// frame.
/// - A declaration without an initializer becomes `blascope.declare [address]`.
/// - An aggregate's copy becomes `blascope.copy [to], [from], size, alignment`, so a float4 is one access.
std::string rewriteIr(std::string_view ir);

/// Splits at commas outside brackets, up to the first unmatched closing bracket.
std::vector<std::string_view> splitIrOperands(std::string_view text);

}  // namespace blascope::simulator
