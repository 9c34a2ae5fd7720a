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
typedef __nv_bfloat16 T;
void linear(cublasLtHandle_t lt, int tokens, int inputs, int outputs, const T* x, const T* weight, const T* bias, T* y, cudaStream_t stream) {
  cublasLtMatmulDesc_t op;
  CHECK(cublasLtMatmulDescCreate(&op, CUBLAS_COMPUTE_32F, CUDA_R_32F));
  cublasOperation_t transa = CUBLAS_OP_T;
  CHECK(cublasLtMatmulDescSetAttribute(op, CUBLASLT_MATMUL_DESC_TRANSA, &transa, sizeof(transa)));
  cublasLtEpilogue_t epilogue = CUBLASLT_EPILOGUE_BIAS;
  CHECK(cublasLtMatmulDescSetAttribute(op, CUBLASLT_MATMUL_DESC_EPILOGUE, &epilogue, sizeof(epilogue)));
  CHECK(cublasLtMatmulDescSetAttribute(op, CUBLASLT_MATMUL_DESC_BIAS_POINTER, &bias, sizeof(bias)));
  cublasLtMatrixLayout_t lw, lx, ly;
  CHECK(cublasLtMatrixLayoutCreate(&lw, CUDA_R_16BF, inputs, outputs, inputs));
  CHECK(cublasLtMatrixLayoutCreate(&lx, CUDA_R_16BF, inputs, tokens, inputs));
  CHECK(cublasLtMatrixLayoutCreate(&ly, CUDA_R_16BF, outputs, tokens, outputs));
  cublasLtMatmulPreference_t preference;
  CHECK(cublasLtMatmulPreferenceCreate(&preference));
  cublasLtMatmulHeuristicResult_t results[4];
  int found = 0;
  cublasLtMatmulAlgoGetHeuristic(lt, op, lw, lx, ly, ly, preference, 4, results, &found);
  if (found == 0) { puts("no algorithm"); exit(2); }
  const float alpha = 1, beta = 0;
  CHECK(cublasLtMatmul(lt, op, &alpha, weight, lw, x, lx, &beta, y, ly, y, ly, &results[0].algo, nullptr, 0, stream));
}
int main() {
  const int tokens = 24, inputs = 32, outputs = 16;
  auto x = randomVector<T>(tokens * inputs), w = randomVector<T>(outputs * inputs);
  auto b = randomVector<T>(outputs);
  std::vector<T> y(tokens * outputs);
  std::vector<float> ref(y.size());
  T *dX = upload(x), *dW = upload(w), *dY = upload(y);
  auto* dB = upload(b);
  cublasLtHandle_t lt;
  CHECK(cublasLtCreate(&lt));
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  linear(lt, tokens, inputs, outputs, dX, dW, (T*)dB, dY, stream);
  cudaStreamSynchronize(stream);
  CHECK(cudaMemcpy(y.data(), dY, y.size() * sizeof(T), cudaMemcpyDeviceToHost));
  for (int t = 0; t < tokens; ++t) for (int o = 0; o < outputs; ++o) {
    float s = float(b[o]);
    for (int p = 0; p < inputs; ++p) s += float(x[t * inputs + p]) * float(w[o * inputs + p]);
    ref[t * outputs + o] = 0.5f * s * (1 + tanhf(0.79788456f * (s + 0.044715f * s * s * s)));
  }
  int errors = 0;
  for (size_t i = 0; i < ref.size(); ++i) errors += std::fabs(float(y[i]) - ref[i]) > 0.1f * (1 + std::fabs(ref[i]));
  printf("%d errors\n", errors);
  return 0;
}
