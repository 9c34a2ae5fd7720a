#include "ui/timeline/timeline_host.h"

#include <QFileDialog>
#include <QMenu>
#include <QTabWidget>

#include "ui/core/case_window.h"
#include "ui/core/text.h"
#include "ui/timeline/timeline_pane.h"
#include "ui/widgets/controls.h"

namespace blascope {

TimelineHost::TimelineHost(QWidget* casePage, CaseWindow& window)
    : window_(window), casePage_(casePage), backButton_(makeToolButton({}, {}, [this] { showTimeline(); })) {
  backButton_->setAccessibleName("Back to the timeline");
  auto* column = makeColumn(this, 0);
  column->addWidget(backButton_);
  column->addWidget(casePage, 1);
  backButton_->hide();
  // No command changes a case that cannot be seen.
  connect(&window.getSession().getDocument(), &Document::changed, this, &TimelineHost::showCase);
  connect(&window.getSession().getDocument(), &Document::failed, this, &TimelineHost::showCase);
}

TimelineHost& TimelineHost::getHost(const CaseWindow& window) {
  return dynamic_cast<TimelineHost&>(*window.centralWidget());
}

void TimelineHost::closeTimeline() {
  showCase();
  backButton_->hide();
  delete std::exchange(timeline_, nullptr);
}

TimelinePane& TimelineHost::replaceTimeline(const QString& path) {
  delete timeline_;
  fileName_ = QFileInfo(path).fileName();
  backButton_->setText("‹ Back to the timeline of " + escapeMnemonics(fileName_) + "  (Ctrl+B)");
  timeline_ = new TimelinePane(window_, [this] { showCase(); });
  static_cast<QBoxLayout*>(layout())->addWidget(timeline_, 1);
  showTimeline();
  return *timeline_;
}

void TimelineHost::openCapture(const QString& path) { replaceTimeline(path).loadCapture(path); }

void TimelineHost::openProgram(const QString& path, std::function<void()> onImport) {
  replaceTimeline(path).loadProgram(path, std::move(onImport));
}

void TimelineHost::showCase() {
  if (!casePage_->isHidden()) return;
  setTimelineVisible(false);
  for (const QTabWidget* tabs : casePage_->findChildren<QTabWidget*>())
    if (tabs->isVisible()) tabs->currentWidget()->setFocus();
}

void TimelineHost::showTimeline() {
  if (!timeline_) return;
  setTimelineVisible(true);
  timeline_->setFocus();
}

void TimelineHost::setTimelineVisible(bool isVisible) {
  (isVisible ? casePage_ : timeline_)->hide();
  backButton_->setVisible(!isVisible);
  (isVisible ? timeline_ : casePage_)->show();
  onPageChanged();
}

QString TimelineHost::getShownFileName() const { return casePage_->isHidden() ? fileName_ : QString(); }

void TimelineHost::addCommands(QMenu* menu) {
  addCommand(menu, "Open Cap&ture…", {}, [this] {
    const QString path = QFileDialog::getOpenFileName(&window_, "Open a capture or a stored run");
    if (!path.isEmpty()) openCapture(path);
  });
  QAction* backAction = addCommand(menu, "&Back to the Capture", Qt::CTRL | Qt::Key_B,
                                   [this] { casePage_->isHidden() ? showCase() : showTimeline(); });
  // A disabled action also loses its shortcut, so it is disabled only while the menu is shown.
  connect(menu, &QMenu::aboutToShow, backAction, [this, backAction] {
    backAction->setText(casePage_->isHidden() ? "&Back to the Case" : "&Back to the Capture");
    backAction->setEnabled(timeline_ != nullptr);
  });
  connect(menu, &QMenu::aboutToHide, backAction, [backAction] { backAction->setEnabled(true); });
}

}  // namespace blascope
