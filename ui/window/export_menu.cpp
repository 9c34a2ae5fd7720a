#include "ui/window/export_menu.h"

#include <QMenu>
#include <QTabWidget>

#include "engine/output/codegen/export.h"
#include "engine/output/report/report.h"
#include "ui/core/text.h"
#include "ui/panes/operands/element_edits.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/export_writer.h"
#include "ui/window/main_window.h"

namespace blascope {
namespace {

void saveWidgetImage(MainWindow& window, QWidget& widget) {
  exportAs(window, "picture.png", makePngGenerator(widget.grab().toImage()));
}

void fillMatrixMenu(QMenu* menu, MainWindow& window) {
  qDeleteAll(menu->findChildren<QMenu*>(Qt::FindDirectChildrenOnly));
  const CheckResultPtr outcome = window.getSession().getOutcome();
  const auto addMatrixMenu = [&](int operand, Stage stage, const QString& title) {
    const auto makeGenerator = [=](MatrixFormat format) -> ContentGenerator {
      return [=] {
        return serializeMatrix(getMatrixAtStage(*outcome, operand, stage), outcome->resolved->operands[operand],
                               format);
      };
    };
    const QString name = toQString(outcome->resolved->names[operand]);
    QMenu* formatMenu = menu->addMenu(name + ": " + title);
    addCommand(formatMenu, "Save as .&npy…", {},
               [=, &window] { exportAs(window, name + ".npy", makeGenerator(MatrixFormat::npy)); });
    addCommand(formatMenu, "&Save as CSV…", {},
               [=, &window] { exportAs(window, name + ".csv", makeGenerator(MatrixFormat::csv)); });
    const auto addCopyCommand = [&](const QString& text, MatrixFormat format) {
      addCommand(formatMenu, text, {}, [=, &window] {
        exportContent(window, {}, [=] {
          requireCopyable(outcome->resolved->operands[operand].view.shape.getElementCount());
          return makeGenerator(format)();
        });
      });
    };
    addCopyCommand("Copy as CS&V", MatrixFormat::csv);
    addCopyCommand("Copy as &C", MatrixFormat::c);
    addCopyCommand("Copy as Num&Py", MatrixFormat::numpy);
  };
  for (const Comparison& output : outcome->outputs) {
    if (output.result.bytes) addMatrixMenu(output.operand, Stage::result, toQString(outcome->getResultLabel()));
    addMatrixMenu(output.operand, Stage::reference, "CPU reference");
  }
  const std::vector<ResolvedOperand>& operands = outcome->resolved->operands;
  for (int i = 0; i < std::ssize(operands); ++i)
    if (operands[i].isInitialized && operands[i].pointers.empty()) addMatrixMenu(i, Stage::input, "input");
}

}  // namespace

void fillExportMenu(QMenu* menu, MainWindow& window, QTabWidget& tabs) {
  const Session& session = window.getSession();
  const auto makeProgramGenerator = [&session]() -> ContentGenerator {
    return [resolved = session.getResolvedCase()] { return generateProgram(*resolved); };
  };
  const auto makeReportGenerator = [&session]() -> ContentGenerator {
    return [outcome = session.getOutcome(), diagnosis = session.getDiagnosis()] {
      return formatMarkdownReport(*outcome, *diagnosis);
    };
  };
  const QList<QAction*> caseActions{
      addCommand(menu, "Copy the &Call as C", {},
                 [&] {
                   exportContent(window, {},
                                 [resolved = session.getResolvedCase()] { return exportCallAsC(*resolved); });
                 }),
      addCommand(menu, "Copy a Self-checking &Program", {},
                 [&window, makeProgramGenerator] { exportContent(window, {}, makeProgramGenerator()); }),
      addCommand(menu, "&Save the Program as .cu…", {},
                 [&window, makeProgramGenerator] { exportAs(window, "case.cu", makeProgramGenerator()); })};
  menu->addSeparator();
  QList<QAction*> outcomeActions{
      addCommand(menu, "Copy the &Report as Markdown", Qt::CTRL | Qt::SHIFT | Qt::Key_C,
                 [&window, makeReportGenerator] { exportContent(window, {}, makeReportGenerator()); }),
      addCommand(menu, "Save the Rep&ort…", {},
                 [&window, makeReportGenerator] { exportAs(window, "report.md", makeReportGenerator()); })};
  menu->addSeparator();
  QMenu* matrixMenu = menu->addMenu("&Matrix");
  outcomeActions << matrixMenu->menuAction();
  QObject::connect(matrixMenu, &QMenu::aboutToShow, matrixMenu,
                   [matrixMenu, &window] { fillMatrixMenu(matrixMenu, window); });
  menu->addSeparator();
  addCommand(menu, "Save this &Tab as PNG…", {}, [&] { saveWidgetImage(window, *tabs.currentWidget()); });
  addCommand(menu, "Save the &Window as PNG…", {}, [&] { saveWidgetImage(window, *window.centralWidget()); });

  // An export must belong to the current case, never to an earlier edit.
  const auto updateActions = [=, &session] {
    for (QAction* action : caseActions) action->setEnabled(session.isResolvedCaseCurrent());
    for (QAction* action : outcomeActions) action->setEnabled(session.isOutcomeCurrent() && session.getDiagnosis());
  };
  for (const auto signal : {&Session::stateChanged, &Session::resolved, &Session::outcomeChanged, &Session::diagnosed})
    QObject::connect(&session, signal, menu, updateActions);
  updateActions();
}

}  // namespace blascope
