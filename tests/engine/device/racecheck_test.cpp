#include "engine/device/worker/racecheck.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include "tests/support/program_test.h"

namespace blascope {
namespace {

TEST(RacecheckResult, IsCleanOnlyWithItsSummary) {
  const RacecheckResult result = parseRacecheck(
      "========= Error: Race reported between Write access at k(float *)+0x70 in blascope-kernel:3\n"
      "=========     and Read access at k(float *)+0xb0 in blascope-kernel:5 [128 hazards]\n");
  ASSERT_EQ(result.races.size(), 1);
  EXPECT_TRUE(result.races[0].isWrite && !result.races[0].otherIsWrite);
  EXPECT_EQ(result.races[0].otherLine, 5);
  const std::string summary = "========= RACECHECK SUMMARY: 0 hazards displayed (0 errors, 0 warnings)\n";
  EXPECT_EQ(parseRacecheck(summary).skipReason, "");
  EXPECT_NE(parseRacecheck("").skipReason, "");
  EXPECT_NE(parseRacecheck("========= Error: Device not supported\n" + summary).skipReason, "");
}

using RacecheckRun = ProgramTest;

TEST_F(RacecheckRun, FailedSanitizerLeavesNoProcessOrFile) {
  // The sanitizer's helper process keeps a pipe open until it exits.
  const std::string pipe = getPath("pipe"), path = std::getenv("PATH");
  mkfifo(pipe.c_str(), 0600);
  pollfd helper{open(pipe.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)};
  chmod(saveFile("compute-sanitizer", fmt::format("#!/bin/sh\nexec 3>'{}'\nsleep 600 <&- >&- &\n"
                                                  "printf %s \"$TMPDIR\" >&3\ntouch \"$TMPDIR/litter\"\n",
                                                  pipe))
            .c_str(),
        0700);
  setenv("PATH", (getPath("").string() + ":" + path).c_str(), 1);
  EXPECT_THAT(checkSharedRaces({}, {"worker"}, {}).skipReason, testing::StartsWith("compute-sanitizer failed"));
  setenv("PATH", path.c_str(), 1);

  EXPECT_EQ(poll(&helper, 1, 60'000), 1) << "the helper process is still running";
  std::array<char, 4096> directory{};
  EXPECT_GT(read(helper.fd, directory.data(), directory.size() - 1), 0);
  EXPECT_FALSE(std::filesystem::exists(directory.data()));
  close(helper.fd);
}

}  // namespace
}  // namespace blascope
