#pragma once

#include <QWidget>

#include "ui/core/session.h"
#include "ui/widgets/label.h"

class QToolButton;

namespace blascope {

class ArgumentTable;
class CodeEditor;

/// The full code of the case, and its kernel, or else the arguments of the call at the cursor. Typing here overrides
/// the generated code.
class CodePane : public QWidget {
 public:
  explicit CodePane(Session& session);

 protected:
  void showEvent(QShowEvent* event) override;

 private:
  CodeEditor* makeEditor(const QString& name, std::string Case::* text);
  void showCode();
  void showArguments();
  void showHighlights();

  Session& session_;
  Label* originLabel_ = (new Label({}, ColorRole::muted))->enableWordWrap();
  QToolButton* regenerateButton_;
  CodeEditor* codeEditor_;
  Label* errorLabel_ = (new Label({}, ColorRole::error))->enableWordWrap();
  CodeEditor* kernelEditor_;
  QWidget* kernelPane_;
  ArgumentTable* argumentTable_;
  bool isTyping_ = false;  ///< The last change to the case was typed in this pane.
  bool isCommitting_ = false;
};

}  // namespace blascope
