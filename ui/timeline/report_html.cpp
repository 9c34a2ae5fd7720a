#include "ui/timeline/report_html.h"

#include <QStringList>
#include <ranges>

#include "engine/core/base/text.h"
#include "ui/core/text.h"

namespace blascope {
namespace {

constexpr int maxListedCount = 100;

QString escapeText(std::string_view text) { return toQString(text).toHtmlEscaped(); }

QString makeParagraph(const QString& html, ColorRole role = ColorRole::normal) {
  return QString("<p style='margin: 0 0 6px 0; color: %1'>%2</p>").arg(getTheme().getColor(role).name(), html);
}

QString makeLabelHtml(std::string_view text, ColorRole role) {
  return QString("<b style='color: %1'>%2</b>").arg(getTheme().getColor(role).name(), escapeText(text));
}

QString makeLink(const std::string& target, const std::string& text) {
  return QString("<a href='%1' style='color: %2'>%3</a>")
      .arg(toQString(target), getTheme().accent.name(), escapeText(text));
}

QString makeStepLink(Index step) { return makeLink(fmt::format("step:{}", step), "step " + formatInteger(step + 1)); }

QString formatLineLinks(const Timeline& timeline, const capture::RunFinding& finding) {
  if (finding.file < 0 || finding.lines.empty()) return {};
  QStringList links;
  for (const Index line : finding.lines)
    links << makeLink(
        fmt::format("line:{}/{}", finding.file, line),
        finding.file == 0 ? fmt::format("line {}", line) : formatLocation(timeline.files[finding.file].path, line));
  return " (" + links.join(", ") + ")";
}

QString formatFindingHtml(const Timeline& timeline, const capture::RunFinding& finding) {
  QString html = makeParagraph(makeLabelHtml(finding.kind.empty() ? "" : "[" + finding.kind + "] ", ColorRole::error) +
                               escapeText(finding.message) + formatLineLinks(timeline, finding));
  if (finding.repeatCount > 0)
    html += makeParagraph(escapeText("It recurs " + formatCount(finding.repeatCount, "time") + "."), ColorRole::muted);
  for (const std::string& consequence : finding.consequences)
    html += makeParagraph("Consequence, " + escapeText(consequence), ColorRole::muted);
  return html;
}

/// Of a patch, only the changed lines.
QString formatFixHtml(const capture::RunFix& fix) {
  if (fix.summary.empty()) return {};
  QString html = makeParagraph(makeLabelHtml("Fix ", ColorRole::success) + escapeText(fix.summary) + " " +
                               makeLink("copy:", fix.patch.empty() ? "Copy the code" : "Copy the patch"));
  for (const QString& line : toQString(fix.patch.empty() ? fix.code : fix.patch).split('\n', Qt::SkipEmptyParts)) {
    const bool isRemoved = !fix.patch.empty() && line.startsWith('-');
    if (!fix.patch.empty() &&
        ((!isRemoved && !line.startsWith('+')) || line.startsWith("--- ") || line.startsWith("+++ ")))
      continue;
    const QColor color = blendColors(getTheme().surface, isRemoved ? getTheme().error : getTheme().success, 0.16);
    html += QString("<p style='margin: 0; font-family: \"%1\"; background: %2'>%3</p>")
                .arg(getCodeFont().family(), color.name(),
                     (fix.patch.empty() ? line : line.left(1) + " " + line.mid(1)).toHtmlEscaped());
  }
  return html + makeParagraph(escapeText(fix.proof), ColorRole::muted) + "<hr>";
}

QString formatOtherFindings(const Timeline& timeline, const TimelineReport& report, Index step) {
  QString html;
  const auto isOther = [&](const capture::RunFinding& finding) { return finding.step != step; };
  for (const capture::RunFinding& finding :
       report.findings | std::views::filter(isOther) | std::views::take(maxListedCount))
    html += finding.step < 0 ? formatFindingHtml(timeline, finding)
                             : makeParagraph("At " + makeStepLink(finding.step) + ": " + escapeText(finding.message),
                                             ColorRole::muted);
  return html.isEmpty() ? html : "<hr>" + html;
}

}  // namespace

QString formatStepHtml(const Timeline& timeline, const TimelineReport& report, Index step) {
  QString html;
  const StepSummary summary = step < 0 ? StepSummary{} : timeline.getStep(step);
  if (step >= 0)
    html = makeParagraph(
        makeLabelHtml(fmt::format("Step {}: {}", formatInteger(step + 1), summary.name), ColorRole::normal) +
        escapeText(summary.location.empty() ? "" : " at " + summary.location));
  for (const capture::RunFinding& finding : report.findings)
    if (finding.step == step) html += formatFindingHtml(timeline, finding);
  if (!report.findings.empty() && (report.findings[0].step == step || report.findings[0].step < 0))
    html += formatFixHtml(report.fix);
  if (step < 0) return html;
  const bool isFormula = timeline.capture.run && summary.isComputation && summary.description.contains('=');
  if (!summary.description.empty())
    html += makeParagraph((isFormula ? "As written, it computes<br>" : "") +
                          escapeText(summary.description).replace("; ", "<br>"));
  for (const std::string& remark : timeline.listRemarks(step)) html += makeParagraph(escapeText(remark));
  return html + formatOtherFindings(timeline, report, step);
}

QString formatResultsHtml(const TimelineReport& report) {
  QString html;
  for (const TimelineReport::Result& result : report.results | std::views::take(maxListedCount))
    html += makeParagraph(makeLabelHtml(result.name, ColorRole::normal) +
                          (result.step < 0 ? "" : ", " + makeStepLink(result.step)) + ": " +
                          makeLabelHtml(result.verdict + ".", getVerdictColorRole(result.verdict)) + " " +
                          escapeText(result.summary));
  if (const Index omittedCount = std::ssize(report.results) - maxListedCount; omittedCount > 0)
    html += makeParagraph(escapeText("And " + formatInteger(omittedCount) + " more."), ColorRole::muted);
  if (html.isEmpty()) html = makeParagraph("No result was compared.", ColorRole::muted);
  for (const std::string& note : report.notes) html += makeParagraph(escapeText(note), ColorRole::muted);
  return html;
}

}  // namespace blascope
