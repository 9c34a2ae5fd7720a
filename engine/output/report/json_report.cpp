#include <nlohmann/json.hpp>

#include "engine/analysis/check/kernel_check_result.h"
#include "engine/analysis/diagnose/assessment.h"
#include "engine/core/base/transform.h"
#include "engine/core/matrix_io/json_values.h"
#include "engine/model/case/case_file.h"
#include "engine/output/report/report.h"

namespace blascope {
namespace {

using Json = nlohmann::ordered_json;

Json toFiniteOrNull(double value) { return std::isfinite(value) ? Json(value) : Json(); }

Json makeOutputJson(const CheckResult& outcome, const Comparison& output) {
  constexpr Index maxListedCount = 4096;
  const ResolvedOperand& operand = outcome.resolved->operands[output.operand];
  Json json{{"shape", getExtents(operand.view.shape, operand.rank)},
            {"assigned", output.isAssigned},
            {"cells", output.elementCount},
            {"wrong_cells", output.mismatchCount},
            {"largest_difference", toFiniteOrNull(output.maxDifference)},
            {"relative_error", toFiniteOrNull(output.relativeError)}};
  if (operand.rank == 3) json["wrong_members"] = output.mismatchBatchIndices;
  if (operand.view.shape.getElementCount() > maxListedCount) return json;
  const auto makeValuesJson = [&](Matrix matrix, const std::function<bool(const ElementIndex&)>& isNull) {
    if (isComplex(operand.view.type) && !isComplex(matrix.view.type) && matrix.bytes) {
      const auto complexBuffer =
          HostBuffer::allocate(matrix.getShape().getElementCount() * getElementSize(ElementType::cf64));
      const View view = View::makeContiguous(ElementType::cf64, matrix.getShape());
      Expression(Formula::fromSymbol(0), std::span(&matrix, 1), {}).writeTo(view, complexBuffer->getBytes(), {});
      matrix = {complexBuffer, view};
    }
    return Json::parse(formatValuesAsJson(matrix, operand.rank, isNull));
  };
  json["result"] =
      makeValuesJson(output.result, [&](const ElementIndex& element) { return output.hasNoValue(element); });
  json["reference"] = makeValuesJson(
      output.reference, [&](const ElementIndex& element) { return !operand.view.isStored(element.row, element.col); });
  return json;
}

Json makeFindingJson(const ResolvedCase& resolved, const Finding& finding) {
  Json json{{"kind", getName(finding.kind)}, {"message", formatMessage(finding)}};
  for (const ArgumentRef& argument : finding.arguments)
    json["arguments"].push_back(
        {{"line", resolved.program.sites[argument.site].line}, {"name", getName(argument.param)}});
  if (!finding.lines.empty()) json["lines"] = finding.lines;
  if (!finding.kernelLines.empty()) json["kernel_lines"] = finding.kernelLines;
  if (finding.operand >= 0) json["operand"] = resolved.names[finding.operand];
  return json;
}

Json makeAccessCountersJson(const simulator::AccessCounters& counters) {
  constexpr std::array<std::string_view, 3> accessNames{"load", "store", "atomic"};
  const bool isShared = counters.space == simulator::AddressSpace::shared;
  return {{"line", counters.location.line},
          {"space", isShared ? "shared" : "global"},
          {"access", accessNames.at(static_cast<int>(counters.access))},
          {"requests", counters.requests},
          {isShared ? "wavefronts" : "sectors", isShared ? counters.wavefronts : counters.sectors}};
}

}  // namespace

std::string formatJsonReport(const CheckResult& outcome, const Diagnosis& diagnosis) {
  const ResolvedCase& resolved = *outcome.resolved;
  const DeviceInfo& device = outcome.device;
  Json report{{"format", reportFormatVersion},
              {"verdict", getName(outcome.verdict)},
              {"status", getName(outcome.status)},
              {"summary", diagnosis.headline},
              {"device", {{"kind", device.isGpu ? "gpu" : "cpu"}, {"name", device.name}, {"detail", device.detail}}},
              {"ran", outcome.hasRun},
              {"code", resolved.program.code},
              {"outputs", Json::object()},
              {"findings", Json::array()}};
  if (!device.overrides.empty()) report["device"]["overrides"] = device.overrides;
  for (const Comparison& output : outcome.outputs)
    report["outputs"][resolved.names[output.operand]] = makeOutputJson(outcome, output);
  if (outcome.kernel)
    for (const Comparison& model : outcome.kernel->modelOutputs)
      report["model_outputs"][resolved.names[model.operand]] = makeOutputJson(outcome, model);
  for (const auto& [operand, elementCount] : outcome.paddingWritten) {
    Json& output = report["outputs"][resolved.names[operand]];
    output["wrong_cells"] = (output.contains("wrong_cells") ? output["wrong_cells"].get<Index>() : 0) + elementCount;
    output["padding_written"] = elementCount;
  }
  for (const Finding& finding : diagnosis.findings) report["findings"].push_back(makeFindingJson(resolved, finding));
  for (const auto& [key, text] : {std::pair{"fault", &outcome.fault},
                                  {"lesson", &resolved.source.lesson},
                                  {"computes", &diagnosis.computedFormula},
                                  {"rounding", &diagnosis.roundingNote},
                                  {"observed", &diagnosis.observedNote},
                                  {"conditional_fault", &diagnosis.conditionalFault},
                                  {"no_fix", &diagnosis.noFixReason}})
    if (!text->empty()) report[key] = *text;
  if (!resolved.source.assumed.empty()) report["assumed"] = resolved.source.assumed;
  if (outcome.assumptions)
    for (const Interpretation& interpretation : outcome.assumptions->interpretations)
      report["interpretations"].push_back({{"layout", interpretation.label},
                                           {"computes", interpretation.computedFormula},
                                           {"has_fault", interpretation.hasFault}});
  if (outcome.kernel && !outcome.kernel->skippedChecks.empty()) report["not_checked"] = outcome.kernel->skippedChecks;
  if (outcome.kernel && outcome.kernel->accessCounters)
    report["memory_access"] = transformToVector(*outcome.kernel->accessCounters, makeAccessCountersJson);
  for (const LayoutHypothesis& reading : diagnosis.hypotheses)
    report["readings"].push_back({{"description", reading.description}, {"formula", reading.formula}});
  if (const auto& fix = diagnosis.fix)
    report["fix"] = {
        {"code", fix->after}, {"summary", fix->summary}, {"storage", fix->storageChanges}, {"proof", fix->proof}};
  if (const auto& fix = diagnosis.fix; fix && fix->kernelChange) {
    const auto& [line, before, after] = *fix->kernelChange;
    report["fix"]["kernel"] = fix->repaired.kernel;
    report["fix"]["kernel_change"] = {{"line", line}, {"before", before}, {"after", after}};
  }
  if (diagnosis.failingCase) report["failing_case"] = formatCase(*diagnosis.failingCase);
  return report.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace blascope
