#include "ui/widgets/export_writer.h"

#include <QApplication>
#include <QBuffer>
#include <QClipboard>
#include <QFileDialog>
#include <QStatusBar>

#include "engine/core/base/output_file.h"
#include "ui/core/background.h"
#include "ui/core/case_window.h"
#include "ui/core/text.h"

namespace blascope {

ContentGenerator makePngGenerator(const QImage& image) {
  return [image] {
    QBuffer buffer;
    image.save(&buffer, "PNG");
    return buffer.data().toStdString();
  };
}

void exportContent(CaseWindow& window, const QString& path, ContentGenerator generate) {
  static constexpr int noticeMilliseconds = 5000;
  runInBackground(
      &window,
      [&window, path, generate = std::move(generate)] {
        const std::string bytes = generate();
        if (!path.isEmpty()) writeOutputFile(toNativePath(path), bytes, OutputKind::exported);
        return [&window, path, text = path.isEmpty() ? toQString(bytes) : QString()] {
          if (path.isEmpty()) QApplication::clipboard()->setText(text);
          window.statusBar()->showMessage(path.isEmpty() ? "Copied." : "Saved " + path, noticeMilliseconds);
        };
      },
      [&window](const QString& message) {
        emit window.getSession().getDocument().failed("Nothing was exported: " + message);
      });
}

void exportAs(CaseWindow& window, const QString& fileName, ContentGenerator generate) {
  const QString suffix = QFileInfo(fileName).suffix();
  QFileDialog dialog(&window, "Export", QFileInfo(window.getSession().getDocument().getPath()).path(),
                     "*." + suffix + ";;All files (*)");
  dialog.setAcceptMode(QFileDialog::AcceptSave);
  dialog.setDefaultSuffix(suffix);
  dialog.selectFile(fileName);
  if (dialog.exec() == QDialog::Accepted)
    exportContent(window, dialog.selectedFiles().constFirst(), std::move(generate));
}

}  // namespace blascope
