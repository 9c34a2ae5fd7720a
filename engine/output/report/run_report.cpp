#include "engine/output/report/run_report.h"

#include <nlohmann/json.hpp>
#include <ranges>

#include "engine/core/base/text.h"
#include "engine/output/report/report.h"

namespace blascope {
namespace {

using capture::Run;
using capture::RunStep;

std::string getSourceLine(const Run& run, Index file, Index line) {
  for (const auto text : std::views::split(run.files[file].text, '\n') | std::views::drop(std::max<Index>(0, line - 1)))
    return std::string(trimWhitespace(std::string_view(text)).substr(0, 200));
  return "";
}

std::string formatRunFinding(const Run& run, const capture::RunFinding& finding) {
  const bool hasLocation = finding.file >= 0 && !finding.lines.empty();
  std::string text = fmt::format(
      "\n{}[{}] {}\n", hasLocation ? fmt::format("{}:{}: ", run.files[finding.file].path, finding.lines[0]) : "",
      finding.kind, finding.message);
  for (const Index line : hasLocation ? finding.lines : std::vector<Index>())
    text += fmt::format("  {:>4} | {}\n", line, getSourceLine(run, finding.file, line));
  if (finding.repeatCount > 0) text += fmt::format("  It recurs {}.\n", formatCount(finding.repeatCount, "time"));
  for (const std::string& consequence : finding.consequences) text += fmt::format("  Consequence, {}\n", consequence);
  return text;
}

/// One row for each call and launch in the source, numbered as `--call` takes them.
std::string formatComputations(const capture::Capture& capture) {
  constexpr std::size_t maxRowCount = 40;
  const Run& run = *capture.run;
  std::vector<std::pair<const RunStep*, Index>> rows;
  std::map<Index, std::size_t> rowIndices;
  for (const RunStep& step : capture.steps) {
    if (!step.isComputation()) continue;
    const auto [entry, isNew] = rowIndices.try_emplace(step.site, rows.size());
    ++(isNew ? rows.emplace_back(&step, 0) : rows[entry->second]).second;
  }
  std::string text = rows.empty() ? "" : "\nCalls and launches:\n";
  for (const auto& [index, row] : rows | std::views::take(maxRowCount) | std::views::enumerate) {
    const auto& [step, count] = row;
    const capture::RunSite site = step->site < 0 ? capture::RunSite{} : run.sites[step->site];
    text += fmt::format(
        "  {}. {}line {}, {}{}: {}\n", index + 1,
        site.file > 0 ? std::filesystem::path(run.files[site.file].path).filename().string() + ", " : "", site.line,
        step->name, count > 1 ? fmt::format(" ({} times)", formatInteger(count)) : "", step->description);
  }
  return rows.size() > maxRowCount ? fmt::format("{}  and {} more\n", text, rows.size() - maxRowCount) : text;
}

std::string getOutputName(const capture::Capture& capture, const capture::RunOutput& output) {
  if (output.buffer >= 0) return capture.run->buffers[output.buffer].name;
  return output.step < 0 ? "the result" : "the result of " + capture.steps[output.step].name;
}

std::string formatOutputs(const capture::Capture& capture) {
  constexpr std::size_t maxRowCount = 12;
  std::vector<std::string> rows;
  for (const capture::RunOutput& output : capture.run->outputs)
    if (std::string row = fmt::format("  {}{}: {}\n", getOutputName(capture, output),
                                      output.formula.empty() ? "" : ", against " + output.formula, output.summary);
        rows.size() < maxRowCount && !std::ranges::contains(rows, row))
      rows.push_back(std::move(row));
  return rows.empty() ? "" : "\nResults:\n" + joinStrings(rows, "");
}

}  // namespace

std::string formatRunText(const capture::Capture& capture) {
  const Run& run = *capture.run;
  const bool hasFault = !run.findings.empty();
  std::string text = fmt::format("{}: {}\n", run.verdict,
                                 hasFault ? fmt::format("{} in {}.", formatCount(std::ssize(run.findings), "finding"),
                                                        formatCount(run.stepCount, "step"))
                                          : run.summary);
  for (const capture::RunFinding& finding : run.findings) text += formatRunFinding(run, finding);
  if (!run.fix.summary.empty())
    text += fmt::format("\nFix: {}\n{}{}\n", run.fix.summary, run.fix.patch.empty() ? run.fix.code : run.fix.patch,
                        run.fix.proof);
  if (!hasFault || run.verdict == "mismatch") text += formatComputations(capture) + formatOutputs(capture);
  if (run.verdict == "consistent" && !run.outputs.empty())
    text += "\nState what a result should be with --mean 'FORMULA' and --order row or col, in the names above.\n";
  text += "\n";
  if (hasFault && !run.stopReason.empty()) text += fmt::format("The run is incomplete: {}.\n", run.stopReason);
  for (const std::string& note : run.notes) text += note + "\n";
  text += fmt::format("Device: {}{}.\n", run.deviceName, run.isGpu ? "" : ", not a GPU");
  return replaceControlCharacters(text);
}

std::string formatRunJson(const capture::Capture& capture) {
  using Json = nlohmann::ordered_json;
  const Run& run = *capture.run;
  const auto getPath = [&](Index file) { return file < 0 ? Json() : Json(run.files[file].path); };
  Json report{{"format", reportFormatVersion},
              {"verdict", run.verdict},
              {"summary", run.summary},
              {"device", {{"kind", run.isGpu ? "gpu" : "cpu"}, {"name", run.deviceName}, {"detail", run.deviceDetail}}},
              {"findings", Json::array()},
              {"results", Json::array()},
              {"program",
               {{"exit_status", run.signal != 0 ? 128 + run.signal : run.exitStatus},
                {"stdout", run.standardOutput},
                {"stderr", run.standardError}}},
              {"notes", run.notes}};
  for (const capture::RunFinding& finding : run.findings)
    report["findings"].push_back({{"kind", finding.kind},
                                  {"message", finding.message},
                                  {"file", getPath(finding.file)},
                                  {"lines", finding.lines},
                                  {"step", finding.step},
                                  {"repeats", finding.repeatCount},
                                  {"consequences", finding.consequences}});
  for (const capture::RunOutput& output : run.outputs)
    report["results"].push_back({{"name", getOutputName(capture, output)},
                                 {"step", output.step},
                                 {"verdict", output.verdict},
                                 {"specification", output.formula},
                                 {"summary", output.summary}});
  if (!run.stopReason.empty()) report["stopped"] = run.stopReason;
  if (!run.fix.summary.empty())
    report["fix"] = {
        {"summary", run.fix.summary}, {"patch", run.fix.patch}, {"code", run.fix.code}, {"proof", run.fix.proof}};
  Json& steps = report["steps"] = Json::array();
  for (const RunStep& step : capture.steps) {
    const capture::RunSite* site = step.site < 0 ? nullptr : &run.sites[step.site];
    Json& entry = steps.emplace_back();
    entry["file"] = getPath(site == nullptr ? -1 : site->file);
    entry["line"] = site == nullptr ? 0 : site->line;
    entry["name"] = step.name;
    entry["verdict"] = step.verdict;
    entry["description"] = step.description;
  }
  return report.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace blascope
