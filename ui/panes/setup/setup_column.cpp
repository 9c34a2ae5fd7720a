#include "ui/panes/setup/setup_column.h"

#include <QEvent>
#include <QScrollBar>

#include "ui/panes/setup/call_pane.h"
#include "ui/panes/setup/operation_pane.h"
#include "ui/panes/setup/storage_pane.h"
#include "ui/widgets/controls.h"

namespace blascope {

SetupColumn::SetupColumn(Session& session) : callPane_(new CallPane(session)) {
  auto* panes = new QWidget;
  auto* column = makeColumn(panes, 14);
  column->setContentsMargins(12, 12, 12, 10);
  column->addWidget(new OperationPane(session));
  column->addWidget(new StoragePane(session));
  column->addWidget(callPane_);
  column->addStretch(1);
  orderTabsByLayout(panes);
  setWidget(panes);
  setWidgetResizable(true);
  setFrameShape(QFrame::NoFrame);
  setFocusPolicy(Qt::NoFocus);
}

void SetupColumn::focusOperation() { findChild<QComboBox*>()->setFocus(Qt::ShortcutFocusReason); }

void SetupColumn::focusCall() {
  callPane_->focusFirstArgument();
  ensureWidgetVisible(callPane_);
}

bool SetupColumn::eventFilter(QObject* watched, QEvent* event) {
  // Longer names or a larger font widen the column; a scroll area would otherwise clip its right edge.
  if (event->type() == QEvent::LayoutRequest && minimumSizeHint().width() > width()) updateGeometry();
  return QScrollArea::eventFilter(watched, event);
}

QSize SetupColumn::sizeHint() const { return minimumSizeHint().expandedTo({window()->width() / 4, 0}); }

QSize SetupColumn::minimumSizeHint() const {
  return {widget()->minimumSizeHint().width() + verticalScrollBar()->sizeHint().width() + 8, 200};
}

}  // namespace blascope
