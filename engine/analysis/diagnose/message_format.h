#pragma once

#include <string>

#include "engine/model/blas/semantics.h"
#include "engine/model/case/resolved_case.h"

// Formatting helpers for finding messages, in terms of the user's names and values.
namespace blascope {

/// "gemv", or "gemv on line 3" if the code has several calls.
std::string formatCallName(const ResolvedCase& resolved, int site);

/// "k = 3", or "3" if `text` is a literal or the name of `param`.
std::string formatQuantity(Param param, const std::string& text, Index value);

/// True if a message such as "k is k - 1" or "set m to n" could refer to either `param` or a size.
bool isAmbiguous(const ResolvedCase& resolved, Param param);

/// The likely derivation of `bytes`: "which is A's row count × 4". Empty if none matches.
std::string describeByteCountOrigin(const ResolvedCase& resolved, int operand, Index bytes);

/// The order that the case states, or else the one that the strides imply.
Order getStorageOrder(const ResolvedCase& resolved, int operand);

constexpr std::string_view formatOrder(bool isRowMajor) { return isRowMajor ? "row-major" : "column-major"; }

/// "keep ", {"A", "B"}, " in device memory"
struct Phrase {
  std::string prefix;
  std::vector<std::string> subjects;
  std::string suffix;

  bool operator==(const Phrase&) const = default;
};
std::string formatPhrase(const Phrase& phrase);

/// Merges phrases that differ only in their subjects: "A and B read column-major".
std::vector<Phrase> mergePhrases(const std::vector<Phrase>& phrases);

/// Merges `phrases` and lists them, with a comma before the last "and" if a phrase has several subjects.
std::string formatPhraseList(const std::vector<Phrase>& phrases);

std::string capitalize(std::string text);

}  // namespace blascope
