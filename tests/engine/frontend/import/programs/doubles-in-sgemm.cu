// expect: mismatch type
#define N 4
double hA[N * N], hB[N * N];
for (int i = 0; i < N * N; i++) hA[i] = hB[i] = i + 1;
float *A, *B, *C, one = 1, zero = 0;
cudaMalloc(&A, sizeof(hA));
cudaMalloc(&B, sizeof(hB));
cudaMalloc(&C, sizeof(hA));
cudaMemcpy(A, hA, sizeof(hA), cudaMemcpyHostToDevice);
cudaMemcpy(B, hB, sizeof(hB), cudaMemcpyHostToDevice);
cublasSgemm(h, CUBLAS_OP_N, CUBLAS_OP_N, N, N, N, &one, A, N, B, N, &zero, C, N);
