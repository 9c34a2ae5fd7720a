#pragma once

#include <map>

#include "engine/analysis/check/checker.h"

namespace blascope {

/// The data and references of the last case, under keys that name everything on which they depend.
class Checker::Cache {
 public:
  struct Entry {
    Matrix matrix;
    ValueRange range;
    double milliseconds = 0;
  };

  /// Evicts what `resolved` does not use. Call it before any allocation, so that the freed buffers can be reused.
  void selectCase(const ResolvedCase& resolved, const std::vector<FormulaStatement>& statements,
                  UninitializedFill uninitializedFill);

  bool hasInitialBuffers() const;
  /// These three call `compute` unless the selected case's value is cached.
  ConstHostBufferPtr getInitialBuffer(int operand, const std::function<ConstHostBufferPtr()>& compute);
  Matrix getValues(int operand, const std::function<Matrix()>& compute);
  const Entry& getReference(std::size_t statementIndex, const std::function<Entry()>& compute);

 private:
  const Entry& getOrCompute(const std::string& key, const std::function<Entry()>& compute);

  std::map<std::string, Entry> entries_;
  std::vector<std::string> bufferKeys_, valuesKeys_;  ///< Indexed by operand.
  std::vector<std::string> referenceKeys_;            ///< Indexed by statement.
};

}  // namespace blascope
