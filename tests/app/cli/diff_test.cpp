#include <nlohmann/json.hpp>

#include "tests/support/program_test.h"
#include "tests/support/tensor_files.h"

namespace blascope {
namespace {

using testing::HasSubstr;

class DiffCommandTest : public ProgramTest {
 protected:
  Tensor reference = makeFloatTensor({4, 6}, getSampleValue);
  Tensor doubled = makeFloatTensor({4, 6}, [](Index i) { return 2 * getSampleValue(i); });
};

TEST_F(DiffCommandTest, ReportsTheFirstTensorThatDiverges) {
  saveSafetensors(getPath("a"),
                  {{"layer.1", reference}, {"layer.10", doubled}, {"layer.2", doubled}, {"extra", doubled}});
  saveSafetensors(getPath("e"), {{"layer.1", reference}, {"layer.10", reference}, {"layer.2", reference}});
  EXPECT_EQ(runBlascope("diff a e"), 1);
  EXPECT_THAT(out, HasSubstr("2 of 3 tensors diverge, starting with 'layer.2'."));
  EXPECT_THAT(out, HasSubstr("[scalar] actual = 2 × expected."));
  EXPECT_THAT(out, HasSubstr("Only in actual, and not compared: 'extra'."));
  EXPECT_EQ(runBlascope("diff a e --name layer.1"), 0);
  EXPECT_EQ(runBlascope("diff e a --markdown"), 1);
  EXPECT_THAT(out, HasSubstr("missing from actual"));
  EXPECT_EQ(runBlascope("diff a e --name layer.3"), 2);
  EXPECT_THAT(err, HasSubstr("no tensor of actual is named 'layer.3'"));
}

TEST_F(DiffCommandTest, ReportsTheSmallestToleranceThatPasses) {
  saveSafetensors(getPath("a"), {{"x", doubled}});
  saveSafetensors(getPath("e"), {{"y", reference}});
  ASSERT_EQ(runBlascope("diff a e --json"), 1);
  const nlohmann::json report = nlohmann::json::parse(out);
  EXPECT_EQ(report["mismatches"], 24);
  EXPECT_EQ(report["worst"][0]["actual"], 2 * report["worst"][0]["expected"].get<double>());
  for (const auto& [option, tolerance] : report["passing_tolerance"].items()) {
    EXPECT_EQ(runBlascope(fmt::format("diff a e --{} {}", option, tolerance.get<double>())), 0);
    EXPECT_EQ(runBlascope(fmt::format("diff a e --{} {}", option, 0.9 * tolerance.get<double>())), 1);
  }
}

TEST_F(DiffCommandTest, AllowsForPrintedDigitsButNotBetweenIntegers) {
  saveFile("printed.txt", "0.3333 0.6667\n1.2500 2.0000\n");
  saveFile("exact.txt", "0.333333333333333 0.666666666666667\n1.25 2\n");
  saveFile("first.txt", "38 44\n");
  saveFile("second.txt", "38 45\n");
  EXPECT_EQ(runBlascope("diff printed.txt exact.txt"), 0);
  EXPECT_EQ(runBlascope("diff first.txt second.txt"), 1);
}

}  // namespace
}  // namespace blascope
