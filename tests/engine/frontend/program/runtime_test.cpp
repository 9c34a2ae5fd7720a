#include "tests/engine/frontend/program/run_test.h"

namespace blascope {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

using ProgramRuntime = RunTest;

TEST_F(ProgramRuntime, ReportsIndependentFaultsAndFoldsTheRest) {
  EXPECT_EQ(checkSource(R"(#include <cublas_v2.h>
#include <cstdio>
int main() {
  float host[16] = {}, small[4] = {}, *a, *b, *c, one = 1;
  cudaMalloc(&a, 64), cudaMalloc(&b, 64), cudaMalloc(&c, 64);
  cublasHandle_t h;
  cublasCreate(&h);
  printf("%s\n", cudaGetErrorName(cudaMemcpy(a, host, 68, cudaMemcpyHostToDevice)));
  for (int i = 0; i < 5; ++i) cublasScopy(h, 16, a, 1, b, 1);
  cudaMemset(c, 0, 64);
  for (int i = 0; i < 5; ++i) printf("%d", cublasSgemv(h, CUBLAS_OP_N, 4, 2, &one, c, 3, c, 1, &one, c + 8, 1));
  cudaMemcpy(small, c, 64, cudaMemcpyDeviceToHost);
  cudaFree(b);
  printf(" %d", cudaFree(b));
  printf(" %d", cudaGetLastError());
  printf(" %d\n", cudaGetLastError());
  return c[2];
})"),
            1);
  EXPECT_EQ(report["verdict"], "rejected");
  EXPECT_THAT(listFindings(),
              ElementsAre("copy@8", "leading-dimension@11", "overrun@12", "lifetime@14", "memory-space@17"));
  EXPECT_THAT(getText("/findings/0/consequences/0"), HasSubstr("line 9: cublasScopy reads a[0]"));
  EXPECT_EQ(report["findings"][1]["repeats"], 4);
  EXPECT_THAT(getText("/findings/4/message"), HasSubstr("reads c[2], which is in device memory"));
  EXPECT_EQ(getText("/program/stdout"), "cudaErrorInvalidValue\n77777 1 1 0\n");
}

constexpr const char* streamProgram = R"(#include <cstdio>
__global__ void fill(float* x, float value) { x[threadIdx.x] = value; }
__global__ void add(float* sum, const float* x) { sum[threadIdx.x] = x[threadIdx.x] + x[threadIdx.x + 32]; }
int main() {
  float *x, *sum, *pinned;
  cudaMalloc(&x, 256), cudaMalloc(&sum, 128), cudaMallocHost(&pinned, 256);
  cudaStream_t first, second;
  cudaStreamCreate(&first), cudaStreamCreate(&second);
  cudaEvent_t filled;
  cudaEventCreate(&filled);
  fill<<<1, 32, 0, first>>>(x, 1);
  cudaEventRecord(filled, first);
  fill<<<1, 32, 0, second>>>(x + 32, 2);
  if (WAITS) cudaStreamWaitEvent(second, filled);
  add<<<1, 32, 0, second>>>(sum, x);
  cudaMemcpyAsync(pinned, sum, 128, cudaMemcpyDeviceToHost, second);
  pinned[40] = 5;
  cudaStreamSynchronize(WAITS ? second : first);
  printf("%g\n", pinned[3]);
})";

TEST_F(ProgramRuntime, OrdersStreamsByEventsAndComparesTheirBytes) {
  EXPECT_EQ(checkSource(streamProgram, "-D WAITS=1"), 4) << out;
  EXPECT_EQ(getText("/program/stdout"), "3\n");
  EXPECT_EQ(checkSource(streamProgram, "-D WAITS=0"), 1);
  EXPECT_EQ(report["findings"][0]["lines"], (std::vector{15, 11}));
  EXPECT_EQ(listFindings()[0], "synchronization@15");
}

TEST_F(ProgramRuntime, RunsSeveralFilesWithHeadersAndArguments) {
  runShell("mkdir 'my include'");
  saveFile("my include/scale.cuh", R"(extern __device__ int unused;
static __constant__ float factor;
__managed__ int launchCount = 10;
struct Span { float* data; int size; };
template <int Offset> static __global__ void scale(Span span) {
  if (threadIdx.x == 0) printf("kernel %d\n", ++launchCount);
  span.data[threadIdx.x + Offset] *= factor;
})");
  saveFile("parse.cpp", "#include <cstdlib>\nfloat parseFactor(const char* text) { return atof(text); }\n");
  const std::string source = R"(#include <cstdio>
#include "scale.cuh"
float parseFactor(const char*);
int main(int, char** argv) {
  float *x, value = parseFactor(argv[1]);
  cudaMallocManaged(&x, 16);
  for (int i = 0; i < 4; ++i) x[i] = i;
  cudaMemcpyToSymbol(factor, &value, sizeof value);
  scale<OFFSET><<<1, 4>>>({x, 4});
  cudaDeviceSynchronize();
  printf("%g %d\n", x[3], launchCount);
})";
  EXPECT_EQ(checkSource(source, "parse.cpp -I 'my include' -DOFFSET=0 -- 2.5 --json"), 4) << out << err;
  EXPECT_EQ(getText("/program/stdout"), "kernel 11\n7.5 11\n");
  EXPECT_EQ(checkSource(source, "parse.cpp -I 'my include' -DOFFSET=1 -- 2.5"), 1);
  EXPECT_THAT(listFindings(), ElementsAre("overrun@7"));
  EXPECT_EQ(report["findings"][0]["file"], "my include/scale.cuh");
}

