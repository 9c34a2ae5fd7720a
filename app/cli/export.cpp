#include "app/cli/export.h"

#include <unistd.h>

#include <algorithm>

#include "app/case_input.h"
#include "app/exit_status.h"
#include "engine/analysis/synthesis/resolve.h"
#include "engine/api/analyze_case.h"
#include "engine/core/base/output_file.h"
#include "engine/core/base/text.h"
#include "engine/math/reference/cpu_blas.h"
#include "engine/output/codegen/export.h"
#include "engine/output/report/report.h"

namespace blascope {
namespace {

template <class Enumeration, class Names>
Enumeration findEnumByName(const Names& names, const std::string& name) {
  return static_cast<Enumeration>(std::ranges::find(names, name) - names.begin());
}

std::string exportCase(const ExportCommand& command, const Case& source) {
  requireReplaceable(command.output, OutputKind::exported);
  ResolvedCasePtr resolved = resolveCase(source);
  std::unique_ptr<Device> device;
  std::optional<Checker> checker;
  const auto analyze = [&](bool shouldDiagnose) {
    if (!device) device = openDevice(command.device.toDeviceChoice()), checker.emplace(*device);
    return analyzeCase(*checker, resolved, {.shouldDiagnose = shouldDiagnose});
  };
  if (command.applyFix) {
    const Diagnosis diagnosis = analyze(true).diagnosis;
    if (!diagnosis.fix) throw InputError("it has no fix: {}", diagnosis.headline);
    resolved = resolveCase(diagnosis.fix->repaired);
  }
  if (command.format == "call") return exportCallAsC(*resolved);
  if (command.format == "program") return generateProgram(*resolved);
  if (command.format == "markdown") {
    const auto [outcome, diagnosis] = analyze(true);
    return formatMarkdownReport(*outcome, diagnosis);
  }
  const int operand =
      command.operand.empty() ? resolved->specification[0].target : resolved->findOperandIndex(command.operand);
  if (operand < 0) throw InputError("it has no operand {}; it has {}", command.operand, formatList(resolved->names));
  const ResolvedOperand& storage = resolved->operands[operand];
  const Stage stage = command.stage.empty() ? (storage.isAssigned ? Stage::result : Stage::input)
                                            : findEnumByName<Stage>(stageNames, command.stage);
  const CheckResultPtr outcome =
      stage == Stage::input ? std::make_shared<CheckResult>(CheckResult{resolved}) : analyze(false).outcome;
  if (stage == Stage::result) fmt::print(stderr, "{}: {}\n", storage.name, outcome->getResultLabel());
  return serializeMatrix(getMatrixAtStage(*outcome, operand, stage), storage,
                         findEnumByName<MatrixFormat>(matrixFormatNames, command.format));
}

}  // namespace

int runExport(const ExportCommand& command) {
  if (command.format == "npy" && command.output.empty() && isatty(STDOUT_FILENO) != 0)
    throw InputError("a .npy file is not text; name one with -o");
  loadCpuBlas();
  const std::string bytes =
      runWithCaseFile(command.file, [&](const Case& source) { return exportCase(command, source); });
  if (command.output.empty())
    fmt::print("{}", bytes);
  else
    writeOutputFile(command.output, bytes, OutputKind::exported);
  return exitMatch;
}

}  // namespace blascope
