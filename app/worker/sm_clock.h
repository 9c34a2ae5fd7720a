#pragma once

namespace blascope {

/// A GPU's SM clock frequency, read through NVML, which is loaded at run time and may be missing.
class SmClock {
 public:
  explicit SmClock(int gpuIndex);

  /// Returns 0 if the clock cannot be read.
  int getMegahertz() const;
  bool isThrottled(int megahertz) const { return megahertz > 0 && megahertz < nominalMegahertz_ * 3 / 4; }

 private:
  int (*getClockInfo_)(void* device, int clock, unsigned* megahertz) = nullptr;
  void* device_ = nullptr;
  int nominalMegahertz_ = 0;
};

}  // namespace blascope
