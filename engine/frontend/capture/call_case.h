#pragma once

#include "engine/frontend/builder/observation.h"
#include "engine/frontend/capture/resolved_call.h"

namespace blascope::capture {

/// A captured call as an observation, which CaseBuilder turns into a case given the user's formula and storage order.
class ObservedCall {
 public:
  /// `operandNames` is indexed as RoutineSemantics::arrays; by default they are cuBLAS's. Throws InputError.
  ObservedCall(const Capture& capture, const CapturedCall& captured, std::vector<std::string> operandNames = {});

  /// False if the call has no matrix, so that the storage order is irrelevant.
  bool hasMatrices() const;
  /// The order in which the call writes its output.
  Order getOutputOrder() const { return semantics_->getOutput().order; }
  /// Candidates for the expected formula, in the operands' names. The first is what the call computes
  /// if all matrices have the output's order.
  const std::vector<std::string>& getFormulas() const { return formulas_; }

  /// The operands have shapes and storage but random values, so this is fast at any size. Throws InputError if no
  /// shapes are compatible with `formula`.
  Case buildCase(Order order, const std::string& formula) const { return runBuilder(program_, order, formula); }
  /// Like `buildCase`, with the recorded values read in the chosen layout.
  Case buildCaseWithData(Order order, const std::string& formula, const TaskContext& task = {}) const;

 private:
  Case runBuilder(frontend::ProgramInfo program, Order order, const std::string& formula) const;

  const Capture& capture_;
  const CallStart& start_;
  const RoutineSemantics* semantics_ = nullptr;
  frontend::ProgramInfo program_;
  std::vector<std::string> formulas_;
};

}  // namespace blascope::capture
