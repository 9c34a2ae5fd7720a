// expect: undefined leading-dimension
int width = 5, height = 3;
size_t pitch;
float *A, *x, *y, one = 1, zero = 0;
cudaMallocPitch(&A, &pitch, width * sizeof(float), height);
cudaMemcpy2D(A, pitch, hA, width * sizeof(float), width * sizeof(float), height, cudaMemcpyHostToDevice);
cudaMalloc(&x, width * sizeof(float));
cudaMalloc(&y, height * sizeof(float));
cudaMemcpy(x, hx, width * sizeof(float), cudaMemcpyHostToDevice);
cublasSgemv(h, CUBLAS_OP_T, width, height, &one, A, width, x, 1, &zero, y, 1);
