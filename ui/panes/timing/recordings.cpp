#include "ui/panes/timing/recordings.h"

#include <QDir>

#include "engine/analysis/benchmark/benchmark_result_file.h"
#include "engine/core/base/error.h"
#include "engine/core/base/text.h"
#include "ui/core/text.h"

namespace blascope {

QStringList listBundledBenchmarks() { return QDir(":/recordings").entryList({"*.json"}).replaceInStrings(".json", ""); }

BenchmarkResult loadBenchmarkResult(const std::string& text) {
  if (trimWhitespace(text).starts_with('{')) return parseBenchmarkJson(text);
  QFile file(":/recordings/" + toQString(text) + ".json");
  if (!file.open(QFile::ReadOnly))
    throw InputError("recording: none is called {}; there are {}", text,
                     listBundledBenchmarks().join(", ").toStdString());
  return parseBenchmarkJson(file.readAll().toStdString());
}

}  // namespace blascope
