#include "engine/device/worker/remote.h"

#include <netinet/in.h>

#include <future>

#include "engine/analysis/check/checker.h"
#include "engine/analysis/synthesis/operation.h"
#include "engine/device/worker/worker_client.h"
#include "tests/fake_worker/injected_fault.h"
#include "tests/support/error_message.h"
#include "tests/support/program_test.h"

namespace blascope {
namespace {

using testing::HasSubstr;

int findFreeLoopbackPort() {
  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  EXPECT_EQ(bind(listener, reinterpret_cast<sockaddr*>(&address), size), 0);
  getsockname(listener, reinterpret_cast<sockaddr*>(&address), &size);
  close(listener);
  return ntohs(address.sin_port);
}

/// Starts a real sshd on loopback, with temporary keys. The host "far" connects to it, and prints a login banner.
class SshWorkerTest : public ProgramTest {
 protected:
  void SetUp() override {
    ProgramTest::SetUp();
    const std::string directory = getPath("");
    const int port = findFreeLoopbackPort();
    saveFile("sshd_config", fmt::format("ListenAddress 127.0.0.1:{1}\nHostKey {0}host\nPidFile {0}pid\n"
                                        "AuthorizedKeysFile {0}user.pub\nPasswordAuthentication no\nStrictModes no\n"
                                        "ForceCommand echo Welcome; echo $PPID >>{0}sessions; "
                                        "eval \"$SSH_ORIGINAL_COMMAND\"\n",
                                        directory, port));
    saveFile("ssh_config", fmt::format("Host far\nHostName 127.0.0.1\nPort {1}\nIdentityFile {0}user\n"
                                       "IdentitiesOnly yes\nUserKnownHostsFile {0}known\n"
                                       "StrictHostKeyChecking accept-new\nLogLevel ERROR\n",
                                       directory, port));
    saveFile("ssh", fmt::format("#!/bin/sh\nexec /usr/bin/ssh -F {}ssh_config \"$@\"\n", directory));
    ASSERT_EQ(runShell("chmod +x ssh; for key in host user; do ssh-keygen -q -t ed25519 -N '' -f $key; done; "
                       "[ $(id -u) != 0 ] || mkdir -p /run/sshd"),
              0)
        << err;
    startServer();
  }
  void TearDown() override {
    killServer();
    ProgramTest::TearDown();
  }

  void startServer() {
    ASSERT_EQ(runShell("/usr/sbin/sshd -f $PWD/sshd_config -E $PWD/log && "
                       "for i in $(seq 500); do [ -s pid ] && exit; sleep 0.01; done; cat log; false"),
              0)
        << out << err;
  }
  void killServer() { runShell("kill -9 $(cat pid sessions); rm -f pid sessions"); }

  static std::string getWorkerPath() { return getProgramDirectory() / "fake-worker"; }
  std::unique_ptr<Device> connectDevice() const {
    std::vector<std::string> command = makeRemoteCommand({"far", getWorkerPath()}, 0);
    command[0] = getPath("ssh");
    return connectToWorker(command, false, 60);
  }
  int runRemoteCheck(const std::string& remoteWorker) {
    return runShell(
        fmt::format("blascope new sgemm >case.toml; "
                    "PATH=$PWD:$PATH blascope check case.toml --remote far --remote-worker '{}'",
                    remoteWorker));
  }
};

TEST_F(SshWorkerTest, CheckRunsRemotelyAndReportsHost) {
  EXPECT_EQ(runRemoteCheck(getWorkerPath()), 0) << err;
  EXPECT_THAT(out, HasSubstr("Fake worker"));
  EXPECT_THAT(out, HasSubstr("on far"));
}

TEST_F(SshWorkerTest, ReportsMissingWorkerVersionMismatchAndNoServer) {
  EXPECT_EQ(runRemoteCheck("/nowhere/blascope-worker"), 3);
  EXPECT_THAT(err, HasSubstr("far has no worker"));
  runShell(R"(printf '#!/bin/sh\necho blascope-worker protocol 999; cat' >'old worker'; chmod +x 'old worker')");
  EXPECT_EQ(runRemoteCheck(getPath("old worker")), 3);
  EXPECT_THAT(err, HasSubstr("the worker on far uses protocol 999"));
  killServer();
  EXPECT_EQ(runRemoteCheck(getWorkerPath()), 3);
  EXPECT_THAT(err, HasSubstr("cannot connect to far"));
}

TEST_F(SshWorkerTest, RemoteCrashIsAVerdictNotALostConnection) {
  const auto device = connectDevice();
  EXPECT_EQ(device->run({.uninitializedByte = injected_fault::segfault}, {}).status, Status::crash);
  EXPECT_EQ(Checker(*device).check(makeDefaultCase())->verdict, Verdict::match);
}

TEST_F(SshWorkerTest, ReportsLostConnectionAndReconnects) {
  const auto device = connectDevice();
  Checker checker(*device);
  const auto remotePid = static_cast<int>(checker.check(makeDefaultCase())->times.device.compute);
  ASSERT_GT(remotePid, 1);
  auto error = std::async(std::launch::async, [&] {
    return getErrorMessage<DeviceError>([&] { device->run({.uninitializedByte = injected_fault::hang}, {}); });
  });
  ASSERT_EQ(error.wait_for(std::chrono::milliseconds(200)), std::future_status::timeout);
  killServer();
  EXPECT_THAT(error.get(), HasSubstr("the connection to far was lost"));
  EXPECT_EQ(runShell(fmt::format("for i in $(seq 500); do grep -qs '^State:.[RSD]' /proc/{}/status || exit 0; "
                                 "sleep 0.01; done; false",
                                 remotePid)),
            0)
      << "the remote worker is still running";
  startServer();
  EXPECT_EQ(Checker(*device).check(makeDefaultCase())->verdict, Verdict::match);
}

TEST(RemoteCommand, RejectsOptionsAndShellSyntaxInDestination) {
  for (const char* destination : {"", "-oProxyCommand=x", "a b", "a;b", "$(b)"})
    EXPECT_THROW(makeRemoteCommand({destination}, 0), InputError) << destination;
  const RemoteHost parsed = parseRemoteCommand(makeRemoteCommand({"me@far", "/opt/my worker"}, 1));
  EXPECT_EQ(parsed.destination, "me@far");
  EXPECT_EQ(parsed.workerPath, "/opt/my worker");
}

}  // namespace
}  // namespace blascope
