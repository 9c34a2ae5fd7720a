// Multiplies two ordinary C arrays with cuBLAS, and gets the wrong answer. docs/first-diagnosis.md finds out why.
#include <cublas_v2.h>

#include <cstdio>

int main() {
  const int m = 2, n = 4, k = 3;
  float A[m][k] = {{1, 2, 3}, {4, 5, 6}};
  float B[k][n] = {{1, 2, 3, 4}, {5, 6, 7, 8}, {9, 10, 11, 12}};
  float C[m][n], expected[m][n] = {};
  for (int i = 0; i < m; ++i)
    for (int j = 0; j < n; ++j)
      for (int p = 0; p < k; ++p) expected[i][j] += A[i][p] * B[p][j];

  float *dA, *dB, *dC;
  cudaMalloc(&dA, sizeof A);
  cudaMalloc(&dB, sizeof B);
  cudaMalloc(&dC, sizeof C);
  cudaMemcpy(dA, A, sizeof A, cudaMemcpyHostToDevice);
  cudaMemcpy(dB, B, sizeof B, cudaMemcpyHostToDevice);

  cublasHandle_t handle;
  cublasCreate(&handle);
  const float alpha = 1, beta = 0;
  cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, m, n, k, &alpha, dA, m, dB, k, &beta, dC, m);
  cudaMemcpy(C, dC, sizeof C, cudaMemcpyDeviceToHost);
  printf("C[0][0] is %g, and should be %g\n", C[0][0], expected[0][0]);

  cublasDestroy(handle);
  cudaFree(dA);
  cudaFree(dB);
  cudaFree(dC);
}
