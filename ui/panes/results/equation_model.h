#pragma once

#include <map>

#include "engine/analysis/inspect/equation.h"
#include "ui/core/session.h"

namespace blascope {

/// The equations of the selected output and batch entry. The values are those of the latest outcome, but the call is
/// the latest one on the same data, so that a new argument is drawn before the engine has run it.
class EquationModel : public QObject {
  Q_OBJECT
 public:
  struct State {
    CheckResultPtr outcome;
    ResolvedCasePtr resolved;  ///< Has the operands of `outcome`, and possibly a newer call.
    int output = 0;            ///< An index into `outcome->outputs`.
    Index batchIndex = 0;
    inspect::Equation expected;
    /// The call's equation. Without `step`, it holds the expected terms with no operators.
    inspect::CallEquation actual;
    std::optional<Step> step;  ///< The call, if one call computes the output.

    const Comparison& getComparison() const { return outcome->outputs[output]; }
  };

  explicit EquationModel(Session& session);

  /// Empty if there is no outcome, or it has no outputs.
  const std::optional<State>& getState() const { return state_; }
  /// True if the displayed operands are those of the document's case.
  bool isDataCurrent() const;
  /// False for a preview that precedes the operands' values.
  bool hasInputs() const { return state_ && !state_->outcome->inputs.empty(); }
  /// True if `term` differs from the expected formula's, and nothing shows that the difference is harmless.
  bool isMisread(const inspect::EquationTerm& term) const;
  /// Edits an argument of the displayed call, and emits changed() at once.
  void setArgument(Param param, Index value, const void* mergeKey);

 signals:
  void changed();

 private:
  void updateState();

  Session& session_;
  std::optional<State> state_;
  std::map<Param, Index> unresolvedArguments_;  ///< Set by setArgument() since the case was last resolved.
  bool isEditing_ = false;
};

}  // namespace blascope
