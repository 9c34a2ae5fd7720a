#pragma once

#include <QWidget>

#include "ui/panes/inspector/element_focus.h"
#include "ui/panes/results/equation_layout.h"
#include "ui/panes/results/equation_model.h"

namespace blascope {

class AllocationView;
class ComparisonPanel;
class OperandView;
class PanelHeader;

/// Two equations, one above the other: the expected formula over the stored operands, which gives the reference, and
/// the call's formula over the operands as it reads them, which gives the result. The difference is beside them.
class EquationView : public QWidget {
 public:
  explicit EquationView(ElementFocus& focus);

  /// The view of the reference, the result and the difference.
  MatrixView& getResultsView() const { return *resultsView_; }
  QSize minimumSizeHint() const override;

 protected:
  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void showEvent(QShowEvent* event) override;

 private:
  /// The widgets of one array in each row. They are created as needed, and then hidden rather than deleted.
  struct TermColumn {
    OperandView* expectedView;
    AllocationView* actualView;
    std::array<PanelHeader*, equationRowCount> headers;
  };

  PanelHeader* makeActualHeader();
  void addTermColumn();
  void orderTabStops();
  void showEquation();
  void showResults();
  /// True until a preview's inputs exist. Meanwhile `view` keeps earlier values, unless their shape differs.
  bool isAwaitingInputs(MatrixView& view, const inspect::EquationTerm& term) const;
  void showExpectedTerm(std::size_t index);
  void showActualTerm(std::size_t index);
  void showResultHeaders();
  void showStaleness();

  /// The number of columns left of the results.
  std::size_t getTermCount() const;
  /// Null if `row` has no term at `index`.
  const inspect::EquationTerm* findTerm(int row, std::size_t index) const;
  QString getOperatorText(int row, std::size_t column) const;
  /// Empty if there is a result.
  QString getMissingResultText() const;
  QFont getOperatorFont(const QString& text) const;
  std::vector<EquationColumn> makeColumns() const;
  void layOutPanels();
  void paintRowCaptions(QPainter& painter) const;
  void paintMissingResult(QPainter& painter) const;
  void paintHighlights(QPainter& painter, const Viewport& viewport, int row, std::size_t index);

  Session& session_;
  EquationModel model_;
  ElementFocus& focus_;
  MatrixView* resultsView_;  ///< Covers this widget, under its other children.
  PanelHeader *referenceHeader_, *resultHeader_, *differenceHeader_;
  ComparisonPanel* comparisonPanel_;
  std::vector<TermColumn> columns_;
  EquationGrid grid_;
  QString paintedText_;  ///< The operators and the note on a missing result, to detect when they change.
};

}  // namespace blascope
