#include <gtest/gtest.h>

#include "tests/engine/frontend/import/generated_program.h"
#include "tests/support/cpu_assessor.h"

namespace blascope {
namespace {

class ImportMutation : public testing::Test {
 protected:
  /// Empty if the import fails.
  std::optional<Verdict> getVerdict(const GeneratedProgram& program, const Answers& answers) {
    const Import imported = importSource(program.formatSource(), answers);
    return imported.error.empty() ? std::optional(assessor_.checkCase(imported.importedCase)->verdict) : std::nullopt;
  }

 private:
  CpuAssessor assessor_;
};

TEST_F(ImportMutation, HasNoFalseMatchesOrFalsePositives) {
  constexpr int programCount = 300, mutantsPerProgram = 4;
  int changedCount = 0, statedFaultCount = 0, unstatedFaultCount = 0;
  for (int seed = 0; seed < programCount; ++seed) {
    std::mt19937 rng(seed);
    const GeneratedProgram original(rng);
    const auto expectedOutput = original.computeOutput();
    ASSERT_TRUE(expectedOutput) << original.formatSource();
    EXPECT_EQ(getVerdict(original, {}), Verdict::consistent) << original.formatSource();
    EXPECT_EQ(getVerdict(original, original.getStatedAnswers()), Verdict::match) << original.formatSource();
    for (int index = 0; index < mutantsPerProgram; ++index) {
      GeneratedProgram mutant = original;
      mutant.mutateCall(rng);
      if (mutant.computeOutput() == expectedOutput) continue;
      const auto unstated = getVerdict(mutant, {}), stated = getVerdict(mutant, original.getStatedAnswers());
      EXPECT_NE(unstated, Verdict::match) << mutant.formatSource();
      EXPECT_NE(stated, Verdict::match) << mutant.formatSource();
      ++changedCount;
      unstatedFaultCount += unstated && isFault(*unstated) ? 1 : 0;
      statedFaultCount += stated && isFault(*stated) ? 1 : 0;
    }
  }
  fmt::print("Of {} changed results, {} get a fault with the formula and layout stated, and {} with no answers.\n",
             changedCount, statedFaultCount, unstatedFaultCount);
  EXPECT_GT(changedCount, programCount * mutantsPerProgram / 2);
  EXPECT_GE(statedFaultCount * 100, changedCount * 99);
}

}  // namespace
}  // namespace blascope
