// expect: undefined copy
int n = 4;
float** A = new float*[n];
for (int i = 0; i < n; i++) {
  A[i] = new float[n];
  for (int j = 0; j < n; j++) A[i][j] = i + j;
}
float *dA, *dx, *dy, one = 1, zero = 0;
cudaMalloc(&dA, n * n * sizeof(float));
cudaMalloc(&dx, n * sizeof(float));
cudaMalloc(&dy, n * sizeof(float));
cudaMemcpy(dA, A, n * n * sizeof(float), cudaMemcpyHostToDevice);
cudaMemcpy(dx, x, n * sizeof(float), cudaMemcpyHostToDevice);
cublasSgemv(h, CUBLAS_OP_T, n, n, &one, dA, n, dx, 1, &zero, dy, 1);
