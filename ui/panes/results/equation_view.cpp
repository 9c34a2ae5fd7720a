#include "ui/panes/results/equation_view.h"

#include <algorithm>

#include "engine/analysis/inspect/array_argument.h"
#include "engine/core/base/text.h"
#include "engine/core/base/transform.h"
#include "ui/core/text.h"
#include "ui/panes/operands/operand_view.h"
#include "ui/panes/results/allocation_view.h"
#include "ui/panes/results/comparison_panel.h"
#include "ui/panes/results/panel_header.h"

namespace blascope {
namespace {

/// Joins the extents of one batch entry: "2×3".
QString formatExtents(std::vector<std::string> extents, bool isTransposed) {
  if (extents.size() == 3) extents.erase(extents.begin());
  if (isTransposed) std::ranges::reverse(extents);
  return toQString(joinStrings(extents, "×"));
}

QString formatExtentValues(const ResolvedOperand& storage, bool isTransposed = false) {
  const auto formatExtent = [](Index extent) { return std::to_string(extent); };
  return formatExtents(transformToVector(getExtents(storage.view.shape, storage.rank), formatExtent), isTransposed);
}

/// "m×k = 2×3", or "2×3" if the extents are numbers.
QString formatSizes(const ResolvedCase& resolved, const inspect::EquationTerm& term) {
  const QString names = formatExtents(resolved.source.operands[term.operand].shape, term.isTransposed);
  const QString values = formatExtentValues(resolved.operands[term.operand], term.isTransposed);
  return names == values ? values : names + " = " + values;
}

/// "read as 3×2" if the extents differ, and otherwise `layoutNote`.
QString formatMisuse(const Shape& actual, const Shape& expected, const QString& verb, const QString& layoutNote) {
  if (actual.empty()) return "not " + verb;
  if (actual.rows == expected.rows && actual.cols == expected.cols) return layoutNote;
  return verb + " as " + toQString(formatShape(actual));
}

/// "f32 row-major, ld 3"
QString formatStorage(const ResolvedCase& resolved, int operand) {
  const QString layout = toQString(inspect::formatStoredLayout(resolved, operand));
  return layout.mid(std::max<qsizetype>(0, layout.indexOf(toQString(getName(resolved.operands[operand].view.type)))));
}

}  // namespace

EquationView::EquationView(ElementFocus& focus)
    : session_(focus.getSession()),
      model_(session_),
      focus_(focus),
      resultsView_(new MatrixView(this)),
      referenceHeader_(new PanelHeader(this)),
      resultHeader_(makeActualHeader()),
      differenceHeader_(new PanelHeader(this)),
      comparisonPanel_(new ComparisonPanel(session_, resultsView_, this)) {
  setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
  resultsView_->setAccessibleName("Results");
  connect(&model_, &EquationModel::changed, this, &EquationView::showEquation);
  connect(&focus_, &ElementFocus::changed, this, [this] {
    for (const TermColumn& column : columns_) column.expectedView->update(), column.actualView->update();
  });
  connect(&session_, &Session::stateChanged, this, &EquationView::showStaleness);
  for (const auto signal : {&Session::diagnosed, &Session::concealmentChanged})
    connect(&session_, signal, this, &EquationView::showEquation);
  connect(resultsView_, &MatrixView::contentChanged, this, [this] {
    const MatrixContent& content = resultsView_->getContent();
    differenceHeader_->showTitle(content.panels.size() > 1 ? content.panels.back().title : "Difference",
                                 content.sampledRegion ? "provisional" : "");
  });
  connect(resultsView_, &MatrixView::painted, this, [this] {
    const Viewport& viewport = resultsView_->getViewport();
    session_.setVisibleRegion({viewport.getShape(), viewport.getVisibleRect()});
  });
  addThemeListener(this, [this] { layOutPanels(); });
  showEquation();
}

QSize EquationView::minimumSizeHint() const { return {24 * fontMetrics().height(), 13 * fontMetrics().height()}; }

void EquationView::resizeEvent(QResizeEvent* /*event*/) { layOutPanels(); }

void EquationView::showEvent(QShowEvent* /*event*/) { showEquation(); }

PanelHeader* EquationView::makeActualHeader() {
  return new PanelHeader(this, std::bind_front(&EquationModel::setArgument, &model_));
}

void EquationView::addTermColumn() {
  const std::size_t index = columns_.size();
  const TermColumn& column = columns_.emplace_back(TermColumn{
      new OperandView(session_, this), new AllocationView(this), {new PanelHeader(this), makeActualHeader()}});
  const auto makeOverlay = [this, index](int row) {
    return [this, index, row](QPainter& painter, const Viewport& viewport, MatrixContent::Layer) {
      paintHighlights(painter, viewport, row, index);
    };
  };
  column.expectedView->setHighlightOverlay(makeOverlay(expectedRow));
  column.actualView->setHighlightOverlay(makeOverlay(actualRow));
  connect(column.expectedView, &MatrixView::currentChanged, this,
          [this, view = column.expectedView](const ElementIndex& element) {
            OutputElement selection = session_.getSelectedElement();
            selection.element.batchIndex = element.batchIndex;
            if (view->getContent().getShape().batch > 1) session_.selectElement(selection);
          });
  orderTabStops();
}

/// The call's controls come first, because they are the experiment.
void EquationView::orderTabStops() {
  QWidgetList widgets{resultsView_};
  for (const TermColumn& column : columns_) column.headers[actualRow]->appendTabStops(widgets);
  resultHeader_->appendTabStops(widgets);
  for (const TermColumn& column : columns_) widgets << column.expectedView;
  for (const TermColumn& column : columns_) widgets << column.actualView;
  for (qsizetype i = 1; i < widgets.size(); ++i) setTabOrder(widgets[i - 1], widgets[i]);
}

std::size_t EquationView::getTermCount() const {
  const auto& state = model_.getState();
  return state ? std::max(state->expected.terms.size(), state->actual.terms.size()) : 0;
}

const inspect::EquationTerm* EquationView::findTerm(int row, std::size_t index) const {
  const auto& state = model_.getState();
  if (!state) return nullptr;
  const std::vector<inspect::EquationTerm>& terms = row == expectedRow ? state->expected.terms : state->actual.terms;
  return index < terms.size() ? &terms[index] : nullptr;
}

void EquationView::showEquation() {
  while (columns_.size() < getTermCount()) addTermColumn();
  layOutPanels();
  showResults();
  std::vector<MatrixView*> inputViews;
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    showExpectedTerm(i);
    showActualTerm(i);
    inputViews.insert(inputViews.end(), {columns_[i].expectedView, columns_[i].actualView});
  }
  showResultHeaders();
  comparisonPanel_->showComparison(std::move(inputViews));
  showStaleness();
}

