// expect: consistent; c = a*b
at::Tensor mm(at::Tensor a, at::Tensor b) {
  auto c = torch::empty({a.size(0), b.size(1)}, a.options());
  int m = a.size(0), k = a.size(1), n = b.size(1);
  float alpha = 1.f, beta = 0.f;
  cublasSgemm(at::cuda::getCurrentCUDABlasHandle(), CUBLAS_OP_N, CUBLAS_OP_N, m, n, k, &alpha, a.data_ptr<float>(), m, b.data_ptr<float>(), k, &beta, c.data_ptr<float>(), m);
  return c;
}
