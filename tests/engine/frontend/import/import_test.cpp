#include "engine/frontend/import/import.h"

#include <gmock/gmock.h>

#include "engine/core/base/files.h"
#include "engine/core/base/text.h"
#include "tests/support/cpu_assessor.h"
#include "tests/support/error_message.h"

namespace blascope {
namespace {

using testing::HasSubstr;
using testing::Not;
using QuestionKind = Question::Kind;

const std::filesystem::path programDirectory = "tests/engine/frontend/import/programs";
std::string readProgram(const std::string& name) { return readFile(programDirectory / (name + ".cu"), maxSourceBytes); }

struct ImportCheck {
  std::string cause;  ///< The verdict, and the kind of the first finding.
  Diagnosis diagnosis;
};

ImportCheck checkImport(const Import& imported) {
  if (!imported.error.empty()) return {imported.error};
  if (!imported.importedCase.kernel.empty()) return {"kernel"};
  CpuAssessor assessor;
  const CheckResultPtr outcome = assessor.checkCase(imported.importedCase);
  ImportCheck result{std::string(getName(outcome->verdict)), assessor.diagnoseResult(*outcome)};
  if (!result.diagnosis.findings.empty())
    result.cause += fmt::format(" {}", getName(result.diagnosis.findings[0].kind));
  return result;
}

std::string formatNotes(const Import& imported) {
  std::string text;
  for (const ImportNote& note : imported.notes) text += formatNote(note) + "\n";
  return text;
}

std::string replaceAll(std::string text, const std::string& pattern, const std::string& replacement) {
  for (std::size_t position = 0; (position = text.find(pattern, position)) != std::string::npos;
       position += replacement.size())
    text.replace(position, pattern.size(), replacement);
  return text;
}

// Each program starts with "// expect: VERDICT FINDING; FORMULA", where the formula is optional.
TEST(Import, EachProgramYieldsExpectedFindingWithoutAnswers) {
  int programCount = 0;
  for (const std::filesystem::path& file :
       std::vector<std::filesystem::path>(std::filesystem::directory_iterator(programDirectory), {})) {
    const std::string text = readFile(file, maxSourceBytes);
    const std::string expected = replaceAll(text.substr(0, text.find('\n')), "// expect: ", "");
    const Import imported = importSource(text);
    const bool hasFormula = expected.contains(';');
    EXPECT_EQ(checkImport(imported).cause + (hasFormula ? "; " + imported.importedCase.mean : ""), expected) << file;
    EXPECT_THAT(formatNotes(imported), Not(HasSubstr("Not understood"))) << file;
    ++programCount;
  }
  EXPECT_GT(programCount, 30);
}

TEST(Import, KeepsSizesAndByteCountsAsExpressions) {
  const Case importedCase = importSource(readProgram("copy-in-elements")).importedCase;
  EXPECT_EQ(importedCase.sizes, (Sizes{{"n", "64"}}));
  EXPECT_EQ(importedCase.findOperand("x")->allocBytes, "n * sizeof(double)");
  EXPECT_EQ(importedCase.findOperand("x")->uploadBytes, "n");
  EXPECT_EQ(importedCase.findOperand("x")->fill, "1.5");
  EXPECT_EQ(importSource(readProgram("error-macros-row-major")).importedCase.findOperand("dA")->fill, "i + 2 * j");
}

TEST(Import, AnswersReplaceGuesses) {
  const std::string call = readProgram("one-call");
  EXPECT_THAT(importSource(call).importedCase.assumed, testing::IsSupersetOf({"mean", "A.order", "A.shape"}));
  EXPECT_EQ(checkImport(importSource(call, {{{QuestionKind::order, ""}, "row"}, {{QuestionKind::mean, ""}, "C = A*B"}}))
                .cause,
            "mismatch order");
  EXPECT_EQ(checkImport(importSource(call, {{{QuestionKind::memory, "B"}, "host"}})).cause, "undefined memory-space");
  const Import answered =
      importSource(call, {{{QuestionKind::value, "m"}, "40"}, {{QuestionKind::value, "alpha"}, "2"}});
  EXPECT_THAT(answered.importedCase.sizes, testing::Contains(std::pair<std::string, std::string>("m", "40")));
  EXPECT_EQ(answered.importedCase.mean, "C = 2*A*B");
  EXPECT_THAT(importSource(call, {{{QuestionKind::order, ""}, "sideways"}}).error, HasSubstr("row or col"));
  EXPECT_EQ(importSource(readProgram("two-calls-in-a-chain"), {{{QuestionKind::call, ""}, "2"}}).importedCase.mean,
            "hidden = bias + hidden");
}

TEST(Import, ACallInAKernelIsFixedByOneHostCall) {
  const Import imported = importSource(readProgram("cublas-in-a-kernel"));
  EXPECT_THAT(formatNotes(imported), HasSubstr("inside the kernel halveAll"));
  const ImportCheck result = checkImport(imported);
  ASSERT_TRUE(result.diagnosis.fix);
  EXPECT_EQ(trimWhitespace(result.diagnosis.fix->after), "cublasDscal(local, count, &factor, v, 1);");
}

TEST(Import, KernelIncludesItsDependencies) {
  const Case tiles = importSource(readProgram("kernel-tiles")).importedCase;
  EXPECT_THAT(tiles.kernel, testing::AllOf(HasSubstr("#define TILE 8"), HasSubstr("typedef float real;"),
                                           HasSubstr("int at(int row"), Not(HasSubstr("main"))));
  EXPECT_THAT(importSource(readProgram("kernel-takes-structs")).importedCase.kernel,
              testing::AllOf(HasSubstr("struct Grid {"), HasSubstr("const Grid a{a_height, a_width, a_cells};")));
  const std::string clampKernel =
      "__global__ void k(float* x, float* y) { int i = threadIdx.x; y[i] = x[i] > 0 ? x[i] : 0; }";
  EXPECT_THAT(importSource(clampKernel).error, HasSubstr("mean is missing"));
}

TEST(Import, KernelIncludesTheTypesOfItsTemplateArguments) {
  const Import imported = importSource(R"(
template <class T> __global__ void widen(const void* x, float* y) {
  y[threadIdx.x] = static_cast<const T*>(x)[threadIdx.x];
}
int main() {
  __half* x;
  float* y;
  cudaMalloc(&x, 32 * sizeof(__half));
  cudaMalloc(&y, 32 * sizeof(float));
  widen<__half><<<1, 32>>>(x, y);
})");
  EXPECT_THAT(imported.importedCase.kernel, HasSubstr("#include <cuda_fp16.h>")) << imported.error;
}

TEST(Import, AWrongHeaderIsAFault) {
  for (const std::string header : {"cublas.h", "cublasXt.h"}) {
    const ImportCheck result = checkImport(importSource("#include <" + header + ">\n" + readProgram("one-call")));
    EXPECT_EQ(result.cause, "rejected routine");
    EXPECT_THAT(result.diagnosis.headline,
                testing::AllOf(HasSubstr("Line 1: " + header), HasSubstr("Include cublas_v2.h")));
  }
  EXPECT_THAT(
      checkImport(importSource(replaceAll(readProgram("legacy"), "cublas.h", "cublas_v2.h"))).diagnosis.headline,
      HasSubstr("takes a handle first"));
}

TEST(Import, UnknownByteCountIsIgnoredUntilAnswered) {
  const std::string code = "cudaMalloc(&x, size); cublasSscal(h, 10, &a, x, 1);";
  EXPECT_THAT(importSource(code).importedCase.lesson, HasSubstr("size"));
  EXPECT_EQ(checkImport(importSource(code)).cause, "consistent");
  EXPECT_EQ(checkImport(importSource(code, {{{QuestionKind::value, "size"}, "40"}})).cause, "consistent");
  EXPECT_EQ(checkImport(importSource(code, {{{QuestionKind::value, "size"}, "10"}})).cause, "undefined overrun");
}

TEST(Import, AllocationIntoByValuePointerIsAFault) {
  const ImportCheck result =
      checkImport(importSource("void get(float* p) { cudaMalloc(&p, 8); }\nint main() { float* x; get(x); "
                               "cublasSscal(h, 2, &a, x, 1); }"));
  EXPECT_EQ(result.cause, "undefined lifetime");
  EXPECT_THAT(result.diagnosis.headline, HasSubstr("Line 1: get takes the pointer p by value"));
}

TEST(Import, RejectsUnsupportedRoutineByName) {
  for (const std::string routine : {"cusolverDnDsyevd", "cublasXtSgemm", "cusparseSpMV"})
    EXPECT_THAT(
        getErrorMessage([&] { importSource("int main() { cusolverDnCreate(&h); " + routine + "(h, n, A); }"); }),
        testing::AllOf(HasSubstr(routine + " is not a routine"), Not(HasSubstr("Create"))));
}

TEST(Import, LtCallNeedsItsDescriptorsAndSupportedAttributes) {
  const auto getError = [](const std::string& pattern, const std::string& replacement) {
    return getErrorMessage([&] { importSource(replaceAll(readProgram("lt-linear-layer"), pattern, replacement)); });
  };
  EXPECT_THAT(getError("x, xLayout", "x, other"), HasSubstr("the descriptor other, whose creation"));
  EXPECT_THAT(getError("DESC_TRANSA", "DESC_TRANSC"), HasSubstr("uses CUBLASLT_MATMUL_DESC_TRANSC"));
  EXPECT_THAT(importSource(replaceAll(readProgram("lt-row-order"), "ORDER_ROW", "ORDER_COL32")).error,
              HasSubstr("CUBLASLT_ORDER_COL32 is not a value"));
}

TEST(Import, StandardConstantsAreNotSizes) {
  const Import imported = importSource(
      "__global__ void scale(float* x, float* y) { int i = threadIdx.x; float limit = INFINITY; y[i] = x[i] "
      "* M_PI; }");
  EXPECT_THAT(formatCase(imported.importedCase),
              testing::AllOf(Not(HasSubstr("M_PI =")), Not(HasSubstr("INFINITY ="))));
  EXPECT_THAT(imported.importedCase.mean, HasSubstr("3.14159"));
}

TEST(Import, AnUnknownDataTypeComesFromTheDeclaration) {
  EXPECT_EQ(checkImport(
                importSource("double *A, *B, *C, one = 1, zero = 0; cublasGemmEx(h, CUBLAS_OP_N, CUBLAS_OP_N, m, n, k, "
                             "&one, A, type, m, B, type, k, &zero, C, type, m, compute, CUBLAS_GEMM_DEFAULT);"))
                .cause,
            "consistent");
}

TEST(Import, PointerArrayMustBeFullyCopied) {
  const std::string validSource = readProgram("batched-pointers");
  const std::string copy = "cudaMemcpy(listB, hostB, batch * sizeof(double*), cudaMemcpyHostToDevice);";
  for (const std::string& faultySource :
       {replaceAll(validSource, copy, ""),
        replaceAll(validSource, "hostB, batch * sizeof(double*)", "hostB, batch * 4"),
        replaceAll(validSource, "&listB, batch * sizeof(double*)", "&listB, batch")}) {
    EXPECT_THAT(checkImport(importSource(faultySource)).cause, testing::ContainsRegex("^(undefined|rejected)"))
        << faultySource;
    EXPECT_THAT(importSource(faultySource).importedCase.lesson, HasSubstr("of its 4 pointers"));
  }
}

TEST(Import, ReportsSkippedLinesAndInvalidatesTheirBuffers) {
  const Import imported = importSource(
      "Hello all, why does this fail?\nstd::vector<float> x(4, 2.f);\nx <- load @ disk;\ncublasSscal(h, 4, "
      "&a, x.data(), 1);");
  EXPECT_THAT(formatNotes(imported), HasSubstr("Line 1: Not understood: Hello all"));
  EXPECT_THAT(formatNotes(imported), HasSubstr("Line 3: Not understood: x <- load"));
  EXPECT_EQ(imported.importedCase.findOperand("x")->fill, "random");
}

TEST(Import, NormalizesEncodingsAndMarkup) {
  const std::string clean = readProgram("legacy");
  std::string numbered = "1  ", utf16 = "\xff\xfe";
  int line = 1;
  for (const char c : clean) {
    numbered += c == '\n' ? fmt::format("\n{}  ", ++line) : std::string(1, c);
    utf16 += {c, '\0'};
  }
  for (const std::string& text :
       {replaceAll(clean, "\n", "\r\n"), "\ufeff" + clean, utf16, numbered, replaceAll(clean, " ", "\u00a0"),
        replaceAll(clean, "float", "\x1b[1;32mfloat\x1b[0m"), replaceAll(clean, "'n'", "‘n’"),
        replaceAll(replaceAll(clean, "&", "&amp;"), "<", "&lt;")})
    EXPECT_EQ(formatCase(importSource(text).importedCase), formatCase(importSource(clean).importedCase)) << text;
}

TEST(Import, RejectsInputThatExceedsLimits) {
  const auto getImportError = [](const std::string& text) { return getErrorMessage([&] { importSource(text); }); };
  EXPECT_THAT(getImportError("int main() {}"), HasSubstr("no cuBLAS call or kernel"));
  EXPECT_THAT(getImportError("cublasSgetrfBatched(h, n, A);"), HasSubstr("cublasSgetrfBatched"));
  EXPECT_THAT(getImportError(std::string(maxSourceBytes + 1, ' ')), HasSubstr("limit of 1.0 MiB"));
  EXPECT_NE(importSource(readProgram("one-call"), {{{QuestionKind::value, "m"}, "9223372036854775807"}}).error, "");
  EXPECT_THAT(getImportError(std::string(5000, '{')), HasSubstr("nests more than 100"));
  EXPECT_THAT(getImportError("#define A A A A A A A A A\nA"), HasSubstr("macros expand past"));
  EXPECT_THAT(getImportError("void f() { f(); f(); f(); f(); f(); cublasSscal(); }"), HasSubstr("steps"));
}

}  // namespace
}  // namespace blascope
