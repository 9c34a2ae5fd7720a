#pragma once

#include <map>
#include <string>
#include <vector>

#include "engine/model/case/resolved_case.h"

namespace blascope {

struct ArgumentField {
  Param param = Param::none;
  std::string text;          ///< As in the code: "m * k", "CUBLAS_OP_N".
  std::string value;         ///< The evaluated value, if it differs from `text`.
  std::string expectedText;  ///< The correct text, if it differs from `text`.
  bool isEdited = false;     ///< Overridden in derived code, or different from the nearest correct call in user code.
  std::vector<std::string> choices;  ///< Suggested values; any text is allowed.
  std::string tooltip;               ///< Unformatted text, with the current argument values.
  bool isOptional = false;  ///< An attribute of cublasLt that the code does not set, and does not seem to need.
};

/// The form model of one call site.
struct CallForm {
  int site = 0;
  std::string routine;
  std::vector<ArgumentField> fields;

  Case explicitCase;        ///< The case with this form's code set explicitly.
  std::vector<Span> spans;  ///< The span of each field in `explicitCase.code`.
  bool acceptsOverrides = false;
  /// Set for cublasLt, where an edit may add statements, so that it cannot use `spans`.
  std::shared_ptr<const Program> program;
  std::map<Param, std::string> pendingArguments;  ///< The edits that the case has received since `program` was bound.
};

std::vector<CallForm> makeCallForms(const ResolvedCase& resolved);

/// In derived code the argument becomes an override; the other arguments are still derived from the operands.
Case applyArgument(Case source, const CallForm& form, Param param, const std::string& text);
Case resetArgument(Case source, const CallForm& form, Param param);
/// Clears the code and every override, so that the correct code is derived.
Case resetCode(Case source);

}  // namespace blascope
