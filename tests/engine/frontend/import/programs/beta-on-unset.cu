// expect: undefined scalar; d_c = d_a*d_b
int main() {
  int n = 5;
  float *a = new float[n * n], *b = new float[n * n], *d_a, *d_b, *d_c;
  readMatrix("a.txt", a, n);
  readMatrix("b.txt", b, n);
  cudaMalloc(&d_a, n * n * 4); cudaMalloc(&d_b, n * n * 4); cudaMalloc(&d_c, n * n * 4);
  cudaMemcpy(d_a, a, n * n * 4, cudaMemcpyHostToDevice);
  cudaMemcpy(d_b, b, n * n * 4, cudaMemcpyHostToDevice);
  float alpha = 1, beta = 1;
  cublasSgemm(h, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &alpha, d_a, n, d_b, n, &beta, d_c, n);
}
