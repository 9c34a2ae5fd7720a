#pragma once

#include <QPlainTextEdit>
#include <functional>

#include "engine/math/expression/lexer.h"

namespace blascope {

/// A C editor with syntax highlighting and line numbers. The document handles undo and redo.
class CodeEditor : public QPlainTextEdit {
 public:
  /// `onEdited` is called only when the user changes the text.
  explicit CodeEditor(std::function<void(const QString&)> onEdited);

  /// Keeps the cursor and the scroll position.
  void showCode(const QString& code);
  /// `errorLine` is 1-based; 0 highlights none. `spans` are byte offsets into the code's UTF-8.
  void highlightErrors(int errorLine, const std::vector<Span>& spans);
  int getErrorLine() const { return errorLine_; }

 protected:
  bool event(QEvent* event) override;
  bool eventFilter(QObject* watched, QEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;

 private:
  void layOutGutter();
  void paintGutter();

  QWidget* gutter_;
  QString lastText_;
  int errorLine_ = 0;
};

}  // namespace blascope
