
#include <CLI/CLI.hpp>
#include <ranges>

#include "app/cli/bench.h"
#include "app/cli/capture.h"
#include "app/cli/check.h"
#include "app/cli/diff.h"
#include "app/cli/doctor.h"
#include "app/cli/export.h"
#include "app/cli/import.h"
#include "app/cli/new.h"
#include "app/cli/race.h"
#include "app/cli/show.h"
#include "app/cli/window.h"
#include "app/device_arguments.h"
#include "app/exit_status.h"
#include "engine/core/base/text.h"
#include "engine/frontend/import/import.h"

namespace blascope {
namespace {

CLI::Option* addListOption(CLI::App& command, const char* name, std::vector<std::string>& list, const char* help) {
  return command.add_option(name, list, help)->allow_extra_args(false);
}

void addSpecificationOptions(CLI::App& command, ImportCommand& options) {
  command.add_option("--call", options.call, "Which call or launch to check, from 1");
  command.add_option("--mean", options.formula, "The expected formula, such as 'C = A*B'");
  addListOption(command, "--order", options.orders, "row or col for all matrices, or NAME=row for one");
  addListOption(command, "--shape", options.shapes, "NAME=ROWS,COLS");
  addListOption(command, "--layout", options.layouts,
                "NAME.KEY=VALUE, where KEY is ld, inc, offset, batch_stride or stored");
}

CLI::Option* addSizeOption(CLI::App& command, const char* name, Index& bytes, const char* help) {
  return command.add_option(name, bytes, help)
      ->type_name("SIZE")
      ->transform(CLI::AsSizeValue(false).description(""))
      ->check(CLI::Range(Index{1} << 20, Index{1} << 50).description(""));
}

CLI::App* addProgramOptions(CLI::App& check, CheckCommand& options) {
  CLI::App& group = *check.add_option_group("Programs", "Arguments after -- go to the program");
  program::BuildOptions& build = options.program.build;
  addListOption(group, "-I", build.includeDirectories, "A directory of headers");
  addListOption(group, "-D", build.definitions, "NAME or NAME=VALUE, to define a macro");
  addListOption(group, "-l", build.libraries, "A host library to link with");
  group.add_option("-o,--output", options.runFile, "Store the run in this capture file");
  addSpecificationOptions(group, options.specification);
  addSizeOption(group, "--max-memory", options.program.process.maxMemoryBytes,
                "The host code's memory; 8GiB by default");
  addSizeOption(group, "--max-disk", options.program.maxDiskBytes, "The run's recorded data; 2GiB by default");
  return &group;
}

void addCheckCommand(CLI::App& app, int& status, std::vector<std::string> programArguments) {
  const auto options = std::make_shared<CheckCommand>();
  CLI::App* check = app.add_subcommand("check", "Run and diagnose a CUDA program or a case");
  check
      ->add_option("FILE", options->files, "Source files, whose host code is executed; or a case file; or a stored run")
      ->required();
  options->program.process.arguments = std::move(programArguments);
  const CLI::App* programOptions = addProgramOptions(*check, *options);
  check->add_flag("--json", options->json, "Print the report as JSON");
  check->add_option("--fix", options->fixFile, "Write the repaired case, or a program's patch, to this file");
  check->add_option("--accept", options->acceptedVerdict, "Exit with 0 for this verdict too")
      ->check(CLI::IsMember({"consistent"}));
  check->add_flag("--unset-as-zeros", options->zeroUninitialized,
                  "Fill a case's uninitialized memory with zeros, not NaN");
  addDeviceOptions(*check, options->device);
  check->callback([options, programOptions, &status] {
    options->hasProgramOptions = programOptions->count_all() > 0 || !options->program.process.arguments.empty();
    status = runCheck(*options);
  });
}

void addBenchCommand(CLI::App& app, int& status) {
  const auto options = std::make_shared<BenchCommand>();
  CLI::App* bench = app.add_subcommand("bench", "Time a case, or a sweep of it");
  bench->add_option("CASE", options->file, "A case file")->required();
  bench->add_option("--sweep", options->sweep,
                    "Such as n=256:8192:*2, size, ld=4096:4104, inc, order, trans or precision");
  bench->add_option("--size", options->size, "Set every matrix and vector to this size first");
  bench->add_flag("--csv", options->csv, "Print CSV")->excludes(bench->add_flag("--json", options->json, "Print JSON"));
  bench->add_flag("--no-cpu", options->noCpu, "Do not time OpenBLAS");
  bench->add_flag("--roofline", options->roofline, "Also measure this GPU's roofline peaks");
  bench->add_option("--sample-ms", options->milliseconds, "The sampling time limit per point; 100 by default")
      ->check(CLI::Range(1.0, 10000.0));
  addDeviceOptions(*bench, options->device);
  bench->callback([options, &status] { status = runBench(*options); });
}

void addRaceCommand(CLI::App& app, int& status) {
  const auto options = std::make_shared<RaceCommand>();
  CLI::App* race = app.add_subcommand("race", "Time a kernel, or the built-in ones, against cuBLAS");
  auto* file = race->add_option("CASE", options->file, "A case file that launches a kernel");
  race->add_option("--sizes", options->sizes, "Such as m=4096,n=4096; large ones by default")->needs(file);
  race->add_flag("--json", options->json, "Print JSON");
  addDeviceOptions(*race, options->device);
  race->callback([options, &status] { status = runRace(*options); });
}

void addNewCommand(CLI::App& app, int& status) {
  const auto options = std::make_shared<NewCommand>();
  CLI::App* command = app.add_subcommand("new", "Print a correct case for a routine");
  command->add_option("ROUTINE", options->routine, "Such as gemm, dgemv or cublasZherk")->required();
  for (const std::string size : {"m", "n", "k"})
    command->add_option("-" + size, options->sizes[size], "The routine's size " + size);
  command->add_option("--kl", options->sizes["kl"], "The number of a band's subdiagonals");
  command->add_option("--ku", options->sizes["ku"], "The number of a band's superdiagonals");
  command->add_option("--batch", options->sizes["batch"], "The number of matrices in a batch");
  command->add_option("--type", options->type, "The element type, such as f64");
  command->add_option("--order", options->order, "The storage order of the matrices; col by default")
      ->check(CLI::IsMember({"row", "col"}));
  command->add_option("--alpha", options->alpha, "A number");
  command->add_option("--beta", options->beta, "A number");
  for (const std::string flag : {"trans", "transa", "transb"})
    command->add_option("--" + flag, options->flags[flag], "N, T or H");
  command->add_option("--side", options->flags["side"], "left or right");
  command->add_option("--uplo", options->flags["uplo"], "lower or upper");
  command->add_option("--diag", options->flags["diag"], "non-unit or unit");
  command->add_option("--epilogue", options->flags["epilogue"],
                      "For ltMatmul: bias, relu, relu-bias, gelu or gelu-bias");
  command->add_option("--fill", options->fill, "For every input, such as random");
  command->add_flag("--tf32", options->tf32, "Allow TF32 arithmetic");
  command->callback([options, &status] { status = runNew(*options); });
}

void addImportCommand(CLI::App& app, int& status) {
  const auto options = std::make_shared<ImportCommand>();
  CLI::App* command = app.add_subcommand("import", "Turn source code into a case");
  command->add_option("FILE", options->file, "A call, a fragment or a whole program; - is standard input")->required();
  command->add_option("-o,--output", options->output, "Write the case to this file");
  addSpecificationOptions(*command, *options);
  addListOption(*command, "--set", options->values, "NAME=VALUE, for a size, scalar or flag");
  addListOption(*command, "--on-host", options->onHost, "A pointer to host memory");
  addListOption(*command, "--on-device", options->onDevice, "A pointer to device memory");
  command->callback([options, &status] { status = runImport(*options); });
}

void addExportCommand(CLI::App& app, int& status) {
  const auto options = std::make_shared<ExportCommand>();
  CLI::App* command = app.add_subcommand("export", "Write a case's call, program, report or matrices");
  command->add_option("CASE", options->file, "A case file")->required();
  command->add_option("--as", options->format, "What to write; the last four write a matrix")
      ->required()
      ->check(CLI::IsMember({"call", "program", "markdown", "npy", "csv", "c", "numpy"}));
  command->add_option("-o,--output", options->output, "Write to this file");
  command->add_option("--operand", options->operand, "Which matrix; the output by default");
  command->add_option("--values", options->stage, "Which of its values")
      ->check(CLI::IsMember({"input", "reference", "result"}));
  command->add_flag("--fixed", options->applyFix, "Apply the fix first");
  addDeviceOptions(*command, options->device);
  command->callback([options, &status] { status = runExport(*options); });
}

void addCaptureCommand(CLI::App& app, int& status) {
  const auto options = std::make_shared<CaptureCommand>();
  CLI::App* command = app.add_subcommand("capture", "Check and record a program's cuBLAS calls");
  command->positionals_at_end();
  auto* program = command->add_option("PROGRAM", options->program, "After --, the program and its arguments");
  auto* readOption = command->add_option("--read", options->inputFile, "Report on a saved capture")->excludes(program);
  const auto markRecordOnly = [&](CLI::Option* option) { return option->excludes(readOption); };
  markRecordOnly(command->add_option("-o,--output", options->output, "Save the capture in this file"));
  command->add_option("--report", options->reportFile, "Write the report to this file");
  command->add_flag("--json", options->json, "Report as JSON");
  command
      ->add_option("--error-exitcode", options->errorExitCode,
                   "The exit status if a call has a fault, or none was checked")
      ->check(CLI::Range(1, 255));
  markRecordOnly(
      command->add_flag("--arguments-only", options->argumentsOnly, "Copy no arrays, and never wait for the GPU"));
  markRecordOnly(command->add_option("--only", options->routineFilter, "Routines to check, such as gemm,dgemv"))
      ->delimiter(',')
      ->allow_extra_args(false);
  const CLI::Range countRange(Index{0}, Index{1} << 50, "COUNT");
  markRecordOnly(
      command->add_option("--skip", options->skipCount, "The number of initial calls whose arrays are not saved"))
      ->check(countRange);
  markRecordOnly(command->add_option("--per-site", options->perSite,
                                     "Calls per site and size whose arrays are saved; 100 by default"))
      ->check(countRange);
  markRecordOnly(
      addSizeOption(*command, "--max-call", options->callBytes, "The maximum size saved per call; 512MiB by default"));
  markRecordOnly(addSizeOption(*command, "--max-disk", options->diskBytes,
                               "The maximum size of the capture file; 4GiB by default"));
  markRecordOnly(
      command->add_flag("--no-copies", options->noCopies, "Do not track copies, so that a profiler can use CUPTI"));
  auto* caseFile = command->add_option("--case", options->caseFile, "With --read: write a call to this case file")
                       ->needs(readOption);
  caseFile->needs(command->add_option("--call", options->callNumber, "The call's number")->needs(caseFile));
  command->add_option("--mean", options->formula, "The call's expected formula")->needs(caseFile);
  command->add_option("--order", options->order, "The program's storage order")
      ->check(CLI::IsMember({"row", "col"}))
      ->needs(caseFile);
  command->callback([options, &status] { status = runCapture(*options); });
}

void addShowCommand(CLI::App& app, int& status) {
  const auto options = std::make_shared<ShowOptions>();
  CLI::App* show = app.add_subcommand("show", "Read a matrix file");
  show->add_option("FILE", options->file, ".npy, .npz, .pt, .safetensors, .mat, .mtx, CSV, printed text or a raw dump")
      ->required();
  auto* name = show->add_option("--name", options->arrayName, "The array to read, where the file holds several");
  show->add_flag("--json", options->json, "Print the shape and all values as JSON");
  CLI::App* rawGroup = show->add_option_group("Raw dumps");
  auto* type = rawGroup->add_option("--type", options->type, "The element type, such as f32")->excludes(name);
  type->needs(rawGroup->add_option("--shape", options->shape, "N, ROWSxCOLS or BATCHxROWSxCOLS")
                  ->delimiter('x')
                  ->allow_extra_args(false)
                  ->needs(type));
  rawGroup->add_option("--order", options->order, "The storage order of a matrix")
      ->check(CLI::IsMember({"row", "col"}))
      ->needs(type);
  rawGroup->add_option("--offset", options->offset, "Bytes to skip at the start")->needs(type);
  show->callback([options, &status] { status = runShow(*options); });
}

void addDoctorCommand(CLI::App& app, int& status) {
  const auto options = std::make_shared<DeviceOptions>();
  CLI::App* doctor =
      app.add_subcommand("doctor", "Check this machine's dependencies, and suggest how to install missing ones");
  addDeviceOptions(*doctor, *options);
  doctor->remove_option(doctor->get_option("--device"));
  doctor->callback([options, &status] { status = runDoctor(*options); });
}

/// Each subcommand's callback stores its exit status in `status`.
int runCommandLine(int argc, char** argv) {
  CLI::App app("Finds why the result of a CUDA program, a cuBLAS call or a kernel is wrong, and verifies the fix.",
               "blascope");
  app.set_version_flag("--version", std::string(getVersion()));
  app.require_subcommand(0, 1);
  int status = exitMatch;
  // CLI11 would add what follows -- to the files. `check -- FILE` has no program before it.
  const std::span arguments(argv, argc);
  const auto separator =
      argc > 2 && arguments[1] == std::string_view("check") &&
              std::ranges::any_of(
                  arguments | std::views::take_while([](std::string_view text) { return text != "--"; }), isSourceFile)
          ? std::ranges::find(arguments, std::string_view("--"))
          : arguments.end();
  argc = static_cast<int>(separator - arguments.begin());
  addCheckCommand(app, status, {std::min(separator + 1, arguments.end()), arguments.end()});
  addDiffCommand(app, status);
  addBenchCommand(app, status);
  addRaceCommand(app, status);
  addNewCommand(app, status);
  addShowCommand(app, status);
  addImportCommand(app, status);
  addExportCommand(app, status);
  addCaptureCommand(app, status);
  addDoctorCommand(app, status);
  addWindowCommand(app, argv);  // Must follow all subcommands.

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? exitMatch : exitBadInput;
  }
  return status;
}

}  // namespace
}  // namespace blascope

int main(int argc, char** argv) {
  return blascope::runMain([&] { return blascope::runCommandLine(argc, argv); });
}
