#include "app/cli/capture.h"

#include <sys/prctl.h>
#include <sys/stat.h>

#include <algorithm>
#include <csignal>

#include "app/exit_status.h"
#include "engine/core/base/files.h"
#include "engine/core/base/output_file.h"
#include "engine/core/base/text.h"
#include "engine/frontend/capture/capture_summary.h"
#include "engine/frontend/capture/launch.h"
#include "engine/frontend/program/specification/stated_formula.h"
#include "engine/frontend/program/step_case.h"
#include "engine/math/reference/cpu_blas.h"
#include "engine/model/case/case_file.h"
#include "engine/output/report/run_report.h"

namespace blascope {
namespace {

capture::LaunchOptions makeLaunchOptions(const CaptureCommand& command) {
  capture::LaunchOptions options{
      command.program, command.output, command.routineFilter, {command.argumentsOnly}, !command.noCopies};
  capture::Limits& limits = options.limits;
  for (const auto& [value, limit] :
       {std::pair{command.skipCount, &limits.skipCount}, std::pair{command.perSite, &limits.maxCallsPerSite},
        std::pair{command.callBytes, &limits.maxCallBytes}, std::pair{command.diskBytes, &limits.maxDiskBytes}})
    if (value >= 0) *limit = value;
  return options;
}

void writeReport(const CaptureCommand& command, const std::string& report, std::FILE* stream) {
  if (command.reportFile.empty())
    std::fputs(report.c_str(), stream);
  else
    writeOutputFile(command.reportFile, report);
}

/// Returns whether the capture passes.
bool reportCapture(const CaptureCommand& command, const capture::Capture& captureData,
                   capture::CallValidator& validator, std::FILE* stream) {
  if (captureData.run) {
    writeReport(command, command.json ? formatRunJson(captureData) : formatRunText(captureData), stream);
    return isAnyOf(captureData.run->verdict, {getName(Verdict::match), getName(Verdict::consistent)});
  }
  validator.validateAll(captureData);
  const capture::CaptureSummary summary = capture::summarizeCapture(captureData, validator.validations);
  writeReport(command,
              (command.json ? capture::formatSummaryJson : capture::formatSummaryText)(captureData,
                                                                                       validator.validations, summary),
              stream);
  return summary.isPassing();
}

/// An index for makeStepCase(). A run's calls and launches have the numbers of its report.
Index findStepByNumber(const CaptureCommand& command, const capture::Capture& captureData) {
  if (captureData.run) {
    const std::vector<Index> steps = program::listFirstComputations(program::RecordedRun(captureData));
    if (command.callNumber >= 1 && command.callNumber <= std::ssize(steps)) return steps[command.callNumber - 1];
  }
  const auto call =
      std::ranges::find(captureData.calls, command.callNumber, [](const auto& entry) { return entry.start.number; });
  if (call == captureData.calls.end()) throw InputError("{} holds no call {}", command.inputFile, command.callNumber);
  return call - captureData.calls.begin();
}

int writeCallAsCase(const CaptureCommand& command, const capture::Capture& captureData) {
  const Index step = findStepByNumber(command, captureData);
  const program::StepFormulas formulas = program::listStepFormulas(captureData, step);
  const Order order = command.order == "row" ? Order::row : Order::col;
  if (const auto& candidates = formulas.candidates.at(std::to_underlying(order)); command.formula.empty())
    throw InputError("specify the expected formula with --mean, such as '{}'",
                     candidates.empty() ? "C = A*B" : joinStrings(candidates, "' or '"));
  if (command.order.empty() && formulas.hasMatrices)
    throw InputError("specify the program's storage order with --order row or --order col");
  const mode_t mask = umask(077);  // The case file contains the program's data.
  writeCase(program::makeStepCase(captureData, step, {{command.formula, order}}), command.caseFile);
  umask(mask);
  return exitMatch;
}

/// Reproduces the captured program's exit status or signal for the parent process.
int propagateExit(const capture::End& end) {
  const auto signal = static_cast<int>(end.signal);
  if (signal == 0) return static_cast<int>(end.exitStatus);
  std::fflush(nullptr);
  prctl(PR_SET_DUMPABLE, 0);  // A core dump of this process must not overwrite the program's.
  std::signal(signal, SIG_DFL);
  std::raise(signal);
  return 128 + signal;
}

/// The program, and any file that its arguments name, count as inputs.
void requireSafeOutputs(const CaptureCommand& command) {
  registerFile(command.inputFile);
  for (const std::string& argument : command.program) {
    registerFile(argument);
    registerFile(argument.substr(argument.find('=') + 1));
  }
  requireReplaceable(command.output);
  requireReplaceable(command.reportFile);
  requireReplaceable(command.caseFile, OutputKind::caseFile);
  const auto resolvePath = [](const std::string& path) {
    std::error_code ignored;
    return weakly_canonical(std::filesystem::absolute(path), ignored);
  };
  if (!command.output.empty() && !command.reportFile.empty() &&
      resolvePath(command.output) == resolvePath(command.reportFile))
    throw InputError("cannot write {}: --output and --report name the same file", command.reportFile);
}

}  // namespace

int runCapture(const CaptureCommand& command) {
  if (command.inputFile.empty() && command.program.empty())
    throw InputError("name the program to run, as in: blascope capture -- ./program");
  requireSafeOutputs(command);
  loadCpuBlas();
  capture::CallValidator validator;
  if (!command.inputFile.empty()) {
    const auto captureData = capture::Capture::open(command.inputFile);
    if (!command.caseFile.empty()) return writeCallAsCase(command, captureData);
    if (reportCapture(command, captureData, validator, stdout)) return exitMatch;
    return command.errorExitCode != 0 ? command.errorExitCode : exitOtherVerdict;
  }
  if (const auto directory = std::filesystem::path(command.reportFile).parent_path();
      !directory.empty() && !is_directory(directory))
    throw InputError("cannot write {}: no such directory", command.reportFile);
  const capture::Capture captureData = capture::recordProgram(
      makeLaunchOptions(command),
      [&](const capture::Capture& partialCapture) { return validator.validateBatch(partialCapture, false); });
  // Standard output is reserved for the captured program.
  const bool passed = reportCapture(command, captureData, validator, stderr);
  return !passed && command.errorExitCode != 0 ? command.errorExitCode
                                               : propagateExit(captureData.end.value_or(capture::End{}));
}

}  // namespace blascope