TEST_F(ProgramRuntime, RunsStepsOnTheWorker) {
  EXPECT_EQ(checkSource(R"(#include <cublas_v2.h>
#include <cstdio>
#define FACTOR 3
struct Pair { float* x; };
__global__ void scale(float* x, float factor, int n) { if (threadIdx.x < n) x[threadIdx.x] *= FACTOR * factor; }
__global__ void negate(Pair pair) { pair.x[threadIdx.x] *= -1; }
int main() {
  float host[4] = {1, 2, 3, 4}, *x, sum;
  cudaMalloc(&x, 16);
  cudaMemcpy(x, host, 16, cudaMemcpyHostToDevice);
  scale<<<1, 32>>>(x + 1, 0.5f, 3);
  negate<<<1, 4>>>({x});
  cublasHandle_t h;
  cublasCreate(&h);
  cublasSasum(h, 4, x, 1, &sum);
  printf("%g\n", sum);
})",
                        "--worker-command fake-worker"),
            4)
      << err;
  EXPECT_EQ(getText("/program/stdout"), "14.5\n");
  EXPECT_EQ(getText("/device/name"), "Fake worker");
  EXPECT_THAT(report["notes"].get<std::vector<std::string>>(),
              ElementsAre(HasSubstr("results of negate are the simulator's")));
}

TEST_F(ProgramRuntime, ReplaysARepeatedStepOnlyOnTheSameData) {
  EXPECT_EQ(checkSource(R"(#include <cstdio>
__device__ int total;
__global__ void square(const int* x, int* y) { y[threadIdx.x] = x[threadIdx.x] * x[threadIdx.x]; }
__global__ void count() { ++total; }
int main() {
  int *x, *y, value;
  cudaMalloc(&x, 4), cudaMalloc(&y, 4);
  for (const int inputs[] = {2, 3, 2, 2, 3}; int input : inputs) {
    cudaMemcpy(x, &input, 4, cudaMemcpyHostToDevice);
    square<<<1, 1>>>(x, y);
    count<<<1, 1>>>();
    cudaMemcpy(&value, y, 4, cudaMemcpyDeviceToHost);
    printf("%d ", value);
  }
  cudaMemcpyFromSymbol(&value, total, 4);
  printf("%d", value);
})"),
            4)
      << out << err;
  EXPECT_EQ(getText("/program/stdout"), "4 9 4 4 9 5");
}

TEST_F(ProgramRuntime, NamesTheSizeOfAKernelThatIsTooLarge) {
  EXPECT_EQ(checkSource(R"(__global__ void sum(float* x, int termCount) {
  float total = 0;
  for (int i = 0; i < termCount; ++i) total += i;
  x[blockIdx.x * blockDim.x + threadIdx.x] = total;
}
int main() {
  const int length = 20000;
  float* x;
  cudaMalloc(&x, 4 << 24);
  sum<<<1 << 18, 64>>>(x, length);
})"),
            3);
  EXPECT_EQ(report["verdict"], "unchecked");
  EXPECT_THAT(err, HasSubstr("lower length = 20,000"));
}

TEST_F(ProgramRuntime, NamesTheSizesOfACallThatIsTooLarge) {
  EXPECT_EQ(checkSource(R"(#include <cublas_v2.h>
int main() {
  const int size = 32, depth = 1 << 18, count = 4096;
  float *a, *c, one = 1, zero = 0;
  cudaMalloc(&a, 4 * size * depth), cudaMalloc(&c, 4 * size * size * count);
  cudaMemset(a, 0, 4 * size * depth);
  cublasHandle_t h;
  cublasCreate(&h);
  cublasSgemmStridedBatched(h, CUBLAS_OP_N, CUBLAS_OP_T, size, size, depth, &one, a, size, 0, a, size, 0, &zero, c, size,
                            size * size, count);
})"),
            3);
  EXPECT_THAT(err, HasSubstr("depth = 262,144 or count = 4,096"));
}

TEST_F(ProgramRuntime, StopsAHangAndItsChildren) {
  EXPECT_EQ(checkSource(R"(#include <cstdio>
#include <unistd.h>
int main() {
  float* x;
  cudaMalloc(&x, 4);
  if (const pid_t child = fork()) printf("%d\n", child);
  for (;;) pause();
})",
                        "--timeout 1"),
            3);
  EXPECT_THAT(err, HasSubstr("--timeout"));
  EXPECT_EQ(report["steps"][0]["name"], "cudaMalloc");
  // A killed process may linger until its new parent reaps it.
  EXPECT_EQ(
      runShell(fmt::format("for i in $(seq 100); do grep -qsv ') Z' /proc/{}/stat || exit 0; sleep 0.1; done; exit 1",
                           std::stoi(getText("/program/stdout")))),
      0);
}

