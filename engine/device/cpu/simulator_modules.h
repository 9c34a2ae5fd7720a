#pragma once

#include <list>
#include <memory>
#include <span>

#include "engine/core/base/task_context.h"
#include "engine/device/simulator/module.h"
#include "engine/model/kernel/source.h"

namespace blascope {

/// A case's kernel source, compiled for the simulator.
struct SimulatorModule {
  KernelReport report;
  std::shared_ptr<simulator::Module> module;  ///< Null if `report` has errors.
  Instantiations instantiations;
  std::map<std::string, std::string> symbols;  ///< Keyed by the kernel name in the launch.
};

/// Compiles sources, and caches the latest: one check runs the same kernel many times.
class SimulatorModuleCache {
 public:
  /// The reference is valid until the next call. Throws DeviceError, UnsupportedError and Cancelled.
  SimulatorModule& getModule(const std::string& source, const LaunchList& launches, const TaskContext& task);
  /// Compiles `variants` of `source` together, which takes far less time than getModule() would take for each, and
  /// keeps them until the next call. Any that cannot be compiled together are left to getModule().
  void compileVariants(const std::string& source, std::span<const std::string> variants, const LaunchList& launches,
                       const TaskContext& task);
  /// The number of modules that getModule() has had to build.
  Index getMissCount() const { return missCount_; }

 private:
  std::map<std::string, SimulatorModule> variants_;
  Index missCount_ = 0;
  std::list<std::pair<std::string, SimulatorModule>> modules_;  ///< The most recently used first.
};

}  // namespace blascope
