// expect: consistent
int n = 9, where = 0;
float values[] = {1, -7, 3, 2, 0, 5, 6, -2, 4};
float* d;
cudaMalloc(&d, n * sizeof(float));
cudaMemcpy(d, values, n * sizeof(float), cudaMemcpyHostToDevice);
cublasIsamax(handle, n, d, 1, &where);
