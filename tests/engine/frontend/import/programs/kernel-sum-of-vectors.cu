// expect: kernel; c = a + b
__global__ void add(const float* __restrict__ x, const float* __restrict__ y, float* z, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) z[i] = x[i] + y[i];
}
int main() {
  int n = 1000;
  float *a, *b, *c;
  cudaMallocManaged(&a, n * sizeof(float));
  cudaMallocManaged(&b, n * sizeof(float));
  cudaMallocManaged(&c, n * sizeof(float));
  for (int i = 0; i < n; i++) a[i] = sinf(i), b[i] = 2.0f;
  add<<<(int)ceil(n / 256.0), 256>>>(a, b, c, n);
}
