#pragma once

#include <nlohmann/json.hpp>

#include "tests/support/program_test.h"

namespace blascope {

/// Runs `blascope check` on a program whose source is program.cu.
class RunTest : public ProgramTest {
 protected:
  /// Sets `report` if there is one. Returns the exit status.
  int checkSource(const std::string& source, const std::string& options = "") {
    saveFile("program.cu", source);
    const int status =
        runBlascope("check program.cu --json " + (options.contains("--worker") ? options : "--device cpu " + options));
    report = out.empty() ? nlohmann::json() : nlohmann::json::parse(out);
    return status;
  }

  /// "kind@line" for each finding, with the line where it takes effect.
  std::vector<std::string> listFindings() const {
    std::vector<std::string> findings;
    for (const nlohmann::json& finding : report["findings"])
      findings.push_back(fmt::format("{}@{}", finding["kind"].get<std::string>(), finding["lines"][0].get<int>()));
    return findings;
  }
  std::string getText(const std::string& pointer) const { return report.at(nlohmann::json::json_pointer(pointer)); }

  nlohmann::json report;
};

}  // namespace blascope
