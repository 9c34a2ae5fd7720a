#include "ui/dialogs/import_commands.h"

#include <QApplication>
#include <QClipboard>
#include <QFileDialog>
#include <QMenu>

#include "engine/frontend/capture/capture_file.h"
#include "engine/frontend/program/source_text.h"
#include "ui/core/case_window.h"
#include "ui/core/text.h"
#include "ui/dialogs/code_dialog.h"
#include "ui/dialogs/matrix_dialog.h"
#include "ui/diff/diff_window.h"
#include "ui/timeline/timeline_host.h"
#include "ui/widgets/controls.h"

namespace blascope {
namespace {

template <class Dialog>
Dialog* openDialog(Dialog* dialog) {
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  dialog->open();
  return dialog;
}

bool containsCuda(const QString& text) { return text.contains("cublas") || text.contains("__global__"); }

QByteArray readSourcePrefix(const QString& path) {
  QFile file(path);
  return QFileInfo(path).isFile() && file.open(QIODevice::ReadOnly) ? file.read(maxSourceBytes) : QByteArray();
}

/// Forums accept code as a .txt attachment.
bool isCodeSavedAsText(const QString& path) {
  return path.endsWith(".txt", Qt::CaseInsensitive) && containsCuda(QString::fromUtf8(readSourcePrefix(path)));
}

/// A fragment has no main function.
bool isProgramFile(const QString& path) {
  return isSourceFile(toNativePath(path)) && program::containsIdentifier(readSourcePrefix(path).toStdString(), "main");
}

}  // namespace

void addImportCommands(QMenu* menu, CaseWindow& window) {
  addCommand(menu, "&Paste Code…", Qt::CTRL | Qt::SHIFT | Qt::Key_V, [&window] {
    const QString text = QApplication::clipboard()->text();
    openDialog(new CodeDialog(window))->setCode(text.contains('(') ? text : QString());
  });
  addCommand(menu, "Open So&urce File…", Qt::CTRL | Qt::SHIFT | Qt::Key_O, [&window] {
    const QString path = QFileDialog::getOpenFileName(&window, "Open a source file", {},
                                                      "Source (*.cu *.cuh *.c *.cc *.cpp *.h *.hpp);;All files (*)");
    if (!path.isEmpty()) openDialog(new CodeDialog(window))->loadFile(path);
  });
  addCommand(menu, "Paste &Matrix…", Qt::CTRL | Qt::SHIFT | Qt::Key_M, [&window] {
    openDialog(new MatrixDialog(window.getSession().getDocument(), &window))
        ->setText(QApplication::clipboard()->text());
  });
  addCommand(menu, "Open Matri&x File…", {}, [&window] {
    const QString path = QFileDialog::getOpenFileName(&window, "Open a matrix file");
    if (!path.isEmpty()) openDialog(new MatrixDialog(window.getSession().getDocument(), &window))->loadFile(path);
  });
  addCommand(menu, "Compare &Tensors…", {}, [&window] { chooseTensorFiles(&window); });
}

void importText(const QString& text, CaseWindow& window) {
  if (containsCuda(text))
    openDialog(new CodeDialog(window))->setCode(text);
  else
    openDialog(new MatrixDialog(window.getSession().getDocument(), &window))->setText(text);
}

bool isTimelineFile(const QString& path) { return capture::isCaptureFile(toNativePath(path)) || isProgramFile(path); }

bool tryImportFile(const QString& path, CaseWindow& window) {
  static const QStringList matrixSuffixes{"npy", "npz", "pt",  "pth", "safetensors", "mat", "mtx", "csv",
                                          "tsv", "txt", "dat", "bin", "raw",         "out", "log"};
  if (capture::isCaptureFile(toNativePath(path)))
    TimelineHost::getHost(window).openCapture(path);
  else if (isProgramFile(path))
    TimelineHost::getHost(window).openProgram(path,
                                              [path, &window] { openDialog(new CodeDialog(window))->loadFile(path); });
  else if (isSourceFile(toNativePath(path)) || isCodeSavedAsText(path))
    openDialog(new CodeDialog(window))->loadFile(path);
  else if (matrixSuffixes.contains(QFileInfo(path).suffix(), Qt::CaseInsensitive))
    openDialog(new MatrixDialog(window.getSession().getDocument(), &window))->loadFile(path);
  else
    return false;
  return true;
}

}  // namespace blascope
