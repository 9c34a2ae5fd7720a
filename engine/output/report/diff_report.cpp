#include "engine/output/report/diff_report.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <ranges>

#include "engine/analysis/diff/index_format.h"
#include "engine/core/base/text.h"
#include "engine/output/report/markdown_format.h"
#include "engine/output/report/report.h"

namespace blascope {
namespace {

using TableRows = std::vector<std::array<std::string, 5>>;

/// The smallest number of two significant digits that is above `value`, which was computed in float or double.
double roundToleranceUp(double value) {
  if (!std::isnormal(value)) return value == 0 || std::isinf(value) ? value : 1e-307;
  const int exponent = static_cast<int>(std::floor(std::log10(value))) - 1;
  return std::strtod(
      fmt::format("{:.0f}e{}", std::ceil(value * (1 + 1e-6) / std::pow(10.0, exponent)), exponent).c_str(), nullptr);
}

/// Each passes alone. Either is infinite if none does.
FixedTolerance computePassingTolerances(const DiffScan& scan) {
  return {roundToleranceUp(scan.getTotals().maxRelativeDifference), roundToleranceUp(scan.getTotals().maxDifference)};
}

/// Starts with the headings. Empty for a match.
TableRows listWorstElementRows(const TensorDiff& diff) {
  if (diff.verdict == Verdict::match || diff.worstElements.empty()) return {};
  TableRows rows{{"Worst element", "Actual", "Expected", "Error", "Tolerance"}};
  for (const ElementDifference& element : diff.worstElements)
    rows.push_back({formatIndex(element.index), element.actualText, element.expectedText,
                    formatApproximate(element.difference), formatApproximate(element.tolerance)});
  return rows;
}

std::string formatAlignedTable(const TableRows& rows) {
  std::array<std::size_t, 5> widths{};
  for (const auto& row : rows)
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  std::string text;
  for (const auto& row : rows) {
    text += fmt::format("  {:<{}}", row[0], widths[0]);
    for (std::size_t i = 1; i < row.size(); ++i) text += fmt::format("  {:>{}}", row[i], widths[i]);
    text += '\n';
  }
  return text;
}

/// Sentences about the tensors other than the reported one.
std::vector<std::string> listOtherTensors(const TensorSetDiff& diff) {
  constexpr std::size_t maxListedCount = 10;
  std::vector<std::string> lines, extraNames;
  for (const TensorVerdict& tensor : std::span(diff.tensors).subspan(diff.reportedIndex + 1))
    if (tensor.verdict != Verdict::match) lines.push_back(fmt::format("'{}': {}", tensor.name, tensor.summary));
  if (const std::size_t count = lines.size(); count > maxListedCount) {
    lines.resize(maxListedCount);
    lines.push_back(fmt::format("{} more diverge.", count - maxListedCount));
  }
  for (const std::string& name : diff.extraNames | std::views::take(maxListedCount))
    extraNames.push_back(fmt::format("'{}'", name));
  if (diff.extraNames.size() > maxListedCount)
    extraNames.push_back(fmt::format("{} more", diff.extraNames.size() - maxListedCount));
  if (!extraNames.empty())
    lines.push_back(fmt::format("Only in actual, and not compared: {}.", formatList(extraNames)));
  return lines;
}

/// The reported tensor's figures would pass for those of all, if all match.
bool showsFigures(const TensorSetDiff& diff) {
  return diff.reported.scan && (diff.tensors.size() == 1 || diff.verdict != Verdict::match);
}

nlohmann::ordered_json makeNumberJson(double value) {
  return std::isfinite(value) ? nlohmann::ordered_json(value)
                              : nlohmann::ordered_json(std::isnan(value) ? "nan"
                                                       : value > 0       ? "inf"
                                                                         : "-inf");
}

nlohmann::ordered_json makeElementJson(const ElementDifference& element, const TensorDiff& diff) {
  using nlohmann::ordered_json;
  const auto makeValueJson = [](const Tensor& tensor, Complex value, const std::string& text) {
    if (isComplex(tensor.getType()))
      return ordered_json::array({makeNumberJson(value.real()), makeNumberJson(value.imag())});
    return isInteger(tensor.getType()) ? ordered_json::parse(text) : makeNumberJson(value.real());
  };
  return {{"index", element.index},
          {"actual", makeValueJson(diff.actual, element.actual, element.actualText)},
          {"expected", makeValueJson(diff.expected, element.expected, element.expectedText)},
          {"difference", makeNumberJson(element.difference)},
          {"tolerance", element.tolerance}};
}

void addScanJson(const TensorDiff& diff, nlohmann::ordered_json& report) {
  const DiffScan& scan = *diff.scan;
  const FixedTolerance passing = computePassingTolerances(scan);
  // Non-finite numbers are written as null.
  report.update({{"elements", scan.getElementCount()},
                 {"mismatches", scan.getMismatchCount()},
                 {"largest_difference", scan.getTotals().maxDifference},
                 {"relative_error", scan.computeRelativeError()},
                 {"passing_tolerance", {{"atol", passing.absolute}, {"rtol", passing.relative}}},
                 {"worst", nlohmann::ordered_json::array()}});
  for (const ElementDifference& element : diff.worstElements) report["worst"].push_back(makeElementJson(element, diff));
}

}  // namespace

std::string formatErrorSummary(const TensorDiff& diff) {
  if (!diff.scan) return "";
  std::string text =
      fmt::format("Compared {} {}", formatExtents(diff.actual.getShape()), getName(diff.actual.getType()));
  if (diff.actual.getType() != diff.expected.getType())
    text += fmt::format(" against {}", getName(diff.expected.getType()));
  const double maxDifference = diff.scan->getTotals().maxDifference, relativeError = diff.scan->computeRelativeError();
  if (maxDifference == 0 || std::isinf(maxDifference)) return text + ".";
  if (!std::isnormal(relativeError))
    return fmt::format("{}. The largest error is {}.", text, formatApproximate(maxDifference));
  return fmt::format("{}. The error is {} of the norm, and at most {} in an element.", text,
                     formatApproximate(relativeError), formatApproximate(maxDifference));
}

std::string formatPassingTolerance(const TensorDiff& diff) {
  if (!diff.scan || diff.scan->getTotals().maxDifference == 0) return "";
  const FixedTolerance passing = computePassingTolerances(*diff.scan);
  if (std::isinf(passing.absolute))
    return "No tolerance passes, since only one tensor has an infinity or a NaN in some element.";
  return fmt::format("The smallest tolerance that passes is atol={:g} alone{}.", passing.absolute,
                     std::isinf(passing.relative) ? "" : fmt::format(", or rtol={:g} alone", passing.relative));
}

std::string formatDiffAsText(const TensorSetDiff& diff) {
  const TensorDiff& reported = diff.reported;
  std::string text = replaceControlCharacters(diff.formatSummary(), "") + '\n';
  for (const Pattern& finding : reported.findings)
    text += fmt::format("  [{}] {}\n", getName(finding.kind), finding.formatMessage());
  if (showsFigures(diff)) {
    text += fmt::format("\n{}\n{}", formatErrorSummary(reported), formatAlignedTable(listWorstElementRows(reported)));
    if (const std::string tolerance = formatPassingTolerance(reported); !tolerance.empty()) text += tolerance + '\n';
  }
  const std::vector<std::string> lines = listOtherTensors(diff);
  if (!lines.empty()) text += '\n';
  for (const std::string& line : lines) text += replaceControlCharacters(line, "") + '\n';
  return text;
}

std::string formatDiffAsMarkdown(const TensorSetDiff& diff) {
  const TensorDiff& reported = diff.reported;
  std::string text = fmt::format("**{}**: {}\n{}", getName(diff.verdict), escapeMarkdown(diff.formatSummary()),
                                 reported.findings.empty() ? "" : "\n");
  for (const Pattern& finding : reported.findings)
    text += fmt::format("- **{}**: {}\n", getName(finding.kind), escapeMarkdown(finding.formatMessage()));
  if (showsFigures(diff))
    text +=
        fmt::format("\n{}\n", escapeMarkdown(formatErrorSummary(reported) + " " + formatPassingTolerance(reported)));
  const TableRows rows = listWorstElementRows(reported);
  for (const auto& row : rows) {
    const bool isHeading = &row == rows.data();
    text += fmt::format("{}| {} | {} | {} | {} | {} |\n{}", isHeading ? "\n" : "", escapeMarkdown(row[0]), row[1],
                        row[2], row[3], row[4], isHeading ? "|---|--:|--:|--:|--:|\n" : "");
  }
  for (const std::string& line : listOtherTensors(diff)) text += fmt::format("\n{}\n", escapeMarkdown(line));
  return text + fmt::format("\nCompared by Blascope {}.\n", getVersion());
}

std::string formatDiffAsJson(const TensorSetDiff& diff) {
  using nlohmann::ordered_json;
  const TensorDiff& reported = diff.reported;
  ordered_json report{{"format", reportFormatVersion},
                      {"verdict", getName(diff.verdict)},
                      {"summary", diff.formatSummary()},
                      {"name", diff.tensors[diff.reportedIndex].name},
                      {"findings", ordered_json::array()}};
  for (const Pattern& finding : reported.findings)
    report["findings"].push_back({{"kind", getName(finding.kind)},
                                  {"message", finding.formatMessage()},
                                  {"explained", finding.explainedCount},
                                  {"mismatches", finding.mismatchCount}});
  for (const auto& [key, tensor] : {std::pair{"actual", &reported.actual}, {"expected", &reported.expected}})
    if (!diff.isReportedMissing) report[key] = {{"type", getName(tensor->getType())}, {"shape", tensor->getShape()}};
  if (reported.scan) addScanJson(reported, report);
  for (const TensorVerdict& tensor : diff.tensors)
    report["tensors"].push_back(
        {{"name", tensor.name}, {"verdict", getName(tensor.verdict)}, {"summary", tensor.summary}});
  if (!diff.extraNames.empty()) report["only_in_actual"] = diff.extraNames;
  return report.dump(-1, ' ', false, ordered_json::error_handler_t::replace) + "\n";
}

}  // namespace blascope
