// expect: undefined memory-space; d_sum = d_x^T*d_y
#define LEN (1 << 10)
float *d_x, *d_y, *d_sum, sum;
cudaMalloc(&d_x, LEN * sizeof(float));
cudaMalloc(&d_y, LEN * sizeof(float));
cudaMalloc(&d_sum, sizeof(float));
cublasSetVector(LEN, sizeof(float), h_x, 1, d_x, 1);
cublasSetVector(LEN, sizeof(float), h_y, 1, d_y, 1);
cublasSdot(handle, LEN, d_x, 1, d_y, 1, d_sum);
cudaMemcpy(&sum, d_sum, sizeof(float), cudaMemcpyDeviceToHost);
