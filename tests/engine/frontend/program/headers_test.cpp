#include <gmock/gmock.h>

#include "tests/engine/frontend/program/run_test.h"

namespace blascope {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using ProgramHeadersTest = RunTest;

TEST_F(ProgramHeadersTest, RunsThrustVectorsAndAlgorithms) {
  EXPECT_EQ(checkSource(R"(#include <cublas_v2.h>
#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/transform.h>
#include <cstdio>
void print(const thrust::host_vector<float>& values) {
  for (float value : values) printf("%g ", value);
  printf("| ");
}
struct Twice { __device__ float operator()(float x) const { return 2 * x; } };
int main() {
  thrust::host_vector<int> integers(4);
  thrust::generate(integers.begin(), integers.end(), [next = 5]() mutable { return --next; });
  thrust::device_vector<float> x = integers, y(4), z(4, 0.5f);
  thrust::sequence(y.begin(), y.end(), 1, 2);
  thrust::transform(x.begin(), x.end(), y.begin(), y.begin(), thrust::multiplies<float>());
  print(y);
  cublasHandle_t handle;
  cublasCreate(&handle);
  const float one = 1;
  cublasSaxpy(handle, 4, &one, thrust::raw_pointer_cast(y.data()), 1, thrust::raw_pointer_cast(&z[0]), 1);
  z[0] += 7;
  z.push_back(z[1]);
  print(z);
  float* pointer = thrust::raw_pointer_cast(x.data());
  thrust::sort(thrust::device, pointer, pointer + 4);
  thrust::for_each(thrust::counting_iterator<int>(0), thrust::counting_iterator<int>(2),
                   [=] __device__(int index) { pointer[index] *= 10; });
  print(x);
  thrust::exclusive_scan(x.begin(), x.end(), y.begin());
  print(y);
  const auto doubled = thrust::make_transform_iterator(x.begin(), thrust::negate<float>());
  thrust::copy(doubled, doubled + 2, integers.begin());
  thrust::fill(thrust::device_pointer_cast(pointer), x.begin() + 1, 1);
  printf("%d %g %g %g %d", integers[1], thrust::reduce(x.begin(), x.end()),
         thrust::transform_reduce(x.begin(), x.end(), Twice(), 1.f, thrust::maximum<float>()),
         thrust::inner_product(x.begin(), x.end(), y.begin(), 0.f),
         int(thrust::max_element(x.begin(), x.end()) - x.begin()));
})"),
            4)
      << out << err;
  EXPECT_EQ(getText("/program/stdout"), "4 9 10 7 | 11.5 9.5 10.5 7.5 9.5 | 10 20 3 4 | 0 10 30 33 | -20 28 40 422 1");
}

TEST_F(ProgramHeadersTest, ReportsAnOverrunOfAThrustVectorAtTheProgramsLine) {
  EXPECT_EQ(checkSource(R"(#include <thrust/device_vector.h>
int main() {
  thrust::device_vector<float> x(4), y(3);
  thrust::transform(x.begin(), x.end(), y.begin(), thrust::negate<float>());
})"),
            1)
      << err;
  EXPECT_THAT(listFindings(), ElementsAre("overrun@4"));
}

TEST_F(ProgramHeadersTest, RunsCSourcesWithCurandNvtxAndDeviceQueries) {
  std::filesystem::create_directory(getPath("toolkit"));
  saveFile("toolkit/cuda_runtime.h", "#error an installed toolkit's header");
  saveFile("statistics.c", R"(#include <cublas_api.h>
#include <curand.h>
#include <nvToolsExt.h>
#include <omp.h>
#include <stdio.h>
void printStatistics(void) {
  enum { count = 10000 };
  float *new, norm, sum;
  curandGenerator_t generator;
  cublasHandle_t handle;
  nvtxRangePush("statistics");
  cublasCreate(&handle);
  cudaMalloc(&new, count * sizeof *new);
  curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_DEFAULT);
  curandSetPseudoRandomGeneratorSeed(generator, 7);
  curandGenerateUniform(generator, new, count);
  cublasSasum(handle, count, new, 1, &sum);
  curandGenerateNormal(generator, new, count, 0, 3);
  cublasSnrm2(handle, count, new, 1, &norm);
  printf("%.1f %.0f %d %g %d ", sum / count, norm / 100, curandGenerateNormal(generator, new, 3, 0, 1),
         cuCabsf(make_cuComplex(3, 4)), omp_get_wtime() > 0);
  curandDestroyGenerator(generator);
  nvtxRangePop();
})");
  EXPECT_EQ(checkSource(R"(#include <cuda_profiler_api.h>
#include <stdio.h>
extern "C" void printStatistics();
__device__ double table[5];
int main() {
  printStatistics();
  register size_t narrowed{-1};
  size_t size;
  cudaGetSymbolSize(&size, table);
  cudaDeviceProp properties;
  cudaGetDeviceProperties(&properties, 0);
  printf("%zu %zu %d %d", size, properties.surfaceAlignment, properties.maxTexture2DLayered[2],
         CUDA_EMULATION_MANTISSA_CONTROL_FIXED);
})",
                        "statistics.c -I toolkit -l curand -l nvToolsExt"),
            4)
      << out << err;
  EXPECT_EQ(getText("/program/stdout"), "0.5 3 105 5 1 40 512 0 1");
  EXPECT_THAT(out, HasSubstr("cuRAND's distributions, but not its values"));
  EXPECT_THAT(out, HasSubstr("\"curandGenerateNormal\""));
}

TEST_F(ProgramHeadersTest, CompilesCpp20AndAMainFunctionInAnIncludedSource) {
  saveFile("entry.cpp", R"(#include <cstdio>
template <class T> requires(sizeof(T) == 4)
__global__ void printValue(T value) { printf("%g", value); }
int main() {
  printValue<<<1, 1>>>(float(std::legendre(2, 0.5)));
  cudaDeviceSynchronize();
})");
  checkSource("#include \"entry.cpp\"\n");
  EXPECT_EQ(getText("/program/stdout"), "-0.125") << err;
}

TEST_F(ProgramHeadersTest, AcceptsSpacesInTheBracketsOfALaunch) {
  checkSource(R"(#include <stdio.h>
__global__ void printIndex() { printf("%d", threadIdx.x); }
int main() {
  printIndex << <1, 2 >> > ();
  cudaDeviceSynchronize();
})");
  EXPECT_EQ(getText("/program/stdout"), "01") << err;
}

TEST_F(ProgramHeadersTest, RefusesWhatIsNotSimulatedByName) {
  for (const auto& [source, expected] : std::to_array<std::pair<std::string, std::string>>({
           {"\n#include <cublas.h>\nint main() {}", "program.cu:2: the header 'cublas.h' is not simulated"},
           {"int main() { cuInit(0); }", "program.cu:1: cuInit is not simulated"},
           {"int main() { cudaDeviceProp p; p.luid; }", "cudaDeviceProp::luid is not simulated"},
           {"#include <thrust/sort.h>\nint main() { thrust::sort_by_key(); }", "thrust::sort_by_key is not simulated"},
           {"#include <thrust/sort.h>\nint main() { thrust::sort(1); }", "program.cu:2: this use of Thrust"},
       })) {
    EXPECT_EQ(checkSource(source), 3) << source;
    EXPECT_THAT(err, HasSubstr(expected));
  }
}

}  // namespace
}  // namespace blascope
