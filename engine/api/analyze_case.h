#pragma once

#include "engine/analysis/diagnose/diagnosis.h"

namespace blascope {

struct CaseAnalysis {
  CheckResultPtr outcome;
  Diagnosis diagnosis;  ///< Empty if AnalysisOptions::shouldDiagnose is false.
};

struct AnalysisOptions {
  UninitializedFill uninitializedFill = UninitializedFill::poison;
  /// Receives each provisional result, and then the final one before the diagnosis starts.
  std::function<void(CheckResultPtr)> onResult;
  bool shouldDiagnose = true;
  std::function<VisibleRegion()> getVisibleRegion;  ///< As in CheckOptions.
};

/// The pipeline of every interface: runs the case on the checker's device, applies its assumptions, and diagnoses
/// it. Throws InputError, DeviceError and Cancelled.
CaseAnalysis analyzeCase(Checker& checker, ResolvedCasePtr resolved, const AnalysisOptions& options = {},
                         const TaskContext& task = {});

}  // namespace blascope
