#include "app/cli/check.h"

#include "app/case_input.h"
#include "app/cli/check_program.h"
#include "app/cli/progress_line.h"
#include "app/exit_status.h"
#include "engine/analysis/synthesis/resolve.h"
#include "engine/api/analyze_case.h"
#include "engine/core/base/output_file.h"
#include "engine/math/reference/cpu_blas.h"
#include "engine/model/case/case_file.h"
#include "engine/output/report/report.h"

namespace blascope {

int runCheck(const CheckCommand& command) {
  loadCpuBlas();
  const std::string& file = command.files.at(0);
  if (isSourceFile(file) && command.zeroUninitialized)
    throw InputError("--unset-as-zeros applies to a case, and {} is source code", file);
  if (isSourceFile(file)) return runProgramCheck(command);
  if (command.files.size() > 1 || command.hasProgramOptions)
    throw InputError("{} is not source code, so it is checked alone, and without the options for programs", file);
  if (capture::isCaptureFile(file)) return runProgramCheck(command);
  return runWithCaseFile(file, [&](const Case& source) {
    requireReplaceable(command.fixFile, OutputKind::caseFile);
    const ResolvedCasePtr resolved = resolveCaseOrReference(source);
    const std::unique_ptr<Device> device = openDevice(command.device.toDeviceChoice());
    Checker checker(*device);
    auto [outcome, diagnosis] = analyzeCase(
        checker, resolved, {command.zeroUninitialized ? UninitializedFill::zeros : UninitializedFill::poison},
        ProgressLine().getTask());
    fmt::print("{}", command.json ? formatJsonReport(*outcome, diagnosis) : formatTextReport(*outcome, diagnosis));
    if (diagnosis.fix) diagnosis.fix->repaired.lesson.clear();  // The lesson describes the unfixed case.
    if (!command.fixFile.empty() && diagnosis.fix)
      writeCase(diagnosis.fix->repaired, command.fixFile);
    else if (!command.fixFile.empty())
      fmt::print(stderr, "blascope: there is no fix, so {} was not written\n", command.fixFile);
    if (outcome->verdict == Verdict::consistent) return command.acceptedVerdict.empty() ? exitConsistent : exitMatch;
    return outcome->verdict == Verdict::match ? exitMatch : exitOtherVerdict;
  });
}

}  // namespace blascope
