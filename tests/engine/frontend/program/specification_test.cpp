#include <sstream>

#include "tests/engine/frontend/program/run_test.h"

namespace blascope {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class ProgramSpecification : public RunTest {
 protected:
  /// A row-major product of A (m×k) and B (k×n). `call` is on line 16, and `ending` follows the download to C.
  static std::string makeProduct(const std::string& call, const std::string& ending,
                                 const std::string& value = "rand() % 17 - 8") {
    return fmt::format(R"(#include <cublas_v2.h>
#include <cstdio>
const int m = 6, n = 5, k = 7;
float A[m * k], B[k * n], C[m * n], other[m * n], *dA, *dB, *dC, one = 1, zero = 0;
void multiply(float* target) {{
  for (int i = 0; i < m * n; ++i) for (int p = 0; p < k; ++p) target[i] += A[i / n * k + p] * B[p * n + i % n];
}}
void print(const float* values) {{ for (int i = 0; i < m * n; ++i) printf("%g ", values[i]); }}
int main() {{
  for (float& value : A) value = {2};
  for (float& value : B) value = {2};
  cudaMalloc(&dA, sizeof A), cudaMalloc(&dB, sizeof B), cudaMalloc(&dC, sizeof C);
  cudaMemcpy(dA, A, sizeof A, cudaMemcpyHostToDevice), cudaMemcpy(dB, B, sizeof B, cudaMemcpyHostToDevice);
  cublasHandle_t h;
  cublasCreate(&h);
  {0};
  cudaMemcpy(C, dC, sizeof C, cudaMemcpyDeviceToHost);
  {1};
}}
)",
                       call, ending, value);
  }

  const std::string correctCall = "cublasSgemm(h, CUBLAS_OP_N, CUBLAS_OP_N, n, m, k, &one, dB, n, dA, k, &zero, dC, n)";
  const std::string columnMajorCall =
      "cublasSgemm(h, CUBLAS_OP_N, CUBLAS_OP_N, m, n, k, &one, dA, m, dB, k, &zero, dC, m)";
  const std::string transposedCall =
      "cublasSgemm(h, CUBLAS_OP_T, CUBLAS_OP_T, m, n, k, &one, dA, k, dB, n, &zero, dC, m)";
};

TEST_F(ProgramSpecification, ReferenceMayBeComputedInTheComparisonLoop) {
  const std::string loop = R"(int errorCount = 0;
  for (int i = 0; i < m * n; ++i) {
    const float actual = C[i];
    double sum = 0;
    for (int p = 0; p < k; ++p) sum += A[i / n * k + p] * B[p * n + i % n];
    if (fabs(actual - sum) > 1e-3 * fabs(C[i])) ++errorCount;
  }
  printf("%d", errorCount))";
  EXPECT_EQ(checkSource(makeProduct(correctCall, loop)), 0) << out << err;
  EXPECT_EQ(checkSource(makeProduct(columnMajorCall, loop)), 1);
  EXPECT_THAT(listFindings(), ElementsAre("order@16"));
}

TEST_F(ProgramSpecification, ComparedValuesFromTheResultAreNoReference) {
  for (const char* loop : {"for (int i = 0; i < m * n; ++i) printf(\"%g\", C[i] - (C[i] + 0 * A[i]))",
                           "memcpy(other, C, sizeof C); for (int i = 0; i < m * n; ++i) "
                           "printf(\"%g\", C[i] - (other[i] + 0 * A[i]))"})
    EXPECT_EQ(checkSource(makeProduct(columnMajorCall, loop)), 4) << loop << out << err;
}

TEST_F(ProgramSpecification, PatchFromTheReferenceMakesTheProgramMatch) {
  // The reference is computed after the result is printed.
  const std::string source = makeProduct(columnMajorCall, "print(C), multiply(other), print(other)");
  EXPECT_EQ(checkSource(source, "--fix fix.patch"), 1);
  EXPECT_THAT(listFindings(), ElementsAre("order@16"));
  EXPECT_THAT(getText("/results/0/specification"), HasSubstr("dC = dA*dB, row-major"));
  ASSERT_EQ(runShell("git apply -p0 fix.patch"), 0) << err;
  EXPECT_THAT(readFile(getPath("program.cu"), 1 << 20), HasSubstr(correctCall));
  EXPECT_EQ(runBlascope("check program.cu --device cpu"), 0) << out;
}

TEST_F(ProgramSpecification, TheFirstDiagnosisQuotesTheRealReport) {
  std::filesystem::create_directory_symlink(std::filesystem::absolute("resources"), getPath("resources"));
  EXPECT_EQ(runBlascope("check resources/examples/product.cu --device cpu"), 1);
  const std::string page = readFile("docs/first-diagnosis.md", 1 << 20), opening = "```text\n";
  const std::size_t start = page.find(opening) + opening.size();
  std::istringstream lines(page.substr(start, page.find("```", start) - start));
  for (std::string line; std::getline(lines, line);) EXPECT_THAT(out, HasSubstr(line));
}

