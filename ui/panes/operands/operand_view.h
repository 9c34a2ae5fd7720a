#pragma once

#include "ui/core/session.h"
#include "ui/widgets/matrix/matrix_view.h"

namespace blascope {

class ElementEditor;

/// An operand's values before the call, edited in place as in a spreadsheet.
class OperandView : public MatrixView {
 public:
  explicit OperandView(Session& session, QWidget* parent = nullptr);

  /// Shows `operand` of `outcome`. Values are displayed, typed and pasted transposed and conjugated as
  /// specified.
  void showOperand(CheckResultPtr outcome, int operand, bool isTransposed = false, bool isConjugated = false);
  /// Also releases the outcome.
  void clearOperand();
  /// Null if no editable elements are displayed.
  const ResolvedOperand* getResolvedOperand() const;
  /// The current element's value with all its digits; empty if it is uninitialized.
  QString formatCurrentValue() const;
  /// `overlay` is painted under the marks of edited elements.
  void setHighlightOverlay(Overlay overlay) { highlightOverlay_ = std::move(overlay); }

  void copySelection();
  void pasteClipboard();
  /// Reverts the edits in the selection, or all of the operand's, to its fill.
  void revertEdits(bool shouldRevertAll);

 protected:
  void keyPressEvent(QKeyEvent* event) override;

 private:
  void paintOverlay(QPainter& painter, const Viewport& viewport) const;
  void startEditing(const QString& typedText);
  bool commitEditorText();
  void advanceCursor(Qt::Key key);
  /// Converts between the displayed and the stored orientation, in either direction.
  Rect orientRect(const Rect& rect) const { return isTransposed_ ? rect.getTransposed() : rect; }
  void editOperand(const QString& description, const std::string& name, const std::function<void(Operand&)>& change);

  Session& session_;
  CheckResultPtr outcome_;
  int operand_ = -1;
  bool isTransposed_ = false, isConjugated_ = false;
  Overlay highlightOverlay_;
  ElementEditor* editor_;
  std::optional<Index> firstTabbedCol_;  ///< The column to which Enter returns after a run of Tab presses.
};

}  // namespace blascope
