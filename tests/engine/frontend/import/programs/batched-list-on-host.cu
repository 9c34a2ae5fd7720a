// expect: undefined memory-space
const int m = 2, n = 3, k = 4, count = 5;
float** as = (float**)malloc(count * sizeof(float*));
float** bs = (float**)malloc(count * sizeof(float*));
float** cs = (float**)malloc(count * sizeof(float*));
for (int i = 0; i < count; i++) {
  cudaMalloc((void**)&as[i], m * k * sizeof(float));
  cudaMalloc((void**)&bs[i], k * n * sizeof(float));
  cudaMalloc((void**)&cs[i], m * n * sizeof(float));
  cudaMemcpy(as[i], inputA + i * m * k, m * k * sizeof(float), cudaMemcpyHostToDevice);
  cudaMemcpy(bs[i], inputB + i * k * n, k * n * sizeof(float), cudaMemcpyHostToDevice);
}
float alpha = 1.0f, beta = 0.0f;
cublasSgemmBatched(handle, CUBLAS_OP_N, CUBLAS_OP_N, m, n, k, &alpha, as, m, bs, k, &beta, cs, m, count);
