#include <gtest/gtest.h>

#include <fstream>
#include <sstream>

#include "engine/device/cpu/cpu_device.h"
#include "engine/model/blas/legality.h"
#include "tests/support/random_lt_call.h"

namespace blascope {
namespace {

void expectModelMatchesRecord(Device& model, int iteration, const std::string& record) {
  const RandomCall randomCall = makeRandomLtCall(iteration);
  const Call& call = randomCall.getCall();
  if (record == formatChecksum({Status::notSupported}) && findPossibleRejection(call)) return;
  if ((!record.starts_with('!') || record == formatChecksum({Status::crash})) && hasLibraryDefect(randomCall)) return;
  const LtChecksum checksum = computeChecksum(randomCall, model.run(randomCall.request, {}));
  EXPECT_TRUE(matchesRecord(checksum, record)) << "#" << iteration << " " << formatLtCall(call) << " | model "
                                               << formatChecksum(checksum) << ", library " << record;
}

// Each line has the iteration of its first call, and then the results of consecutive calls.
TEST(LibraryRecord, ModelMatchesRecordedLtResults) {
  std::ifstream file("tests/engine/device/cublaslt_record.txt");
  const auto model = makeCpuDevice();
  int callCount = 0;
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with('#')) continue;
    std::istringstream tokens(line);
    int iteration = 0;
    tokens >> iteration;
    for (std::string record; tokens >> record; ++callCount) expectModelMatchesRecord(*model, iteration++, record);
  }
  EXPECT_GE(callCount, 5000);
}

}  // namespace
}  // namespace blascope
