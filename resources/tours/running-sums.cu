// Computes running sums along the rows of each frame, as a product with a triangle of ones.
#include <cublas_v2.h>

#include <cmath>
#include <cstdio>
#include <vector>

int main() {
  const int n = 16, bytes = n * n * sizeof(float);
  std::vector<float> h_frame(n * n), h_ones(n * n), h_sums(n * n), expected(n * n);
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < n; ++j) h_ones[i * n + j] = i <= j;

  float *frame, *ones, *sums;
  cudaMalloc(&frame, bytes);
  cudaMalloc(&ones, bytes);
  cudaMalloc(&sums, bytes);
  cudaMemcpy(ones, h_ones.data(), bytes, cudaMemcpyHostToDevice);
  cublasHandle_t handle;
  cublasCreate(&handle);

  const float one = 1, zero = 0;
  for (int t = 0; t < 6; ++t) {
    for (int i = 0; i < n * n; ++i) {
      h_frame[i] = std::fmax(0, 4 - std::hypot(i / n - 11, i % n - 5 - t));
      expected[i] = h_frame[i] + (i % n > 0 ? expected[i - 1] : 0);
    }
    cudaMemcpy(frame, h_frame.data(), bytes, cudaMemcpyHostToDevice);
    cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, frame, n, ones, n, &zero, sums, n);
    cudaMemcpy(h_sums.data(), sums, bytes, cudaMemcpyDeviceToHost);

    float error = 0;
    for (int i = 0; i < n * n; ++i) error = std::fmax(error, std::fabs(h_sums[i] - expected[i]));
    std::printf("frame %d: max error %g\n", t, error);
  }

  cublasDestroy(handle);
  for (float* buffer : {frame, ones, sums}) cudaFree(buffer);
}
