#pragma once

#include "engine/analysis/synthesis/nearest_call.h"

namespace blascope {

struct ArgumentChange {
  int site = 0;
  Param param = Param::none;  ///< `none` for a change to the header of the site's loop.
  std::string from, to;
  bool isCoincidentallyEqual = false;  ///< `from` and `to` are equal at the case's current sizes.
};

/// True if each argument takes the other's old value.
bool areExchanged(const ResolvedCase& resolved, const ArgumentChange& a, const ArgumentChange& b);

/// New code, and how it differs from the user's.
struct CodeEdit {
  enum class Kind { none, arguments, removeLoop, removeCall, rewrite };
  Kind kind = Kind::none;
  std::string code;
  int site = 0;
  std::vector<ArgumentChange> changes;
  std::optional<RoutineVariant> routine;          ///< Set if the site calls a different routine.
  std::map<std::string, ElementType> redeclared;  ///< The variables whose declared type changes.
  std::optional<MemorySpace> scalarMemory;        ///< Set if the site needs another pointer mode.
  std::vector<Operand> helpers;                   ///< Operands that a rewrite adds.
};

/// Return true to stop the search.
using EditVisitor = std::function<bool(const CodeEdit&)>;

/// Visits calls that provably compute the expected formula, as replacements for any of `sites`, nearest first.
bool visitProvedEdits(const ResolvedCase& resolved, std::span<const int> sites,
                      const std::vector<const Family*>& families, bool inLoops, const EditVisitor& visit);

/// The edit that replaces the call at `site` with `nearCall`.
CodeEdit makeCodeEdit(const ResolvedCase& resolved, int site, const CallCandidate& nearCall);

/// The edit that applies `changes`, which must not be empty.
CodeEdit makeArgumentEdit(const Program& program, const std::vector<ArgumentChange>& changes);

/// Visits edits that delete one of the calls at `sites`, or the loop around it.
bool visitDeletions(const ResolvedCase& resolved, std::span<const int> sites, const EditVisitor& visit);

/// Heuristic edits, for code that works on parts of operands: one token changed, or two arguments exchanged.
bool visitSmallEdits(const ResolvedCase& resolved, std::span<const int> sites, const EditVisitor& visit);

}  // namespace blascope
