// expect: undefined stride
int M = 3, N = 4, K = 5, P = 6;
float *A, *B, *C;
cudaMalloc(&A, sizeof(float) * P * M * K);
cudaMalloc(&B, sizeof(float) * P * K * N);
cudaMalloc(&C, sizeof(float) * P * M * N);
long long strideA = M * K * sizeof(float), strideB = K * N, strideC = M * N;
float alpha = 1.0f, beta = 0.0f;
cublasSgemmStridedBatched(h, CUBLAS_OP_N, CUBLAS_OP_N, M, N, K, &alpha, A, M, strideA, B, K, strideB, &beta, C, M, strideC, P);
