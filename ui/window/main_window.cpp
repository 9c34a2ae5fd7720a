#include "ui/window/main_window.h"

#include <QCloseEvent>
#include <QFileInfo>
#include <QMenuBar>
#include <QMimeData>
#include <QScreen>
#include <QSettings>
#include <QSplitter>
#include <QTabWidget>

#include "ui/core/text.h"
#include "ui/core/theme.h"
#include "ui/dialogs/import_commands.h"
#include "ui/diff/diff_window.h"
#include "ui/panes/setup/layout_bar.h"
#include "ui/panes/setup/setup_column.h"
#include "ui/panes/verdict/verdict_pane.h"
#include "ui/timeline/timeline_host.h"
#include "ui/widgets/controls.h"
#include "ui/window/case_files.h"
#include "ui/window/demo_commands.h"
#include "ui/window/repaint_coalescer.h"
#include "ui/window/run_controls.h"
#include "ui/window/tour.h"

namespace blascope {

MainWindow::MainWindow(Session& session, QSettings* settings)
    : session_(session),
      settings_(settings),
      files_(new CaseFiles(session.getDocument(), settings, this)),
      splitter_(new QSplitter),
      setupColumn_(new SetupColumn(session)),
      setupAction_(new QAction("Show or Hide the &Setup", this)),
      verdictPane_(new VerdictPane(session)),
      tabs_(new QTabWidget) {
  setWindowIcon(QIcon(":/icons/blascope.png"));
  setAcceptDrops(true);
  tabs_->setDocumentMode(true);
  auto* resultsWidget = new QWidget;
  auto* column = makeColumn(resultsWidget, 0);
  column->addWidget(new LayoutBar(session, setupAction_));
  column->addWidget(verdictPane_);
  column->addWidget(tabs_, 1);
  splitter_->addWidget(setupColumn_);
  splitter_->addWidget(resultsWidget);
  splitter_->setStretchFactor(1, 1);
  splitter_->setCollapsible(1, false);
  auto* host = new TimelineHost(splitter_, *this);
  host->onPageChanged = [this] {
    menuBar()->cornerWidget()->setHidden(splitter_->isHidden());  // Its Run button is the case's.
    updateTitle();
  };
  setCentralWidget(host);
  addTabs();
  addMenus();
  addRunStatus(session, statusBar());
  new RepaintCoalescer(session, this);

  connect(verdictPane_, &VerdictPane::concealmentChanged, this,
          [this] { session_.setDiagnosisConcealed(verdictPane_->isConcealing()); });
  Document& document = session.getDocument();
  connect(&document, &Document::changed, this, &MainWindow::updateTitle);
  connect(&document, &Document::pathChanged, this, &MainWindow::updateTitle);
  connect(&document.getHistory(), &QUndoStack::cleanChanged, this, &MainWindow::updateTitle);
  updateTitle();
  restoreSettings();
  tabs_->currentWidget()->setFocus();
}

bool MainWindow::openCase(Case newCase) {
  if (!files_->confirmDiscard()) return false;
  session_.getDocument().reset(std::move(newCase));
  return true;
}

QStringList MainWindow::getTabTitles() const {
  QStringList titles;
  for (int i = 0; i < tabs_->count(); ++i) titles << tabs_->tabText(i);
  return titles;
}

bool MainWindow::showTab(const QString& title) {
  for (int i = 0; i < tabs_->count(); ++i) {
    if (tabs_->tabText(i).compare(title, Qt::CaseInsensitive) != 0) continue;
    pendingTab_ = tabs_->isTabVisible(i) ? -1 : i;
    if (pendingTab_ < 0) tabs_->setCurrentIndex(i);
    return true;
  }
  return false;
}

void MainWindow::setDetailsVisible(bool visible) { verdictPane_->setDetailsVisible(visible); }

void MainWindow::addEditMenu() {
  QMenu* menu = menuBar()->addMenu("&Edit");
  const QUndoStack& history = session_.getDocument().getHistory();
  QAction* undo = history.createUndoAction(this, "&Undo");
  QAction* redo = history.createRedoAction(this, "&Redo");
  undo->setShortcuts(QKeySequence::Undo);
  redo->setShortcuts({Qt::CTRL | Qt::SHIFT | Qt::Key_Z, Qt::CTRL | Qt::Key_Y});
  menu->addActions({undo, redo});
  menu->addSeparator();
  addCommand(menu, "Reset the &Call", {},
             [this] { session_.getDocument().edit("Reset the call", resetCode(session_.getDocument().getCase())); });
}

void MainWindow::addViewMenu() {
  QMenu* menu = menuBar()->addMenu("&View");
  for (int i = 0; i < tabs_->count(); ++i) {
    QAction* command = addCommand(menu, tabs_->tabText(i), Qt::CTRL | Qt::Key(Qt::Key_1 + i), [this, i] {
      TimelineHost::getHost(*this).showCase();
      tabs_->setCurrentIndex(i);
      QWidget* page = tabs_->currentWidget();
      (page->focusProxy() ? page : tabs_)->setFocus(Qt::ShortcutFocusReason);
    });
    const auto updateVisibility = [this, command, i] { command->setVisible(tabs_->isTabVisible(i)); };
    connect(&session_.getDocument(), &Document::changed, command, updateVisibility);
    updateVisibility();
  }
  menu->addSeparator();
  addSetupCommands(menu);
  menu->addSeparator();
  QAction* darkAction = addCommand(menu, "&Dark", Qt::CTRL | Qt::SHIFT | Qt::Key_D, [this] {
    applyTheme(!getTheme().isDark);
    if (settings_) settings_->setValue("dark", getTheme().isDark);
  });
  darkAction->setCheckable(true);
  darkAction->setChecked(getTheme().isDark);
  addThemeListener(darkAction, [darkAction] { darkAction->setChecked(getTheme().isDark); });
  addDemoCommands(menu, *this, *verdictPane_, settings_);
}

void MainWindow::addSetupCommands(QMenu* menu) {
  setupAction_->setIconText("Setup");
  setupAction_->setShortcut(Qt::Key_F3);
  setupAction_->setToolTip("Show or hide the forms for the formula, the storage and the call (F3)");
  connect(setupAction_, &QAction::triggered, this, [this] { setupColumn_->setVisible(setupColumn_->isHidden()); });
  menu->addAction(setupAction_);
  const auto addFocusCommand = [&](const QString& title, QKeyCombination key, void (SetupColumn::*moveFocus)()) {
    addCommand(menu, title, key, [this, moveFocus] {
      TimelineHost::getHost(*this).showCase();
      setupColumn_->show();
      (setupColumn_->*moveFocus)();
    });
  };
  addFocusCommand("Go to the &Operation", Qt::Key_F6, &SetupColumn::focusOperation);
  addFocusCommand("Go to the &Call", Qt::SHIFT | Qt::Key_F6, &SetupColumn::focusCall);
}

void MainWindow::updateTitle() {
  const Document& document = session_.getDocument();
  QString title = TimelineHost::getHost(*this).getShownFileName();
  if (title.isEmpty()) title = QFileInfo(document.getPath()).fileName();
  if (title.isEmpty()) title = document.getCase().title.empty() ? "Untitled" : toQString(document.getCase().title);
  setWindowTitle(title.replace("[*]", "[*][*]") + "[*] – Blascope");
  setWindowModified(document.isModified());
}

void MainWindow::restoreSettings() {
  const QSize screenSize = screen()->availableSize();
  resize((screenSize * 0.85).expandedTo(screenSize.boundedTo({1366, 768})));
  if (!settings_) return;
  // On a small screen, the title bar would push the status bar off the screen.
  if (!restoreGeometry(settings_->value("geometry").toByteArray()) && screenSize.height() < 830)
    setWindowState(Qt::WindowMaximized);
  splitter_->restoreState(settings_->value("columns").toByteArray());
  showTab(settings_->value("tab").toString());
  setDetailsVisible(settings_->value("details").toBool());
  session_.setUninitializedFill(settings_->value("unsetAsZeros").toBool() ? UninitializedFill::zeros
                                                                          : UninitializedFill::poison);
  session_.setLive(settings_->value("live", true).toBool());
}

void MainWindow::saveSettings() {
  if (!settings_) return;
  settings_->setValue("geometry", saveGeometry());
  settings_->setValue("columns", splitter_->saveState());
  settings_->setValue("tab", tabs_->tabText(tabs_->currentIndex()));
  settings_->setValue("details", verdictPane_->areDetailsVisible());
  settings_->setValue("live", session_.isLive());
  settings_->setValue("unsetAsZeros", session_.getUninitializedFill() == UninitializedFill::zeros);
}

void MainWindow::setVisible(bool visible) {
  // Beside the forms, a narrower window has no room for the equation.
  constexpr int minWidthInLineHeights = 75;
  if (visible && isHidden() && width() < minWidthInLineHeights * fontMetrics().height()) setupColumn_->hide();
  CaseWindow::setVisible(visible);
}

void MainWindow::closeEvent(QCloseEvent* event) {
  if (!files_->confirmDiscard()) return event->ignore();
  saveSettings();
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
  const QList<QUrl> urls = event->mimeData()->urls();
  if (findDroppedPair(*event->mimeData()) ||
      (urls.isEmpty() ? event->mimeData()->hasText() : urls.size() == 1 && urls.first().isLocalFile()))
    event->acceptProposedAction();
}

void MainWindow::dropEvent(QDropEvent* event) {
  if (const auto request = findDroppedPair(*event->mimeData())) return openDiffWindow(*request, this);
  // The drag must end before a dialog can ask about edits.
  QTimer::singleShot(0, this, [this, urls = event->mimeData()->urls(), text = event->mimeData()->text()] {
    if (urls.isEmpty()) return importText(text, *this);
    const QString path = urls.first().toLocalFile();
    if (isTourFile(path)) return startTour(*this, {path});
    if (!tryImportFile(path, *this)) files_->open(path);
  });
}

}  // namespace blascope
