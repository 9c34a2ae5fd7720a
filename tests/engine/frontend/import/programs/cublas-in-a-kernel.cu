// expect: undefined repeat
__global__ void halveAll(double* v, int count) {
  int t = blockDim.x * blockIdx.x + threadIdx.x;
  if (t >= count) return;
  cublasHandle_t local;
  cublasCreate(&local);
  double factor = 0.5;
  cublasDscal(local, count, &factor, v + t, 1);
  cublasDestroy(local);
}

int main() {
  const int count = 12;
  double host[count], *v;
  for (int i = 0; i < count; i++) host[i] = 3 * i;
  cudaMalloc(&v, sizeof(host));
  cudaMemcpy(v, host, sizeof(host), cudaMemcpyHostToDevice);
  halveAll<<<2, 8>>>(v, count);
}
