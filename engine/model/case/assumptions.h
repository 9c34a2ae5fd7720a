#pragma once

#include "engine/model/case/case.h"

// The entries of Case::assumed.
namespace blascope {

/// A property of an operand's layout that can be assumed. `stored` covers the triangle, band and diagonal.
enum class LayoutKey { order, shape, ld, inc, offset, batchStride, stored };
inline constexpr std::array<std::string_view, 7> layoutKeyNames{"order",  "shape",        "ld",    "inc",
                                                                "offset", "batch_stride", "stored"};

inline constexpr std::string_view assumedFormula = "mean";
/// Calls or loop iterations outside the case also write its output, so `mean` may describe more than `code`.
inline constexpr std::string_view assumedOtherCalls = "other_calls";
inline constexpr std::string_view assumedHostCode = "host_code";

/// Formats an entry such as "A.order".
std::string formatAssumption(std::string_view operandName, LayoutKey key);
bool isAssumed(const Case& source, std::string_view entry);
bool isAssumed(const Case& source, const Operand& operand, LayoutKey key);
/// True if `code` may be correct without computing `mean`.
bool isFormulaOpen(const Case& source);
/// Every entry that `source.assumed` may hold, in the order of reports.
std::vector<std::string> listValidAssumptions(const Case& source);

/// "the formula, the order of A and B, and the shape of C"
std::string describeAssumptions(const Case& source);

/// Removes from `edited.assumed` each entry whose value differs from that in `original`: the edit stated it.
/// An edit that discards the imported code discards all entries, and the host faults.
void removeStatedAssumptions(const Case& original, Case& edited);

}  // namespace blascope
