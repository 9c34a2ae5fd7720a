#pragma once

#include "engine/frontend/builder/case_builder.h"
#include "engine/model/blas/semantics.h"

namespace blascope::frontend {

/// True for alpha and its like, unless it is a vector.
bool isCoefficient(const ArrayParameter& parameter);

/// The cuBLAS call of a CaseBuilder's site: its arguments as expressions, and the operands that they point to.
class CallBuilder {
 public:
  /// Asks for the flags that the code does not give, since they determine `semantics`.
  explicit CallBuilder(CaseBuilder& caseBuilder);

  /// Counts the entries of a batch that the routine itself iterates over.
  static const Expr& getBatchIndexCounter();

  ArgumentValue& getArgument(Param param);
  Expr getSize(Param param, Index fallback = 1);
  /// The elements in each stored row or column of a matrix, and the number of those.
  std::pair<Expr, Expr> getLines(const ArrayParameter& parameter);
  /// In elements. A mask's strides count bits, and each column of block scales is padded to a multiple of 4.
  Expr getStride(const ArrayParameter& parameter);
  Index evaluateExpr(const Expr& expr) const;
  /// The distance between batch entries that follow each other.
  Expr getEntrySize(const ArrayParameter& parameter);
  /// Saturates at the maximum `Index`.
  Index multiplySaturating(const Expr& a, const Expr& b) const;
  bool isUnknown(const Expr& expr) const;
  bool isSizeArgument(const Expr& value);
  /// The address of an array argument's data, dereferencing an array of pointers if necessary.
  std::optional<Address> findDataAddress(const ArrayParameter& parameter);
  OperandBuilder* findOperand(const ArrayParameter& parameter);
  Expr computeOffset(const ArrayParameter& parameter);
  /// The distance in elements between consecutive batch entries, according to the code.
  std::optional<Expr> computeBatchStride(const ArrayParameter& parameter);

  CaseBuilder& builder;
  SizeTable& sizes;
  const Site& site;
  const Family& family;
  std::vector<ArgumentValue> arguments;
  const RoutineSemantics* semantics = nullptr;
  std::vector<Loop> loops;  ///< Those that the case keeps.
  std::optional<Expr> batchCount;
  Expr batchCounter;  ///< The counter that iterates over the batch.

 private:
  std::map<int, int> syntheticBuffers_;  ///< The data buffer of each pointer array whose entries are unknown.
};

}  // namespace blascope::frontend
