// expect: consistent
enum { Rows = 4, Cols = 7 };
float* m;
float norms[Rows];
cudaMalloc(&m, Rows * Cols * sizeof(float));
cudaMemcpy(m, host, Rows * Cols * sizeof(float), cudaMemcpyHostToDevice);
for (int r = 0; r < Rows; ++r) cublasSnrm2(handle, Cols, m + r * Cols, 1, &norms[r]);
