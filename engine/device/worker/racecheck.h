#pragma once

#include "engine/device/device.h"

namespace blascope {

/// Two accesses of shared memory with no barrier between them.
struct SharedRace {
  int line = 0, otherLine = 0;
  bool isWrite = false, otherIsWrite = false;
};

struct RacecheckResult {
  std::vector<SharedRace> races;
  std::string skipReason;  ///< Not empty if the check did not run.
};

/// Reruns `request` in a separate worker under the local compute-sanitizer.
RacecheckResult checkSharedRaces(const RunRequest& request, const std::vector<std::string>& workerCommand,
                                 const TaskContext& task);

/// The path of compute-sanitizer, or empty.
std::string findSanitizer();

/// The same GPU without compute-sanitizer, which would add seconds to auxiliary runs.
class NoRacecheckDevice final : public Device {
 public:
  explicit NoRacecheckDevice(Device& gpu) : gpu_(gpu) {}

  const DeviceInfo& getInfo() const override { return gpu_.getInfo(); }
  HostBuffer::Sharing getSharing() const override { return gpu_.getSharing(); }
  RunResult run(const RunRequest& request, const TaskContext& task) override { return gpu_.run(request, task); }

 private:
  Device& gpu_;
};

/// Parses `log`, the output of `compute-sanitizer --tool racecheck`.
RacecheckResult parseRacecheck(std::string_view log);

}  // namespace blascope
