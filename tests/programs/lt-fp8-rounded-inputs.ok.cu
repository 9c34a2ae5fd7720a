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
  for (auto& x : v) x = T(rand() / float(RAND_MAX) * 2 - 1);
  return v;
}
int main() {
  const int m = 32, n = 16, k = 64;
  auto a = randomVector<float>(m * k), b = randomVector<float>(k * n);
  std::vector<__nv_fp8_e4m3> qa(m * k), qb(k * n);
  const float aScale = 0.125f, bScale = 0.25f;
  for (int i = 0; i < m * k; ++i) qa[i] = __nv_fp8_e4m3(a[i] / aScale);
  for (int i = 0; i < k * n; ++i) qb[i] = __nv_fp8_e4m3(b[i] / bScale);
  std::vector<__nv_bfloat16> y(m * n);
  std::vector<float> ref(m * n);
  __nv_fp8_e4m3 *dA = upload(qa), *dB = upload(qb);
  __nv_bfloat16* dD = upload(y);
  float* dAScale = upload(std::vector<float>{aScale});
  float* dBScale = upload(std::vector<float>{bScale});
  cublasLtHandle_t lt;
  CHECK(cublasLtCreate(&lt));
  cublasLtMatmulDesc_t op;
  CHECK(cublasLtMatmulDescCreate(&op, CUBLAS_COMPUTE_32F, CUDA_R_32F));
  cublasOperation_t transa = CUBLAS_OP_T;
  CHECK(cublasLtMatmulDescSetAttribute(op, CUBLASLT_MATMUL_DESC_TRANSA, &transa, sizeof(transa)));
  CHECK(cublasLtMatmulDescSetAttribute(op, CUBLASLT_MATMUL_DESC_A_SCALE_POINTER, &dAScale, sizeof(dAScale)));
  CHECK(cublasLtMatmulDescSetAttribute(op, CUBLASLT_MATMUL_DESC_B_SCALE_POINTER, &dBScale, sizeof(dBScale)));
  cublasLtMatrixLayout_t la, lb, ld;
  CHECK(cublasLtMatrixLayoutCreate(&la, CUDA_R_8F_E4M3, k, m, k));
  CHECK(cublasLtMatrixLayoutCreate(&lb, CUDA_R_8F_E4M3, k, n, k));
  CHECK(cublasLtMatrixLayoutCreate(&ld, CUDA_R_16BF, m, n, m));
  float alpha = 1, beta = 0;
  CHECK(cublasLtMatmul(lt, op, &alpha, dA, la, dB, lb, &beta, dD, ld, dD, ld, NULL, NULL, 0, 0));
  CHECK(cudaMemcpy(y.data(), dD, y.size() * 2, cudaMemcpyDeviceToHost));
  for (int j = 0; j < n; ++j) for (int i = 0; i < m; ++i) for (int p = 0; p < k; ++p) ref[i + j * m] += a[p + i * k] * b[p + j * k];
  int errors = 0;
  for (size_t i = 0; i < ref.size(); ++i) errors += std::fabs(float(y[i]) - ref[i]) > 0.5f * (1 + std::fabs(ref[i]));
  printf("%d errors\n", errors);
  return 0;
}
