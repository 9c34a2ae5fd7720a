#include "ui/panes/results/comparison_panel.h"

#include <QShortcut>

#include "engine/core/base/text.h"
#include "ui/core/text.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/flow_layout.h"
#include "ui/widgets/matrix/view_controls.h"

namespace blascope {
namespace {

QString formatSummary(const CheckResult& outcome, const Comparison& output) {
  if (!output.result.bytes || outcome.isProvisional) return {};
  std::vector<std::string> parts;
  if (output.mismatchCount > 0) parts.push_back(formatCount(output.mismatchCount, "mismatched element"));
  // If no mismatched element holds a number, the difference would be the rounding error of the matching ones.
  const bool isRepresentative =
      output.mismatchCount == 0 ||
      output.mismatchCount > output.unwrittenCount + output.notCopiedCount + output.nonFiniteCount;
  if (output.maxDifference > 0 && isRepresentative)
    parts.push_back("max absolute error " + formatApproximate(output.maxDifference));
  return parts.empty() ? "No difference" : toQString(joinStrings(parts, "\n"));
}

}  // namespace

ComparisonPanel::ComparisonPanel(Session& session, MatrixView* resultsView, QWidget* parent)
    : QScrollArea(parent),
      session_(session),
      resultsView_(resultsView),
      outputs_(makeComboBox("Output", {}, [this](int output) { session_.selectElement({output, {}}); })),
      worstButton_(makeToolButton("Worst element", "Go to the element with the largest error (F8)",
                                  [this] { showWorstElement(); })),
      errorViewer_(new ErrorViewer({resultsView}, Qt::Vertical)) {
  connect(new QShortcut(Qt::Key_F8, this), &QShortcut::activated, worstButton_, &QToolButton::click);
  auto* body = new QWidget;
  auto* column = makeColumn(body, 4);
  column->setContentsMargins(4, 0, 0, 0);
  auto* toolRow = new FlowLayout(16);
  toolRow->addWidget(worstButton_);
  toolRow->addWidget(makeZoomButtons(resultsView));
  column->addStretch(1);
  column->addWidget(outputs_);
  column->addWidget(summary_);
  column->addWidget(errorViewer_);
  column->addLayout(toolRow);
  column->addStretch(1);
  setWidget(body);
  setWidgetResizable(true);
  setFocusPolicy(Qt::NoFocus);
  setFrameShape(QFrame::NoFrame);
  connect(&session, &Session::stateChanged, this, &ComparisonPanel::showSummary);
}

void ComparisonPanel::showComparison(std::vector<MatrixView*> inputViews) {
  inputViews.push_back(resultsView_);
  errorViewer_->setViews(std::move(inputViews));
  const CheckResultPtr& outcome = session_.getPreviewOrOutcome();
  setVisible(outcome && !outcome->outputs.empty());
  if (isHidden()) return;
  QStringList names;
  for (const Comparison& output : outcome->outputs)
    names << toQString(outcome->resolved->names[output.operand]) + (output.mismatchCount > 0 ? "  ✗" : "");
  setItems(outputs_, names, outcome->samples ? 0 : session_.getSelectedElement().output);
  outputs_->setVisible(names.size() > 1);
  showSummary();
}

void ComparisonPanel::showSummary() {
  const CheckResultPtr& outcome = session_.getPreviewOrOutcome();
  const Comparison* comparison = resultsView_->getContent().comparison.get();
  const bool hasMismatch =
      comparison && !outcome->isProvisional && comparison->result.bytes && comparison->mismatchCount > 0;
  worstButton_->setEnabled(hasMismatch);
  summary_->showText(comparison && !session_.isStale() ? formatSummary(*outcome, *comparison) : "");
  summary_->setColorRole(hasMismatch ? ColorRole::error : ColorRole::normal);
}

void ComparisonPanel::showWorstElement() {
  const ElementIndex worstElement = resultsView_->getContent().comparison->worstElement;
  session_.selectElement({session_.getSelectedElement().output, worstElement});
  resultsView_->zoomTo(worstElement);
  resultsView_->setFocus();
}

}  // namespace blascope
