// Defines the window's tabs and menus.
#include <QMenuBar>
#include <QTabWidget>

#include "engine/model/case/built_in_kernels.h"
#include "ui/dialogs/import_commands.h"
#include "ui/panes/code/code_pane.h"
#include "ui/panes/kernel/access_pane.h"
#include "ui/panes/kernel/kernel_gallery.h"
#include "ui/panes/kernel/race_pane.h"
#include "ui/panes/kernel/threads_pane.h"
#include "ui/panes/memory/memory_pane.h"
#include "ui/panes/operands/operands_pane.h"
#include "ui/panes/results/results_pane.h"
#include "ui/panes/timing/timing_pane.h"
#include "ui/timeline/timeline_host.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/help_page.h"
#include "ui/window/case_files.h"
#include "ui/window/export_menu.h"
#include "ui/window/gallery.h"
#include "ui/window/main_window.h"
#include "ui/window/run_controls.h"

namespace blascope {

void MainWindow::addTabs() {
  tabs_->addTab(new ResultsPane(session_), "Results");
  tabs_->addTab(new MemoryPane(session_), "Memory");
  tabs_->addTab(new OperandsPane(session_), "Operands");
  tabs_->addTab(new TimingPane(session_), "Timing");
  tabs_->addTab(new CodePane(session_), "Code");

  const int threadsTab = tabs_->addTab(new ThreadsPane(session_), "Threads");
  const int accessTab = tabs_->addTab(new AccessPane(session_), "Access");
  const int raceTab = tabs_->addTab(new RacePane(session_), "Race");
  const auto updateKernelTabs = [this, threadsTab, accessTab, raceTab] {
    const bool hasKernel = !session_.getDocument().getCase().kernel.empty();
    // setTabVisible() repaints the whole current tab, even if nothing changes.
    for (const int tab : {threadsTab, accessTab, raceTab})
      if (tabs_->isTabVisible(tab) != hasKernel) tabs_->setTabVisible(tab, hasKernel);
    if (const int tab = std::exchange(pendingTab_, -1); tab >= 0 && tabs_->isTabVisible(tab))
      tabs_->setCurrentIndex(tab);
  };
  connect(&session_.getDocument(), &Document::changed, this, updateKernelTabs);
  updateKernelTabs();
}

void MainWindow::addMenus() {
  QMenu* fileMenu = menuBar()->addMenu("&File");
  files_->addFileActions(fileMenu);
  fileMenu->addSeparator();
  addImportCommands(fileMenu, *this);
  fileMenu->addSeparator();
  TimelineHost::getHost(*this).addCommands(fileMenu);
  fileMenu->addSeparator();
  addCommand(fileMenu, "&Quit", Qt::CTRL | Qt::Key_Q, [this] { close(); });
  addEditMenu();
  menuBar()->setCornerWidget(addRunControls(session_, menuBar()->addMenu("&Run")));
  addViewMenu();
  fillExportMenu(menuBar()->addMenu("E&xport"), *this, *tabs_);
  QMenu* galleryMenu = menuBar()->addMenu("&Gallery");
  fillGalleryMenu(galleryMenu, *this);
  fillKernelMenu(galleryMenu->addMenu("Kernels"), [this](const Case& selectedCase) { openCase(selectedCase); });
  addCommand(galleryMenu, "Benchmark Kernels Against cuBLAS", {}, [this] {
    if (!session_.getDocument().getCase().kernel.empty() || openCase(loadBuiltInKernel("gemm-4-pipelined")))
      showTab("Race");
  });
  addHelpTopics(menuBar()->addMenu("&Help"));
}

}  // namespace blascope