TEST_F(ProgramSpecification, ACopyOfTheResultIsNoReference) {
  for (const char* copy : {"memcpy(other, C, sizeof C)", "for (int i = 0; i < m * n; ++i) other[i] = C[i]",
                           "print(C); for (int i = 0; i < m * n; ++i) other[i] = C[i]"}) {
    EXPECT_EQ(checkSource(makeProduct(columnMajorCall, fmt::format("{}; print(other), print(C)", copy))), 4) << copy;
    EXPECT_EQ(getText("/results/0/specification"), "");
  }
}

TEST_F(ProgramSpecification, ACopyThroughAFileOrTheRuntimeIsNoReference) {
  for (const char* copy :
       {"FILE* file = tmpfile(); fwrite(C, sizeof C, 1, file), rewind(file), fread(other, sizeof C, 1, file)",
        "FILE* file = tmpfile(); for (float value : C) fprintf(file, \"%g \", value); rewind(file); "
        "for (float& value : other) fscanf(file, \"%g\", &value)",
        "cudaMemcpy(other, C, sizeof C, cudaMemcpyHostToHost)"})
    EXPECT_EQ(checkSource(makeProduct(columnMajorCall, fmt::format("{}; print(other), print(C)", copy))), 4) << copy;
}

TEST_F(ProgramSpecification, ACopyThroughAPaddedArrayIsNoReference) {
  const std::string copy =
      "static float padded[3 * m * n]; for (int i = 0; i < m * n; ++i) padded[3 * i] = C[i]; "
      "for (int i = 0; i < m * n; ++i) other[i] = padded[3 * i]; print(other), print(C)";
  EXPECT_EQ(checkSource(makeProduct(columnMajorCall, copy)), 4) << out;
}

TEST_F(ProgramSpecification, FormattingAResultLeavesALaterReferenceIndependent) {
  const std::string format =
      "static char text[900]; for (int i = 0, end = 0; i < m * n; ++i) end += sprintf(text + end, \"%g \", C[i]); "
      "multiply(other), print(other)";
  EXPECT_EQ(checkSource(makeProduct(correctCall, format)), 0) << out;
}

TEST_F(ProgramSpecification, AnEarlierResultIsNoReference) {
  const std::string download = "cudaMemcpy(C, dC, sizeof C, cudaMemcpyDeviceToHost); print(C)";
  for (const char* copy :
       {"memcpy(other, C, sizeof C)", "static double wide[m * n]; for (int i = 0; i < m * n; ++i) wide[i] = C[i]"})
    EXPECT_EQ(checkSource(makeProduct(columnMajorCall, fmt::format("{}; {}; {}", copy, columnMajorCall, download))), 4)
        << copy << out;
  // A solver that does not converge fails, with its last iterate close to the one before.
  const std::string iteration =
      "for (int i = 0; i < m * n; ++i) other[i] = 1.01f * C[i]; "
      "float factor = 1.1f; cublasSscal(h, m * n - 1, &factor, dC, 1)";
  EXPECT_EQ(checkSource(makeProduct(correctCall, fmt::format("{}; {}; return 1", iteration, download))), 4) << out;
}

TEST_F(ProgramSpecification, FileAccessLeavesAnIndependentReference) {
  EXPECT_EQ(checkSource(makeProduct(correctCall, "fwrite(C, sizeof C, 1, tmpfile()), multiply(other), print(C)")), 0);
  const std::string loadsReference =
      "multiply(other); FILE* file = tmpfile(); fwrite(other, sizeof C, 1, file), rewind(file); "
      "memset(other, 0, sizeof C), fread(other, sizeof C, 1, file), print(C), print(other)";
  EXPECT_EQ(checkSource(makeProduct(correctCall, loadsReference)), 0) << out;
}

