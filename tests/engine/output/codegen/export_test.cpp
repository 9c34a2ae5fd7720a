// tests/gpu/exported_programs.py compiles and runs the programs.
#include "engine/output/codegen/export.h"

#include <gmock/gmock.h>

#include <algorithm>

#include "engine/analysis/synthesis/operation.h"
#include "engine/analysis/synthesis/resolve.h"
#include "engine/core/base/files.h"
#include "engine/core/matrix_io/json_values.h"
#include "engine/core/matrix_io/matrix_text.h"
#include "engine/frontend/import/import.h"
#include "engine/model/case/case_file.h"
#include "engine/output/report/report.h"
#include "tests/support/cpu_assessor.h"
#include "tests/support/error_message.h"

namespace blascope {
namespace {

using testing::HasSubstr;
using testing::Not;

Case loadRowMajorBugCase() { return readCase("resources/gallery/1-rows-and-columns/gemm-row-major.toml"); }

class Export : public testing::Test {
 protected:
  std::string exportMarkdown(const Case& source) {
    const CheckResultPtr outcome = checker.check(source);
    return formatMarkdownReport(*outcome, diagnose(*outcome, checker));
  }

  std::unique_ptr<Device> device = openDevice({.kind = DeviceChoice::Kind::cpu});
  Checker checker{*device};
};

TEST_F(Export, TheCallDeclaresItsScalarsAndImportsAgain) {
  const std::string call = exportCallAsC(*resolveCase(loadRowMajorBugCase()));
  EXPECT_EQ(call,
            "const float alpha = 1.0f;\nconst float beta = 0.0f;\n"
            "cublasSgemm(h, CUBLAS_OP_N, CUBLAS_OP_N, m, n, k, &alpha, A, m, B, k, &beta, C, m);\n");
  EXPECT_EQ(importSource(call).importedCase.mean, "C = A*B");
}

TEST_F(Export, TheTextReportShowsTheCodeAndItsFixAsC) {
  const CheckResultPtr outcome = checker.check(loadRowMajorBugCase());
  const std::string report = formatTextReport(*outcome, diagnose(*outcome, checker));
  for (const char* substring :
       {"Code:     const float alpha = 1.0f;", "+ cublasSgemm(h, CUBLAS_OP_N, CUBLAS_OP_N, n, m, k, &alpha, B"})
    EXPECT_THAT(report, HasSubstr(substring));
  EXPECT_EQ(formatCallSiteAsC(*outcome->resolved, 0) + "\n", exportCallAsC(*outcome->resolved));
}

TEST_F(Export, AnLtCallKeepsItsDescriptorsAndGetsAWorkspace) {
  const ResolvedCasePtr resolved =
      resolveCase(readCase("resources/gallery/8-layers-in-cublasLt/right-lt-linear-layer.toml"));
  for (const std::string& code : {exportCallAsC(*resolved), formatCallSiteAsC(*resolved, 0)}) {
    EXPECT_THAT(code, HasSubstr("const float alpha = 1.0f;"));
    Case copy = resolved->source;
    copy.code = code;
    EXPECT_EQ(checker.check(copy)->verdict, Verdict::match) << code;
  }
  EXPECT_THAT(
      generateProgram(*resolved),
      testing::AllOf(HasSubstr("-lcublasLt"), HasSubstr("layoutY, nullptr, lt_workspace, lt_workspace_bytes, 0)")));
}

TEST_F(Export, EveryGalleryCaseHasAShortProgram) {
  for (const auto& file : std::filesystem::recursive_directory_iterator("resources/gallery")) {
    if (!file.is_regular_file()) continue;
    const std::string text = generateProgram(*resolveCase(readCase(file)));
    EXPECT_THAT(text, HasSubstr("check::status(cublas")) << file;
    const bool listsPicture = readFile(file, 1 << 20).contains("letter-");  // A picture is exported as its values.
    EXPECT_LT(std::ranges::count(text, '\n'), listsPicture ? 2000 : 250) << file;
  }
}

TEST_F(Export, KernelMacrosAreUndefinedAfterKernel) {
  Case source = makeDefaultCase();
  source.kernel = "#define m 2\n__global__ void run(float* C, int) {}";
  source.code = "run<<<1, 1>>>(C, m);";
  const std::string text = generateProgram(*resolveCase(source));
  EXPECT_LT(text.find("#undef m\n"), text.find("const int m = 2;"));
}

TEST_F(Export, RejectsTooManyValuesToList) {
  Case source = makeDefaultCase();
  source.setSize("m", "100000");
  source.findOperand("A")->fill = "hilbert";
  EXPECT_THAT(getErrorMessage([&] { generateProgram(*resolveCase(source)); }), HasSubstr("A has 300,000 values"));
}

TEST_F(Export, TitleIsEscaped) {
  Case source = loadRowMajorBugCase();
  source.title = "<b>x</b> [a](b) @all\n#error ```\\";
  EXPECT_THAT(generateProgram(*resolveCase(source)), testing::StartsWith("// \"<b>x</b> [a](b) @all #error ```\\\"\n"));
  const std::string report = exportMarkdown(source);
  EXPECT_THAT(report, testing::StartsWith(R"(### \<b\>x\</b\> \[a\](b) \@all \#error \`\`\`\\)"
                                          "\n"));
  EXPECT_THAT(report, HasSubstr("\n``````toml\n"));
}

TEST_F(Export, TheReportHasTheCauseTheFixAndTheDeviceButNoPaths) {
  Case source = loadRowMajorBugCase();
  const std::string report = exportMarkdown(source);
  for (const char* substring :
       {"**mismatch**", "**order**", "| 38 | 22 |", "&alpha, B, n, A, k, &beta, C, n)", "not on a GPU"})
    EXPECT_THAT(report, HasSubstr(substring));
  source.findOperand("A")->fill.clear();
  source.findOperand("A")->values = Values{Matrix::fromValues({1, 2, 3}, {1, 2, 3, 4, 5, 6}), "/home/private/a.npy"};
  EXPECT_THAT(exportMarkdown(source), Not(HasSubstr("private")));
}

TEST_F(Export, TheReportHasTheConditionalFaultOfAConsistentVerdict) {
  Case source = loadRowMajorBugCase();
  source.assumed = {"A.order", "B.order", "C.order"};
  CpuAssessor assessor;
  const CheckResultPtr outcome = assessor.checkCase(source);
  const std::string report = formatMarkdownReport(*outcome, assessor.diagnoseResult(*outcome));
  for (const char* substring : {"**consistent**", "is expected, on the assumed layout: Mismatch", "stored row-major"})
    EXPECT_THAT(report, HasSubstr(substring));
}

TEST_F(Export, TheJsonReportHasTheLineOfAHostFault) {
  Case source = loadRowMajorBugCase();
  source.hostFaults = {{HostFault::Kind::lifetime, 41, "dA is used after cudaFree."}};
  CpuAssessor assessor;
  const CheckResultPtr outcome = assessor.checkCase(source);
  EXPECT_THAT(formatJsonReport(*outcome, assessor.diagnoseResult(*outcome)),
              HasSubstr(R"({"kind":"lifetime","message":"Line 41: dA is used after cudaFree.","lines":[41]})"));
}

TEST_F(Export, MatricesRoundTripInEachTextFormat) {
  const CheckResultPtr outcome = checker.check(loadRowMajorBugCase());
  const Matrix reference = getMatrixAtStage(*outcome, 2, Stage::reference);
  EXPECT_EQ(reference.at({0, 0, 0}), 38.0);
  EXPECT_EQ(getMatrixAtStage(*outcome, 2, Stage::result).at({0, 0, 0}), 22.0);
  for (const MatrixFormat format : {MatrixFormat::csv, MatrixFormat::c, MatrixFormat::numpy})
    EXPECT_EQ(formatValuesAsJson(
                  readMatrixText(serializeMatrix(reference, outcome->resolved->operands[2], format)).matrix, 2),
              formatValuesAsJson(reference, 2));
  EXPECT_THAT(getErrorMessage([&] { getMatrixAtStage(*outcome, 2, Stage::input); }), HasSubstr("C has no values"));
}

}  // namespace
}  // namespace blascope
