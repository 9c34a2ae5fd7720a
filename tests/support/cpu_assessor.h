#pragma once

#include "engine/analysis/diagnose/assessment.h"
#include "engine/analysis/synthesis/resolve.h"
#include "engine/frontend/import/import.h"
#include "engine/model/case/case_file.h"

namespace blascope {

/// Checks a case on the CPU model, after a round trip through its text, as the command line does.
class CpuAssessor {
 public:
  CheckResultPtr checkCase(const Case& source) {
    return assessCase(checker_, resolveCase(parseCase(formatCase(source))));
  }
  Diagnosis diagnoseResult(const CheckResult& outcome) const { return diagnoseAssessment(outcome, checker_); }

 private:
  std::unique_ptr<Device> device_ = openDevice({.kind = DeviceChoice::Kind::cpu});
  Checker checker_{*device_};
};

}  // namespace blascope
