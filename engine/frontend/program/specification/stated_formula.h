#pragma once

#include "engine/frontend/builder/questions.h"
#include "engine/frontend/program/specification/specification_check.h"

namespace blascope::program {

/// The first step of each call and launch in the source, in the order that they first run. `--call` numbers them.
std::vector<Index> listFirstComputations(const RecordedRun& recorded);

/// The formula, orders, shapes and layouts that the user states in `answers`, applied to a run.
class StatedFormula {
 public:
  /// Throws InputError if the formula names something that the program does not pass to CUDA. With `step`, the names
  /// are that step's arguments.
  StatedFormula(const RecordedRun& recorded, const Answers& answers, std::optional<Index> step = {});

  /// The buffers that the formula assigns.
  std::set<Index> getTargetBuffers() const;
  /// Set if the formula is of one step, or assigns a result that cuBLAS returns to the host.
  std::optional<Index> getStep() const { return step_; }
  /// Checks the contents of the targets before `endStep`. What is not stated may have any plausible value: a fault must
  /// hold for all of them, and so must a match. Throws InputError and Cancelled.
  SpecificationResult check(Index endStep, Device& device, const TaskContext& task) const;
  /// Every plausible layout of the operands, whether or not it fits the formula. Throws InputError.
  std::vector<Specification> listSpecifications(const Slice& slice) const;

 private:
  struct Name {
    std::string text;
    bool isTarget = false;
    BoundOperand bound;
  };

  void bindName(Name& name);
  const std::string* findAnswer(Question::Kind kind, const std::string& subject) const;
  Index evaluateAnswer(const std::string& text, const std::string& subject) const;
  Slice findSteps(Index endStep) const;
  std::vector<BoundOperand> listLayouts(const Name& name, const Slice& slice) const;

  const RecordedRun& recorded_;
  const Answers& answers_;
  std::string formula_;
  std::optional<Index> step_;
  std::vector<Name> names_;
};

}  // namespace blascope::program