TEST_F(ProgramRuntime, LimitsMemoryAndSurvivesCrashesAndInvalidMessages) {
  const std::string source = R"(#include <cstdio>
#include <unistd.h>
int main(int, char** argv) {
  float* x;
  cudaMalloc(&x, 4);
  puts("started");
  if (*argv[1] == 'm') printf("%p", malloc(1 << 30));
  if (*argv[1] == 'c') printf("%d", *(volatile int*)8);
  char garbage[4096];
  memset(garbage, 0x7f, sizeof garbage);
  write(198, garbage, sizeof garbage);
  pause();
})";
  EXPECT_EQ(checkSource(source, "--max-memory 256MiB -- memory"), 3);
  EXPECT_THAT(err, HasSubstr("--max-memory"));
  EXPECT_EQ(checkSource(source, "-- crash"), 1);
  EXPECT_THAT(getText("/findings/0/message"), HasSubstr("SIGSEGV"));
  EXPECT_EQ(getText("/program/stdout"), "started\n");
  EXPECT_EQ(checkSource(source, "-- garbage"), 3);
  EXPECT_THAT(err, HasSubstr("invalid request"));
  EXPECT_THAT(listFindings(), IsEmpty());
}

TEST_F(ProgramRuntime, ExplainsWhatItCannotBuild) {
  EXPECT_EQ(checkSource("int main() {\n  return missing;\n}\n"), 2);
  EXPECT_THAT(err, HasSubstr("program.cu:2: error"));
  EXPECT_EQ(checkSource("cublasSscal(h, n, &alpha, x, 1);\n"), 2);
  EXPECT_THAT(err, HasSubstr("blascope import"));
  EXPECT_EQ(checkSource("#include <cufft.h>\nint main() {}\n"), 3);
  EXPECT_THAT(err, testing::AllOf(HasSubstr("cufft.h"), HasSubstr("blascope capture")));
}

TEST_F(ProgramRuntime, ReportsAStoredRunWithoutRunningIt) {
  EXPECT_EQ(checkSource(R"(#include <cstdio>
int main() {
  fclose(fopen("marker", "w"));
  float* x = nullptr;
  cudaMemset(x, 0, 4);
})",
                        "-o run.capture"),
            1);
  const std::string liveReport = out;
  EXPECT_EQ(runShell("rm marker program.cu && test $(stat -c %a run.capture) = 600"), 0);
  EXPECT_EQ(runBlascope("check run.capture --json"), 1);
  EXPECT_EQ(out, liveReport);
  EXPECT_FALSE(std::filesystem::exists(getPath("marker")));
}

TEST_F(RunTest, LibraryThatTheLoaderCannotFindIsAnError) {
  saveFile("program.cu", "int getAnswer();\nint main() { return getAnswer(); }");
  saveFile("answer.cpp", "int getAnswer() { return 0; }");
  ASSERT_EQ(runShell("clang++-22 -shared -fPIC answer.cpp -o libanswer.so"), 0) << err;
  EXPECT_EQ(runShell("LIBRARY_PATH=$PWD blascope check program.cu -l answer --device cpu"), 2);
  EXPECT_THAT(err, testing::ContainsRegex("cannot start: .*libanswer.so"));
}

TEST_F(ProgramRuntime, UnwrittenTriangleIsAFaultUnlessItIsOnlyPrinted) {
  const auto makeProgram = [](std::string_view statement) {
    return fmt::format(R"(#include <cublas_v2.h>
#include <stdio.h>
int main() {{
  float a[2] = {{1, 2}}, c[4], *dA, *dC, one = 1, zero = 0;
  cudaMalloc(&dA, sizeof a), cudaMalloc(&dC, sizeof c), cudaMemcpy(dA, a, sizeof a, cudaMemcpyDefault);
  cublasHandle_t handle;
  cublasCreate(&handle);
  cublasSsyrk(handle, CUBLAS_FILL_MODE_UPPER, CUBLAS_OP_N, 2, 1, &one, dA, 2, &zero, dC, 2);
  cudaMemcpy(c, dC, sizeof c, cudaMemcpyDefault);
  for (int i = 0; i < 4; ++i) {};
  return one > 99;
}})",
                       statement);
  };
  EXPECT_EQ(checkSource(makeProgram(R"(printf("%g", c[i]))")), 4) << out << err;
  EXPECT_THAT(getText("/notes/0"), testing::HasSubstr("only the triangle that uplo selects"));
  EXPECT_EQ(checkSource(makeProgram("one += c[i]")), 1) << out << err;
  EXPECT_THAT(listFindings(), testing::ElementsAre("unwritten@10"));
}

}  // namespace
}  // namespace blascope
