#include <nlohmann/json.hpp>
#include <sstream>

#include "tests/support/program_test.h"

namespace blascope {
namespace {

using nlohmann::json;
using testing::HasSubstr;
using testing::Not;

/// Captures the scenarios of tests/mock_cuda/program.cpp.
class CaptureProgram : public ProgramTest {
 protected:
  static std::string makeProgramCommand(const std::string& scenario) {
    return fmt::format("'{}/../mock/mock-program' {}", getProgramDirectory().string(), scenario);
  }
  int runCapture(const std::string& scenario, const std::string& options = "") {
    return runBlascope(fmt::format("capture -o run.capture {} -- {}", options, makeProgramCommand(scenario)));
  }
  json readCaptureReport() {
    runBlascope("capture --read run.capture --json");
    return json::parse(out);
  }
  /// Checks a captured call with the formula and order given in `options`.
  json checkCapturedCall(const std::string& options) {
    EXPECT_EQ(runBlascope("capture --read run.capture --case call.toml " + options), 0) << err;
    runBlascope("check call.toml --device cpu --json");
    return json::parse(out);
  }
};

TEST_F(CaptureProgram, EachScenarioHasExpectedVerdictOutputAndStatus) {
  runShell(makeProgramCommand(""));
  std::istringstream scenarios(out);
  int scenarioCount = 0;
  for (std::string scenario, verdict, kind; scenarios >> scenario >> verdict >> kind; ++scenarioCount) {
    SCOPED_TRACE(scenario);
    const int baselineStatus = runShell(makeProgramCommand(scenario));
    const std::string baselineOutput = out;
    EXPECT_EQ(runCapture(scenario), baselineStatus);
    EXPECT_EQ(out, baselineOutput);
    const json report = readCaptureReport();
    std::string firstVerdict = "-", firstKind = "-";
    for (const json& site : report["sites"])
      for (const json& call : site["calls"]) {
        if (firstKind != "-") continue;
        firstVerdict = call["verdict"];
        if (!call["findings"].empty()) firstKind = call["findings"][0]["kind"];
      }
    EXPECT_EQ(firstVerdict, verdict) << out;
    EXPECT_EQ(firstKind, kind) << out;
  }
  EXPECT_GE(scenarioCount, 25);
}

TEST_F(CaptureProgram, TableGroupsCallsBySiteAndNeverClaimsCorrectness) {
  EXPECT_EQ(runCapture("right 5"), 0);
  EXPECT_THAT(err, testing::ContainsRegex("program.cpp:[0-9]+ +cublasSgemm +m=2 n=4 k=3 +5 +consistent"));
  EXPECT_THAT(err, Not(HasSubstr("right")));
  EXPECT_EQ(std::filesystem::status(getPath("run.capture")).permissions(), std::filesystem::perms(0600));
}

TEST_F(CaptureProgram, ErrorExitCodeFailsOnFaultOrNoCheckedCalls) {
  EXPECT_EQ(runCapture("right", "--error-exitcode 9"), 0);
  EXPECT_EQ(runCapture("short-x", "--error-exitcode 9"), 9);
  EXPECT_THAT(err, HasSubstr("1,000 elements of x"));
  EXPECT_EQ(runCapture("no-calls", "--error-exitcode 9"), 9);
  EXPECT_THAT(err, HasSubstr("No cuBLAS call was checked"));
  EXPECT_EQ(runCapture("unanalysed", "--error-exitcode 9"), 9);
  EXPECT_THAT(err, HasSubstr("1 of legacy cublasSscal and 1 of legacy cublasSnrm2"));
}

TEST_F(CaptureProgram, ProgramKeepsItsInputStatusAndEnvironment) {
  EXPECT_EQ(runShell("echo in | env -i PATH=\"$PATH\" blascope capture -- "
                     "sh -c 'cat; env | grep OPENBLAS; exit 42'"),
            42);
  EXPECT_EQ(out, "in\n");
  EXPECT_EQ(runBlascope("capture -- ./absent"), 2);
  EXPECT_THAT(err, HasSubstr("cannot start ./absent"));
}

TEST_F(CaptureProgram, FiltersAndLimitsBoundFileSizeAndAreReported) {
  runCapture("device-scalars", "--only asum");
  EXPECT_THAT(err, HasSubstr("1 call was left out by --only"));
  runCapture("right 50", "--arguments-only");
  EXPECT_THAT(err, HasSubstr("Only the arguments of 50 calls were checked"));
  runCapture("changing 8", "--per-site 3");
  EXPECT_THAT(err, HasSubstr("arguments-only in 5, consistent in 3"));
  runCapture("changing 40", "--max-disk 2MiB");
  EXPECT_THAT(err, HasSubstr("reached --max-disk"));
  EXPECT_LE(std::filesystem::file_size(getPath("run.capture")), 2 << 20);
  EXPECT_EQ(readCaptureReport()["calls"], 40);
}

TEST_F(CaptureProgram, NeverOverwritesAnotherKindOfFile) {
  saveFile("run.capture", "notes");
  EXPECT_EQ(runCapture("right"), 2);
  EXPECT_EQ(readFile(getPath("run.capture"), 99), "notes");
}

TEST_F(CaptureProgram, ExportsCallAsCaseWithRecordedValues) {
  runCapture("right");
  const json columnMajor = checkCapturedCall("--call 1 --order col --mean 'C = A*B'");
  EXPECT_EQ(columnMajor["verdict"], "match");
  EXPECT_EQ(columnMajor["outputs"]["C"]["reference"][0], json({22, 49, 76, 103}));
  const json rowMajor = checkCapturedCall("--call 1 --order row --mean 'C = A*B'");
  EXPECT_EQ(rowMajor["findings"][0]["kind"], "order");
  EXPECT_EQ(rowMajor["outputs"]["C"]["reference"][0], json({38, 44, 50, 56}));
  EXPECT_TRUE(rowMajor.contains("fix"));
}

TEST_F(CaptureProgram, LtCallBecomesCaseWithItsEpilogue) {
  runCapture("lt");
  EXPECT_THAT(err, testing::ContainsRegex("program.cpp:[0-9]+ +cublasLtMatmul +m=2 n=4 k=3 +1 +consistent"));
  const json report = checkCapturedCall("--call 1 --order col --mean 'D = relu(A^T*B + bias)'");
  EXPECT_EQ(report["verdict"], "match") << out;
  EXPECT_EQ(report["outputs"]["D"]["reference"][0], json({0, 7, 25, 43}));
  EXPECT_EQ(checkCapturedCall("--call 1 --order col --mean 'D = A^T*B + bias'")["findings"][0]["kind"], "epilogue");
}

TEST_F(CaptureProgram, LtCallInsideCublasIsNotRecorded) {
  runCapture("gemv");
  const json report = readCaptureReport();
  EXPECT_EQ(report["calls"], 1);
  EXPECT_EQ(report["notes"], json::array());
}

TEST_F(CaptureProgram, LayoutThatOnlyTheCallShowsIsNeverAMatch) {
  for (const auto& [scenario, formula] :
       {std::pair("submatrices", "C = A*B + C"), {"pitched", "C = A*B"}, {"batch", "C = A*B"}}) {
    SCOPED_TRACE(scenario);
    runCapture(scenario);
    const json report = checkCapturedCall(fmt::format("--call 1 --order col --mean '{}'", formula));
    EXPECT_EQ(report["verdict"], "consistent");
    EXPECT_THAT(readFile(getPath("call.toml"), 1 << 20), testing::ContainsRegex("assumed = .*A.shape"));
  }
}

TEST_F(CaptureProgram, CaseKeepsTheShortAllocationAndTheShortCopy) {
  runCapture("short-x");
  EXPECT_EQ(checkCapturedCall("--call 1 --order col --mean 'y = A^T*x'")["findings"][0]["kind"], "overrun");
  runCapture("quarter-copy");
  EXPECT_EQ(checkCapturedCall("--call 1 --order col --mean 'C = A*B'")["findings"][0]["kind"], "short-copy");
}

TEST_F(CaptureProgram, CorruptFileIsRejectedOrPartiallyRead) {
  runCapture("batch");
  const std::string original = readFile(getPath("run.capture"), 1 << 20);
  saveFile("run.capture", original.substr(0, original.size() - 9));
  runBlascope("capture --read run.capture");
  EXPECT_THAT(out, HasSubstr("truncated"));
  for (std::size_t offset = 3; offset < original.size(); offset += 29) {
    std::string corrupted = original;
    corrupted[offset] ^= 0x55;
    saveFile("run.capture", corrupted);
    ASSERT_LE(runBlascope("capture --read run.capture"), 2) << "byte " << offset << ": " << err;
  }
}

// These captures are of tests/bench/capture/torch_training.py on an H200.
TEST_F(CaptureProgram, RecordedProductsOfPyTorchAreConsistent) {
  for (const auto& [workload, callCount] : {std::pair{"transformer", 20}, {"fp8", 11}}) {
    SCOPED_TRACE(workload);
    std::filesystem::copy_file(fmt::format("tests/engine/frontend/capture/torch-{}.capture", workload),
                               getPath("run.capture"), std::filesystem::copy_options::overwrite_existing);
    EXPECT_THAT(readCaptureReport()["headline"].get<std::string>(),
                HasSubstr(fmt::format("in {} cuBLAS calls: all are consistent", callCount)));
  }
  EXPECT_EQ(checkCapturedCall("--call 3 --order col --mean 'D = scaleA*scaleB*A^T*B + bias'")["verdict"], "consistent");
  EXPECT_EQ(checkCapturedCall("--call 3 --order col --mean 'D = scaleA*A^T*B + bias'")["verdict"], "mismatch");
}

TEST_F(CaptureProgram, FileOfFormatOneStillOpens) {
  std::filesystem::copy_file("tests/engine/frontend/capture/format-1.capture", getPath("run.capture"));
  const json report = readCaptureReport();
  EXPECT_EQ(report["sites"][0]["routine"], "cublasSgemm");
  EXPECT_EQ(report["sites"][0]["verdict"], "consistent");
  EXPECT_EQ(checkCapturedCall("--call 1 --order col --mean 'C = A*B'")["outputs"]["C"]["reference"][1][3], 136);
}

}  // namespace
}  // namespace blascope
