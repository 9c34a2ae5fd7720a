#include "engine/frontend/program/run_program.h"

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "engine/core/base/output_file.h"
#include "engine/core/base/text.h"
#include "engine/frontend/program/run_verdict.h"
#include "engine/frontend/program/runtime/api_functions.h"
#include "engine/frontend/program/specification/output_check.h"

namespace blascope::program {
namespace {

/// Returns why the run was stopped; empty if the program ended or crashed.
std::string serveRequests(RunContext& context, ProgramProcess& process) try {
  context.environment.task.beginStage("Running");
  while (context.crashSignal == 0 && process.receiveRequest(context.request, context.environment.task)) {
    serveRequest(context);
    if (context.crashSignal == 0) process.sendReply(context.reply, context.output);
  }
  return "";
} catch (const simulator::UnsupportedError& error) {
  const capture::RunSite site = context.step.site < 0 ? capture::RunSite{} : context.run.sites[context.step.site];
  return error.location.line > 0 || site.file < 0
             ? formatUnsupportedFeature(error.feature, normalizePath(error.location.file), error.location.line)
             : formatUnsupportedFeature(error.feature, context.run.files[site.file].path, static_cast<int>(site.line));
} catch (const DeviceError& error) {
  return error.what();
} catch (const std::bad_alloc&) {
  return "the run needs more memory than this machine has";
} catch (const Cancelled&) {
  return "the run was cancelled";
}

/// Throws InputError if the dynamic loader has ended the program, which has then sent no request.
void requireStarted(const RunContext& context) {
  constexpr Index loaderExitStatus = 127;
  const std::string_view message = context.run.standardError;
  if (context.run.exitStatus == loaderExitStatus && context.step.name.empty())
    throw InputError("the program cannot start: {}", trimWhitespace(message.substr(message.find(": ") + 1, 600)));
}

void describeRun(RunContext& context, const RunOptions& options) {
  capture::Run& run = context.run;
  const DeviceInfo& device = context.environment.device.getInfo();
  run.sources = options.build.sources;
  run.compilerOptions = options.build.getCompilerOptions();
  run.arguments = options.process.arguments;
  run.isGpu = device.isGpu;
  run.deviceName = device.name;
  run.deviceDetail = device.detail;
  if (!context.simulatedKernels.empty())
    run.notes.push_back(
        fmt::format("The results of {} are the simulator's, since the GPU worker cannot run such a launch.",
                    formatList({std::from_range, context.simulatedKernels})));
  if (!context.uncheckedKernels.empty())
    run.notes.push_back(fmt::format("Only some blocks of {} were checked for faults. Lower the sizes to check all.",
                                    formatList({std::from_range, context.uncheckedKernels})));
  if (context.readsEventTimes) run.notes.emplace_back("The times that the program measures are not those of a GPU.");
  if (context.writer.hasReachedLimit())
    run.notes.push_back(
        fmt::format("Some buffers were not recorded, since the run's data is limited to {}; --max-disk raises that.",
                    formatByteSize(static_cast<double>(options.maxDiskBytes))));
  if (run.stepCount > RunContext::maxRecordedStepCount)
    run.notes.push_back(
        fmt::format("Every step was checked, but only the first {} are recorded, and no result was compared.",
                    formatInteger(RunContext::maxRecordedStepCount)));
}

/// A program that only prints a whole matrix, of which a routine defines one triangle, computes nothing wrong.
void demotePrintedTriangle(capture::Capture& capture, Index printCount) {
  const std::string consistent(getName(Verdict::consistent));
  const auto hasFault = [&](const capture::RunStep& step) { return step.verdict != consistent; };
  std::vector<capture::RunFinding>& findings = capture.run->findings;
  if (printCount == 0 || findings.size() != 1 || std::ranges::count_if(capture.steps, hasFault) != printCount) return;
  capture.run->notes.push_back(findings[0].message +
                               " The program only prints the other elements, which may hold anything.");
  findings.clear();
  for (capture::RunStep& step : capture.steps) step.verdict = consistent;
}

}  // namespace

capture::Capture runProgram(const RunOptions& options, Device& device, const TaskContext& task) {
  const CompiledProgram program(options.build, getGeneratedHeaders(), task);
  const auto controlBytes = allocateSharedBuffer(sizeof(ControlBlock));
  ControlBlock& control = *new (controlBytes->data()) ControlBlock;
  ProgramProcess process(program.getExecutable(), options.process, controlBytes->getRegion().sharedOffset);
  RunContext context({process, control, device, [&](std::uint32_t site) { return program.findSite(site); },
                      [&](int unit) { return program.getPtx(unit); }, options.maxDiskBytes, task});
  for (const std::string& file : program.getFiles()) context.sites.getFile(file);
  context.run.stopReason = serveRequests(context, process);
  process.finish(context.run);
  requireStarted(context);
  if (context.crashSignal != 0) context.run.signal = context.crashSignal;
  if (context.run.stopReason.empty() && context.crashSignal == 0) reportMissingDownloads(context);
  describeRun(context, options);

  capture::Capture capture = context.writer.openCapture();
  capture.run = std::move(context.run);
  capture.steps = std::move(context.steps);
  try {
    if (capture.run->stopReason.empty()) task.beginStage("Comparing");
    if (capture.run->stopReason.empty() && capture.run->stepCount == std::ssize(capture.steps) &&
        !checkOutputs(capture, context.results.downloads, options.answers, device, task))
      demotePrintedTriangle(capture, context.printedTriangleCount);
  } catch (const Cancelled&) {
    capture.run->stopReason = "the comparison was cancelled";
  } catch (const InputError& error) {
    if (capture.run->findings.empty()) throw;
    capture.run->notes.push_back(fmt::format("The formula was not checked: {}.", error.what()));
  }
  assignVerdicts(capture, context.uncheckedKernels.empty());
  context.writer.finish(capture);
  return capture;
}

void saveRun(const capture::Capture& capture, const std::filesystem::path& path) {
  const auto size = static_cast<std::size_t>(lseek(capture.getDescriptor(), 0, SEEK_END));
  const auto unmap = [size](void* bytes) { munmap(bytes, size); };
  const std::unique_ptr<void, decltype(unmap)> bytes(
      mmap(nullptr, size, PROT_READ, MAP_SHARED, capture.getDescriptor(), 0), unmap);
  if (bytes.get() == MAP_FAILED) throw InputError("cannot write {}: the run cannot be read", path.string());
  const auto restoreMask = [](const mode_t* mask) { umask(*mask); };
  const mode_t mask = umask(077);  // The file holds the program's data.
  const std::unique_ptr<const mode_t, decltype(restoreMask)> maskGuard(&mask, restoreMask);
  writeOutputFile(path, {static_cast<const char*>(bytes.get()), size});
}

}  // namespace blascope::program
