#include "tests/support/program_test.h"

namespace blascope {
namespace {

using testing::HasSubstr;

class CheckProgram : public ProgramTest {
 protected:
  /// Checks a correct case with `original` replaced by `replacement` in its text.
  int checkModifiedCase(const std::string& original, const std::string& replacement,
                        const std::string& options = "--device cpu") {
    std::string text = R"(format = 1
mean = "C = A*B"
code = '''
cublasSgemm(h, CUBLAS_OP_N, CUBLAS_OP_N, m, 4, 3, 1, A, m, B, 3, 0, C, m);
'''
sizes = { m = 2 }
[operands]
A = { type = "f32", shape = ["m", 3], order = "col", fill = "ramp" }
B = { type = "f32", shape = [3, 4], order = "col", fill = "random" }
C = { type = "f32", shape = ["m", 4], order = "col" }
)";
    saveFile("case.toml", text.replace(text.find(original), original.size(), replacement));
    return runBlascope("check case.toml " + options);
  }

  void expectInputError(const std::string& original, const std::string& replacement,
                        std::initializer_list<const char*> expectedTexts) {
    EXPECT_EQ(checkModifiedCase(original, replacement), 2) << replacement;
    EXPECT_EQ(out, "");
    EXPECT_THAT(err, HasSubstr("case.toml"));
    for (const char* expectedText : expectedTexts) EXPECT_THAT(err, HasSubstr(expectedText));
  }
};

TEST_F(CheckProgram, ExitStatusFollowsTheVerdict) {
  EXPECT_EQ(checkModifiedCase("", ""), 0);
  EXPECT_THAT(out, HasSubstr("CPU model"));
  EXPECT_EQ(checkModifiedCase("col", "row", "--device cpu --json"), 1);
  EXPECT_THAT(out, HasSubstr("\"mismatch\""));
  EXPECT_EQ(checkModifiedCase("", "", "--worker-command false"), 3);
  EXPECT_THAT(err, HasSubstr("the worker did not start"));
}

TEST_F(CheckProgram, CountsTheMemoryAccessesOfASimulatedKernel) {
  saveFile("case.toml", R"(format = 1
mean = "y = x"
code = "for (int i = 0; i < 2; ++i) copy<<<1, 32>>>(x + 32 * i, y + 32 * i);"
kernel = '''
__global__ void copy(const float* x, float* y) {
  __shared__ float s[64];
  s[2 * threadIdx.x] = x[threadIdx.x];
  y[threadIdx.x] = s[2 * threadIdx.x];
}'''
[operands]
x = { type = "f32", shape = [64], fill = "random" }
y = { type = "f32", shape = [64] }
)");
  ASSERT_EQ(runBlascope("check case.toml --device cpu --json"), 0) << err;
  EXPECT_THAT(out, HasSubstr(R"("memory_access":[{"line":3,"space":"global","access":"load","requests":2,"sectors":8},)"
                             R"({"line":3,"space":"shared","access":"store","requests":2,"wavefronts":4},)"));
}

TEST_F(CheckProgram, TheGalleryTransposesHaveTheCostsThatTheirLessonsState) {
  for (const auto& [name, expectedCounters] :
       {std::pair{"1-naive", R"("space":"global","access":"store","requests":192,"sectors":6144})"},
        {"2-tiled", R"("space":"shared","access":"load","requests":192,"wavefronts":6144})"},
        {"3-padded", R"("space":"shared","access":"load","requests":192,"wavefronts":192})"}}) {
    saveFile("case.toml", readFile(fmt::format("resources/kernel-gallery/right-transpose-{}.toml", name), 1 << 20));
    ASSERT_EQ(runBlascope("check case.toml --device cpu --json"), 0) << err;
    EXPECT_THAT(out, HasSubstr(expectedCounters)) << name;
  }
}

TEST_F(CheckProgram, NamesAMissingClang) {
  saveFile("case.toml", readFile("resources/kernels/scal.toml", 1 << 20));
  const std::string withoutPath = fmt::format("PATH=/nonexistent '{}/blascope' ", getProgramDirectory().string());
  EXPECT_EQ(runShell(withoutPath + "check case.toml --device cpu"), 3);
  EXPECT_THAT(err, HasSubstr("needs clang++-22"));
  runShell(withoutPath + "doctor");
  EXPECT_THAT(out, HasSubstr("missing  Simulator"));
  runBlascope("doctor");
  EXPECT_THAT(out, HasSubstr("ok       Simulator"));
}

TEST_F(CheckProgram, RunsThroughAWorkerCommand) {
  EXPECT_EQ(
      checkModifiedCase("", "", fmt::format("--worker-command '\"{}/fake-worker\"'", getProgramDirectory().string())),
      0);
  EXPECT_THAT(out, HasSubstr("Fake worker"));
}

TEST_F(CheckProgram, MalformedCaseReportsLineAndCause) {
  expectInputError("[3, 4]", "[3, 4", {"line 9"});
  expectInputError("order", "oder", {"line 8", "'oder'", "'order'"});
  expectInputError("f32", "float", {"line 8", "float", "f32"});
  expectInputError("ramp", "rampe", {"line 8", "rampe"});
  expectInputError("format = 1", "format = 9", {"line 1", "newer"});
  expectInputError("m = 2", "m = \"m + 1\"", {"line 6", "m"});
  expectInputError("m = 2", "m = -2", {"line 8", "negative"});
  expectInputError("A, m, B", "A, lda, B", {"line 4", "lda"});
  expectInputError(", C, m);", ", C);", {"line 4", "cublasSgemm"});
  expectInputError("m, 4, 3", "m, 4, 3 / 0", {"line 4", "zero"});
  expectInputError("cublasSgemm", "cublasXtSgemm", {"line 4", "cublasXtSgemm", "not supported"});
}

TEST_F(CheckProgram, ReportsIncompatibleShapes) {
  expectInputError("[3, 4]", "[5, 4]", {"line 2", "2×3", "5×4"});
  expectInputError("[\"m\", 4]", "[4, \"m\"]", {"line 2", "4×2", "2×4"});
  expectInputError("fill = \"ramp\"", "values = [[1, 2], [3, 4]]", {"line 8", "2×2", "2×3"});
}

TEST_F(CheckProgram, RejectsCaseLargerThanMemory) {
  expectInputError("m = 2", "m = 9000000000000000", {"line 8", "memory"});
  expectInputError("fill = \"ramp\"", "fill = 1, alloc_bytes = 50000000000000", {"line 8", "operand A", "memory"});
}

TEST_F(CheckProgram, LeavesNoWorkerWhenKilled) {
  checkModifiedCase("", "");
  EXPECT_EQ(runShell(R"(blascope check case.toml --worker-command "sh -c 'echo \$\$ >pid; exec fake-worker hang'" &
    until [ -s pid ]; do sleep 0.01; done; sleep 0.2; kill -9 $!
    for i in $(seq 3000); do grep -qs '^State:.[RSD]' /proc/$(cat pid)/status || exit 0; sleep 0.01; done; false)"),
            0);
}

TEST_F(CheckProgram, ReportsUnwritableFixFile) {
  EXPECT_EQ(checkModifiedCase("col", "row", "--device cpu --fix /proc/fixed.toml"), 2);
  EXPECT_THAT(err, HasSubstr("/proc/fixed.toml"));
}

TEST_F(CheckProgram, MissingFileAndBadUsageAreBadInput) {
  EXPECT_EQ(runBlascope("check absent.toml"), 2);
  EXPECT_THAT(err, HasSubstr("absent.toml"));
  EXPECT_EQ(runBlascope("check"), 2);
  EXPECT_EQ(runBlascope("new gesv"), 2);
  EXPECT_THAT(err, HasSubstr("gesv is not supported"));
}

TEST_F(CheckProgram, ImportAcceptsAnswersAsOptions) {
  saveFile("call.cu", "cublasSgemv(h, CUBLAS_OP_N, m, n, &a, A, m, x, 1, &b, y, 1);");
  ASSERT_EQ(runBlascope("import call.cu --order row --set m=3 --mean 'y = A*x' -o case.toml"), 0) << err;
  EXPECT_THAT(err, HasSubstr("? --set n=7"));
  EXPECT_EQ(runBlascope("check case.toml --device cpu"), 1);
  EXPECT_THAT(out, HasSubstr("[order]"));
  ASSERT_EQ(runBlascope("export case.toml --as call --fixed --device cpu"), 0) << err;
  EXPECT_THAT(out, HasSubstr("CUBLAS_OP_T, n, m, &a, A, n,"));
  EXPECT_EQ(runBlascope("import call.cu --set rows=3"), 2);
  EXPECT_THAT(err, HasSubstr("rows=3 fits none"));
}

TEST_F(CheckProgram, ReportsRepeatTheGuessesOfAnImport) {
  saveFile("call.cu", "cublasSgemv(h, CUBLAS_OP_N, m, n, &a, A, m, x, 1, &b, y, 1);");
  ASSERT_EQ(runBlascope("import call.cu -o case.toml"), 0) << err;
  for (const std::string report : {"check case.toml", "check case.toml --json", "export case.toml --as markdown"}) {
    runBlascope(report + " --device cpu");
    EXPECT_THAT(out.substr(0, out.find("format = 1")), HasSubstr("Guessed on import")) << report;
  }
}

TEST_F(CheckProgram, SuggestsImportForSourceCode) {
  saveFile("call.cu", "cublasSscal(h, n, &a, x, 1);");
  EXPECT_EQ(runBlascope("check call.cu"), 2);
  EXPECT_THAT(err, HasSubstr("blascope import call.cu"));
}

TEST_F(CheckProgram, ExportOmitsElementsNotDownloaded) {
  saveFile("case.toml",
           "format = 1\nmean = 'y = 2*x'\n[operands]\nx = { type = 'f32', shape = [2], fill = 3 }\n"
           "y = { type = 'f32', shape = [2], download_bytes = 4 }");
  ASSERT_EQ(runBlascope("export case.toml --as csv --device cpu"), 0) << err;
  EXPECT_THAT(out, testing::MatchesRegex("6(.0)?\nnan\n"));
}

TEST_F(CheckProgram, ErrorsReportLineWithoutEscapeSequences) {
  saveFile("case.toml", "format = 1\nmean = 'mean = nothing'\n[operands]\nmean = { type = 'f32', shape = [2] }");
  EXPECT_EQ(runBlascope("export case.toml --as call"), 2);
  EXPECT_THAT(err, HasSubstr("case.toml: line 2"));
  saveFile("case.toml", "format = 1\n\"\\u001b[31m\" = 1");
  EXPECT_EQ(runBlascope("check case.toml"), 2);
  EXPECT_THAT(err, testing::AllOf(HasSubstr("[31m"), testing::Not(HasSubstr("\x1b"))));
}

TEST_F(CheckProgram, NewPrintsACaseThatMatches) {
  for (const std::string arguments :
       {"gemm -m 5 --order row --transa T", "cublasZherk --beta 2", "dtpsv --uplo upper", "gemmEx --type i8"}) {
    ASSERT_EQ(runBlascope("new " + arguments), 0) << err;
    saveFile("new.toml", out);
    EXPECT_EQ(runBlascope("check new.toml --device cpu"), 0) << arguments << out << err;
  }
}

TEST_F(CheckProgram, ExportedProgramsPassUnderCheck) {
  for (const std::string arguments : {"ltMatmul --order row --type f8e4m3 --epilogue gelu-bias", "getrfBatched"}) {
    ASSERT_EQ(runBlascope("new " + arguments), 0) << err;
    saveFile("new.toml", out);
    ASSERT_EQ(runBlascope("export new.toml --as program -o new.cu"), 0) << err;
    EXPECT_EQ(runBlascope("check new.cu --device cpu --accept consistent"), 0) << arguments << out << err;
    EXPECT_THAT(out + err, HasSubstr("PASSED")) << arguments;
  }
}

}  // namespace
}  // namespace blascope
