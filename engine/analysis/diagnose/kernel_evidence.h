#pragma once

#include <map>

#include "engine/analysis/diagnose/kernel_dataflow.h"

namespace blascope {

/// What a failed run says about where the mistake is in the source, and of what kind. A cost is how unlikely a choice
/// is, on a logarithmic scale where 0 is the likeliest.
class KernelEvidence {
 public:
  /// The arguments must outlive it.
  KernelEvidence(const CheckResult& outcome, const KernelOutline& outline,
                 const std::optional<InputComparison>& inputs);

  struct Symptoms {
    bool hasGlobalOverrun = false, hasSharedOverrun = false;  ///< The second also covers local arrays.
    bool hasGlobalRace = false, hasSharedRace = false;
    bool hasDivergentBarrier = false, hasWrongMask = false;
    bool hasUninitializedVariable = false, hasUnwrittenElements = false;
    bool hasUnexpectedInputs = false, hasMissingInputs = false;
    bool hasOnlyWrongArithmetic = false;  ///< There is no fault, and a wrong element has the inputs that it needs.
  };
  const Symptoms& getSymptoms() const { return symptoms_; }
  double getLineCost(int line) const;
  /// Of a mistake in a subscript of `array`.
  double getArrayCost(const KernelOutline::Variable& array) const;

  /// What the first launch of its kernel passes for a parameter.
  struct Argument {
    std::string text;
    CValue value;
  };
  /// Null unless `variable` is a parameter of a launched kernel.
  const Argument* findArgument(const KernelOutline::Variable& variable) const;
  const ResolvedCase& getCase() const { return *outcome_.resolved; }

 private:
  void bindArguments();
  void addFaults();
  void addInputs(const InputComparison& inputs);
  void addOperand(int operand);
  void spreadLineCosts();
  void addLine(int line, double cost);

  const CheckResult& outcome_;
  const KernelOutline& outline_;
  Symptoms symptoms_;
  std::map<const KernelOutline::Variable*, Argument> arguments_;
  std::map<int, double> lineCosts_;
  std::set<std::string, std::less<>> suspectArrays_;
};

}  // namespace blascope
