#include "ui/timeline/timeline.h"

#include <QRegularExpression>
#include <map>

#include "engine/frontend/program/source_text.h"
#include "ui/core/text.h"

namespace blascope {

void Timeline::buildTree(Index stepCount) {
  std::map<std::pair<std::string, std::string>, int> keys;
  std::vector<StepTree::Step> steps;
  steps.reserve(stepCount);
  for (Index index = 0; index < stepCount; ++index) {
    const StepSummary step = getStep(index);
    // A loop is a match only if none of its calls and launches is merely consistent.
    const ColorRole role = getVerdictColorRole(step.verdict);
    const int priority = role == ColorRole::error     ? 4
                         : role == ColorRole::warning ? 3
                         : !step.isComputation        ? 0
                         : role == ColorRole::success ? 1
                                                      : 2;
    steps.push_back({keys.try_emplace({step.location, step.name}, keys.size()).first->second, priority});
  }
  tree = StepTree(steps);
}

TimelinePtr makeSourceTimeline(const std::string& path, const std::string& error) {
  const auto timeline = std::make_shared<Timeline>(capture::Capture(capture::FileDescriptor()));
  std::vector<capture::SourceFile>& files = timeline->files;
  files = {{path, program::readSourceFile(path)}};
  TimelineReport& report = timeline->report;
  report.headline = std::filesystem::path(path).filename().string() + " has not been run.";
  if (error.empty()) return timeline;

  const QStringList lines = toQString(error).split('\n', Qt::SkipEmptyParts);
  report.colorRole = ColorRole::error;
  report.headline = (lines.value(0).left(1).toUpper() + lines.value(0).mid(1) + ".").toStdString();
  const QRegularExpression pattern(R"(^(.+?):(\d+): error: (.*)$)");
  for (const QString& line : lines.mid(1)) {
    const QRegularExpressionMatch match = pattern.match(line);
    const std::string file = toNativePath(match.captured(1));
    std::error_code ignored;
    if (!match.hasMatch() || !std::filesystem::is_regular_file(file, ignored)) {
      report.findings.push_back({.message = line.toStdString()});
      continue;
    }
    auto source = std::ranges::find_if(files, [&](const capture::SourceFile& entry) {
      return std::filesystem::equivalent(entry.path, file, ignored);
    });
    if (source == files.end()) source = files.insert(source, {file, program::readSourceFile(file)});
    report.findings.push_back({.kind = "compile error",
                               .message = match.captured(3).toStdString(),
                               .file = source - files.begin(),
                               .lines = {match.captured(2).toLongLong()}});
  }
  return timeline;
}

ColorRole getVerdictColorRole(std::string_view verdict) {
  if (verdict == "match") return ColorRole::success;
  if (verdict == "consistent" || verdict == "arguments-only") return ColorRole::muted;
  return verdict == "unchecked" || verdict == "inaccurate" ? ColorRole::warning : ColorRole::error;
}

std::string formatLocation(const std::string& path, Index line) {
  return fmt::format("{}:{}", std::string_view(path).substr(path.rfind('/') + 1), line);
}

}  // namespace blascope
