#include "app/cli/diff.h"

#include "app/cli/progress_line.h"
#include "app/diff_options.h"
#include "app/exit_status.h"
#include "engine/output/report/diff_report.h"

namespace blascope {
namespace {

struct DiffCommand {
  std::string actualFile, expectedFile;
  DiffArguments arguments;
  bool json = false, markdown = false;
};

int runDiff(const DiffCommand& command) {
  const TensorSetDiff diff =
      diffFiles(command.arguments.makeRequest(command.actualFile, command.expectedFile), ProgressLine().getTask());
  fmt::print("{}", command.json       ? formatDiffAsJson(diff)
                   : command.markdown ? formatDiffAsMarkdown(diff)
                                      : formatDiffAsText(diff));
  return diff.verdict == Verdict::match ? exitMatch : exitOtherVerdict;
}

}  // namespace

void addDiffCommand(CLI::App& app, int& status) {
  const auto options = std::make_shared<DiffCommand>();
  CLI::App* command = app.add_subcommand("diff", "Explain why two tensors differ");
  command->add_option("ACTUAL", options->actualFile, ".pt, .safetensors, .npy, .npz or any other matrix file")
      ->required();
  command->add_option("EXPECTED", options->expectedFile, "The reference")->required();
  options->arguments.addOptions(*command);
  command->add_flag("--markdown", options->markdown, "Print the report as Markdown")
      ->excludes(command->add_flag("--json", options->json, "Print the report as JSON"));
  command->callback([options, &status] { status = runDiff(*options); });
}

}  // namespace blascope
