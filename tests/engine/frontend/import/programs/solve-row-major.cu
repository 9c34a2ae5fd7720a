// expect: consistent
int main() {
  const int n = 3;
  double L[n * n] = {2, 0, 0,
                     1, 3, 0,
                     4, 5, 6};
  double rhs[n] = {2, 7, 32};
  double *dL, *dx;
  cudaMalloc(&dL, sizeof L);
  cudaMalloc(&dx, sizeof rhs);
  cudaMemcpy(dL, L, sizeof L, cudaMemcpyHostToDevice);
  cudaMemcpy(dx, rhs, sizeof rhs, cudaMemcpyHostToDevice);
  cublasDtrsv(h, CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_N, CUBLAS_DIAG_NON_UNIT, n, dL, n, dx, 1);
}
