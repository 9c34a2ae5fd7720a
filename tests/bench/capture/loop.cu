// A loop of sgemm 1024. Usage: loop CALLS same|changing|waiting
// "changing" scales A and B between the calls, so that no array is ever seen twice.
// "waiting" waits for the GPU after every call, so that no time on the host is hidden.
#include <cublas_v2.h>

#include <chrono>
#include <cstdio>
#include <string>
#include <vector>

__global__ void scaleValues(float* values) { values[blockIdx.x * blockDim.x + threadIdx.x] *= 1.001f; }

int main(int, char** argv) {
  const int n = 1024, calls = std::stoi(argv[1]);
  const std::string mode = argv[2];
  std::vector<float> values(n * n);
  unsigned seed = 1;  // Unoptimised, <random> would take half of the program's time.
  float* matrices[3];
  for (float*& matrix : matrices) {
    for (float& value : values) value = int(seed = seed * 1664525 + 1013904223) * 0x1p-31f;
    cudaMalloc(&matrix, n * n * sizeof(float));
    cudaMemcpy(matrix, values.data(), n * n * sizeof(float), cudaMemcpyHostToDevice);
  }
  cublasHandle_t handle;
  cublasCreate(&handle);
  const float one = 1, zero = 0;
  std::chrono::steady_clock::time_point start;
  for (int call = 0; call < calls; ++call) {
    for (int i = 0; i < 2 && mode == "changing"; ++i) scaleValues<<<n, n>>>(matrices[i]);
    cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, matrices[0], n, matrices[1], n, &zero, matrices[2], n);
    if (call == 0 || mode == "waiting") cudaDeviceSynchronize();
    if (call == 0) start = std::chrono::steady_clock::now();  // The first loads the kernels.
  }
  const int status = cudaDeviceSynchronize();
  std::printf("%.6f\n", std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  return status;
}