TEST_F(ProgramSpecification, AReferenceWithNoFormulaGivesThePatternOfTheError) {
  const std::string source = R"(#include <cstdlib>
const int rows = 9, cols = 20;
__global__ void addNeighbor(const float* x, float* y, int length) {
  const int row = blockIdx.x * length;
  y[row + threadIdx.x] = x[row + threadIdx.x] + x[row + min((int)threadIdx.x + 1, length - 2)];
}
float x[rows * cols], y[rows * cols], expected[rows * cols], *dx, *dy;
int main(int argc, char**) {
  for (float& value : x) value = rand() % 1000;
  for (int i = 0; i < rows * cols; ++i) expected[i] = x[i] + x[i + (i % cols < cols - 1)];
  cudaMalloc(&dx, sizeof x), cudaMalloc(&dy, sizeof y), cudaMemcpy(dx, x, sizeof x, cudaMemcpyHostToDevice);
  addNeighbor<<<rows, cols>>>(dx, dy, cols);
  cudaMemcpy(y, dy, sizeof y, cudaMemcpyDeviceToHost);
  for (int i = 0; i < rows * cols; ++i) if (y[i] != expected[i]) return argc == 1;
})";
  EXPECT_EQ(checkSource(source), 1) << out << err;
  EXPECT_THAT(listFindings(), ElementsAre("region@12"));
  EXPECT_THAT(getText("/findings/0/message"), testing::AllOf(HasSubstr("9×20"), HasSubstr("18")));
  // A program that succeeds may have another use for the array.
  EXPECT_EQ(checkSource(source, "-- succeed"), 4) << out << err;
  EXPECT_THAT(getText("/results/0/summary"), HasSubstr("If that is its CPU reference: Mismatch in 18 of 180"));
}

TEST_F(ProgramSpecification, AReferenceInTheOtherOrderIsNoFault) {
  EXPECT_EQ(checkSource(makeProduct(transposedCall, "multiply(other), print(C), print(other)")), 4) << out;
}

TEST_F(ProgramSpecification, AReferenceOfOneResultIsNotHeldAgainstAnother) {
  const auto makeSource = [&](const std::string& ending) {
    return makeProduct("multiply(other); " + correctCall, "print(C), print(other); " + ending);
  };
  const std::string download = "cudaMemcpy(C, dC, sizeof C, cudaMemcpyDeviceToHost); print(C)";
  EXPECT_EQ(checkSource(makeSource(fmt::format("{}; {}", columnMajorCall, download))), 4) << out;
  EXPECT_EQ(checkSource(makeSource(fmt::format("for (int i = 0; i < 2; ++i) {{ if (i) {}; else {}; {}; }}", correctCall,
                                               columnMajorCall, download))),
            1)
      << out;
}

TEST_F(ProgramSpecification, FindsAMismatchAmongNearlyEqualValues) {
  EXPECT_EQ(checkSource(
                makeProduct(columnMajorCall, "multiply(other), print(C), print(other)", "100 + rand() % 100 * 0.01f")),
            1)
      << out;
  EXPECT_THAT(listFindings(), ElementsAre("order@16"));
}

TEST_F(ProgramSpecification, DataOnWhichFormulasTieGivesNoMatch) {
  EXPECT_EQ(checkSource(makeProduct(columnMajorCall, "multiply(other), print(C), print(other)", "1")), 4) << out;
  EXPECT_THAT(getText("/results/0/summary"), HasSubstr("other formulas"));
}

TEST_F(ProgramSpecification, RefusesAnOptionThatOnlyACaseUses) {
  EXPECT_EQ(checkSource(makeProduct(correctCall, "print(C)"), "--unset-as-zeros"), 2);
  EXPECT_THAT(err, HasSubstr("applies to a case"));
}

TEST_F(ProgramSpecification, SaysWhatEachCallComputes) {
  EXPECT_EQ(checkSource(makeProduct(correctCall, "print(C)"), "--accept consistent"), 0);
  EXPECT_THAT(out, HasSubstr("row-major: dC = dA*dB; column-major: dC = dB*dA"));
}

TEST_F(ProgramSpecification, StatedFormulaNeedsOnlyWhatIsAmbiguous) {
  const std::string source = makeProduct(correctCall, "print(C)");
  EXPECT_EQ(checkSource(source, "--mean 'dC = one*dA*dB' --order row"), 0) << out << err;
  EXPECT_EQ(checkSource(source, "--mean 'dC = dA*dB'"), 4) << out << err;
  EXPECT_EQ(checkSource(source, "--mean 'dC = 2*dA*dB' --shape dA=m,k"), 1) << out << err;
  // These shapes leave the last rows of the result unspecified.
  EXPECT_EQ(checkSource(source, "--mean 'dC = dA*dB' --order row --shape dA=2,k --shape dB=k,n --shape dC=2,n"), 4)
      << out;
  EXPECT_THAT(getText("/results/0/summary"), HasSubstr("computes more of the buffer"));
  EXPECT_EQ(checkSource(source, "--mean 'dC = dA*d_B'"), 2);
  EXPECT_THAT(err, HasSubstr("the nearest is dB"));
}

