// expect: consistent
int n = 6;
float *W, *x, *hidden, *bias, one = 1, zero = 0;
cudaMalloc(&W, n * n * sizeof(float)); cudaMalloc(&x, n * sizeof(float));
cudaMalloc(&hidden, n * sizeof(float)); cudaMalloc(&bias, n * sizeof(float));
cublasSetMatrix(n, n, sizeof(float), hW, n, W, n);
cublasSetVector(n, sizeof(float), hx, 1, x, 1);
cublasSetVector(n, sizeof(float), hb, 1, bias, 1);
cublasSgemv(h, CUBLAS_OP_N, n, n, &one, W, n, x, 1, &zero, hidden, 1);
cublasSaxpy(h, n, &one, bias, 1, hidden, 1);
