// expect: consistent
#include <cublas_v2.h>
int main() {
  const int n = 3, batch = 4;
  size_t bytes = n * n * batch * sizeof(double);
  double *A, *B, *C;
  cudaMallocManaged(&A, bytes);
  cudaMallocManaged(&B, bytes);
  cudaMallocManaged(&C, bytes);
  for (int i = 0; i < n * n * batch; i++) { A[i] = i % 7; B[i] = drand48(); }
  double *hostA[batch], *hostB[batch], *hostC[batch];
  for (int b = 0; b < batch; b++) {
    hostA[b] = A + b * n * n;
    hostB[b] = B + b * n * n;
    hostC[b] = &C[b * n * n];
  }
  double **listA, **listB, **listC;
  cudaMalloc(&listA, batch * sizeof(double*));
  cudaMalloc(&listB, batch * sizeof(double*));
  cudaMalloc(&listC, batch * sizeof(double*));
  cudaMemcpy(listA, hostA, batch * sizeof(double*), cudaMemcpyHostToDevice);
  cudaMemcpy(listB, hostB, batch * sizeof(double*), cudaMemcpyHostToDevice);
  cudaMemcpy(listC, hostC, batch * sizeof(double*), cudaMemcpyHostToDevice);
  double alpha = 1, beta = 0;
  cublasDgemmBatched(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &alpha, (const double**)listA, n, (const double**)listB, n, &beta, listC, n, batch);
}
