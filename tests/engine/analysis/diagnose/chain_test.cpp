#include <gmock/gmock.h>

#include "engine/core/base/error.h"
#include "engine/core/base/text.h"
#include "tests/engine/analysis/diagnose/diagnosed_case.h"

namespace blascope {
namespace {

using testing::HasSubstr;

constexpr std::string_view twoProducts =
    "cublasSgemm(h, OP_N, OP_N, m, k, k, 1, X, m, W, k, 0, H, m);\n"
    "cublasSgemm(h, OP_N, OP_{}, m, k, k, 1, H, m, V, k, 0, Y, m);";

DiagnosedCase diagnoseLayers(const std::string& formula, const std::string& code, const std::string& intermediateFill) {
  return {formula,
          code,
          "m=6 k=4",
          {"X f32 m,k col random", "W f32 k,k col random", "V f32 k,k col random", "H f32 m,k col " + intermediateFill,
           "Y f32 m,k col"}};
}

TEST(Chain, ReadsAnUninitializedIntermediateAsAssigned) {
  for (const std::string& code : {fmt::format(twoProducts, "N"), std::string()}) {
    const DiagnosedCase diagnosis = diagnoseLayers("H = X*W; Y = H*V", code, "");
    EXPECT_EQ(diagnosis.outcome->verdict, Verdict::match) << diagnosis.headline;
    EXPECT_TRUE(diagnosis.outcome->isProved);
    EXPECT_EQ(diagnosis.formatFindings(), "");
  }
}

TEST(Chain, RepairsTheWrongCall) {
  const DiagnosedCase diagnosis = diagnoseLayers("H = X*W; Y = H*V", fmt::format(twoProducts, "T"), "");
  EXPECT_EQ(diagnosis.findings.at(0).kind, FindingKind::transpose);
  EXPECT_EQ(diagnosis.getFixedCode(), fmt::format(twoProducts, "N"));
}

TEST(Chain, SuggestsThenAndOffersNoFix) {
  for (const std::string_view flag : {"N", "T"}) {
    const DiagnosedCase diagnosis = diagnoseLayers("H = X*W; Y = H*V;", fmt::format(twoProducts, flag), "random");
    EXPECT_EQ(diagnosis.outcome->verdict, Verdict::mismatch);
    EXPECT_THAT(formatMessage(diagnosis.findings.at(0)), HasSubstr("\"H = X*W then Y = H*V\""));
    EXPECT_FALSE(diagnosis.fix);
  }
  EXPECT_EQ(diagnoseLayers("H = X*W then Y = H*V", fmt::format(twoProducts, "N"), "random").outcome->verdict,
            Verdict::match);
}

TEST(Chain, PartialSwapIsNotASequence) {
  const DiagnosedCase diagnosis("x = y; y = x", "cublasScopy(h, n, y, 1, x, 1);", "n=3",
                                {"x f32 n random", "y f32 n random"});
  EXPECT_THAT(diagnosis.getFixedCode(), HasSubstr("cublasSswap"));
}

TEST(Chain, DerivedCodeComputesEachOrderOfReads) {
  for (const std::string formula : {"H = X*W; Y = H*V", "H = X*W then H = H + X*V then Y = H*V",
                                    "H = X*W then H = X*V; Y = H*W", "Y = X*W then Y = 2*Y"}) {
    const DiagnosedCase diagnosis = diagnoseLayers(formula, "", "random");
    EXPECT_EQ(diagnosis.outcome->verdict, Verdict::match) << formula;
    EXPECT_TRUE(diagnosis.outcome->isProved) << formula;
  }
}

TEST(Chain, ComputesTheSequence) {
  const DiagnosedCase diagnosis("s = x^T*x then x = s*x then x = x + y", "", "n=2",
                                {"x f64 n ramp", "y f64 n fill=1", "s f64 - host fill=0"});
  EXPECT_EQ(diagnosis.outcome->verdict, Verdict::match);
  EXPECT_EQ(diagnosis.outcome->outputs.at(1).reference.at({0, 1, 0}), 11.0);
}

TEST(Chain, ReadsBothTrianglesOfASymmetricIntermediate) {
  const DiagnosedCase diagnosis(
      "G = A^T*A; y = G*x", "", "m=7 n=5",
      {"A f32 m,n col random", "x f32 n random", "y f32 n", "G f32 n,n col structure='symmetric' stored='lower'"});
  EXPECT_EQ(diagnosis.outcome->verdict, Verdict::match) << diagnosis.headline;
}

TEST(Chain, AllowsTheRoundingOfANarrowIntermediate) {
  for (const std::string fill : {"random", "fill='positive'", "fill=0.1", "fill='wide-range'"}) {
    const DiagnosedCase diagnosis("H = X*W; Y = H*V", "", "m=9 k=200",
                                  {"X bf16 m,k col " + fill, "W bf16 k,k col " + fill, "V bf16 k,k col " + fill,
                                   "H bf16 m,k col", "Y f32 m,k col"});
    EXPECT_EQ(diagnosis.outcome->verdict, Verdict::match) << fill << ": " << diagnosis.headline;
  }
}

TEST(Chain, RejectsUnsubstitutableSequences) {
  const auto expectError = [](const std::string& formula, const std::string& message) {
    EXPECT_THAT([&] { diagnoseLayers(formula, "", ""); }, testing::ThrowsMessage<InputError>(HasSubstr(message)));
  };
  expectError("H = X; H = 2*H", "'then'");
  expectError("H = X then", "after 'then'");
  expectError("H = 1 then Y = H*V", "filled with a scalar");
  std::string doubling = "H = X";
  for (int i = 0; i < 40; ++i) doubling += " then H = H + H*W";
  expectError(doubling, "check the sequence in parts");
}

/// `wrongCall` and `correctCall` are format strings of a call's index and the previous index.
void expectRepairAtEachPosition(const std::string& formula, const std::vector<std::string>& operands, int callCount,
                                std::string_view correctCall, std::string_view wrongCall) {
  const auto formatCode = [&](int wrongIndex) {
    std::vector<std::string> calls;
    for (int i = 1; i <= callCount; ++i)
      calls.push_back(fmt::format(fmt::runtime(i == wrongIndex ? wrongCall : correctCall), i, i - 1));
    return joinStrings(calls, "\n");
  };
  for (const int wrongIndex : {1, callCount / 2, callCount}) {
    const DiagnosedCase diagnosis(formula, formatCode(wrongIndex), "m=6 k=4", operands);
    EXPECT_TRUE(isFault(diagnosis.outcome->verdict));
    EXPECT_EQ(diagnosis.getFixedCode(), formatCode(0)) << wrongCall << " at " << wrongIndex;
  }
}

TEST(LongProgram, RepairsAnyCallOfASum) {
  constexpr int callCount = 30;
  std::string formula = "y = y";
  std::vector<std::string> operands{"y f32 m random"};
  for (int i = 1; i <= callCount; ++i)
    formula += fmt::format(" + x{}", i), operands.push_back(fmt::format("x{} f32 m random", i));
  for (const std::string_view wrongCall :
       {"cublasSaxpy(h, m, 2, x{0}, 1, y, 1);", "cublasSaxpy(h, k, 1, x{0}, 1, y, 1);",
        "cublasSaxpy(h, m, 1, y, 1, x{0}, 1);"})
    expectRepairAtEachPosition(formula, operands, callCount, "cublasSaxpy(h, m, 1, x{0}, 1, y, 1);", wrongCall);
}

TEST(LongProgram, RepairsAnyCallOfAProductChain) {
  constexpr int callCount = 24;
  std::vector<std::string> statements, operands{"H0 f64 m,k col random"};
  std::string product = fmt::format("H{} = H0", callCount);
  for (int i = 1; i <= callCount; ++i) {
    statements.push_back(fmt::format("H{0} = H{1}*W{0}", i, i - 1));
    product += fmt::format("*W{}", i);
    operands.push_back(fmt::format("H{} f64 m,k col", i));
    operands.push_back(fmt::format("W{} f64 k,k col random", i));
  }
  for (const std::string& formula : {joinStrings(statements, "; "), product})
    expectRepairAtEachPosition(formula, operands, callCount,
                               "cublasDgemm(h, OP_N, OP_N, m, k, k, 1, H{1}, m, W{0}, k, 0, H{0}, m);",
                               "cublasDgemm(h, OP_N, OP_T, m, k, k, 1, H{1}, m, W{0}, k, 0, H{0}, m);");
}

TEST(LongProgram, FindsASmallErrorAtTheEndOfADeepChain) {
  std::string formula = "H0 = X";
  std::string code = "cublasDcopy(h, k*k, X, 1, H0, 1);\n";
  std::vector<std::string> operands{"X f64 k,k col random", "W f64 k,k col random", "H0 f64 k,k col"};
  for (int i = 1; i <= 30; ++i) {
    formula += fmt::format("; H{} = H{}*W", i, i - 1);
    code += fmt::format("cublasDgemm(h, OP_N, OP_N, k, k, k, {}, H{}, k, W, k, 0, H{}, k);\n", i == 30 ? 1.001 : 1,
                        i - 1, i);
    operands.push_back(fmt::format("H{} f64 k,k col", i));
  }
  EXPECT_EQ(DiagnosedCase(formula, code, "k=16", operands).outcome->verdict, Verdict::mismatch);
}

}  // namespace
}  // namespace blascope
