#include "ui/panes/kernel/kernel_gallery.h"

#include <QDir>
#include <QMenu>

#include "engine/analysis/benchmark/benchmark_result_file.h"
#include "engine/model/case/built_in_kernels.h"
#include "engine/model/case/case_file.h"
#include "ui/core/text.h"
#include "ui/widgets/controls.h"

namespace blascope {
namespace {

QByteArray readGalleryFile(const QString& name) {
  QFile file(":/kernel-gallery/" + name);
  return file.open(QIODevice::ReadOnly) ? file.readAll() : QByteArray();
}

}  // namespace

void fillKernelMenu(QMenu* menu, const std::function<void(const Case&)>& onSelected) {
  menu->setToolTipsVisible(true);
  QObject::connect(menu, &QMenu::aboutToShow, menu, [=] {
    if (!menu->isEmpty()) return;
    const auto addCase = [&](const Case& kernelCase, bool isCorrect) {
      addCommand(menu, (isCorrect ? "✓  " : "✗  ") + escapeMnemonics(toQString(kernelCase.title)), {}, [=] {
        onSelected(kernelCase);
      })->setToolTip(toHtml(toQString(kernelCase.lesson)));
    };
    for (const bool isCorrect : {true, false}) {
      for (const QString& name : QDir(":/kernel-gallery").entryList({"*.toml"}))
        if (name.startsWith("right-") == isCorrect) addCase(parseCase(readGalleryFile(name).toStdString()), isCorrect);
      menu->addSeparator();
    }
    for (const std::string& name : getBuiltInKernelNames()) addCase(loadBuiltInKernel(name), true);
  });
}

BenchmarkResult loadRecordedBenchmark() {
  BenchmarkResult benchmark = parseBenchmarkJson(readGalleryFile("race.json").toStdString());
  benchmark.isRecorded = true;
  return benchmark;
}

}  // namespace blascope