void EquationView::showResults() {
  const auto& state = model_.getState();
  if (!state)
    return resultsView_->clear(session_.getOutcome()
                                   ? "This case was checked without being run, so there are no values to show."
                                   : "The results appear once the case has run.");
  const auto& samples = state->outcome->samples;
  if (resultsView_->getContent().comparison.get() != (samples ? &samples->comparison : &state->getComparison()))
    resultsView_->setContent(MatrixContent::fromOutcome(state->outcome, state->output));
}

bool EquationView::isAwaitingInputs(MatrixView& view, const inspect::EquationTerm& term) const {
  if (model_.hasInputs()) return false;
  if (view.getContent().getShape() != term.view.shape) view.clear("Filling…");
  return true;
}

void EquationView::showExpectedTerm(std::size_t index) {
  const inspect::EquationTerm* term = findTerm(expectedRow, index);
  OperandView& view = *columns_[index].expectedView;
  PanelHeader& header = *columns_[index].headers[expectedRow];
  view.setVisible(term);
  header.setVisible(term);
  if (!term) return view.clearOperand();
  const EquationModel::State& state = *model_.getState();
  view.setAccessibleName(toQString(state.resolved->names[term->operand]) + " values");
  if (!isAwaitingInputs(view, *term))
    view.showOperand(state.outcome, term->operand, term->isTransposed, term->view.conjugated);
  if (view.getContent().getShape().batch > state.batchIndex)
    view.setCurrent({state.batchIndex, view.getCurrent().row, view.getCurrent().col});
  header.showTitle(toQString(inspect::formatTermName(*state.resolved, *term)), formatSizes(*state.resolved, *term));
  header.showDetail(formatStorage(*state.resolved, term->operand));
}

