// tests/app/cli/released_cases holds files that release 0.1.0 wrote, and in expected.json what it reported for them.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "engine/analysis/benchmark/benchmark_result_file.h"
#include "engine/model/case/case_file.h"
#include "tests/support/program_test.h"

namespace blascope {
namespace {

class ReleasedCases : public ProgramTest {
 protected:
  const std::filesystem::path fixtureDirectory = std::filesystem::absolute("tests/app/cli/released_cases");
};

TEST_F(ReleasedCases, OpenWithTheSameValuesAndVerdicts) {
  // CHANGELOG.md lists these changes.
  const std::map<std::string, std::string> changedVerdicts{{"imported-oversized-copy.toml", "rejected"},
                                                           {"saved-observed.toml", "mismatch"}};
  const auto expectations = nlohmann::json::parse(readFile(fixtureDirectory / "expected.json", 1 << 20));
  ASSERT_EQ(expectations.size(), 10);
  for (const auto& [fileName, expected] : expectations.items()) {
    SCOPED_TRACE(fileName);
    runBlascope(fmt::format("check '{}' --device cpu --json", (fixtureDirectory / fileName).string()));
    const auto report = nlohmann::json::parse(out);
    EXPECT_EQ(report["verdict"], changedVerdicts.contains(fileName) ? changedVerdicts.at(fileName)
                                                                    : expected["verdict"].get<std::string>());
    for (const auto& [operandName, reference] : expected["references"].items()) {
      const nlohmann::json actualValues = report["outputs"][operandName]["reference"].flatten();
      const nlohmann::json expectedValues = reference.flatten();
      ASSERT_EQ(actualValues.size(), expectedValues.size());
      // The order of summation in OpenBLAS depends on the processor.
      for (const auto& [path, value] : expectedValues.items())
        EXPECT_TRUE(value.is_number() ? std::abs(actualValues.at(path).get<double>() - value.get<double>()) < 1e-11
                                      : actualValues.at(path) == value)
            << path;
    }
  }
}

TEST_F(ReleasedCases, KeepTheirTimings) {
  const BenchmarkResult timings = parseBenchmarkJson(readCase(fixtureDirectory / "saved-with-npy.toml").recording);
  EXPECT_THAT(timings.title, testing::HasSubstr("m = 4096"));
  EXPECT_EQ(timings.points.size(), 4);
}

}  // namespace
}  // namespace blascope
