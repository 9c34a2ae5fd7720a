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
cublasLtMatrixLayout_t makeLayout(int rows, int cols, int count, int64_t stride) {
  cublasLtMatrixLayout_t layout;
  CHECK(cublasLtMatrixLayoutCreate(&layout, CUDA_R_16F, rows, cols, rows));
  CHECK(cublasLtMatrixLayoutSetAttribute(layout, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, &stride, sizeof(stride)));
  return layout;
}
int main() {
  const int m = 8, n = 16, k = 24, batch = 3;
  auto a = randomVector<__half>(batch * m * k), b = randomVector<__half>(batch * k * n), c = randomVector<__half>(batch * m * n);
  std::vector<__half> y(batch * m * n);
  std::vector<float> ref(y.size());
  __half *dA = upload(a), *dB = upload(b), *dC = upload(c), *dD = upload(y);
  cublasLtHandle_t lt;
  CHECK(cublasLtCreate(&lt));
  cublasLtMatmulDesc_t op;
  CHECK(cublasLtMatmulDescCreate(&op, CUBLAS_COMPUTE_32F, CUDA_R_32F));
  cublasLtMatrixLayout_t la = makeLayout(m, k, batch, m * k);
  cublasLtMatrixLayout_t lb = makeLayout(k, n, batch, k * n);
  cublasLtMatrixLayout_t lc = makeLayout(m, n, batch, m * n);
  float alpha = 0.5f, beta = 2;
  CHECK(cublasLtMatmul(lt, op, &alpha, dA, la, dB, lb, &beta, dC, lc, dD, lc, NULL, NULL, 0, 0));
  CHECK(cudaMemcpy(y.data(), dD, y.size() * 2, cudaMemcpyDeviceToHost));
  for (int e = 0; e < batch; ++e) for (int j = 0; j < n; ++j) for (int i = 0; i < m; ++i) {
    float s = 0;
    for (int p = 0; p < k; ++p) s += float(a[e * m * k + i + p * m]) * float(b[e * k * n + p + j * k]);
    ref[e * m * n + i + j * m] = 0.5f * s + 2 * float(c[e * m * n + i + j * m]);
  }
  int errors = 0;
  for (size_t i = 0; i < ref.size(); ++i) errors += std::fabs(float(y[i]) - ref[i]) > 0.1f * (1 + std::fabs(ref[i]));
  printf("%d errors\n", errors);
  return 0;
}
