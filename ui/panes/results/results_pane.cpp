#include "ui/panes/results/results_pane.h"

#include <algorithm>

#include "ui/panes/inspector/element_inspector.h"
#include "ui/widgets/controls.h"

namespace blascope {

ResultsPane::ResultsPane(Session& session)
    : session_(session),
      focus_(new ElementFocus(session, this)),
      equationView_(new EquationView(*focus_)),
      view_(equationView_->getResultsView()) {
  setObjectName("results");
  setFocusProxy(&view_);
  auto* column = makeColumn(this, 4);
  column->setContentsMargins(12, 6, 12, 6);
  column->addWidget(batchStrip_);
  column->addWidget(equationView_, 1);
  column->addWidget(makeInspectorPane(*focus_));

  view_.setOverlay([this](QPainter& painter, const Viewport& viewport, MatrixContent::Layer layer) {
    const Finding* finding = session_.getSelectedFinding();
    if (finding && layer == MatrixContent::Layer::result && finding->operand == view_.getContent().comparison->operand)
      paintFinding(painter, viewport, *finding, session_.getOutcome()->resolved->operands[finding->operand].view);
  });
  connect(&view_, &MatrixView::hovered, &session, &Session::setHoveredElement);
  connect(&view_, &MatrixView::currentChanged, this, [this](const ElementIndex& element) {
    session_.selectElement({session_.getSelectedElement().output, element});
  });
  connect(batchStrip_, &BatchStrip::batchIndexSelected, this, [this](Index batchIndex) {
    OutputElement selection = session_.getSelectedElement();
    selection.element.batchIndex = batchIndex;
    session_.selectElement(selection);
  });
  connect(&session, &Session::outcomeChanged, this, &ResultsPane::showBatch);
  connect(&view_, &MatrixView::contentChanged, this, &ResultsPane::showBatch);
  connect(&session, &Session::elementChanged, this, &ResultsPane::showSelection);
  connect(&session, &Session::findingChanged, this, &ResultsPane::showFinding);
  connect(&session, &Session::stateChanged, this, [this] { batchStrip_->setEnabled(!session_.isStale()); });
}

void ResultsPane::showBatch() {
  const Comparison* comparison = view_.getContent().comparison.get();
  const bool hasVerdict = comparison && !session_.getPreviewOrOutcome()->isProvisional && comparison->result.bytes;
  batchStrip_->setBatch(comparison ? view_.getContent().getShape().batch : 1,
                        hasVerdict ? std::optional(comparison->mismatchBatchIndices) : std::nullopt);
  batchStrip_->setThumbnailSource(view_.getContent());
}

void ResultsPane::showSelection() {
  const ElementIndex& element = session_.getSelectedElement().element;
  view_.setCurrent(element);
  batchStrip_->setBatchIndex(element.batchIndex);
}

void ResultsPane::showFinding() {
  view_.update();
  const Finding* finding = session_.getSelectedFinding();
  if (!finding) return;
  const auto& outputs = session_.getOutcome()->outputs;
  const int output = std::ranges::find(outputs, finding->operand, &Comparison::operand) - outputs.begin();
  if (output < std::ssize(outputs) && output != session_.getSelectedElement().output)
    session_.selectElement({output, outputs[output].worstElement});
}

}  // namespace blascope
