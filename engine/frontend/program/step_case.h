#pragma once

#include <array>

#include "engine/core/base/task_context.h"
#include "engine/frontend/capture/capture_file.h"
#include "engine/model/case/case.h"

// One step of a capture as a case. `step` indexes Capture::steps if the capture has a run, else Capture::calls.
namespace blascope::program {

struct Expectation {
  std::string formula;
  Order order = Order::col;
};

/// What the user may state about a step.
struct StepFormulas {
  bool hasMatrices = false;  ///< If false, the order is irrelevant.
  /// By Order. For a call, the first is what it computes. A launch may have none.
  std::array<std::vector<std::string>, 2> candidates;
  std::optional<Expectation> expected;  ///< The step's part of a specification that the run was checked against.
};

/// Throws InputError if `step` is not a call or a launch, or cannot be a case.
StepFormulas listStepFormulas(const capture::Capture& capture, Index step);

/// The case has the step's recorded values. Without `expectation`, its formula is marked as assumed, so it cannot
/// match. Throws InputError and Cancelled.
Case makeStepCase(const capture::Capture& capture, Index step, const std::optional<Expectation>& expectation,
                  const TaskContext& task = {});

/// What the calls behind a run's `output` compute if their matrices have `order`; empty if that is not known.
std::string describeOutput(const capture::Capture& capture, const capture::RunOutput& output, Order order);

}  // namespace blascope::program
