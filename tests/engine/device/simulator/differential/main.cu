// Follows the generated kernels, for nvcc only. It writes their results to stdout.
#include <cstdio>

int main() {
  u64* results = nullptr;
  if (cudaMalloc(&results, resultCount * sizeof(u64)) != cudaSuccess) return 1;
  for (const auto kernel : kernels) {
    u64 copy[resultCount];
    kernel<<<1, 32>>>(results);
    if (const cudaError_t error = cudaMemcpy(copy, results, sizeof copy, cudaMemcpyDeviceToHost)) {
      std::fprintf(stderr, "%s\n", cudaGetErrorString(error));
      return 1;
    }
    std::fwrite(copy, sizeof copy, 1, stdout);
  }
}