TEST_F(ProgramSpecification, StatedFormulaSpansStepsOrNamesOne) {
  const std::string source =
      makeProduct(correctCall + "; float two = 2; cublasSscal(h, m * n, &two, dC, 1)", "print(C)");
  EXPECT_EQ(checkSource(source, "--mean 'dC = 2*dA*dB' --order row"), 0) << out << err;
  // The first call is correct, but the downloaded result has no specification.
  EXPECT_EQ(checkSource(source, "--call 1 --mean 'dC = dA*dB' --order row"), 4) << out << err;
  EXPECT_EQ(checkSource(source, "--call 2 --mean 'dC = 3*dC'"), 1) << out << err;
}

TEST_F(ProgramSpecification, BlocksOfOneAllocationAreOperands) {
  const std::string source = R"(#include <cublas_v2.h>
int main() {
  double host[64], *matrix, one = 1, minusOne = -1, dot;
  for (double& value : host) value = rand() % 19;
  cudaMalloc(&matrix, sizeof host);
  cudaMemcpy(matrix, host, sizeof host, cudaMemcpyHostToDevice);
  double *A21 = matrix + 3, *A12 = matrix + 24, *A22 = matrix + 27;
  cublasHandle_t h;
  cublasCreate(&h);
  cublasDgemm(h, CUBLAS_OP_N, CUBLAS_OP_N, 5, 5, 3, &minusOne, A21, 8, A12, 8, &one, A22, 8);
  cudaMemcpy(host, matrix, sizeof host, cudaMemcpyDeviceToHost);
})";
  // A layout that only the call gives is no evidence.
  EXPECT_EQ(checkSource(source, "--mean 'A22 = A22 - A21*A12' --order col"), 4) << out << err;
  EXPECT_EQ(checkSource(source,
                        "--mean 'A22 = A22 - A21*A12' --order col --shape A21=5,3 --shape A12=3,5 --shape A22=5,5 "
                        "--layout A21.ld=8 --layout A12.ld=8 --layout A22.ld=8"),
            0)
      << out << err;
  EXPECT_EQ(checkSource(source, "--mean 'A22 = A22 + A21*A12' --order col"), 1) << out << err;
  EXPECT_THAT(listFindings(), ElementsAre("scalar@10"));
}

TEST_F(ProgramSpecification, AMismatchPrecedesALaterFault) {
  EXPECT_EQ(checkSource(makeProduct(columnMajorCall, "multiply(other), print(C), print(other), cudaFree(dC + 1)")), 1);
  EXPECT_THAT(listFindings(), ElementsAre("order@16", "offset@18"));
}

TEST_F(ProgramSpecification, PatchesALaunchAndAKernel) {
  const std::string source = R"(#include <cstdio>
__global__ void subtract(float* difference, const float* a, const float* b, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) difference[i] = a[i] - b[INDEX];
}
int main() {
  const int count = 100;
  float *x, *y, *z, expected[count];
  cudaMallocManaged(&x, sizeof expected), cudaMallocManaged(&y, sizeof expected), cudaMallocManaged(&z, sizeof expected);
  for (int i = 0; i < count; ++i) x[i] = rand() % 99, y[i] = rand() % 99, expected[i] = x[i] - y[i];
  subtract<<<4, 32>>>(z, ARGUMENTS, count);
  cudaDeviceSynchronize();
  for (int i = 0; i < count; ++i) printf("%g\n", z[i] - expected[i]);
})";
  const auto makeSource = [&](const char* index, const char* arguments) {
    std::string text = source;
    text.replace(text.find("INDEX"), 5, index);
    return text.replace(text.find("ARGUMENTS"), 9, arguments);
  };
  EXPECT_EQ(checkSource(makeSource("i", "x, y")), 0) << out;
  EXPECT_EQ(checkSource(makeSource("i", "y, x")), 1) << out;
  EXPECT_THAT(getText("/fix/patch"), HasSubstr("+  subtract<<<4, 32>>>(z, x, y, count);"));
  EXPECT_EQ(checkSource(makeSource("threadIdx.x", "x, y")), 1) << out;
  EXPECT_THAT(getText("/fix/patch"),
              HasSubstr("+  if (i < n) difference[i] = a[i] - b[blockIdx.x * blockDim.x + threadIdx.x];"));
}

TEST_F(ProgramSpecification, ChecksAResultThatIsReturnedToTheHost) {
  const std::string source =
      makeProduct(correctCall + "; float total; cublasSasum(h, m * k - SKIPPED, dA, 1, &total)", "");
  EXPECT_EQ(checkSource(source, "-D SKIPPED=0 --mean 'total = sum(abs(dA))' --shape dA=42"), 4) << out << err;
  EXPECT_THAT(out, HasSubstr("The result matches"));
  EXPECT_EQ(checkSource(source, "-D SKIPPED=5 --mean 'total = sum(abs(dA))' --shape dA=42"), 1) << out << err;
  EXPECT_THAT(listFindings(), ElementsAre("dimension@16"));
}

}  // namespace
}  // namespace blascope
