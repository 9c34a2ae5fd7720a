#pragma once

#include "engine/analysis/diagnose/kernel_evidence.h"

namespace blascope {

/// A candidate fix of a kernel's source. It changes one line, or moves or exchanges text between two.
struct SourceEdit {
  enum class Kind {
    index,        ///< Of a subscript, a loop's bounds, or a value that they use.
    guard,        ///< Of a condition, a stride between threads, or an array's size.
    independent,  ///< Correct at every size if at any: a barrier, a mask, an atomic or an initial value.
  };
  using Replacements = std::vector<std::pair<Span, std::string>>;

  Kind kind;
  double cost;  ///< See KernelEvidence.
  Replacements replacements;
  std::string description;            ///< "replace `k` with `n` on line 6"
  KernelOutline::TokenRange context;  ///< Of an index edit: the access or clause that holds it.
  /// Another edit, as likely, differs only in using a size that is equal in this case.
  bool isAmbiguous = false;
};

/// The candidates, most likely first.
std::vector<SourceEdit> proposeSourceEdits(const KernelOutline& outline, const KernelEvidence& evidence);

// The parts of proposeSourceEdits(), in no order.
std::vector<SourceEdit> proposeExpressionEdits(const KernelOutline& outline, const KernelEvidence& evidence);
std::vector<SourceEdit> proposeGuardEdits(const KernelOutline& outline, const KernelEvidence& evidence);
std::vector<SourceEdit> proposeSynchronizationEdits(const KernelOutline& outline, const KernelEvidence& evidence);

/// Replaces `range` with `text`, at `cost` plus that of its line.
SourceEdit makeReplacementEdit(const KernelOutline& outline, const KernelEvidence& evidence, SourceEdit::Kind kind,
                               double cost, KernelOutline::TokenRange range, const std::string& text);
/// Adds `code` after `statement`, on a line of its own if the statement ends one.
std::pair<Span, std::string> makeInsertionAfter(const KernelOutline& outline, const KernelOutline::Statement& statement,
                                                std::string_view code);

}  // namespace blascope
