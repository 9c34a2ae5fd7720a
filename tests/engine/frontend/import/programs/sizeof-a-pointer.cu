// expect: undefined short-copy
void scale(float* values, int n) {
  float* gpu;
  cudaMalloc((void**)&gpu, n * sizeof(float));
  cudaMemcpy(gpu, values, sizeof(values), cudaMemcpyHostToDevice);
  const float half = 0.5f;
  cublasSscal(handle, n, &half, gpu, 1);
  cudaMemcpy(values, gpu, n * sizeof(float), cudaMemcpyDeviceToHost);
}
