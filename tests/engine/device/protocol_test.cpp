#include "engine/device/worker/protocol.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include "engine/model/case/program.h"

namespace blascope {
namespace {

TEST(Protocol, PreservesTheOrderOfCallsAndLaunches) {
  const Program program =
      bindCode("first<<<2, 32>>>(7);\ncublasSscal(h, 3, 2, NULL, 1);\nsecond<<<1, 64, 16>>>();", {}, {});
  std::array<int, 2> descriptors{};
  ASSERT_EQ(pipe(descriptors.data()), 0);
  const Channel channel(descriptors[0], descriptors[1]);
  protocol::sendMessage(channel, protocol::Request{{.steps = program.steps}});
  const std::vector<Step> steps = protocol::receiveMessage<protocol::Request>(channel).run.steps;
  for (const int descriptor : descriptors) close(descriptor);

  ASSERT_THAT(listStepIndices<Launch>(steps), testing::ElementsAre(0, 2));
  EXPECT_EQ(steps[0].getLaunch().name, "first");
  EXPECT_EQ(steps[0].getLaunch().arguments.at(0).integer, 7);
  EXPECT_EQ(steps[1].getCall(), program.steps[1].getCall());
  EXPECT_EQ(steps[2].getLaunch().sharedBytes, 16);
}

}  // namespace
}  // namespace blascope
