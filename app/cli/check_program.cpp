#include "app/cli/check_program.h"

#include <unistd.h>

#include <csignal>

#include "app/cli/progress_line.h"
#include "app/exit_status.h"
#include "engine/analysis/check/check_result.h"
#include "engine/api/check_program.h"
#include "engine/core/base/files.h"
#include "engine/core/base/output_file.h"
#include "engine/frontend/program/run_verdict.h"
#include "engine/output/report/run_report.h"

namespace blascope {
namespace {

TaskContext* interruptibleTask = nullptr;

/// The first Ctrl+C stops the program and reports the steps so far. The program has its own process group, so only
/// Blascope gets the signal.
capture::Capture runUntilInterrupted(const program::RunOptions& options, const DeviceChoice& device) {
  ProgressLine progress;
  interruptibleTask = &progress.getTask();
  struct sigaction action{};
  action.sa_handler = [](int) { interruptibleTask->abort(); };
  action.sa_flags = SA_RESETHAND | SA_RESTART;
  const auto setHandlers = [](const struct sigaction* handler) {
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) sigaction(signal, handler, nullptr);
  };
  const struct sigaction defaultAction{};
  const std::unique_ptr<const struct sigaction, decltype(setHandlers)> restorer(&defaultAction, setHandlers);
  setHandlers(&action);
  return checkProgram(options, device, progress.getTask());
}

capture::Capture runSources(const CheckCommand& command) {
  program::RunOptions options = command.program;
  options.build.sources = command.files;
  options.answers = parseAnswers(command.specification);
  if (!options.answers.empty() && command.specification.formula.empty())
    throw InputError("--call, --order, --shape and --layout describe the formula of --mean, so give that too");
  options.process.timeoutSeconds = command.device.timeoutSeconds;
  if (isatty(STDIN_FILENO) == 0) options.process.inputFile.clear();
  for (const auto& files : {command.files, options.process.arguments})
    for (const std::string& file : files) registerFile(file);
  for (const std::string& output : {command.runFile, command.fixFile}) requireReplaceable(output);
  capture::Capture capture = runUntilInterrupted(options, command.device.toDeviceChoice());
  if (!command.runFile.empty()) program::saveRun(capture, command.runFile);
  return capture;
}

}  // namespace

int runProgramCheck(const CheckCommand& command) {
  const capture::Capture capture =
      capture::isCaptureFile(command.files[0]) ? capture::Capture::open(command.files[0]) : runSources(command);
  if (!capture.run)
    throw InputError("{0} is not from `blascope check`: use `blascope capture --read {0}`", command.files[0]);
  const capture::Run& run = *capture.run;
  if (command.json) {
    fmt::print("{}", formatRunJson(capture));
  } else {
    fmt::print(stderr, "{}", replaceControlCharacters(run.standardError));
    if (!run.standardOutput.empty())
      fmt::print("{}{}\n", replaceControlCharacters(run.standardOutput),
                 run.standardOutput.ends_with('\n') ? "" : "\n");
    fmt::print("{}", formatRunText(capture));
  }
  if (!command.fixFile.empty() && !run.fix.patch.empty())
    writeOutputFile(command.fixFile, run.fix.patch);
  else if (!command.fixFile.empty())
    fmt::print(stderr, "blascope: there is no patch, so {} was not written\n", command.fixFile);
  if (run.verdict == program::uncheckedVerdict) throw DeviceError("{}", run.stopReason);
  if (run.verdict == getName(Verdict::consistent)) return command.acceptedVerdict.empty() ? exitConsistent : exitMatch;
  return run.verdict == getName(Verdict::match) ? exitMatch : exitOtherVerdict;
}

}  // namespace blascope
