#pragma once

#include <fmt/core.h>

#include "engine/model/blas/semantics.h"

namespace blascope {

enum class FindingKind {
  order,
  transpose,
  dimension,
  leadingDimension,
  stride,
  index,
  triangle,
  offset,
  scalar,
  routine,
  type,
  repeat,
  overrun,
  shortCopy,
  unset,
  unwritten,
  clobber,
  alias,
  memorySpace,
  alignment,
  overflow,
  race,
  barrier,
  launch,
  lifetime,
  copy,
  synchronization,
  epilogue,
  scale,
  permutation,
  bias,
  region,
  unexplained,
  precision,
  weakTest,
  portability,
  performance,
};
/// "leading-dimension"
std::string_view getName(FindingKind kind);
/// The finding kind for an incorrect value of `param`.
FindingKind getFindingKind(Param param);
constexpr bool isNote(FindingKind kind) { return kind >= FindingKind::precision; }

struct ArgumentRef {
  int site = 0;
  Param param = Param::none;

  bool operator==(const ArgumentRef&) const = default;
};

/// The sentences that describe one fault. Only formatMessage() can read them, so no decision depends on their wording.
class FindingText {
 public:
  /// `text` keeps its case in any context, as it must if it starts with a name.
  FindingText(std::string text = "") : text_(std::move(text)) {}
  FindingText(const char* text) : text_(text) {}
  /// `format` starts with a lowercase word, which is capitalized unless it continues another sentence.
  template <class... Args>
  static FindingText fromClause(fmt::format_string<Args...> format, Args&&... args) {
    FindingText clause(fmt::format(format, std::forward<Args>(args)...));
    clause.isClause_ = true;
    return clause;
  }

  bool operator==(const FindingText&) const = default;

 private:
  friend std::string formatMessage(const struct Finding& finding);
  std::string text_;
  bool isClause_ = false;
};

struct Finding {
  enum class Role {
    cause,
    rejectionCause,  ///< A cause that also accounts for the library's rejection, whose reason is in `preamble`.
    rejection,       ///< The library's rejection, as an effect of an earlier finding.
    consequence,     ///< Any other effect of an earlier finding.
  };
  FindingKind kind = FindingKind::routine;
  FindingText message;
  std::vector<ArgumentRef> arguments;  ///< To highlight.
  int operand = -1;                    ///< The operand to highlight: the `bytes` range, or all if that is empty.
  Range bytes;
  std::vector<int> kernelLines;  ///< To highlight.
  std::vector<int> lines;        ///< In the host source. The first is where the fault takes effect.
  Role role = Role::cause;
  bool includesFix = false;
  std::string failureCondition;  ///< Of a weak test: "Matches at m = n = 4, but mismatches at m = 2, n = 3".
  std::string preamble;          ///< Sentences that precede `message`.
};

/// A finding that highlights `bytes` of `operand`, and no argument.
Finding makeFinding(FindingKind kind, int operand, FindingText message, Range bytes = {});
/// The note for code that matches, but has the fault `cause` under `failureCondition`.
Finding makeWeakTestFinding(Finding cause, std::string failureCondition);
/// True if `findings` reports the fault of `finding`, in any role and at any call.
bool containsFault(std::span<const Finding> findings, const Finding& finding);

/// What users read: `finding.message` in the context that the other fields give it.
std::string formatMessage(const Finding& finding);

}  // namespace blascope
