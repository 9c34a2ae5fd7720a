#include "ui/panes/operands/operands_pane.h"

#include "engine/core/base/error.h"
#include "engine/core/base/text.h"
#include "ui/core/text.h"
#include "ui/panes/operands/image_fill.h"
#include "ui/widgets/controls.h"

namespace blascope {

OperandsPane::OperandsPane(Session& session)
    : session_(session),
      view_(new OperandView(session)),
      clearButton_(makeToolButton("Clear edits",
                                  "Revert every edited element to the fill (Delete reverts the selection)",
                                  [this] { view_->revertEdits(true); })) {
  setFocusProxy(view_);
  operandTabs_->setAccessibleName("Operand");
  operandTabs_->setDrawBase(false);
  operandTabs_->setExpanding(false);
  view_->setAccessibleName("Operand values");

  tools_->setLayout(makeRow(
      {elementLabel_, makeToolButton("Copy", "Copy the selected block (Ctrl+C)", [this] { view_->copySelection(); }),
       makeToolButton("Paste", "Paste numbers from a spreadsheet, a printout or source code (Ctrl+V)",
                      [this] { view_->pasteClipboard(); }),
       makeToolButton("Image…", "Fill this operand with an image file", [this] { chooseImage(); }), clearButton_,
       makeZoomButtons(view_)},
      elementLabel_));
  auto* column = makeColumn(this);
  column->setContentsMargins(12, 2, 12, 6);
  column->addLayout(makeRow({operandTabs_, summary_}, summary_));
  column->addWidget(tools_);
  column->addWidget(batchStrip_);
  column->addWidget(view_, 1);

  connect(operandTabs_, &QTabBar::currentChanged, this, &OperandsPane::showOperand);
  connect(&session, &Session::outcomeChanged, this, &OperandsPane::showOperand);
  connect(&session, &Session::stateChanged, this, [this] { view_->setStale(session_.isStale()); });
  connect(&session, &Session::findingChanged, this, [this] {
    if (const Finding* finding = session_.getSelectedFinding(); finding && finding->operand >= 0)
      operandTabs_->setCurrentIndex(finding->operand);
  });
  connect(view_, &MatrixView::currentChanged, this, &OperandsPane::showElement);
  connect(batchStrip_, &BatchStrip::batchIndexSelected, this, [this](Index batchIndex) {
    view_->setCurrent({batchIndex, view_->getCurrent().row, view_->getCurrent().col});
    showElement();
  });
}

void OperandsPane::showEvent(QShowEvent* /*event*/) { showOperand(); }

void OperandsPane::showOperandTabs() {
  const CheckResultPtr& outcome = session_.getOutcome();
  const QSignalBlocker blocker(operandTabs_);
  const int operandCount = outcome ? std::ssize(outcome->resolved->names) : 0;
  while (operandTabs_->count() > operandCount) operandTabs_->removeTab(operandTabs_->count() - 1);
  for (int i = 0; i < operandCount; ++i) {
    const QString title = escapeMnemonics(toQString(outcome->resolved->names[i]));
    if (i == operandTabs_->count()) operandTabs_->addTab(title);
    if (title != operandTabs_->tabText(i)) operandTabs_->setTabText(i, title);
  }
  if (isVisible()) operandTabs_->updateGeometry();  // QTabBar omits this call for tabs added while it was hidden.
}

void OperandsPane::showOperand() {
  showOperandTabs();
  const int index = operandTabs_->currentIndex();
  index >= 0 && isVisible() ? view_->showOperand(session_.getOutcome(), index) : view_->clearOperand();
  const ResolvedOperand* storage = view_->getResolvedOperand();
  std::vector<std::string> summaryParts;
  const Index editCount =
      storage ? std::ssize(session_.getOutcome()->resolved->source.operands[index].elementEdits) : 0;
  if (storage)
    summaryParts = {formatShape(storage->view.shape) + " " + std::string(getName(storage->view.type)),
                    formatByteSize(storage->allocBytes)};
  if (editCount > 0) summaryParts.push_back(formatCount(editCount, "element") + " edited");
  summary_->setText(toQString(joinStrings(summaryParts, "  ·  ")));
  tools_->setEnabled(storage);
  clearButton_->setEnabled(editCount > 0);
  batchStrip_->setBatch(storage ? storage->view.shape.batch : 1, {});
  batchStrip_->setThumbnailSource(view_->getContent());
  showElement();
}

void OperandsPane::showElement() {
  const ElementIndex& element = view_->getCurrent();
  batchStrip_->setBatchIndex(element.batchIndex);
  const ResolvedOperand* storage = view_->getResolvedOperand();
  const QString value = view_->formatCurrentValue();
  elementLabel_->setText(storage ? toQString(formatElement(storage->name, storage->rank, element)) +
                                       (value.isEmpty() ? " is uninitialized" : " = " + value)
                                 : "");
}

void OperandsPane::chooseImage() {
  fillWithImage(this, session_.getDocument(), [name = view_->getResolvedOperand()->name](Case& source) {
    const Operand* operand = source.findOperand(name);
    if (!operand) throw InputError("{} is not one of the case's own operands, so it cannot be edited.", name);
    return static_cast<int>(operand - source.operands.data());
  });
}

}  // namespace blascope
