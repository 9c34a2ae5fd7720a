#pragma once

#include <QWidget>

#include "ui/panes/inspector/element_focus.h"

namespace blascope {

/// Two lines about one element: the expected sum, and the sum that the code computed. For a kernel they list the
/// expected and actual inputs, and a third line names the thread.
class ElementInspector : public QWidget {
 public:
  explicit ElementInspector(ElementFocus& focus);

  /// The lines, as painted at the current width.
  QString getText();
  QSize sizeHint() const override;

 protected:
  bool event(QEvent* event) override;
  void paintEvent(QPaintEvent* event) override;
  void contextMenuEvent(QContextMenuEvent* event) override;

 private:
  struct TextSpan {
    QString text;
    QColor color;
    bool isBold = false;
    std::optional<inspect::MemoryElement> element;
    QString note;  ///< Added to the tooltip of `element`.
    double minWidth = 0;
    QRectF rect;
  };
  using Line = std::vector<TextSpan>;

  static QColor getUnexpectedReadColor();
  int getLineCount() const;
  std::vector<Line> composeLines();
  static TextSpan makeReferenceSpan(const ElementFocus::FocusedExplanation& focused);
  /// `isFinal` is false for the value that an intermediate step leaves.
  static TextSpan makeResultSpan(const ElementFocus::FocusedExplanation& focused, std::optional<Complex> value,
                                 bool isFinal);
  Line makeExpectedLine(const ElementFocus::FocusedExplanation& focused, Index maxFactors) const;
  Line makeActualLine(const ElementFocus::FocusedExplanation& focused, Index maxFactors) const;
  void addFormula(Line& line, const ElementFocus::FocusedExplanation& focused, const inspect::ElementFormula& formula,
                  Index maxFactors) const;

  // These three are in element_inspector_kernel.cpp.
  static TextSpan makeInputSpan(const ElementFocus::FocusedExplanation& focused, const inspect::OperandInputs& inputs,
                                Index index, bool isActual);
  std::array<Line, 2> makeInputLines(const ElementFocus::FocusedExplanation& focused, Index maxFactors) const;
  Line makeKernelNote(const ElementFocus::FocusedExplanation& focused) const;

  double measureSpan(const TextSpan& span) const;
  /// Sets each span's `rect`, and returns the x coordinate of the line's right edge.
  double layOutLine(Line& line, double x, int row) const;

  ElementFocus& focus_;
};

/// Makes the input strips above the inspector, for display under the results.
QWidget* makeInspectorPane(ElementFocus& focus);

}  // namespace blascope
