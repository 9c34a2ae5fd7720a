#include "ui/panes/code/code_pane.h"

#include <QApplication>
#include <QClipboard>
#include <QRegularExpression>
#include <QScopedValueRollback>
#include <QTextBlock>
#include <algorithm>

#include "engine/output/codegen/export.h"
#include "ui/core/text.h"
#include "ui/panes/code/argument_table.h"
#include "ui/panes/kernel/kernel_pane.h"
#include "ui/widgets/code_editor.h"
#include "ui/widgets/controls.h"

namespace blascope {
namespace {

/// The line of the code that an error message names, or 0.
int parseErrorLine(const QString& message) {
  const auto match = QRegularExpression(R"(^code(?:, line (\d+))?:)").match(message);
  return match.hasMatch() ? std::max(1, match.captured(1).toInt()) : 0;
}

}  // namespace

CodePane::CodePane(Session& session)
    : session_(session),
      regenerateButton_(makeToolButton(
          "Regenerate", "Replace this with generated code, which follows the data",
          [this] { session_.getDocument().edit("Reset the code", resetCode(session_.getDocument().getCase())); })),
      codeEditor_(makeEditor("Code", &Case::code)),
      kernelEditor_(makeEditor("Kernel", &Case::kernel)),
      kernelPane_(new KernelPane(session, kernelEditor_)),
      argumentTable_(new ArgumentTable) {
  setFocusProxy(codeEditor_);
  errorLabel_->setAccessibleName("Code error");
  codeEditor_->setPlaceholderText(
      "Type or paste cuBLAS calls or kernel launches. While this is empty, correct code is generated.");

  auto* copyButton = makeToolButton("Copy", "Copy the code as C", [this] {
    QApplication::clipboard()->setText(session_.isResolvedCaseCurrent()
                                           ? toQString(exportCallAsC(*session_.getResolvedCase()))
                                           : codeEditor_->toPlainText());
  });
  auto* column = makeColumn(this);
  column->setContentsMargins(12, 6, 12, 12);
  column->addLayout(
      makeRow({originLabel_, KernelPane::makeTemplatesButton(session), regenerateButton_, copyButton}, originLabel_));
  column->addWidget(codeEditor_, 1);
  column->addWidget(errorLabel_);
  column->addWidget(kernelPane_, 4);
  column->addWidget(argumentTable_, 3);

  connect(&session.getDocument(), &Document::changed, this, [this] {
    isTyping_ = isCommitting_;
    showCode();
  });
  connect(&session, &Session::resolved, this, &CodePane::showCode);
  connect(codeEditor_, &CodeEditor::cursorPositionChanged, this, &CodePane::showArguments);
  addThemeListener(this, [this] { showArguments(); });
  connect(&session, &Session::stateChanged, this, &CodePane::showHighlights);
  connect(&session, &Session::findingChanged, this, &CodePane::showHighlights);
}

CodeEditor* CodePane::makeEditor(const QString& name, std::string Case::* text) {
  auto* editor = new CodeEditor([=, this](const QString& newText) {
    const QScopedValueRollback commitGuard(isCommitting_, true);
    session_.getDocument().edit(
        "Edit the " + name.toLower(),
        [&](Case& source) {
          source.*text = newText.trimmed().isEmpty() ? "" : newText.toStdString();
          if (!source.code.empty()) source.arguments.clear();
        },
        this);
  });
  editor->setAccessibleName(name);
  return editor;
}

void CodePane::showEvent(QShowEvent* /*event*/) {
  isTyping_ = false;
  showCode();
  showHighlights();
}

void CodePane::showCode() {
  if (!isVisible()) return;
  const Case& source = session_.getDocument().getCase();
  originLabel_->setText(source.code.empty()
                            ? "This code is generated from the formula and the storage. Type to override it."
                            : "This is custom code. It no longer follows the data.");
  regenerateButton_->setEnabled(!source.code.empty() || !source.arguments.empty());
  kernelPane_->setVisible(!source.kernel.empty() || source.code.contains("<<<"));
  if (isTyping_) return showArguments();

  kernelEditor_->showCode(toQString(source.kernel));
  if (!source.code.empty())
    codeEditor_->showCode(toQString(source.code));
  else if (session_.isResolvedCaseCurrent())
    codeEditor_->showCode(toQString(session_.getResolvedCase()->program.code));
  showArguments();
}

void CodePane::showArguments() {
  if (!isVisible()) return;
  const std::vector<CallForm>& forms = session_.getForms();
  argumentTable_->setVisible(kernelPane_->isHidden() && !forms.empty());
  argumentTable_->setEnabled(session_.isResolvedCaseCurrent());
  constexpr int maxShortCodeLineCount = 6;
  const bool isLongCode = !argumentTable_->isHidden() && codeEditor_->blockCount() > maxShortCodeLineCount;
  static_cast<QBoxLayout*>(layout())->setStretchFactor(codeEditor_, isLongCode ? 6 : 1);
  if (argumentTable_->isHidden()) return;
  const Program& program = session_.getResolvedCase()->program;
  // cublasLt's descriptors precede their call, so this is the first call that does not end before the cursor's line.
  const auto lineStart = static_cast<std::size_t>(
      codeEditor_->toPlainText().left(codeEditor_->textCursor().block().position()).toUtf8().size());
  const auto next = std::ranges::find_if(
      forms, [&](const CallForm& form) { return program.sites[form.site].callSpan.end > lineStart; });
  const CallForm& form = next == forms.end() ? forms.back() : *next;
  const auto callStart = program.code.begin() + static_cast<Index>(program.sites[form.site].callSpan.begin);
  argumentTable_->showCall(form, 1 + static_cast<int>(std::count(program.code.begin(), callStart, '\n')));
}

void CodePane::showHighlights() {
  if (!isVisible() || (session_.getState() == Session::State::running && !session_.isResolvedCaseCurrent())) return;
  const QString error = session_.getState() == Session::State::badInput ? session_.getError() : "";
  const int line = parseErrorLine(error);
  errorLabel_->showText(line > 0 ? error : "");

  std::vector<Span> spans;
  if (const Finding* finding = session_.getSelectedFinding()) {
    const Program& program = session_.getOutcome()->resolved->program;
    for (const ArgumentRef& argument : finding->arguments) {
      const CallSite& site = program.sites.at(argument.site);
      const int position = site.getFamily().getParamIndex(argument.param);
      spans.push_back(position < 0 ? site.callSpan : site.argumentSpans[position]);
    }
  }
  codeEditor_->highlightErrors(line, spans);
}

}  // namespace blascope
