// expect: rejected copy; dC = dA*dB
int main(){
  int M, N, K;
  std::cin >> M >> N >> K;
  float *A = new float[M*K], *B = new float[K*N], *C = new float[M*N]();
  for (int i=0;i<M;++i) for (int j=0;j<K;++j) std::cin >> A[i*K+j];
  for (int i=0;i<K;++i) for (int j=0;j<N;++j) scanf("%f", &B[i*N+j]);
  float *dA,*dB,*dC;
  cudaMalloc(&dA, M*K*sizeof(float)); cudaMalloc(&dB, K*N*sizeof(float)); cudaMalloc(&dC, M*N*sizeof(float));
  cudaMemcpy(A, dA, M*K*sizeof(float), cudaMemcpyHostToDevice);
  cudaMemcpy(dB, B, K*N*sizeof(float), cudaMemcpyHostToDevice);
  const float alpha(1.0f), beta{0.0f};
  auto t = timeIt([&]() { cublasSgemm(h, CUBLAS_OP_T, CUBLAS_OP_T, M, N, K, &alpha, dA, K, dB, N, &beta, dC, M); });
  cudaMemcpy(C, dC, M*N*sizeof(float), cudaMemcpyDeviceToHost);
  for (int i=0;i<M;++i) { for (int j=0;j<N;++j) std::cout << C[i*N+j] << " "; std::cout << "\n"; }
}
