// expect: kernel; d_y = d_A*d_x
__global__ void matvec(double* A, double* x, double* y, int rows, int cols) {
  int r = threadIdx.x + blockDim.x * blockIdx.x;
  if (r < rows) {
    y[r] = 0;
    for (int c = 0; c < cols; c++) y[r] += A[r * rows + c] * x[c];
  }
}
void run(double* A, double* x, double* y) {
  int rows = 6, cols = 9;
  double *d_A, *d_x, *d_y;
  cudaMalloc(&d_A, rows * cols * sizeof(double));
  cudaMalloc(&d_x, cols * sizeof(double));
  cudaMalloc(&d_y, rows * sizeof(double));
  cudaMemcpy(d_A, A, rows * cols * sizeof(double), cudaMemcpyHostToDevice);
  cudaMemcpy(d_x, x, cols * sizeof(double), cudaMemcpyHostToDevice);
  matvec<<<1, 32>>>(d_A, d_x, d_y, rows, cols);
}
