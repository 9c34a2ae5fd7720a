#pragma once

#include "engine/frontend/program/specification/slice.h"
#include "engine/math/compare/comparison.h"
#include "engine/model/blas/arithmetic.h"
#include "engine/model/case/resolved_case.h"

namespace blascope::program {

/// An operand of a formula, in one of a run's buffers. Several may be blocks of one buffer.
struct BoundOperand {
  Operand operand;    ///< Its integers are literals, and it has no values, unless it is a scalar on the host.
  Index buffer = -1;  ///< -1 for a scalar on the host.
  std::optional<Complex> hostResult;
  bool isFromCall = false;  ///< Its layout is that of a call under test, which always agrees with it.
};

struct Specification {
  std::string formula;
  std::vector<BoundOperand> operands;
  /// As a candidate, it does not make another one ambiguous. On positive data, for example, a ReLU changes nothing.
  bool losesTies = false;
  std::optional<capture::RunFinding> cause;  ///< Why the result differs from it, if a case would not show that.
};

/// `extents` has up to three entries.
BoundOperand makeOperand(const RecordedRun& recorded, Index buffer, const std::vector<Index>& extents, Order order);

/// A specification on the inputs of a slice.
class BoundFormula {
 public:
  using InputLoader = std::function<ConstHostBufferPtr(Index buffer)>;

  /// Throws InputError if the shapes do not fit the formula.
  BoundFormula(const RecordedRun& recorded, const Slice& slice, const Specification& specification);

  /// False if an operand exceeds its buffer, or an input was not recorded.
  bool isComputable() const { return isComputable_; }
  const ResolvedCase& getResolved() const { return resolved_; }
  /// Uses other contents of the buffers.
  void loadInputs(const InputLoader& loadInput);
  /// The result of `assignment`, in `bytes` of `type` that have the layout of its buffer.
  Matrix viewResult(const Assignment& assignment, ConstHostBufferPtr bytes, ElementType type) const;

  /// The values at a few elements that are spread over the result.
  std::vector<Complex> computeSamples(const Assignment& assignment, const TaskContext& task) const;
  /// A quick test, which allows much more than rounding.
  bool agreesAtSamples(const Assignment& assignment, const Matrix& result, const TaskContext& task) const;
  /// The tolerance allows the slice's arithmetic, and inputs that are rounded to their types if `hasUnroundedInputs`.
  Comparison compareResult(const Assignment& assignment, const Matrix& result, bool hasUnroundedInputs,
                           const TaskContext& task) const;

  std::vector<Matrix> inputs;  ///< By operand.

 private:
  Arithmetic getArithmetic(bool hasUnroundedInputs) const;

  const RecordedRun& recorded_;
  const Slice& slice_;
  std::vector<Index> buffers_;
  ResolvedCase resolved_;
  bool isComputable_ = true;
};

/// True if some of `bytes` are uninitialized.
bool hasPoison(const HostBuffer& bytes);
/// True if the largest difference is within `fraction` of the root mean square of `expected`.
bool areClose(std::span<const Complex> actual, std::span<const Complex> expected, double fraction);

}  // namespace blascope::program
