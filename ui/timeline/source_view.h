#pragma once

#include "ui/timeline/timeline.h"
#include "ui/widgets/code_editor.h"

namespace blascope {

/// A read-only source file, with the current step's line outlined and the findings' lines marked.
class SourceView : public CodeEditor {
 public:
  /// `onLineActivated` receives the 1-based line on a double click or Enter.
  explicit SourceView(std::function<void(Index line)> onLineActivated);

  /// Lines are 1-based, and 0 denotes none.
  void showFile(const capture::SourceFile& file, Index stepLine, std::vector<Index> findingLines);
  void scrollToLine(Index line);
  Index getStepLine() const { return stepLine_; }
  const std::vector<Index>& getFindingLines() const { return findingLines_; }

 protected:
  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override;

 private:
  std::function<void(Index)> onLineActivated_;
  std::string text_;
  Index stepLine_ = 0;
  std::vector<Index> findingLines_;
};

}  // namespace blascope
