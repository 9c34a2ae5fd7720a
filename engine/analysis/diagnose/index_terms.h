#pragma once

#include "engine/analysis/diagnose/kernel_evidence.h"

namespace blascope {

/// An integer variable, a built-in such as `threadIdx.x`, or a literal.
struct IndexTerm {
  enum class Kind { size, constant, local, threadIndex, blockIndex, blockSize, gridSize, literal };
  Kind kind;
  std::string text;
  const KernelOutline::Variable* variable = nullptr;
  KernelOutline::TokenRange tokens;  ///< Empty for a term that is only a candidate.

  bool isBuiltIn() const { return kind >= Kind::threadIndex && kind <= Kind::gridSize; }
};

/// A part of a statement that is integer arithmetic.
struct IndexClause {
  enum class Kind { subscript, value, loopHeader, condition, arraySize };
  Kind kind;
  KernelOutline::TokenRange tokens;
  KernelOutline::TokenRange context;               ///< What a message quotes: the access, or the clause.
  const KernelOutline::Variable* array = nullptr;  ///< That the clause indexes or offsets.
  std::vector<IndexTerm> terms;                    ///< Those that it reads, outside any nested subscript.
};

std::vector<IndexClause> listIndexClauses(const KernelOutline& outline);

/// The variables in scope at `token`, and the built-ins on the axes that the launches use.
std::vector<IndexTerm> listAvailableTerms(const KernelOutline& outline, const KernelEvidence& evidence, int token);

/// How unlikely it is that `written`, in `clause`, was meant to be `intended`. Empty if it is implausible.
std::optional<double> estimateConfusionCost(const KernelOutline& outline, const KernelEvidence& evidence,
                                            const IndexClause& clause, const IndexTerm& written,
                                            const IndexTerm& intended);

/// Lowers the cost of `size` as a stride in `clause`, if it is that of the clause's operand.
double estimateStrideBonus(const KernelEvidence& evidence, const IndexClause& clause, const IndexTerm& size);

}  // namespace blascope
