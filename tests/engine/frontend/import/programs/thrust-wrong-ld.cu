// expect: undefined leading-dimension; gpuC = gpuA*gpuB
#include <thrust/device_vector.h>
#include <thrust/sequence.h>
#include <cublas_v2.h>

void product(const float* A, const float* B, float* C, const int m, const int k, const int n) {
  int lda = m, ldb = n, ldc = m;
  const float a = 1;
  const float b = 0;
  const float* alpha = &a;
  const float* beta = &b;
  cublasHandle_t handle;
  cublasCreate(&handle);
  cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, m, n, k, alpha, A, lda, B, ldb, beta, C, ldc);
  cublasDestroy(handle);
}

int main() {
  int rowsA, colsA, colsB;
  rowsA = 3; colsA = 4; colsB = 6;
  thrust::device_vector<float> gpuA(rowsA * colsA), gpuB(colsA * colsB, 2.0f), gpuC(rowsA * colsB);
  thrust::sequence(gpuA.begin(), gpuA.end());
  product(thrust::raw_pointer_cast(&gpuA[0]), thrust::raw_pointer_cast(gpuB.data()), gpuC.data().get(), rowsA, colsA, colsB);
  thrust::host_vector<float> result = gpuC;
  return 0;
}
