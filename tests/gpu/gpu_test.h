#pragma once

#include <gtest/gtest.h>

#include "engine/device/device.h"
#include "engine/device/worker/local_gpu.h"

namespace blascope {

/// Skips where there is no driver or no worker. With both, a worker that cannot start is a failure.
class GpuTest : public testing::Test {
 protected:
  void SetUp() override {
    if (!isNvidiaDriverRunning()) GTEST_SKIP() << "No GPU: no NVIDIA driver is running";
    if (!std::filesystem::exists(getLocalWorkerPath())) GTEST_SKIP() << "No GPU: this build has no worker";
    ASSERT_NO_THROW(gpu = openDevice({.kind = DeviceChoice::Kind::gpu, .timeoutSeconds = 20}));
  }

  std::unique_ptr<Device> gpu;
};

}  // namespace blascope