void EquationView::showActualTerm(std::size_t index) {
  const inspect::EquationTerm *term = findTerm(actualRow, index), *expectedTerm = findTerm(expectedRow, index);
  AllocationView& view = *columns_[index].actualView;
  PanelHeader& header = *columns_[index].headers[actualRow];
  view.setVisible(term);
  header.setVisible(term);
  if (!term) return view.clear();
  const EquationModel::State& state = *model_.getState();
  const bool isSameOperand = expectedTerm && expectedTerm->operand == term->operand;
  const QString operandName = toQString(inspect::formatTermName(*state.resolved, {.operand = term->operand}));
  const QString name = isSameOperand ? toQString(inspect::formatTermName(*state.resolved, *expectedTerm)) : operandName;
  view.setAccessibleName(operandName + " as read");
  if (!isAwaitingInputs(view, *term))
    view.showTerm(*state.outcome, *term, isSameOperand ? columns_[index].expectedView->getContent().peak : 0);
  if (!state.step) {
    header.showTitle(name, "in memory");
    return header.showDetail("before the run");
  }
  const QString parameterName = toQString(getName(term->parameter->pointer));
  if (model_.isMisread(*term))
    header.showTitle(
        "✗ " + name,
        isSameOperand ? formatMisuse(term->view.shape, expectedTerm->view.shape, "read", "misread") : "unexpected",
        ColorRole::error);
  else
    header.showTitle(name, parameterName == operandName ? "as read" : "passed as " + parameterName);
  header.showArgument(state.step->getCall(), *term->parameter,
                      term->operand < 0 ? nullptr : &state.resolved->operands[term->operand]);
}

void EquationView::showResultHeaders() {
  const auto& state = model_.getState();
  for (PanelHeader* header : {referenceHeader_, resultHeader_, differenceHeader_})
    header->setVisible(state.has_value());
  if (!state) return;
  const Comparison& comparison = state->getComparison();
  const ResolvedCase& resolved = *state->resolved;
  const QString name = toQString(resolved.names[comparison.operand]);
  // A GPU may have computed the samples.
  const char* referenceLabel = state->outcome->samples ? ": sampled reference" : ": CPU reference";
  referenceHeader_->showTitle(name + (comparison.isAssigned ? referenceLabel : ": unchanged"),
                              formatExtentValues(resolved.operands[comparison.operand]));
  referenceHeader_->showDetail(formatStorage(resolved, comparison.operand));
  const QString title = name + ": " + toQString(state->outcome->getResultLabel());
  if (state->step && model_.isMisread(state->actual.target))
    resultHeader_->showTitle(
        "✗ " + title,
        formatMisuse(state->actual.target.view.shape, comparison.reference.getShape(), "written", "wrong layout"),
        ColorRole::error);
  else
    resultHeader_->showTitle(title);
  state->step ? resultHeader_->showArgument(state->step->getCall(), *state->actual.target.parameter,
                                            &resolved.operands[comparison.operand])
              : resultHeader_->showDetail("after the run");
}

void EquationView::showStaleness() {
  const bool isStale = session_.isStale(), isDataStale = isStale && (!model_.isDataCurrent() || !model_.hasInputs());
  resultsView_->setStale(isStale && !session_.isPreviewCurrent());
  for (const TermColumn& column : columns_) {
    column.expectedView->setStale(isDataStale);
    column.actualView->setStale(isDataStale || session_.getState() == Session::State::badInput);
  }
}

}  // namespace blascope
