#include <cublasLt.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <cuda_runtime.h>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <vector>
#define CHECK(call) do { int status = (int)(call); if (status) { fprintf(stderr, "%d: %d\n", __LINE__, status); exit(1); } } while (0)
template <class T> T* upload(const std::vector<T>& v) {
  T* p;
  CHECK(cudaMalloc(&p, v.size() * sizeof(T)));
  CHECK(cudaMemcpy(p, v.data(), v.size() * sizeof(T), cudaMemcpyHostToDevice));
  return p;
}
template <class T> std::vector<T> randomVector(int count) {
  std::vector<T> v(count);
  for (auto& x : v) x = T((rand() % 33 - 16) / 8.0f);
  return v;
}
int main() {
  const int n = 5, nrhs = 2, batch = 3;
  auto a = randomVector<double>(batch * n * n), ref = randomVector<double>(batch * n * nrhs);
  std::vector<double> y(ref.size());
  for (int e = 0; e < batch; ++e) for (int j = 0; j < nrhs; ++j) for (int i = 0; i < n; ++i) for (int p = 0; p < n; ++p)
    y[e * n * nrhs + i + j * n] += a[e * n * n + i * n + p] * ref[e * n * nrhs + p + j * n];
  double *dA = upload(a), *dB = upload(y);
  std::vector<double*> as, bs;
  for (int e = 0; e < batch; ++e) as.push_back(dA + e * n * n), bs.push_back(dB + e * n * nrhs);
  double **dAs = upload(as), **dBs = upload(bs);
  int *dPivots, *dInfo, info;
  cudaMalloc(&dPivots, batch * n * sizeof(int));
  cudaMalloc(&dInfo, batch * sizeof(int));
  cublasHandle_t handle;
  cublasCreate(&handle);
  CHECK(cublasDgetrfBatched(handle, n, dAs, n, dPivots, dInfo, batch));
  CHECK(cublasDgetrsBatched(handle, CUBLAS_OP_N, n, nrhs, dAs, n, dPivots, dBs, n, &info, batch));
  CHECK(cudaMemcpy(y.data(), dB, y.size() * 8, cudaMemcpyDeviceToHost));
  int errors = 0;
  for (size_t i = 0; i < ref.size(); ++i) errors += std::fabs(float(y[i]) - ref[i]) > 0.1f * (1 + std::fabs(ref[i]));
  printf("%d errors\n", errors);
  return 0;
}
