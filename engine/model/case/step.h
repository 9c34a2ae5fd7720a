#pragma once

#include <variant>

#include "engine/model/blas/call.h"
#include "engine/model/kernel/launch.h"

namespace blascope {

/// One cuBLAS call or kernel launch. A program and a RunRequest list their steps in execution order.
struct Step {
  std::variant<Call, Launch> action;
  int site = 0;  ///< An index into Program::sites for a call, and into Program::launchSites for a launch.

  bool isCall() const { return std::holds_alternative<Call>(action); }
  const Call& getCall() const { return std::get<Call>(action); }
  const Launch& getLaunch() const { return std::get<Launch>(action); }
};

/// The actions of one type, in order. The references point into `steps`.
template <class Action>
std::vector<std::reference_wrapper<const Action>> listActions(const std::vector<Step>& steps) {
  std::vector<std::reference_wrapper<const Action>> actions;
  for (const Step& step : steps)
    if (const auto* action = std::get_if<Action>(&step.action)) actions.emplace_back(*action);
  return actions;
}

/// The index in `steps` of each action of one type.
template <class Action>
std::vector<int> listStepIndices(const std::vector<Step>& steps) {
  std::vector<int> indices;
  for (int i = 0; i < std::ssize(steps); ++i)
    if (std::holds_alternative<Action>(steps[i].action)) indices.push_back(i);
  return indices;
}

}  // namespace blascope
