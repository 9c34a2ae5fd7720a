// expect: consistent; G = X^T*X
int samples = 9, features = 4;
double *X, *G;
const double a = 1, b = 0;
cudaMalloc(&X, samples * features * sizeof *X);
cudaMalloc(&G, features * features * sizeof *G);
cudaMemcpy(X, data, samples * features * sizeof *X, cudaMemcpyHostToDevice);
cublasDgemm(h, CUBLAS_OP_T, CUBLAS_OP_N, features, features, samples, &a, X, samples, X, samples, &b, G, features);
