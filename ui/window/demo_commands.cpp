#include "ui/window/demo_commands.h"

#include <QMenu>
#include <QSettings>
#include <algorithm>
#include <array>

#include "ui/core/theme.h"
#include "ui/panes/verdict/verdict_pane.h"
#include "ui/widgets/controls.h"

namespace blascope {
namespace {

constexpr std::array fontScales{0.8, 0.9, 1.0, 1.15, 1.3, 1.5, 1.75, 2.0};

QList<QAction*> addFontCommands(QMenu* menu, QSettings* settings) {
  const auto selectScale = [settings](double scale) {
    setFontScale(scale);
    if (settings) settings->setValue("fontScale", scale);
  };
  const auto stepScale = [selectScale](int direction) {
    const auto index = std::ranges::lower_bound(fontScales, getFontScale()) - fontScales.begin() + direction;
    selectScale(fontScales[std::clamp<std::ptrdiff_t>(index, 0, fontScales.size() - 1)]);
  };
  if (const double saved = settings ? settings->value("fontScale").toDouble() : 0;
      std::ranges::contains(fontScales, saved))
    setFontScale(saved);
  QAction* larger = addCommand(menu, "&Larger Text", {}, [stepScale] { stepScale(1); });
  larger->setShortcuts({Qt::CTRL | Qt::Key_Plus, Qt::CTRL | Qt::Key_Equal});
  return {larger, addCommand(menu, "S&maller Text", Qt::CTRL | Qt::Key_Minus, [stepScale] { stepScale(-1); }),
          addCommand(menu, "&Normal Text", Qt::CTRL | Qt::Key_0, [selectScale] { selectScale(1); })};
}

}  // namespace

void addDemoCommands(QMenu* menu, QWidget& window, VerdictPane& verdictPane, QSettings* settings) {
  menu->addSeparator();
  window.addActions(addFontCommands(menu, settings));
  QAction* fullScreen = addCommand(menu, "&Full Screen", Qt::Key_F11,
                                   [&window] { window.setWindowState(window.windowState() ^ Qt::WindowFullScreen); });
  QAction* hideDiagnosis =
      addCommand(menu, "&Hide the Diagnosis Until Reveal", Qt::CTRL | Qt::SHIFT | Qt::Key_H,
                 [&verdictPane] { verdictPane.setDiagnosisHidden(!verdictPane.isDiagnosisHidden()); });
  for (QAction* action : {fullScreen, hideDiagnosis}) {
    action->setCheckable(true);
    window.addAction(action);
  }
  QObject::connect(menu, &QMenu::aboutToShow, menu, [=, &window, &verdictPane] {
    fullScreen->setChecked(window.isFullScreen());
    hideDiagnosis->setChecked(verdictPane.isDiagnosisHidden());
  });
}

}  // namespace blascope
