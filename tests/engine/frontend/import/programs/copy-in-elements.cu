// expect: undefined short-copy; y = 3*x + y
int main() {
  size_t n = 64;
  std::vector<double> hx(n, 1.5), hy(n);
  std::iota(hy.begin(), hy.end(), 0);
  double *x, *y, factor = 3;
  cudaMalloc(&x, n * sizeof(double));
  cudaMalloc(&y, n * sizeof(double));
  cudaMemcpy(x, hx.data(), hx.size(), cudaMemcpyHostToDevice);
  cudaMemcpy(y, &hy[0], n * sizeof(double), cudaMemcpyHostToDevice);
  cublasDaxpy(handle, n, &factor, x, 1, y, 1);
}
